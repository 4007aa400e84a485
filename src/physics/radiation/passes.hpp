#pragma once

// The loops over a level's cells. radiation.cpp puts them in order.

#include "physics/chemistry/interstellar/thermal_response.hpp"
#include "physics/fluid/state.hpp"
#include "physics/radiation/constants.hpp"
#include "physics/radiation/m1.hpp"
#include "physics/radiation/sources.hpp"

namespace natal::radiation {

template <class T>
NATAL_INLINE Moments read_moments(const T* cell, int stride) {
  return {cell[0], {cell[stride], cell[2 * stride], cell[3 * stride]}};
}

template <class T>
NATAL_INLINE void write_moments(T* cell, int stride, const Moments& m) {
  cell[0] = T(m.energy);
  NATAL_UNROLL
  for (int axis = 0; axis < 3; ++axis) cell[(1 + axis) * stride] = T(m.flux[axis]);
}

/// The next two are for what the user's formulas give.
template <class T>
NATAL_INLINE bool is_valid_energy(double energy) {
  return energy >= 0 && std::isfinite(T(energy));
}

NATAL_INLINE bool is_valid_reduced_flux(Double3 reduced_flux) {
  return std::sqrt(dot(reduced_flux, reduced_flux)) < 1 + 1e-6;
}

/// The variables of the medium: what the radiation needs to know of the gas, in ghost zones too. First comes v / c.
/// Each band's coefficients follow, as the optical depths of a length that is a root cell's along x.
struct Medium {
  NATAL_INLINE static constexpr int extinction(int band) { return 3 + 2 * band; }
  NATAL_INLINE static constexpr int absorption(int band) { return 4 + 2 * band; }
  static constexpr int variables(int bands) { return 3 + 2 * bands; }
};

/// A Band's formulas on the device. One that it lacks has no code.
struct BandPrograms {
  Program extinction, absorption, inflow_energy, outside_energy, initial_energy;
  Vec3<Program> reduced_flux;
};

/// The matter on one level.
template <class T>
struct Matter {
  FluidView<T> gas;
  FieldView<float> medium;
  FieldView<double> dust_temperature;
  double* owed_heat;      ///< see balance_with_chemistry(); or null
  const int* quantities;  ///< of the gas's output fields
  Grid grid;
  const Int3* origins;
  double temperature_factor, root_spacing, light_speed, dust_to_gas;
  bool has_dust, frozen;
  int bands;
  BandPrograms programs[most_bands];

  /// v / c
  NATAL_INLINE Double3 beta(Place cell) const {
    if (frozen) return {0, 0, 0};
    const auto momentum = [&](int axis) { return double(gas.variable(motion_index + axis, cell)); };
    const double factor = ratio(gas.units.velocity, speed_of_light * gas.variable(density_index, cell));
    return factor * Double3{momentum(0), momentum(1), momentum(2)};
  }
};

/// The pools of all bands on a level.
template <class T>
struct BandPools {
  T* of[most_bands];
};

/// One of the two stages of a substep, for one band: output = input - dt div(flux) + dt sources, or in the second stage
/// the mean of that and what the output held.
template <class T>
struct TransportStage {
  int band;
  FieldView<T> input;
  T* output;
  FieldView<float> medium;
  bool is_second;
  double dt, light_speed;
  SideRecords<T> records;
  bool starts_records;
  const SpreadSource* sources;  ///< as in BlockSources
  const int* first_source;
};

/// The state of the matter in some cells.
struct Findings {
  double signal_speed = 0;     ///< as Stage::speeds has it
  double speed_to_exceed = 0;  ///< see exchange.hpp
  double push_speed = 0;       ///< that the radiation's force gives over a cell, in cm/s
  int faulty_cell = -1;        ///< one of the block's
  int fault = -1;              ///< the variable of the medium that is negative or not finite there, or 0 for E itself

  NATAL_INLINE Findings operator+(const Findings& other) const {
    const Findings& worse = faulty_cell >= other.faulty_cell ? *this : other;
    return {larger(signal_speed, other.signal_speed), larger(speed_to_exceed, other.speed_to_exceed),
            larger(push_speed, other.push_speed), worse.faulty_cell, worse.fault};
  }
};

// transport_kernels.cpp

template <class T>
void transport(const Mesh& mesh, int level, const TransportStage<T>& stage);

/// What has been wrong with the radiation beyond an inflow wall.
struct InflowFaults {
  bool energy, flux;
};

/// Replaces the ghost cells beyond inflow and open walls by the radiation outside. Faults are set, and never cleared.
template <class T>
void set_walls(const Mesh& mesh, int level, const Matter<T>& matter, int band, const FieldView<T>& field, double time,
               InflowFaults* faults);

/// Copies E out of a band's pool.
template <class T>
void sample_energy(const Mesh& mesh, int level, const T* pool, Precision precision, void* to);

/// The sum of E over each block.
template <class T>
void sum_energy(const Mesh& mesh, int level, const T* pool, double* by_block);

// matter_kernels.cpp

/// Sets the bands from `first_band` on, and the dust's temperature if that is all of them. The findings are of faults:
/// 0 for the energy and 1 for the flux.
template <class T>
void set_start(const Mesh& mesh, int level, const Matter<T>& matter, BandPools<T> pools, int first_band, double time,
               Findings* by_block);

/// Sets the medium from the gas, but not its ghost zones.
template <class T>
void set_medium(const Mesh& mesh, int level, const Matter<T>& matter, double time, BandPools<T> pools,
                bool finds_speeds, Findings* by_block);

/// The implicit exchange over `dt`. The gas gets `gas_share` of its change.
template <class T>
void exchange(const Mesh& mesh, int level, const Matter<T>& matter, BandPools<T> pools, double dt, double gas_share);

/// Chemistry has heated and cooled the gas for `dt` as if there were no dust, and the exchanges would then erase its
/// work. This finds the temperature at which the two balance, by a backward Euler step of both, and gives it to the
/// gas. What the dust got in that step becomes `owed_heat`, a rate at which the exchanges return it to the gas. So they
/// keep that temperature, and pass the heat on.
template <class T>
void balance_with_chemistry(const Mesh& mesh, int level, const Matter<T>& matter,
                            const chemistry::ThermalResponse* responses, double dt);

}  // namespace natal::radiation
