#pragma once

// Interstellar dust at the solar abundance. Opacities are in cm^2 for a gram of gas.

#include <numbers>

#include "exec/math.hpp"
#include "physics/chemistry/grains.hpp"
#include "physics/radiation/constants.hpp"

namespace natal::radiation {

struct Dust {
  double planck, rosseland;
  double surviving;  ///< the share of the grains that has not sublimated

  /// 1e-21 cm^2 for each hydrogen nucleus, as in DESPOTIC (Krumholz 2014).
  NATAL_INLINE double ultraviolet() const { return surviving * (1e-21 / mass_per_hydrogen); }
};

/// The fits of Semenov et al. (2003) for homogeneous spheres of "normal" silicates, from their program
/// opacity.f. Regime 0 has all materials. The next have lost ice, volatile organics, refractory organics and troilite.
NATAL_INLINE Dust semenov_fit(int regime, double t) {
  const auto fit = [t](double a0, double a1, double a2, double a3, double a4, double a5) {
    return a0 + t * (a1 + t * (a2 + t * (a3 + t * (a4 + t * a5))));
  };
  switch (regime) {
    case 0:
      return {fit(4.23062838e-04, -1.91556937e-03, 1.30732588e-03, -1.08371822e-05, 4.27373695e-08, -6.64969067e-11),
              fit(2.44153191e-04, -1.91588104e-04, 2.29132295e-04, 4.54088517e-07, -3.89280273e-09, 3.19006402e-12), 1};
    case 1:
      return {fit(-1.73587658e+00, 3.02186734e-02, 3.11604312e-04, -2.10704969e-06, 4.72321713e-09, -3.71134628e-12),
              fit(2.92517586e+00, -8.01305198e-02, 9.23001367e-04, -3.49287851e-06, 5.87151270e-09, -3.71333581e-12),
              1};
    case 2:
      return {fit(-6.38046050e+00, 1.20954274e-01, -4.36299139e-04, 7.84339065e-07, -6.81138401e-10, 2.33228178e-13),
              fit(-1.25893537e+01, 1.60197850e-01, -5.82601312e-04, 1.10792133e-06, -1.05506374e-09, 4.04997081e-13),
              1};
    case 3:
      return {fit(-3.45042342e+00, 6.64915248e-02, -2.40971083e-04, 4.17313950e-07, -3.49467552e-10, 1.15933381e-13),
              fit(-1.92550087e+00, 3.54301116e-02, -1.27355044e-04, 2.33773507e-07, -2.07587684e-10, 7.28005984e-14),
              1};
    default:
      return {fit(6.67823367e+00, -1.66789975e-02, 2.38329845e-05, -1.40583909e-08, 4.17753048e-12, -5.03398975e-16),
              fit(1.65244978e+00, -2.60479349e-03, 5.90717655e-06, -3.00202906e-09, 8.03836689e-13, -9.16709776e-17),
              1};
  }
}

/// Where ice and the last grains sublimate, in K: the same program's table for 1e-18, 1e-16 ... 1e-4 g/cm^3.
struct Sublimation {
  double ice, grains;

  NATAL_INLINE explicit Sublimation(double density) {
    const double of_ice[] = {109, 118, 129, 143, 159, 180, 207, 244};
    const double of_grains[] = {902, 980, 1049, 1129, 1230, 1395, 1570, 1774};
    const double place = smaller(larger(0.5 * (std::log10(density) + 18), 0.0), 7.0);
    const int n = smaller(int(place), 6);
    ice = of_ice[n] + (place - n) * (of_ice[n + 1] - of_ice[n]);
    grains = of_grains[n] + (place - n) * (of_grains[n + 1] - of_grains[n]);
  }
};

/// Each material goes over a range of temperatures, along half a sine wave.
NATAL_INLINE Dust dust_at(double density, double temperature) {
  // The fits begin at 5 K. Below that, grains that are small beside the wavelength give T^2.
  constexpr double coldest_fit = 5, coldest = 0.1, all_have_ice = 104;
  // A trace of the grains stays, so that they still have a temperature, and can form again.
  constexpr double trace = 1e-4;
  if (temperature < all_have_ice) {
    const Dust dust = semenov_fit(0, larger(temperature, coldest_fit));
    const double factor = square(smaller(larger(temperature, coldest) * (1 / coldest_fit), 1.0));
    return {factor * dust.planck, factor * dust.rosseland, 1};
  }
  const Sublimation sublimation(density);
  const double middle[] = {sublimation.ice, 275, 425, 680, sublimation.grains}, half_width[] = {5, 5, 15, 5, 100};
  int regime = 0;
  while (regime < 4 && temperature > middle[regime] + half_width[regime]) ++regime;
  const double begins = middle[regime] - half_width[regime], ends = middle[regime] + half_width[regime];
  const Dust cold = semenov_fit(regime, smaller(temperature, begins));
  if (temperature <= begins) return cold;
  const Dust hot =
      regime < 4 ? semenov_fit(regime + 1, ends) : Dust{trace * cold.planck, trace * cold.rosseland, trace};
  const double left = 0.5 + 0.5 * std::cos(std::numbers::pi * smaller((temperature - begins) / (ends - begins), 1.0));
  const auto mix = [left](double a, double b) { return b + left * (a - b); };
  return {mix(cold.planck, hot.planck), mix(cold.rosseland, hot.rosseland), mix(cold.surviving, hot.surviving)};
}

/// The temperature at which to take the means. Dust that is colder than the radiation mostly absorbs, so the
/// radiation's spectrum counts; or chilled dust, whose means go as T^2, would never warm again. Sublimation is left to
/// the dust's own.
NATAL_INLINE double temperature_of_means(double dust_temperature, double infrared_energy) {
  constexpr double below_sublimation = 100;
  if (!(infrared_energy > blackbody_energy(dust_temperature))) return dust_temperature;
  return larger(dust_temperature,
                smaller(std::sqrt(std::sqrt(infrared_energy / radiation_constant)), below_sublimation));
}

/// The heat that collisions pass from gas to dust, in erg/cm^3/s for each K between them. It is never quite 0.
NATAL_INLINE double collisional_conductance(double density, double gas_temperature) {
  namespace metals = chemistry::metals;
  return metals::conductance_factor * larger(metals::cool_share(gas_temperature), 1e-10) *
         square(density * (1 / mass_per_hydrogen)) * std::sqrt(gas_temperature);
}

}  // namespace natal::radiation
