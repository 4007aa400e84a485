#include "physics/stars/feedback_keys.hpp"

namespace natal {
namespace {

bool is_set(const config::Document& document, const char* key) { return document.has(key) && document.flag(key); }

bool has_outflows(const config::Document& document) {
  return document.has("stars.outflow_fraction") ? document.number("stars.outflow_fraction") != 0
                                                : document.has("stars.outflow_law");
}

Expression of_mass(const config::Document& document, const char* key) {
  Scope scope = document.constants();
  scope.variables = {"star_mass"};
  Expression expression = document.formula(key, scope);
  if (expression.is_constant()) document.positive(key, true);
  return expression;
}

/// Enzo's values are those of its star_maker8.C, and Federrath's the defaults of his module for FLASH.
void adopt_law(OutflowLaw law, const FluidSettings& fluid, StarSettings& stars) {
  stars.outflow_law = law;
  if (law == OutflowLaw::enzo) {
    stars.outflow_fraction = 0.2;
    stars.outflow_angle = 180 / 3.9;
    stars.outflow_along_field = fluid.scheme.magnetised;
  } else {
    stars.outflow_fraction = 0.3;
    stars.outflow_radius = std::max(stars.outflow_radius, 16.0);
    stars.outflow_spin = 0.9;
  }
}

/// The other keys may stay when the fraction is zero, so that one override switches the outflows off.
void read_outflows(config::Document& document, const FluidSettings& fluid, StarSettings& stars) {
  const bool has_law = document.has("stars.outflow_law");
  stars.outflow_radius = std::max(stars.outflow_radius, 2 * stars.accretion_radius);
  if (has_law) {
    const bool enzo = document.choice("stars.outflow_law", {"enzo", "federrath"}) == 0;
    adopt_law(enzo ? OutflowLaw::enzo : OutflowLaw::federrath, fluid, stars);
  }
  const auto read = [&](const char* key, double& value, double least, double most) {
    document.set_default(key, config::Value::of(value));
    value = document.within(key, least, most);
  };
  read("stars.outflow_fraction", stars.outflow_fraction, 0, 0.9);
  if (stars.outflow_fraction > 0 && stars.efficiency > 0) {
    document.fail(has_law ? "stars.outflow_law" : "stars.outflow_fraction",
                  "needs sinks, but stars.efficiency makes star particles");
  }
  if (!has_law && stars.outflow_fraction == 0 && !document.has("stars.outflow_speed")) {
    document.require_for("stars.outflow_speed", {"stars.outflow_spin", "stars.outflow_top_speed"});
    return;
  }
  if (!has_law) stars.outflow_speed = of_mass(document, "stars.outflow_speed");
  read("stars.outflow_radius", stars.outflow_radius, stars.accretion_radius + 2, 32);
  if (document.has("stars.outflow_top_speed")) stars.outflow_top_speed = document.positive("stars.outflow_top_speed");
  read("stars.outflow_angle", stars.outflow_angle, 10, 90);
  read("stars.outflow_spin", stars.outflow_spin, 0, 1);
  document.set_default("stars.outflow_axis", config::Value::of(stars.outflow_along_field ? "field" : "spin"));
  stars.outflow_along_field = document.choice("stars.outflow_axis", {"spin", "field"}) == 1;
  if (stars.outflow_along_field && !fluid.scheme.magnetised && stars.outflow_fraction > 0)
    document.fail("stars.outflow_axis", "is field, but the gas has no magnetic field");
}

/// As with outflows, the other keys may stay when `winds` is false.
void read_winds(config::Document& document, StarSettings& stars) {
  document.require_for("stars.winds", {"stars.wind_rate", "stars.wind_speed", "stars.wind_top_speed"});
  stars.winds = is_set(document, "stars.winds");
  if (stars.winds && stars.efficiency > 0 && !stars.samples_imf)
    document.fail("stars.winds", "needs stars.imf, since a star particle is not one star");
  if (document.has("stars.wind_rate")) stars.wind_rate = of_mass(document, "stars.wind_rate");
  if (document.has("stars.wind_speed")) stars.wind_speed = of_mass(document, "stars.wind_speed");
  if (document.has("stars.wind_top_speed")) stars.wind_top_speed = document.positive("stars.wind_top_speed");
}

void read_supernovae(config::Document& document, const FluidSettings& fluid, StarSettings& stars) {
  stars.supernovae = document.has("stars.supernova_age");
  if (stars.samples_imf) {
    document.set_default("stars.supernova_energy", config::Value::of(1e51));
    document.set_default("stars.supernova_mass", config::Value::of("star_mass - 1.4 * Msun"));
  } else {
    document.require_for("stars.supernova_age", {"stars.supernova_energy", "stars.supernova_mass",
                                                 "stars.supernova_kinetic", "stars.terminal_momentum"});
    if (!stars.supernovae) return;
    document.set_default("stars.supernova_mass", config::Value::of("0.1 * star_mass"));
  }
  if (stars.supernovae) stars.supernova_age = of_mass(document, "stars.supernova_age");
  stars.supernova_energy = of_mass(document, "stars.supernova_energy");
  stars.supernova_mass = of_mass(document, "stars.supernova_mass");
  stars.remnant = read_remnant(document, fluid, "stars.supernova_kinetic", "stars.terminal_momentum");
}

}  // namespace

void prepare_feedback(config::Document& document) {
  // A law on the command line replaces the file's outflows whole. A checkpoint has all of these keys filled in.
  if (document.is_on_command_line("stars.outflow_law")) {
    for (const char* key : {"stars.outflow_fraction", "stars.outflow_axis", "stars.outflow_angle",
                            "stars.outflow_radius", "stars.outflow_spin", "stars.outflow_top_speed"}) {
      if (document.has(key) && !document.is_on_command_line(key)) document.erase(key);
    }
  }
  if (document.has("stars.outflow_speed") && document.has("stars.outflow_law"))
    document.either("stars.outflow_speed", "stars.outflow_law");
  if (has_outflows(document) || document.has("stars.supernova_age") || document.has("stars.imf") ||
      is_set(document, "stars.winds"))
    add_ejecta_scalar(document);
}

void read_feedback(config::Document& document, const Geometry& geometry, const FluidSettings& fluid,
                   StarSettings& stars) {
  stars.protostars = is_set(document, "stars.protostars");
  if (stars.protostars && stars.efficiency > 0)
    document.fail("stars.protostars", "needs sinks, but stars.efficiency makes star particles");
  stars.samples_imf = document.has("stars.imf") && document.choice("stars.imf", {"kroupa"}) == 0;
  read_outflows(document, fluid, stars);
  read_winds(document, stars);
  read_supernovae(document, fluid, stars);
  if (stars.protostars) require_cgs(document, geometry, "stars.protostars");
  if (stars.samples_imf) require_cgs(document, geometry, "stars.imf");
  if (document.has("stars.outflow_law")) require_cgs(document, geometry, "stars.outflow_law");
  if (stars.winds && !(stars.wind_rate && stars.wind_speed)) require_cgs(document, geometry, "stars.winds");
}

std::vector<std::string> idle_outflow_notices(const config::Document& document) {
  std::vector<std::string> notices;
  if (document.has("stars.outflow_law") || document.has("stars.outflow_speed")) return notices;
  for (const std::string key : {"stars.outflow_radius", "stars.outflow_angle", "stars.outflow_axis"}) {
    if (document.has(key)) notices.push_back(key + " does nothing without stars.outflow_speed or stars.outflow_law");
  }
  return notices;
}

}  // namespace natal
