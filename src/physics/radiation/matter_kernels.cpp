#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "physics/radiation/dust.hpp"
#include "physics/radiation/exchange.hpp"
#include "physics/radiation/passes.hpp"

namespace natal::radiation {

/// A cell's gas. All but `w` is in cgs.
struct GasCell {
  Primitive<double> w;
  double density, heat_capacity, temperature;  // the second is of a unit of volume
};

template <class T>
NATAL_INLINE GasCell read_gas(const Matter<T>& matter, Place place) {
  const FluidView<T>& gas = matter.gas;
  Primitive<double> w = gas.gas().usable(gas.primitive(place));
  gas.recall_pressure(place, w);
  const double density = gas.units.density() * w.density, pressure = gas.units.pressure() * w.pressure;
  const double per_temperature = ratio(density, matter.temperature_factor * gas.molecular_weight(place));
  return {w, density, gas.constants.heat_per_pressure * per_temperature, ratio(pressure, per_temperature)};
}

template <class T>
struct SetStart {
  static constexpr bool is_long = true;
  Matter<T> matter;
  BandPools<T> pools;
  int first_band;
  double time;

  /// Where the dust emits what it gets from the infrared and the gas. The opacity varies slowly enough to iterate.
  NATAL_INLINE double balanced_dust(const GasCell& gas, double energy) const {
    double temperature = std::sqrt(std::sqrt(energy / radiation_constant));
    for (int n = 0; n < 20; ++n) {
      const Dust dust = dust_at(gas.density, temperature_of_means(temperature, energy));
      const double absorption = speed_of_light * gas.density * dust.planck;
      const double conductance = dust.surviving * collisional_conductance(gas.density, gas.temperature);
      temperature = solve_quartic(absorption * radiation_constant, conductance,
                                  absorption * energy + conductance * gas.temperature);
    }
    return temperature;
  }

  NATAL_INLINE Findings operator()(int slot, int cell) const {
    const Place place = matter.gas.place(slot, cell);
    const Event event = matter.grid.at(matter.origins[slot] + place.at, time);
    const GasCell gas = read_gas(matter, place);
    const int cells = matter.gas.field.layout.cells();
    for (int band = first_band; band < matter.bands; ++band) {
      const BandPrograms& programs = matter.programs[band];
      const double energy = programs.initial_energy.code != nullptr ? evaluate(programs.initial_energy, event)
                                                                    : blackbody_energy(gas.temperature);
      Double3 reduced_flux{0, 0, 0};
      for (int axis = 0; axis < 3; ++axis) reduced_flux[axis] = evaluate(programs.reduced_flux[axis], event);
      const double isotropy = 1 - std::sqrt(dot(reduced_flux, reduced_flux));
      if (!is_valid_energy<T>(energy)) return {0, 0, 0, cell, 0};
      if (!is_valid_reduced_flux(reduced_flux)) return {0, 0, 0, cell, 1};
      write_moments(pools.of[band] + std::size_t(slot) * Moments::size * cells + cell, cells,
                    {energy, energy * (reduced_flux + (4.0 / 3 * isotropy) * matter.beta(place))});
      if (band == infrared)
        matter.dust_temperature(0, place) = matter.has_dust ? balanced_dust(gas, energy) : gas.temperature;
    }
    return {};
  }
};

template <class T>
void set_start(const Mesh& mesh, int level, const Matter<T>& matter, BandPools<T> pools, int first_band, double time,
               Findings* by_block) {
  exec::reduce_groups(mesh.device(), mesh[level].blocks, volume(mesh.geometry().block), by_block,
                      SetStart<T>{matter, pools, first_band, time});
}

template <class T>
struct SetMedium {
  static constexpr bool is_long = true;
  Matter<T> matter;
  double time;
  BandPools<T> pools;
  bool finds_speeds;

  NATAL_OUTLINE double evaluate(Program program, Place place) const {
    const Event event = matter.grid.at(matter.origins[place.slot] + place.at, time);
    return program([&](int variable, int) {
      if (variable < first_own_variable) return event(variable);
      const int quantity = matter.quantities[variable - first_own_variable];
      return matter.gas.quantity(quantity, place) * (quantity == Quantity::temperature ? matter.temperature_factor : 1);
    });
  }

  NATAL_INLINE Findings operator()(int slot, int cell) const {
    constexpr double deepest = 1e30;  // within the range of a float
    const Place place = matter.gas.place(slot, cell);
    const int cells = matter.medium.layout.cells();
    float* medium = matter.medium.block(slot) + cell;
    const Double3 beta = matter.beta(place);
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) medium[axis * cells] = float(beta[axis]);

