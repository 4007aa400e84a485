#include <fmt/format.h>

#include <algorithm>

#include "physics/chemistry/settings.hpp"
#include "physics/fluid/earlier/reading.hpp"
#include "physics/fluid/settings.hpp"
#include "physics/radiation/constants.hpp"
#include "physics/radiation/light_speed.hpp"
#include "physics/radiation/radiation.hpp"

namespace natal {
namespace {

using namespace config::key_words;
using namespace radiation;

constexpr auto keys = std::to_array<config::Key>({
    {"initial", "radiation_temperature", formula, one, "",
     "Of the infrared [radiation](radiation.md), in K. Default the gas's temperature, unless there is dust "
     "and that is above 1,000 K or varies threefold."},
    {"initial", "reduced_flux", formula, 3, "",
     "Its flux over c times its energy density: 0, the default, if it is isotropic, and of length 1 in a beam."},
    {"sources", "luminosity", number, one, "", "In erg/s, into the infrared band of [radiation](radiation.md)."},
    {"sources", "ultraviolet_luminosity", number, one, "", "The same for the far-ultraviolet band."},
    {"radiation", "opacity", formula, one, R"("dust")",
     "The Rosseland mean of the infrared [radiation](radiation.md), in cm^2/g: `dust`, or an expression that may use "
     "the fields. The problem must be in cgs."},
    {"radiation", "planck_opacity", formula, one, "",
     "The Planck mean, for absorption and emission, if `opacity` is an expression. Default the same."},
    {"radiation", "dust_to_gas", number, one, "",
     "The abundance of `dust`, in solar units. Default 1, or the `interstellar` network's metallicity."},
    {"radiation", "light_speed", number, one, "",
     "The reduced speed of light, up to `clight`. By default natal chooses it from the initial state."},
    {"radiation", "substeps", integer, one, "100",
     "The most substeps in a step of the gas, which is shortened to fit. A level under a finer one takes 6 at most."},
    {"radiation", "starlight", boolean, one, "true",
     "`false` leaves the stars out of the infrared band's sources, to show what their heat does."},
    {"radiation", "outside_temperature", number, one, "",
     "Of the radiation that comes in through `outflow` and `diode` walls, in K. Default that at the wall at the "
     "start."},
    {"radiation", "ultraviolet", number, one, "",
     "Adds the far-ultraviolet band, with this field beyond the walls, in Draine's unit."},
    {"radiation", "ultraviolet_opacity", formula, one, "", "That band's opacity, in cm^2/g. Default the dust's."},
});

bool has_wall(const Geometry& geometry, std::initializer_list<Boundary> kinds) {
  for (int side = 0; side < 2 * geometry.dimensions; ++side) {
    if (std::ranges::count(kinds, geometry.boundary[side / 2][side % 2]) > 0) return true;
  }
  return false;
}

void refuse_keys_without_radiation(const config::Document& document) {
  std::vector<std::string> paths{"initial.radiation_temperature", "initial.reduced_flux"};
  for (int n = 0; n < document.entries("sources"); ++n) {
    for (const char* name : {".luminosity", ".ultraviolet_luminosity"})
      paths.push_back(config::entry_name("sources", n) + name);
  }
  for (const std::string& path : paths) {
    if (document.has(path)) document.fail(path, "has no effect without a [radiation] section");
  }
}

/// Only a temperature in K and the constant of gravity show what the units are.
void require_cgs(const config::Document& document, const FluidSettings& fluid) {
  if (!fluid.scheme.ideal)
    document.fail("fluid.sound_speed",
                  "makes the gas isothermal, but [radiation] needs gas that it can heat, in cgs; give fluid.gamma");
  if (fluid.temperature_factor == 0) {
    document.fail("initial.pressure",
                  "leaves the units open, but [radiation] needs a problem in cgs; give initial.temperature instead");
  }
  if (fluid.gravitational_constant > 0 && std::abs(fluid.gravitational_constant / cgs::gravity - 1) > 0.01)
    document.fail("gravity.G", R"(must be "G", since [radiation] needs a problem in cgs)");
}

Opacity read_opacity(const config::Document& document, const char* key, const FluidSettings& fluid) {
  if (!document.has(key) || document.value(key).text == "dust") return {key, {}};
  Scope scope = document.place_and_time();
  for (const OutputField& field : output_fields(fluid)) scope.variables.push_back(field.name);
  const Expression opacity = document.formula(key, scope);
  if (opacity.is_constant() && opacity() < 0) document.fail(key, "cannot be negative");
  return {key, opacity};
}

/// a T^4. It keeps the sign of T, so that a negative temperature can be refused where it is used.
Expression read_blackbody(const config::Document& document, const char* key) {
  const bool is_of_gas = std::string_view(key) == "initial.temperature";
  const Scope scope = is_of_gas ? earlier::initial_scope(document) : document.place_and_time();
  document.formula(key, scope);
  return earlier::typical(
      document, {fmt::format("{0} * ({1}) * abs({1})^3", radiation_constant, document.formula_text(key)), scope});
}

const char* temperature_key(const config::Document& document) {
  return document.has("initial.radiation_temperature") ? "initial.radiation_temperature" : "initial.temperature";
}

Band read_infrared(const Problem& problem) {
  const config::Document& document = problem.document;
  const auto& fluid = problem.get<FluidSettings>();
  const char *planck = "radiation.planck_opacity", *start = "initial.radiation_temperature",
             *outside = "radiation.outside_temperature";
  Band band;
  band.name = "radiation";
  band.extinction = read_opacity(document, "radiation.opacity", fluid);
  band.absorption = document.has(planck) ? read_opacity(document, planck, fluid) : band.extinction;
  if (band.extinction.formula.has_value() != band.absorption.formula.has_value())
    document.fail(planck, "and radiation.opacity must both be expressions, or both be \"dust\"");
  if (!document.has(start) && !document.has("initial.temperature"))
    document.fail(start, "is required when the gas starts from a pressure");
  band.inflow_energy = band.outside_energy = read_blackbody(document, temperature_key(document));
  if (document.has(start)) band.initial_energy = band.inflow_energy;
  band.reduced_flux = document.vector("initial.reduced_flux", document.place_and_time());
  if (document.has(outside)) {
    if (!has_wall(problem.geometry, {Boundary::outflow, Boundary::diode}))
      document.fail(outside, "has no effect without an outflow or diode wall");
    band.outside_energy = blackbody_energy(document.within(outside, 0, 1e12));
  }
  return band;
}

Band read_ultraviolet(const Problem& problem) {
  const config::Document& document = problem.document;
  const char* key = "radiation.ultraviolet";
  const double field = document.has(key) ? document.within(key, 0, 1e20) : 0;
  if (field > 0 && !has_wall(problem.geometry, {Boundary::outflow, Boundary::diode, Boundary::inflow}))
    document.fail(key, "has no way in without an outflow, diode or inflow wall");
  Band band;
  band.name = "ultraviolet";
  band.extinction = band.absorption =
      read_opacity(document, "radiation.ultraviolet_opacity", problem.get<FluidSettings>());
  band.inflow_energy = band.outside_energy = field * draine_field;
  band.initial_energy = Expression(0);
  return band;
}

std::vector<PointSource> read_sources(const config::Document& document, const Geometry& geometry) {
  std::vector<PointSource> sources;
  for (int n = 0; n < document.entries("sources"); ++n) {
    const std::string section = config::entry_name("sources", n);
    const auto read = [&](const char* name) {
      return document.has(section + name) ? document.within(section + name, 0, 1e60) : 0;
    };
    PointSource source{{0, 0, 0}, {read(".luminosity"), read(".ultraviolet_luminosity")}};
    for (int axis = 0; axis < geometry.dimensions; ++axis)
      source.position[axis] = document.within(section + ".position", geometry.lower[axis], geometry.upper[axis], axis);
    if (std::ranges::max(source.luminosity) > 0) sources.push_back(source);
  }
  return sources;
}

void read_timing(Problem& problem, Settings& settings) {
  const config::Document& document = problem.document;
  const char* speed = "radiation.light_speed";
  settings.most_substeps = int(document.integer("radiation.substeps", 1, 1e6));
  settings.light_speed_is_given = document.has(speed);
  if (settings.light_speed_is_given) {
    settings.light_speed = document.positive(speed);
    if (settings.light_speed > 1.001 * speed_of_light) document.fail(speed, "cannot be above clight; it is in cm/s");
    return;
  }
  settings.light_speed = choose_light_speed(problem, settings);
  problem.derived_defaults.push_back(
      {speed, settings.light_speed,
       fmt::format("which is {:.3g} of clight; a run that continues keeps its first value",
                   settings.light_speed / speed_of_light)});
}

/// Hot, thin gas is far from equilibrium with its dust, and would start as a blackbody that blows the problem apart.
void check_default_temperature(const Problem& problem, const Settings& settings) {
  const char* key = "initial.radiation_temperature";
  if (!settings.has_dust() || problem.document.has(key)) return;
  if (const auto [least, most] = initial_temperatures(problem, settings); most > std::min(3 * least, 1000.0)) {
    problem.document.fail(
        key,
        fmt::format("is required, or the dust would shine at the gas's temperature, which reaches {:.3g} K", most));
  }
}

/// Opacities may use the species, and the units show in gravity's constant, so all is read late.
void complete(Problem& problem) {
  const config::Document& document = problem.document;
  if (!document.has_section("radiation")) return refuse_keys_without_radiation(document);
  if (problem.find<FluidSettings>() == nullptr) document.fail("radiation.opacity", needs_gas_message);
  require_cgs(document, problem.get<FluidSettings>());

  Settings settings;
  settings.sources = read_sources(document, problem.geometry);
  settings.bands.push_back(read_infrared(problem));
  const auto is_hot = [](const PointSource& source) { return source.luminosity[ultraviolet] > 0; };
  if (document.has("radiation.ultraviolet") || std::ranges::any_of(settings.sources, is_hot)) {
    settings.bands.push_back(read_ultraviolet(problem));
  } else {
    document.require_for("radiation.ultraviolet", {"radiation.ultraviolet_opacity"});
  }
  if (const auto* gas = problem.find<ChemistrySettings>(); gas != nullptr && gas->is_interstellar())
    settings.dust_to_gas = gas->metallicity;
  if (const char* key = "radiation.dust_to_gas"; document.has(key)) {
    if (!settings.has_dust()) document.fail(key, R"(needs radiation.opacity = "dust")");
    settings.dust_to_gas = document.within(key, 1e-10, 1e3);
  }
  settings.starlight = document.flag("radiation.starlight");
  if (!settings.starlight && !document.has_section("stars")) document.fail("radiation.starlight", "needs [stars]");
  if (document.has("chemistry.temperatures"))
    document.fail("chemistry.temperatures", "cannot go with [radiation], which heats and cools the gas");
  check_default_temperature(problem, settings);
  if (has_wall(problem.geometry, {Boundary::inflow})) settings.inflow_key = temperature_key(document);
  read_timing(problem, settings);
  problem.bytes_per_block += bytes_per_cell(settings, problem) * volume(problem.geometry.block);
  problem.add(std::move(settings));
}

std::unique_ptr<Physics> create(const Setup& setup) {
  return setup.problem.find<Settings>() != nullptr ? add_radiation(setup) : nullptr;
}

}  // namespace

Module radiation_module() {
  return {.name = "radiation", .keys = keys, .optional_section = "radiation", .complete = complete, .create = create};
}

}  // namespace natal
