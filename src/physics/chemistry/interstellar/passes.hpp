#pragma once

// The loops over a level's cells. medium.cpp puts them in order.

#include "physics/chemistry/cells.hpp"
#include "physics/chemistry/interstellar/surroundings.hpp"
#include "physics/chemistry/interstellar/thermal_response.hpp"
#include "physics/chemistry/interstellar/ultraviolet_band.hpp"

namespace natal::chemistry::interstellar {

/// The fields that describe the gas and do not move with it, as [slot][cell].
struct Description {
  double *carbon, *ionised_carbon, *monoxide;  ///< shares of all carbon
  double* ultraviolet;
  double* dust_temperature;  ///< null without Environment::has_own_dust
};

/// The gas on one level.
template <class T>
struct Cells {
  FluidView<T> fluid;
  Slots slots;  ///< the blocks that react
  double hydrogen_per_density, warmth_per_heat;
  Environment environment;
  Description fields;
  Exposure* exposures;  ///< [slot][cell]

  NATAL_INLINE int block_cells() const { return fluid.field.layout.cells(); }
  NATAL_INLINE std::size_t index(int slot, int cell) const { return std::size_t(slot) * block_cells() + cell; }
  /// The nuclei of a species in a cm^3.
  NATAL_INLINE double nuclei(int place_in_network, int slot, int cell) const {
    const T* own = fluid.field.block(slot) + cell;
    return hydrogen_per_density * own[(fluid.first_scalar() + place_in_network) * block_cells()];
  }
  NATAL_INLINE double hydrogen(int slot, int cell) const {
    return hydrogen_per_density * fluid.field.block(slot)[cell];
  }
};

// shielding_kernels.cpp

/// The lines of cells along one axis, with an entry for each line of each block.
struct Lines {
  int axis;
  Int3 block;
  double spacing;

  NATAL_INLINE int length() const { return block[axis]; }
  NATAL_INLINE int count() const { return volume(block) / length(); }
  NATAL_INLINE Int3 extent() const { return block - (length() - 1) * unit(axis); }
  NATAL_INLINE int stride() const { return flatten(unit(axis), block); }
  NATAL_INLINE int first_cell(int line) const { return flatten(unflatten(line, extent()), block); }
};

/// The columns through each of this rank's `blocks`, as [slot][line].
template <class T>
void sum_lines(Device device, const Cells<T>& cells, int blocks, const Lines& lines, Columns* sums);

/// A row of touching blocks of one level, from its lower end.
struct BlockRow {
  int first, end;  ///< in a list of the level's blocks
  int parents[2];  ///< of the blocks at its ends, above the root
  int child;       ///< which of its parent's the first block is
};

/// Between the blocks of one level, on all ranks. Arrays are [block][line], and the two are for light from below and
/// above.
struct RowPass {
  Lines lines;
  Int3 active;
  const BlockRow* rows;
  const int* blocks;
  const Columns* sums;
  Columns* outside[2];        ///< between a block and the wall
  const Columns* coarser[2];  ///< the same on the level below; null on the root
  bool is_mirror[2];
};
void pass_along_rows(Device device, const RowPass& pass, int rows);

/// Adds the light that comes along the lines. `outside` starts at this rank's first block.
template <class T>
void shine_along_lines(Device device, const Cells<T>& cells, const Lines& lines, const Sky& sky,
                       const std::array<const Columns*, 2>& outside);

/// Sets the exposure to the light that a cell's own density shields, over `length` at 100 nuclei a cm^3: that of `sky`,
/// and that of a `band`, which has passed the dust already.
template <class T>
void shine_locally(Device device, const Cells<T>& cells, const Sky& sky, double length, const BandEnergy& band);

// reaction_kernels.cpp

template <class T>
Reacted react(const FluidState<T>& state, const Cells<T>& cells, const Conditions& common, bool holds_temperature,
              const Illumination& light, double time);

/// The first goes before react(), and keeps the warmth in `change` for the second, which goes after it.
template <class T>
void note_warmth(Device device, const Cells<T>& cells, ThermalResponse* responses);
template <class T>
void find_responses(Device device, const Cells<T>& cells, const Conditions& common, double time,
                    ThermalResponse* responses);

/// Sets the Description.
template <class T>
void describe(Device device, const Cells<T>& cells, const Conditions& common);

}  // namespace natal::chemistry::interstellar
