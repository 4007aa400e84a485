#pragma once

// What radiation, dust and gas give each other in one place, by a backward Euler step. All is in cgs.

#include "physics/chemistry/interstellar/thermal_response.hpp"
#include "physics/radiation/constants.hpp"
#include "physics/radiation/m1.hpp"

namespace natal::radiation {

/// The root T >= 0 of quartic T^4 + linear T = total, none of which is negative. Newton's method starts above it, by a
/// factor of 1.4 at most, and so falls to it steadily.
NATAL_INLINE double solve_quartic(double quartic, double linear, double total) {
  if (!(total > 0)) return 0;
  double t = total / linear;
  if (quartic > 0 && !(quartic * square(square(t)) < total)) t = std::sqrt(std::sqrt(total / quartic));
  for (int n = 0; n < 8; ++n) {
    const double cubic = quartic * t * t * t, step = ratio((cubic + linear) * t - total, 4 * cubic + linear);
    t -= step;
    if (step < 1e-8 * t) break;  // the error that is left is the square of this
  }
  return t;
}

/// The change of G as matter stops the flux that it sees, G - (E + P) v / c. `depth` is the optical depth that light
/// crosses in the step. `recoil` is the change of v / c for each unit of G that the gas takes.
NATAL_INLINE Double3 stop_flux(const Moments& m, Double3 beta, double depth, double recoil) {
  const Light light = Light::of(m);
  const Double3 comoving = m.flux - light.energy * (beta + Eddington(light).times(beta));
  return -ratio(depth, 1 + depth * (1 + 4.0 / 3 * light.energy * recoil)) * comoving;
}

/// A cell before the exchange of heat.
struct HeatBudget {
  double gas_temperature;
  double gas_capacity;  ///< the heat that the gas gives up in the step for each K by which the dust is colder
  double infrared;      ///< E of the band that dust emits in
  double depth;         ///< the absorption depth that light crosses in the step, in that band
  double absorbed;      ///< the heat that the dust has from the other bands
  double slowness;      ///< c over the reduced speed; a unit of E is worth this much heat
};

struct HeatExchange {
  double dust_temperature;
  double gas_gain, infrared_gain;  ///< gas_gain + slowness infrared_gain = absorbed
};

/// Dust holds no heat, so it takes the temperature at which it emits what it gets from the radiation and the gas.
NATAL_INLINE HeatExchange exchange_heat(const HeatBudget& cell) {
  const double share = ratio(cell.depth, 1 + cell.depth), worth = cell.slowness * share;
  const double gas_heat = cell.gas_capacity * cell.gas_temperature;
  // A flux correction can leave E below zero. The gas pays that off, with half of its heat at most.
  const double infrared = worth * cell.infrared < -0.5 * gas_heat ? -0.5 * gas_heat / worth : cell.infrared;
  const double dust =
      solve_quartic(worth * radiation_constant, cell.gas_capacity, gas_heat + worth * infrared + cell.absorbed);
  // The smaller store's change is found directly, since the larger one's rounding would swamp it.
  if (gas_heat < worth * infrared) {
    const double gain = cell.gas_capacity * (dust - cell.gas_temperature);
    return {dust, gain, ratio(cell.absorbed - gain, cell.slowness)};
  }
  const double emitted = share * (blackbody_energy(dust) - infrared);
  return {dust, cell.absorbed - cell.slowness * emitted, emitted};
}

/// How far above the dust a backward Euler step of both the dust and the chemistry leaves the gas. `kelvin` is where
/// the chemistry alone left it, and `by_dust` is the dust's slope, as ThermalResponse counts them. Lines grow so fast
/// with the temperature that it would swing from step to step if they had one slope.
NATAL_INLINE double balanced_excess(const chemistry::ThermalResponse& lines, double kelvin, double dust,
                                    double by_dust) {
  const double own = lines.change * kelvin, start = kelvin - own, first = (1.0 + lines.secant) * own;
  const double drive = first + by_dust * (dust - start);
  double hold = 1.0 + lines.tangent;  // the gas's own capacity, and the lines' mean slope on its way
  if (drive * own > 0) {              // it goes the chemistry's way, along which 1 / hold is taken to be linear
    const double at_start = inverse(hold), rise = inverse(1.0 + lines.secant) - at_start;
    const double reach = smaller(drive / own, 1 + by_dust + lines.secant);
    const double linear = 1 + by_dust * at_start - reach * rise;
    const double way =
        2 * reach * at_start / (linear + std::sqrt(square(linear) + 4 * by_dust * rise * reach * at_start));
    hold = inverse(at_start + rise * way);
  } else if (drive > 0) {  // it warms against lines that are taken to grow as T^4
    const double quartic = 0.25 * lines.tangent;
    const double u = solve_quartic(quartic, 1 + by_dust, quartic + 1 + by_dust + drive / start);
    hold = 1 + quartic * (1 + u) * (1 + u * u);
  }
  return ratio((start - dust) * hold + first, by_dust + hold);
}

/// The speed that the reduced speed of light must far exceed. Radiation must outrun the gas, which takes longer through
/// a thick medium (Skinner & Ostriker 2013). But there its delay is harmless while the gas holds most of the heat.
NATAL_INLINE double speed_to_exceed(double gas_speed, double optical_depth, double radiation, double gas_heat) {
  return larger(gas_speed, smaller(gas_speed * optical_depth, speed_of_light * 4 * radiation / gas_heat));
}

}  // namespace natal::radiation
