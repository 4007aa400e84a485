#pragma once

// Finding and mending cells that have lost their density or pressure.

#include <cstdint>
#include <vector>

#include "fluid/state.hpp"

namespace natal {

/// Marks the unphysical cells of `copy` in the given blocks, and returns how many had no mark yet.
template <class T>
std::int64_t mark_unphysical(const FluidState<T>& state, int level, const Field<T>& copy, const Field<T>& marks,
                             Slots slots);

/// The slots whose fluxes or edge fields the marks, with their rims filled, can change.
template <class T>
std::vector<int> blocks_near_marks(const FluidState<T>& state, int level, const Field<T>& marks);

/// What apply_floors() found in one block.
struct Floored {
  double speed = 0;
  double added_density = 0;  ///< summed over the cells
  int cells = 0;
  int lost_cell = -1;  ///< one that no floor can mend

  NATAL_INLINE Floored operator+(const Floored& other) const {
    return {larger(speed, other.speed), added_density + other.added_density, cells + other.cells,
            larger(lost_cell, other.lost_cell)};
  }
};

/// Raises cells to `floors`, and to a pressure that rounding cannot hide. Mass is added at constant momentum and
/// energy. A cell without density is lost, unless `earlier` has a state to refill it from.
template <class T>
std::span<const Floored> apply_floors(const FluidState<T>& state, int level, const Field<T>& copy, Slots slots,
                                      const Floors& floors, const Field<T>* earlier);

}  // namespace natal
