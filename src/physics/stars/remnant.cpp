#include "physics/stars/remnant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/constants.hpp"
#include "physics/fluid/settings.hpp"

namespace natal {

RemnantSettings read_remnant(config::Document& document, const FluidSettings& fluid, const char* kinetic_key,
                             const char* terminal_key) {
  using enum RemnantSettings::Terminal;
  RemnantSettings remnant{.heats = fluid.scheme.ideal};
  document.set_default(kinetic_key, config::Value::of(remnant.heats ? 0.0 : 1.0));
  remnant.kinetic = document.within(kinetic_key, 0, 1);
  if (!remnant.heats && remnant.kinetic < 1)
    document.fail(kinetic_key, "must be 1, since isothermal gas cannot be heated");
  if (document.has(terminal_key)) {
    remnant.terminal = document.flag(terminal_key) ? always : never;
  } else {  // in gas that cannot radiate, a remnant never stops gaining momentum
    const bool cools = document.has("fluid.cooling") && document.formula_text("fluid.cooling") != "0";
    const bool reacts = document.has("chemistry.cooling") && document.flag("chemistry.cooling");
    remnant.terminal = !remnant.heats || cools || reacts ? if_energy_is_in_ergs : never;
  }
  return remnant;
}

void require_cgs(const config::Document& document, const Geometry& geometry, const char* key) {
  const Double3 size = geometry.upper - geometry.lower;
  if (const double width = std::max({size.x, size.y, size.z}); width < 1e10)
    document.fail(key, fmt::format("is for a problem in cgs, but the mesh is only {:g} wide", width));
}

void add_ejecta_scalar(config::Document& document) {
  if (!document.has("fluid.scalars")) return;
  config::Value names = document.value("fluid.scalars");
  if (std::ranges::count(names.items, ejecta_name, &config::Value::text) == 0)
    names.items.push_back(config::Value::of(ejecta_name));
  document.set("fluid.scalars", names);
}

/// The momentum and the mass at shell formation are the fits of Kim & Ostriker (2015). The three regimes are those of
/// Kim & Ostriker (2017).
Recipe choose_recipe(const RemnantSettings& settings, double energy, double mass, double volume) {
  using enum RemnantSettings::Terminal;
  constexpr double least_ergs = 1e45;  // a supernova has a smaller number in any other units
  constexpr double resolved = 0.027;   // of the shell's mass, which is within 0.3 of its radius
  // The paper has 1. From a half on, the shell forms within a cell of the sphere, and heat gives 30% too much momentum.
  constexpr double unresolved = 0.5;
  constexpr double sedov_kinetic = 0.28;
  const Recipe as_asked{settings.kinetic * energy, std::nullopt, settings.heats};
  if (settings.terminal == never || (settings.terminal == if_energy_is_in_ergs && energy < least_ergs)) return as_asked;

  const double hydrogen = mass / volume / (1.4 * cgs::hydrogen_mass), foes = energy / 1e51;
  const double shell_mass = 1679 * cgs::solar_mass * std::pow(foes, 0.87) * std::pow(hydrogen, -0.26);
  const double momentum = 2.8e5 * cgs::solar_mass * cgs::km * std::pow(foes, 0.93) * std::pow(hydrogen, -0.17);
  if (mass < resolved * shell_mass) return as_asked;
  if (mass < unresolved * shell_mass && settings.heats) return {sedov_kinetic * energy, momentum, true};
  return {energy, momentum, false};
}

double remnant_radius(const Geometry& geometry, double dx) {
  double radius = RemnantSettings::radius * dx;
  for (int axis = 0; axis < 3; ++axis) {
    // The margin keeps rounding from counting a cell on both sides.
    if (geometry.periodic(axis)) radius = std::min(radius, (0.5 - 1e-9) * (geometry.upper - geometry.lower)[axis]);
  }
  return radius;
}

}  // namespace natal
