#pragma once

// Finding cells that have lost their density or pressure, or have run away, and the floors.

#include <cstdint>
#include <limits>
#include <vector>

#include "physics/fluid/state.hpp"

namespace natal {

/// What a cell needs, beside finite values and a positive density.
struct Soundness {
  double ceiling = HUGE_VAL;  ///< on its signal speed
  /// A stage before the last need not have it: the solvers take such a cell as cold, and the next stage gives back the
  /// heat that is only the error of a single Euler step.
  bool needs_pressure = true;
};

/// A pressure that is safely above the rounding error of the total energy.
template <class T>
NATAL_INLINE double resolved_pressure(const Primitive<double>& w) {
  const double ordered_energy = 0.5 * (w.density * dot(w.velocity, w.velocity) + dot(w.field, w.field));
  return 4 * std::numeric_limits<T>::epsilon() * ordered_energy + least_pressure<T>;
}

/// Marks the cells of `copy` in the given blocks that lack density or pressure or are faster than `ceiling`, and
/// returns how many had no mark yet.
template <class T>
std::int64_t mark_unphysical(const FluidState<T>& state, int level, const Field<T>& copy, const Field<T>& marks,
                             Slots slots, double ceiling);

/// The slots whose fluxes or edge fields the marks, with their ghost zones filled, can change.
template <class T>
std::vector<int> blocks_near_marks(const FluidState<T>& state, int level, const Field<T>& marks);

/// What apply_floors() found in one block.
struct Floored {
  double speed = 0;
  double added_density = 0;  ///< summed over the cells
  int cells = 0;
  int unsound_cell = -1;  ///< one that it left unsound
  int slot = 0;

  NATAL_INLINE Floored operator+(const Floored& other) const {
    return {larger(speed, other.speed), added_density + other.added_density, cells + other.cells,
            larger(unsound_cell, other.unsound_cell), larger(slot, other.slot)};
  }
};

template <class T>
struct FloorRules {
  Floors floors;
  Soundness soundness;
  /// Whether mixing has been tried. Until then an unsound cell is only reported; afterwards one without pressure gets
  /// as much as rounding cannot hide.
  bool last_resort = false;
  const Field<T>* earlier = nullptr;  ///< as a last resort, a cell without density is refilled from this state
  /// Set it once covered blocks hold their children's means. Mass added there would stay, uncounted, if the children
  /// go.
  bool spares_covered_blocks = false;
};

/// Raises cells to the floors. Mass is added at constant momentum and energy.
template <class T>
std::span<const Floored> apply_floors(const FluidState<T>& state, int level, const Field<T>& copy, Slots slots,
                                      const FloorRules<T>& rules);

}  // namespace natal