    Findings found;
    const double density = matter.gas.quantity(density_index, place);
    const double energy = pools.of[infrared][std::size_t(slot) * Moments::size * cells + cell];
    const Dust dust = dust_at(density, temperature_of_means(matter.dust_temperature(0, place), energy));
    const auto set = [&](int variable, double opacity) {
      if (!(opacity >= 0) || std::isinf(opacity)) found = found + Findings{0, 0, 0, cell, variable};
      medium[variable * cells] = float(smaller(larger(opacity * density * matter.root_spacing, 0.0), deepest));
    };
    for (int band = 0; band < matter.bands; ++band) {
      const BandPrograms& programs = matter.programs[band];
      if (programs.extinction.code == nullptr) {
        set(Medium::extinction(band), matter.dust_to_gas * (band == infrared ? dust.rosseland : dust.ultraviolet()));
        set(Medium::absorption(band), matter.dust_to_gas * (band == infrared ? dust.planck : dust.ultraviolet()));
        continue;
      }
      const double extinction = evaluate(programs.extinction, place);
      set(Medium::extinction(band), extinction);
      set(Medium::absorption(band),
          programs.absorption.code == programs.extinction.code ? extinction : evaluate(programs.absorption, place));
    }
    if (!finds_speeds) return found;

    const GasCell gas = read_gas(matter, place);
    const double speed = matter.gas.units.velocity * (std::sqrt(dot(gas.w.velocity, gas.w.velocity)) +
                                                      std::sqrt(matter.gas.stiffness(gas.w) / gas.w.density));
    const double width = matter.grid.spacing.x / matter.root_spacing;
    const double depth = medium[Medium::extinction(infrared) * cells] * width;
    double force = 0;  // times the cell's width
    for (int band = 0; band < matter.bands; ++band) {
      const Moments m = read_moments(pools.of[band] + std::size_t(slot) * Moments::size * cells + cell, cells);
      const Double3 comoving = m.flux - (4.0 / 3 * m.energy) * beta;
      force += medium[Medium::extinction(band) * cells] * width * std::sqrt(dot(comoving, comoving));
    }
    return found + Findings{matter.gas.signal_speed(gas.w),
                            speed_to_exceed(speed, depth, energy, gas.heat_capacity * gas.temperature),
                            std::sqrt(force / gas.density), std::isfinite(energy) ? -1 : cell, 0};
  }
};

template <class T>
void set_medium(const Mesh& mesh, int level, const Matter<T>& matter, double time, BandPools<T> pools,
                bool finds_speeds, Findings* by_block) {
  const int blocks = mesh[level].blocks, cells = volume(mesh.geometry().block);
  const exec::Timed timed("opacities", {(4.0 * sizeof(T) + 8 + 4 * Medium::variables(matter.bands)) * blocks * cells});
  exec::reduce_groups(mesh.device(), blocks, cells, by_block, SetMedium<T>{matter, time, pools, finds_speeds});
}

/// The heat that collisions pass to the dust in a second, for each K between them.
template <class T>
NATAL_INLINE double conductance_to_dust(const Matter<T>& matter, const GasCell& gas, Place place) {
  const double grains = matter.dust_to_gas * dust_at(gas.density, matter.dust_temperature(0, place)).surviving;
  return grains * collisional_conductance(gas.density, gas.temperature);
}

template <class T>
NATAL_INLINE void heat_gas(const FluidView<T>& fluid, Place place, const GasCell& gas, double heat) {
  const double gain = heat / fluid.units.pressure();
  fluid.variable(heat_index, place) = T(fluid.variable(heat_index, place) + gain);
  fluid.remember_pressure(place, gas.w.pressure + (fluid.constants.gamma - 1) * gain);
}

template <class T>
struct BalanceInCell {
  Matter<T> matter;
  const chemistry::ThermalResponse* responses;
  double dt;

  NATAL_INLINE void operator()(int slot, int cell) const {
    const Place place = matter.gas.place(slot, cell);
    const std::size_t index = std::size_t(slot) * matter.medium.layout.cells() + cell;
    const GasCell gas = read_gas(matter, place);
    const double dust = matter.dust_temperature(0, place);
    GasCell balanced = gas;
    double conductance = 0, excess = 0;
    NATAL_KEEP_ROLLED
    for (int n = 0; n < 4; ++n) {  // the conductance goes as the root of the temperature that is sought
      conductance = conductance_to_dust(matter, balanced, place);
      excess = balanced_excess(responses[index], gas.temperature, dust, dt * ratio(conductance, gas.heat_capacity));
      balanced.temperature = dust + excess;
    }
    heat_gas(matter.gas, place, gas, gas.heat_capacity * (balanced.temperature - gas.temperature));
    matter.owed_heat[index] = conductance * excess;
  }
};

template <class T>
void balance_with_chemistry(const Mesh& mesh, int level, const Matter<T>& matter,
                            const chemistry::ThermalResponse* responses, double dt) {
  exec::for_each(mesh.device(), mesh[level].blocks, volume(mesh.geometry().block),
                 BalanceInCell<T>{matter, responses, dt});
}

