#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "physics/particles/settings.hpp"
#include "physics/stars/remnant.hpp"

namespace natal {

/// In solar masses. Such a star has a wind, and is a member of its star particle.
inline constexpr double least_massive_star = 8;

enum class OutflowLaw { given_speed, enzo, federrath };

/// Radii are in cells of the finest level. The expressions have one variable, the star's mass.
struct StarSettings {
  static constexpr double wind_radius = 4;

  BodyList listed;
  double density = 0;       ///< zero for that at which the Jeans length is four cells
  double softening = 0.05;  ///< between stars
  double accretion_radius = 4, merge_radius = 0;
  double merge_mass = 0;     ///< above zero, lighter sinks merge, and not bound ones
  bool checks_birth = true;  ///< or else the density alone decides
  double refine_rate = 0;    ///< above zero, a sink that would accrete more slowly needs no refinement
  int history_steps = 1;
  bool protostars = false;

  double efficiency = 0;     ///< per free-fall time; above zero, star particles form in place of sinks
  double particle_mass = 0;  ///< zero for half a cell at `density`
  std::uint64_t seed = 1;
  bool samples_imf = false;

  double outflow_fraction = 0, outflow_radius = 8, outflow_angle = 30;
  double outflow_spin = 0;  ///< the share of the accreted angular momentum
  OutflowLaw outflow_law = OutflowLaw::given_speed;
  Expression outflow_speed;
  double outflow_top_speed = HUGE_VAL;
  bool outflow_along_field = false;

  bool winds = false;
  std::optional<Expression> wind_rate, wind_speed;  ///< in place of the laws for massive stars
  double wind_top_speed = HUGE_VAL;

  bool supernovae = false;  ///< whether there is a `supernova_age`; members explode without one too
  Expression supernova_age, supernova_energy, supernova_mass;
  RemnantSettings remnant;

  /// How far from a star the gas may be changed.
  double reach() const {
    return std::max({outflow_fraction > 0 ? outflow_radius : accretion_radius, wind_radius, RemnantSettings::radius});
  }
  bool returns_mass() const { return outflow_fraction > 0 || winds || supernovae || samples_imf; }
};

/// The value for a star's mass of the expression of a key in `[stars]`. Throws StepError if it is negative or not
/// finite.
double amount(const Expression& expression, double mass, const char* key);

struct Outflow {
  double share;  ///< of the accreted mass
  double speed;
};
Outflow outflow_of(const StarSettings& settings, double star_mass);

}  // namespace natal
