#include "physics/stars/wind.hpp"

#include <algorithm>
#include <cmath>

#include "core/constants.hpp"
#include "physics/stars/main_sequence.hpp"
#include "physics/stars/protostar.hpp"

namespace natal {

/// The laws of GIZMO's model of single stars (STARFORGE). The rate is a third of de Jager's (Smith 2014), and less for
/// the weak winds of B stars. The speed follows the escape speed, with the two jumps of Lamers, Snow & Lindholm (1995).
Wind wind_at(const StarSettings& settings, double mass) {
  if (!settings.wind_rate && mass < least_massive_star * cgs::solar_mass) return {};
  const MainSequence star = main_sequence(mass);
  const double suns = star.luminosity / sun_luminosity;
  const double rate = std::min(1e-15 * std::pow(suns, 1.5), std::pow(10, -22.15) * std::pow(suns, 2.9));
  const double factor = star.temperature < 12500 ? 0.7 : star.temperature < 21000 ? 1.3 : 2.6;
  const Wind wind{
      settings.wind_rate ? amount(*settings.wind_rate, mass, "wind_rate") : rate * cgs::solar_mass / cgs::year,
      settings.wind_speed ? amount(*settings.wind_speed, mass, "wind_speed")
                          : factor * std::sqrt(2 * cgs::gravity * mass / star.radius)};
  const double top = settings.wind_top_speed;
  return wind.speed > top ? Wind{wind.rate * wind.speed / top, top} : wind;
}

Wind wind_of(const StarSettings& settings, const Star& star, std::span<const Member> members) {
  if (settings.samples_imf) {
    double rate = 0, twice_power = 0;
    for (const Member& member : members) {
      rate += member.wind.rate;
      twice_power += member.wind.rate * member.wind.speed * member.wind.speed;
    }
    return {rate, rate > 0 ? std::sqrt(twice_power / rate) : 0};
  }
  const bool is_young = settings.protostars && phase_of(star) != ProtostarPhase::main_sequence;
  return star.exploded != 0 || is_young ? Wind{} : wind_at(settings, star.mass);
}

}  // namespace natal