template <class T>
struct ExchangeInCell {
  Matter<T> matter;
  BandPools<T> pools;
  double dt, gas_share;
  double path;      ///< that light goes in the step, in the medium's unit of length
  double slowness;  ///< as in HeatBudget

  /// The gas's own heat capacity, in series with the collisions that link it to the dust.
  NATAL_INLINE double gas_capacity(const GasCell& gas, Place place) const {
    const double capacity = gas.heat_capacity;
    if (!matter.has_dust) return capacity;
    const double collisions = dt * conductance_to_dust(matter, gas, place);
    return capacity * ratio(collisions, capacity + collisions);
  }

  NATAL_INLINE void operator()(int slot, int cell) const {
    const FluidView<T>& fluid = matter.gas;
    const Place place = fluid.place(slot, cell);
    const int cells = matter.medium.layout.cells();
    const float* medium = matter.medium.block(slot) + cell;
    const GasCell gas = read_gas(matter, place);
    const double recoil = matter.frozen ? 0 : inverse(gas.density * speed_of_light * matter.light_speed);
    const Double3 beta = matter.beta(place);

    const double owed = matter.owed_heat != nullptr ? dt * matter.owed_heat[std::size_t(slot) * cells + cell] : 0;
    const double temperature = owed != 0 ? gas.temperature + ratio(owed, gas.heat_capacity) : gas.temperature;

    Double3 kick{0, 0, 0};  // of v / c
    double absorbed = 0;
    HeatExchange heat{};
    for (int band = matter.bands - 1; band >= infrared; --band) {  // the infrared takes what the others lose
      T* own = pools.of[band] + std::size_t(slot) * Moments::size * cells + cell;
      Moments m = read_moments(own, cells);
      const Double3 change = stop_flux(m, beta, path * medium[Medium::extinction(band) * cells], recoil);
      m.flux = m.flux + change;
      m.energy += dot(beta + gas_share * (kick - (0.5 * recoil) * change), change);  // the work that it does
      kick = kick - recoil * change;

      const double depth = path * medium[Medium::absorption(band) * cells];
      if (band == infrared) {
        heat = exchange_heat({temperature, gas_capacity(gas, place), m.energy, depth, absorbed, slowness});
        m.energy += heat.infrared_gain;
      } else {
        const double loss = larger(m.energy, 0.0) * ratio(depth, 1 + depth);
        m.energy -= loss;
        absorbed += slowness * loss;
      }
      // An energy below zero stays as a debt, so that the total is conserved.
      write_moments(own, cells,
                    magnitude(m.energy) > least_energy ? Moments{m.energy, Light::of(m).moments().flux} : Moments{});
    }

    matter.dust_temperature(0, place) = heat.dust_temperature;
    if (!matter.frozen) fluid.push(place, (gas_share * speed_of_light / fluid.units.velocity) * kick);
    // Dust that has cooled meanwhile may not make up for heat that is owed by the gas.
    constexpr double coldest = 1;
    const double least = owed < 0 ? gas.heat_capacity * smaller(coldest - gas.temperature, 0.0) : -HUGE_VAL;
    heat_gas(fluid, place, gas, gas_share * larger(heat.gas_gain + owed, least));
  }
};

template <class T>
void exchange(const Mesh& mesh, int level, const Matter<T>& matter, BandPools<T> pools, double dt, double gas_share) {
  const int blocks = mesh[level].blocks, cells = volume(mesh.geometry().block);
  const exec::Timed timed(
      "radiation exchange",
      {((9.0 + 2 * Moments::size * matter.bands) * sizeof(T) + 16 + 8 * matter.bands) * blocks * cells});
  exec::for_each(mesh.device(), blocks, cells,
                 ExchangeInCell<T>{matter, pools, dt, gas_share, matter.light_speed * dt / matter.root_spacing,
                                   speed_of_light / matter.light_speed});
}

template void set_start(const Mesh&, int, const Matter<float>&, BandPools<float>, int, double, Findings*);
template void set_start(const Mesh&, int, const Matter<double>&, BandPools<double>, int, double, Findings*);
template void set_medium(const Mesh&, int, const Matter<float>&, double, BandPools<float>, bool, Findings*);
template void set_medium(const Mesh&, int, const Matter<double>&, double, BandPools<double>, bool, Findings*);
template void balance_with_chemistry(const Mesh&, int, const Matter<float>&, const chemistry::ThermalResponse*, double);
template void balance_with_chemistry(const Mesh&, int, const Matter<double>&, const chemistry::ThermalResponse*,
                                     double);
template void exchange(const Mesh&, int, const Matter<float>&, BandPools<float>, double, double);
template void exchange(const Mesh&, int, const Matter<double>&, BandPools<double>, double, double);

}  // namespace natal::radiation
