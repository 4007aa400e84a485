#pragma once

#include "physics/chemistry/chemistry.hpp"
#include "physics/chemistry/conditions.hpp"
#include "physics/fluid/state.hpp"

namespace natal::chemistry {

struct Reacted {
  double speed = 0;               ///< of the fastest signal afterwards
  std::int64_t failed_cell = -1;  ///< slot * cells + cell of one that the integrator gave up on

  NATAL_INLINE Reacted operator+(const Reacted& other) const {
    return {larger(speed, other.speed), larger(failed_cell, other.failed_cell)};
  }
};

/// Gives the cell at `index` the rates of its rays, and their push over `time`.
template <int Absorbers>
NATAL_INLINE void illuminate(const Illumination& light, std::int64_t index, const Units& units, double time,
                             Conditions& zone, Primitive<double>& w) {
  const double* values = light.values + index * light.channels();
  const double heat = light.heats ? values[light.heat_channel()] : 0;
  NATAL_UNROLL
  for (int a = 0; a < Absorbers; ++a) {
    zone.rates[from_rays + a] = values[a];
    zone.heating[from_rays + a] = heat * values[a];
    zone.depths[a] = light.shielding[a] * zone.hydrogen;
  }
  if (!light.pushes) return;
  const double* force = values + light.force_channel();
  const double kick = time / (w.density * units.density() * units.velocity);
  w.velocity = w.velocity + kick * Double3{force[0], force[1], force[2]};
}

/// Stores the heat of a cell that has reacted, and its momentum if that `has_changed`.
template <class T>
NATAL_INLINE Reacted put_back(const FluidView<T>& fluid, Place place, const Primitive<double>& w, bool has_changed) {
  fluid.variable(heat_index, place) = T(fluid.gas().energy(w));
  if (has_changed) fluid.set(place, fluid.conserved(w));
  fluid.remember_pressure(place, w.pressure);
  return {fluid.signal_speed(w)};
}

/// Advances the species and the heat of some blocks, in a primordial network. `table` is from tabulate(), in the
/// device's memory.
template <class T>
Reacted react_cells(const FluidState<T>& state, const Step& step, Slots slots, const ChemistrySettings& settings,
                    const TableEntry* table, const Illumination& light);

/// The largest values on this rank, or zero.
struct Extremes {
  double negative = 0, fraction = 0;  ///< of one species
  double mismatch = 0;                ///< between 1 and the sum of its element's fractions
  double density = 0;

  NATAL_INLINE Extremes operator+(const Extremes& other) const {
    return {larger(negative, other.negative), larger(fraction, other.fraction), larger(mismatch, other.mismatch),
            larger(density, other.density)};
  }
};

template <class T>
Extremes find_extremes(const FluidState<T>& state, int level, int species);

}  // namespace natal::chemistry
