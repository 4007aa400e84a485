#include <fmt/format.h>

#include <algorithm>

#include "core/constants.hpp"
#include "module/problem_mesh.hpp"
#include "physics/fluid/earlier/reading.hpp"
#include "physics/fluid/fluid.hpp"
#include "physics/fluid/keys.hpp"
#include "physics/fluid/scalars.hpp"
#include "physics/fluid/walls.hpp"

namespace natal {
namespace {

constexpr std::size_t most_scalars = 256;

std::vector<std::string> scalar_names(const config::Document& document, std::string_view section) {
  std::vector<std::string> names;
  if (section != "initial" || !document.has("fluid.scalars")) return names;
  for (const config::Value& scalar : document.value("fluid.scalars").items) names.push_back(scalar.text);
  return names;
}

/// Whether the problem has particles and says nothing of gas. If so, the defaults of the gas are taken out.
bool leave_out_gas(config::Document& document) {
  const auto of_gas = [](const config::Key& key) { return key.section == "fluid" || key.section == "initial"; };
  const auto given = [&](const config::Key& key) { return of_gas(key) && document.is_given(key.path()); };
  if (!document.has_section("particles") || std::ranges::any_of(problem_schema().keys, given)) return false;
  if (document.has("time.axis_cfl")) document.fail("time.axis_cfl", needs_gas_message);
  for (const Module& module : all_modules()) {
    for (const config::Key& key : module.keys) {
      if (of_gas(key)) document.erase(key.path());
      if (module.needs_gas && document.is_given(key.path())) document.fail(key.path(), needs_gas_message);
    }
  }
  return true;
}

void read_equation_of_state(config::Document& document, FluidSettings& fluid) {
  fluid.scheme.ideal = !document.either("fluid.gamma", "fluid.sound_speed");
  if (fluid.scheme.ideal) {
    document.set_default("fluid.gamma", config::Value::of(5.0 / 3));
    fluid.gamma = document.number("fluid.gamma");
    if (fluid.gamma <= 1) document.fail("fluid.gamma", "must be above 1; for isothermal gas give sound_speed instead");
    return;
  }
  fluid.sound_speed = document.positive("fluid.sound_speed");
  for (const char* key : {"initial.pressure", "initial.temperature"}) {
    if (document.is_on_command_line("fluid.sound_speed") && !document.is_on_command_line(key)) document.erase(key);
    if (document.has(key)) document.fail(key, "has no meaning for isothermal gas, where sound_speed sets it");
  }
}

void read_stiffening(config::Document& document, FluidSettings& fluid) {
  document.require_for("fluid.sound_speed", {"fluid.stiffening_density"});
  document.require_for("fluid.stiffening_density", {"fluid.stiff_gamma"});
  if (!document.has("fluid.stiffening_density")) return;
  fluid.stiffening_density = document.positive("fluid.stiffening_density");
  document.set_default("fluid.stiff_gamma", config::Value::of(5.0 / 3));
  fluid.stiff_gamma = document.number("fluid.stiff_gamma");
  if (fluid.stiff_gamma <= 1) document.fail("fluid.stiff_gamma", "must be above 1");
}

void read_scheme(config::Document& document, Scheme& scheme) {
  scheme.magnetised = document.has("initial.magnetic_field") || document.has("initial.vector_potential");
  document.set_default("fluid.riemann", config::Value::of(scheme.magnetised ? "hlld" : "hllc"));
  scheme.riemann = Riemann(document.choice("fluid.riemann", {"hll", "hllc", "hlld"}));
  scheme.limiter = Limiter(document.choice("fluid.limiter", {"minmod", "van_leer", "mc"}));
  scheme.reconstruction = Reconstruction(document.choice("fluid.reconstruction", {"linear", "ppm", "weno"}));
  scheme.integrator = scheme.reconstruction == Reconstruction::linear ? Integrator::rk2 : Integrator::rk3;
  if (document.has("fluid.integrator"))
    scheme.integrator = Integrator(document.choice("fluid.integrator", {"rk2", "rk3", "rk4"}));
  scheme.fused = document.flag("fluid.fused");
  scheme.shock_fix = document.flag("fluid.shock_fix");
  scheme.symmetric_stress = document.flag("fluid.conserve_angular_momentum");
  if (const char* key = "fluid.poynting_flux"; scheme.ideal && scheme.magnetised) {
    document.set_default(key, config::Value::of("auto"));
    scheme.poynting = Poynting(document.choice(key, {"auto", "edges", "faces"}));
  } else if (document.has(key)) {
    document.fail(key, "needs ideal gas with a magnetic field");
  }
  if (scheme.riemann == (scheme.magnetised ? Riemann::hllc : Riemann::hlld)) {
    document.fail("fluid.riemann", scheme.magnetised ? R"(must be "hll" or "hlld" with a magnetic field)"
                                                     : R"(must be "hll" or "hllc" without a magnetic field)");
  }
}

/// A scalar's name becomes a key, a variable, a column and a dataset, so it may be none of those already.
void read_scalars(config::Document& document, FluidSettings& fluid) {
  std::vector<std::string> taken{
      "x",      "y",         "z",    "r",   "t",     "level",       "dx",      "jeans_length",
      "volume", "potential", "gpot", "gid", "natal", "coordinates", "localnp", "particle_mass"};
  FluidSettings fullest;
  fullest.scheme.magnetised = true;
  fullest.temperature_factor = 1;
  for (const auto& field : output_fields(fullest)) {
    taken.insert(taken.end(), {field.name, field.stored_name});
  }
  for (const config::Key& key : problem_schema().keys) {
    if (key.section == "initial") taken.emplace_back(key.name);
  }
  const std::vector<config::Value> names = document.value("fluid.scalars").items;
  if (names.size() > most_scalars)
    document.fail("fluid.scalars", fmt::format("may have {} names at most", most_scalars));
  for (const config::Value& name : names) {
    if (!is_name(name.text) || name.text.size() > 64) {
      document.fail(
          "fluid.scalars",
          fmt::format("has \"{}\", but a name is up to 64 letters, digits and _, and starts with a letter", name.text));
    }
    if (std::ranges::count(taken, name.text) > 0)
      document.fail("fluid.scalars", fmt::format("has \"{}\", a name that is in use", name.text));
    taken.push_back(name.text);
    fluid.scalars.push_back(name.text);
    document.set_default("initial." + name.text, config::Value::of(0.0));
    fluid.initial.scalars.push_back(document.formula("initial." + name.text, earlier::initial_scope(document)));
  }
}

double temperature_factor(const config::Document& document) {
  return document.positive("fluid.mean_molecular_weight") * cgs::hydrogen_mass / cgs::boltzmann;
}

void read_initial_state(config::Document& document, FluidSettings& fluid) {
  const Scope scope = earlier::initial_scope(document);
  InitialState& initial = fluid.initial;
  initial.density = document.formula("initial.density", scope);
  initial.velocity = document.vector("initial.velocity", scope);
  initial.magnetic_field = document.vector("initial.magnetic_field", scope);
  initial.vector_potential = document.vector("initial.vector_potential", document.place_and_time());
  if (document.either("initial.pressure", "initial.temperature")) {
    document.formula("initial.temperature", scope);
    if (document.has_section("chemistry")) return;  // the species set the pressure
    document.set_default("fluid.mean_molecular_weight", config::Value::of(1.0));
    fluid.temperature_factor = temperature_factor(document);
    initial.pressure = {fmt::format("({}) * ({}) / {}", document.formula_text("initial.density"),
                                    document.formula_text("initial.temperature"), fluid.temperature_factor),
                        scope};
  } else if (fluid.scheme.ideal) {
    initial.pressure = document.formula("initial.pressure", scope);
    document.require_for("initial.temperature", {"fluid.mean_molecular_weight"});
  } else if (document.has("fluid.mean_molecular_weight")) {
    fluid.temperature_factor = temperature_factor(document);
  }
}

void widen_ghost_zones(const config::Document& document, Geometry& geometry) {
  geometry.ghost_cells = most_ghost_cells;
  for (int axis = 0; axis < geometry.dimensions; ++axis) {
    if (geometry.block[axis] >= 2 * most_ghost_cells) continue;
    document.fail("fluid.reconstruction",
                  fmt::format("needs blocks of {} or more cells along each axis, but they have {}; "
                              "change mesh.block or mesh.cells",
                              2 * most_ghost_cells, geometry.block[axis]));
  }
}

void read(Problem& problem) {
  config::Document& document = problem.document;
  if (leave_out_gas(document)) return;
  FluidSettings& fluid = problem.add(FluidSettings{});
  earlier::resolve(problem);
  read_equation_of_state(document, fluid);
  read_stiffening(document, fluid);
  read_scheme(document, fluid.scheme);
  read_scalars(document, fluid);
  read_initial_state(document, fluid);
  fluid.frozen = document.flag("fluid.frozen");
  fluid.floors = {document.positive("fluid.density_floor", true), document.positive("fluid.pressure_floor", true),
                  document.positive("fluid.alfven_limit", true)};
  fluid.acceleration = problem.acceleration;
  fluid.cfl = problem.cfl;
  if (document.has("time.axis_cfl")) fluid.axis_cfl = document.within("time.axis_cfl", fluid.cfl, 1);
  problem.has_faces = fluid.scheme.magnetised;
  if (fluid.scheme.symmetric_stress) {
    if (problem.geometry.dimensions == 1)
      document.fail("fluid.conserve_angular_momentum", "needs two or three dimensions");
    problem.reads_corners = true;
  }
  if (fluid.scheme.reconstruction == Reconstruction::linear) return;
  widen_ghost_zones(document, problem.geometry);
  // Prolongation reads across edges, and a cell's mean field reads along its axis from there.
  if (problem.has_faces || problem.levels > 0) problem.reads_corners = true;
}

/// By now the chemistry has added its species, and gravity its constant.
void complete(Problem& problem) {
  auto* fluid = problem.find<FluidSettings>();
  if (fluid == nullptr) return;
  const config::Document& document = problem.document;
  Geometry& geometry = problem.geometry;
  fluid->dual_energy = document.has("fluid.dual_energy") && document.flag("fluid.dual_energy");
  if (fluid->dual_energy && !fluid->scheme.ideal)
    document.fail("fluid.dual_energy", "has no meaning for isothermal gas");
  if (double(fluid->layout(geometry).components() + 1) * volume(geometry.block) > largest_block)
    document.fail("mesh.cells", block_too_large);

  earlier::complete(problem, *fluid);
  const bool has_ejecta = !fluid->scalars.empty() && fluid->scalars.back() == ejecta_name;
  fluid->parts = find_parts_of_whole(*fluid, geometry, int(fluid->scalars.size()) - fluid->species.count - has_ejecta);
  if (fluid->scheme.magnetised) find_threaded_walls(fluid->initial, geometry);

  problem.refinement_variables.emplace_back("jeans_length");
  if (fluid->gravitational_constant == 0) problem.lacking_variables["jeans_length"] = "gravity.G";
  for (const OutputField& field : expression_fields(*fluid)) problem.refinement_variables.push_back(field.name);
  problem.bytes_per_block += bytes_per_block(*fluid, geometry, problem.precision, problem.levels > 0);
}

std::unique_ptr<Physics> create(const Setup& setup) {
  return setup.problem.find<FluidSettings>() != nullptr ? Fluid::create(setup) : nullptr;
}

/// Variables may be added, but none may be lost.
void check_continuation(const Problem& was_problem, const Problem& now_problem) {
  const auto *was = was_problem.find<FluidSettings>(), *now = now_problem.find<FluidSettings>();
  const config::Document& document = now_problem.document;
  if ((was == nullptr) != (now == nullptr)) document.fail("initial.density", cannot_change_message);
  if (was == nullptr) return;
  if (was->scheme.ideal != now->scheme.ideal)
    document.fail(now->scheme.ideal ? "fluid.gamma" : "fluid.sound_speed", cannot_change_message);
  if (was->scheme.magnetised != now->scheme.magnetised) document.fail("initial.magnetic_field", cannot_change_message);
  for (std::size_t n = 0; n < was->scalars.size(); ++n) {
    if (std::ranges::count(now->scalars, was->scalars[n]) > 0) continue;
    document.fail(int(n) < was->species.count ? "chemistry.network" : "fluid.scalars",
                  fmt::format("cannot lose \"{}\" when a run continues", was->scalars[n]));
  }
  for (std::size_t n = 0; n < now->scalars.size() && now->earlier; ++n) {
    if (std::ranges::count(was->scalars, now->scalars[n]) == 0 &&
        earlier::uses_earlier_gas(now->earlier->initial.scalars[n]))
      document.fail("initial." + now->scalars[n], "cannot use the fields of initial.from when a run continues");
  }
  if (was->dual_energy && !now->dual_energy)
    document.fail("fluid.dual_energy", "cannot be switched off when a run continues");
}

bool describes_start_alone(const std::string& key, const Problem& was, const Problem& now) {
  const auto has_inflow = [](const auto& ends) { return ends[0] == Boundary::inflow || ends[1] == Boundary::inflow; };
  if (!key.starts_with("initial.") || std::ranges::any_of(now.geometry.boundary, has_inflow)) return false;
  const auto &old_gas = was.get<FluidSettings>(), &gas = now.get<FluidSettings>();
  const std::string name = key.substr(key.find('.') + 1);
  // The radiation beyond open walls stays as it was at the start.
  if (now.document.has_section("radiation") &&
      (name == "temperature" || name == "radiation_temperature" || name == "reduced_flux"))
    return false;
  // The initial field decides how a mirror treats the field, and a start by temperature adds that to the snapshots.
  if (name == "magnetic_field" || name == "vector_potential")
    return std::ranges::equal(was.geometry.threaded, now.geometry.threaded, std::ranges::equal);
  if (name == "temperature" || name == "pressure")
    return (old_gas.temperature_factor > 0) == (gas.temperature_factor > 0);
  return std::ranges::count(gas.scalars, name) == std::ranges::count(old_gas.scalars, name);
}

}  // namespace

Module gas_module() {
  return {.name = "gas",
          .keys = gas_keys::all,
          .more_names = scalar_names,
          .read = read,
          .complete = complete,
          .create = create,
          .shapes_first_mesh = true,
          .check_continuation = check_continuation,
          .describes_start_alone = describes_start_alone};
}

}  // namespace natal
