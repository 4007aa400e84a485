#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "physics/chemistry/chemistry.hpp"
#include "physics/chemistry/cooling_curve.hpp"
#include "physics/chemistry/interstellar/settings.hpp"
#include "physics/fluid/earlier/reading.hpp"

namespace natal {
namespace {

using namespace config::key_words;

using chemistry::Network, chemistry::species_table;
using Thermal = ChemistrySettings::Thermal;

constexpr auto keys = std::to_array<config::Key>({
    {"chemistry", "network", word, one, R"("hydrogen")",
     "`hydrogen` (HI, HII), `helium` (adds HeI, HeII, HeIII), `molecular` (adds HM, H2I, H2II) or "
     "[`interstellar`](interstellar.md) (HI, HII and H2I, with carbon, oxygen and dust). `[initial]` sets "
     "[species](chemistry.md) by name, as fractions of their element's nuclei. The problem must be in cgs."},
    {"chemistry", "helium_fraction", number, one, "",
     "Helium's share of the mass. Default 0.24. The `hydrogen` and `interstellar` networks do not follow its ions, and "
     "have 0 and 0.284."},
    {"chemistry", "recombination", word, one, R"("B")", "Case `A` or `B`."},
    {"chemistry", "cooling", boolean, one, "true",
     "Heating and cooling. With `false` the chemistry holds the temperature."},
    {"chemistry", "temperatures", number, 2, "",
     "Of neutral and of ionised gas, in K. In place of heating and cooling, the temperature goes from one to the other "
     "with the HII fraction."},
    {"chemistry", "cooling_curve", table, one, "",
     "More cooling, of n_H^2 L(T): a CSV file of T in K and L in erg cm^3/s, relative to the problem file, or a list "
     "of "
     "such pairs."},
    {"chemistry", "temperature_floor", number, one, "2.725",
     "Lines and reactions do not cool gas below this, in K. The dust of `[radiation]` can."},
    {"chemistry", "photoionisation", number, 3, "[0, 0, 0]",
     "A uniform background's ionisations a second for each HI, HeI and HeII."},
    {"chemistry", "photoheating", number, 3, "[0, 0, 0]", "Its heating in erg/s for each of the same."},
    {"chemistry", "photodissociation", number, 3, "[0, 0, 0]", "Its destructions a second for each HM, H2I and H2II."},
    {"chemistry", "tolerance", number, one, "1e-3", "The relative error allowed in each substep of a cell."},
    {"chemistry", "metallicity", number, one, "",
     "Of metals and dust, in solar units. Default 1 in the `interstellar` network. In the others it adds the cooling "
     "of metals, and the default is 0."},
    {"chemistry", "cosmic_rays", number, one, "",
     "Primary ionisations of a hydrogen atom a second, before shielding. Default 2e-16. This key and those below are "
     "for the `interstellar` network."},
    {"chemistry", "ultraviolet", number, one, "",
     "The far-ultraviolet field at the walls, in Draine's unit. Default 1, or 0 if `radiation.ultraviolet` brings it "
     "in."},
    {"chemistry", "shielding", word, one, "",
     "By `columns` from the walls, over a `local` length, or `none`. Default `columns` if a wall is open, and "
     "otherwise `local`."},
    {"chemistry", "shielding_length", number, one, "",
     "The `local` length at 100 hydrogen nuclei a cm^3. It goes as the density to the power -0.7. Default 5 pc."},
    {"chemistry", "cosmic_ray_column", number, one, "",
     "Behind more hydrogen nuclei a cm^2 than this, cosmic rays fall as one over the column. Default 9.35e20."},
    {"chemistry", "velocity_gradient", number, one, "",
     "That which lets the lines of CO escape, in 1/s. Default 1 km/s a parsec."},
});

std::vector<std::string> species_names(const config::Document& document, std::string_view section) {
  std::vector<std::string> names;
  if (section != "initial" || !document.has_section("chemistry")) return names;
  for (const auto& species : species_table) names.emplace_back(species.name);
  return names;
}

/// Chemistry that the command line switches on takes over from the file's molecular weight.
void prepare(config::Document& document) {
  const char* weight = "fluid.mean_molecular_weight";
  if (document.is_on_command_line("chemistry.network") && !document.is_on_command_line(weight)) document.erase(weight);
}

Double3 read_rates(const config::Document& document, const char* key) {
  constexpr double most = 1e30;
  return {document.within(key, 0, most, 0), document.within(key, 0, most, 1), document.within(key, 0, most, 2)};
}

/// A file's rows replace its name in the resolved problem, so that a run's folder and its checkpoints stand alone.
CoolingCurve read_curve(config::Document& document) {
  constexpr const char* key = "chemistry.cooling_curve";
  const config::Value given = document.value(key);
  CoolingCurve curve;
  if (given.kind == config::Value::Kind::text) {
    const std::filesystem::path beside = std::filesystem::path(document.file_name()).parent_path() / given.text;
    const bool from_here = given.where == "command line" && std::filesystem::exists(given.text);
    if (!from_here && !std::filesystem::is_regular_file(beside))
      document.fail(key, fmt::format("names {}, which is not a file", beside.string()));
    curve = read_cooling_curve(from_here ? std::filesystem::path(given.text) : beside);
  } else {
    for (const config::Value& row : given.items) {
      if (row.items.size() != 2 || row.items[0].kind != config::Value::Kind::number ||
          row.items[1].kind != config::Value::Kind::number)
        document.fail(key, "must be a file's name in quotes, or a list of [temperature, rate]");
      if (const auto fault = extend(curve, row.items[0].number, row.items[1].number))
        document.fail(key, fmt::format("has a fault at {}: {}", row.to_toml(), *fault));
    }
    if (curve.size() < 2) document.fail(key, "must be a file's name in quotes, or two or more [temperature, rate]");
  }
  std::vector<config::Value> rows;
  for (const auto& [temperature, rate] : curve)
    rows.push_back(config::Value::of({config::Value::of(temperature), config::Value::of(rate)}));
  document.set(key, config::Value::of(rows));
  return curve;
}

void read_thermal(config::Document& document, ChemistrySettings& settings) {
  if (!document.flag("chemistry.cooling")) settings.thermal = Thermal::held;
  if (document.has("chemistry.temperatures")) {
    settings.thermal = Thermal::by_ionisation;
    settings.neutral_temperature = document.within("chemistry.temperatures", 1, 1e9, 0);
    settings.ionised_temperature = document.within("chemistry.temperatures", 1, 1e9, 1);
  }
  if (document.has("chemistry.cooling_curve")) settings.cooling_curve = read_curve(document);
  settings.temperature_floor = document.within("chemistry.temperature_floor", 1, 1e9);
}

/// Each species' initial fraction, as a formula. The neutral atom takes what the others leave, or, if it is given, the
/// first ion does.
std::vector<std::string> read_fractions(config::Document& document, Network network, const Scope& scope) {
  const auto key = [](int kind) { return fmt::format("initial.{}", species_table[kind].name); };
  std::vector<int> kinds(species_in(network));
  for (int n = 0; n < species_in(network); ++n) kinds[n] = kind_in(network, n);
  for (int kind = 0; kind < chemistry::most_species; ++kind) {
    if (document.has(key(kind)) && std::ranges::count(kinds, kind) == 0) {
      document.fail(key(kind),
                    fmt::format("needs chemistry.network = \"{}\"", kind < chemistry::HM ? "helium" : "molecular"));
    }
  }
  std::vector<std::string> fractions(kinds.size(), "0");
  for (const int atom : {chemistry::HI, chemistry::HeI}) {
    if (std::ranges::count(kinds, atom) == 0) continue;
    const int rest = !document.has(key(atom)) ? atom : !document.has(key(atom + 1)) ? atom + 1 : -1;
    std::string remainder = "1";
    for (std::size_t n = 0; n < kinds.size(); ++n) {
      if (species_table[kinds[n]].helium != species_table[atom].helium || !document.has(key(kinds[n]))) continue;
      document.formula(key(kinds[n]), scope);
      fractions[n] = document.formula_text(key(kinds[n]));
      remainder += fmt::format(" - ({})", fractions[n]);
    }
    if (rest >= 0) fractions[rest] = fmt::format("max(0, {})", remainder);
  }
  return fractions;
}

void add_species(config::Document& document, const ChemistrySettings& settings, FluidSettings& fluid) {
  const Scope scope = earlier::initial_scope(document);
  const int count = fluid.species.count = species_in(settings.network);
  const std::vector<std::string> fractions = read_fractions(document, settings.network, scope);
  std::string particles = "0";
  for (int n = 0; n < count; ++n) {
    const int kind = kind_in(settings.network, n);
    const chemistry::SpeciesRow& row = species_table[kind];
    fluid.scalars.insert(fluid.scalars.begin() + n, std::string(row.name));
    fluid.initial.scalars.insert(fluid.initial.scalars.begin() + n, Expression(fractions[n], scope));
    fluid.species.of_second_element |= unsigned{row.helium} << n;
    fluid.inverse_weights.push_back((1 - settings.helium_fraction) *
                                    ((1 + row.charge) * settings.full_abundance(kind) + settings.inert()));
    particles += fmt::format(" + {} * ({})", fluid.inverse_weights[n], fractions[n]);
  }
  fluid.temperature_factor = cgs::hydrogen_mass / cgs::boltzmann;
  if (!document.has("initial.temperature")) return;
  fluid.initial.pressure = {fmt::format("({}) * ({}) * ({}) / {}", particles, document.formula_text("initial.density"),
                                        document.formula_text("initial.temperature"), fluid.temperature_factor),
                            scope};
}

double read_metallicity(const config::Document& document, const ChemistrySettings& settings) {
  const char* key = "chemistry.metallicity";
  if (!document.has(key)) return settings.is_interstellar() ? 1 : 0;
  if (settings.is_interstellar()) return document.within(key, 1e-4, 10);
  if (document.number(key) > 0 && settings.thermal != Thermal::heating_and_cooling)
    document.fail(key, "has no effect in this network unless the gas heats and cools");
  return document.within(key, 0, 10);
}

void check_gas(const config::Document& document, const FluidSettings& fluid) {
  if (!fluid.scheme.ideal) {
    document.fail("fluid.sound_speed",
                  "and [chemistry] exclude each other; chemistry.temperatures holds the gas at fixed temperatures");
  }
  if (document.has("fluid.mean_molecular_weight"))
    document.fail("fluid.mean_molecular_weight", "has no effect with [chemistry], where the species set it");
  for (const auto& row : species_table) {
    if (std::ranges::count(fluid.scalars, row.name) > 0)
      document.fail("fluid.scalars", fmt::format("has \"{}\", the name of a species", row.name));
  }
}

/// The species go in front of the gas's scalars, and set its molecular weight.
void read(Problem& problem) {
  config::Document& document = problem.document;
  if (!document.has_section("chemistry")) return;
  auto* fluid = problem.find<FluidSettings>();
  if (fluid == nullptr) document.fail("chemistry.network", "needs gas: give initial.density");
  check_gas(document, *fluid);
  document.set_default("fluid.dual_energy", {config::Value::Kind::boolean, double(!fluid->frozen)});

  ChemistrySettings& settings = problem.add(ChemistrySettings{});
  settings.network = Network(document.choice("chemistry.network", {"hydrogen", "helium", "molecular", "interstellar"}));
  settings.case_b = document.choice("chemistry.recombination", {"a", "b"}) == 1;
  document.set_default("chemistry.helium_fraction", config::Value::of(settings.has_helium_ions()   ? 0.24
                                                                      : settings.is_interstellar() ? 0.284
                                                                                                   : 0));
  settings.helium_fraction = document.within("chemistry.helium_fraction", 0, 0.99);
  if (settings.has_helium_ions()) document.within("chemistry.helium_fraction", 1e-12, 0.99);
  read_thermal(document, settings);
  settings.photoionisation = read_rates(document, "chemistry.photoionisation");
  settings.photoheating = read_rates(document, "chemistry.photoheating");
  settings.photodissociation = read_rates(document, "chemistry.photodissociation");
  settings.tolerance = document.within("chemistry.tolerance", 1e-8, 0.1);
  settings.metallicity = read_metallicity(document, settings);
  chemistry::interstellar::read_settings(problem, settings);
  add_species(document, settings, *fluid);
}

/// Gravity's constant, which shows the units, is known by now.
void complete(Problem& problem) {
  const auto* settings = problem.find<ChemistrySettings>();
  if (settings == nullptr || settings->metallicity == 0) return;
  const double constant = problem.get<FluidSettings>().gravitational_constant;
  if (constant > 0 && std::abs(constant / cgs::gravity - 1) > 0.01)
    problem.document.fail("gravity.G", R"(must be "G", since [chemistry] needs a problem in cgs)");
}

std::unique_ptr<Physics> create(const Setup& setup) {
  const auto* settings = setup.problem.find<ChemistrySettings>();
  return settings != nullptr ? react(setup, *settings) : nullptr;
}

/// A larger network may bring helium with it.
void check_continuation(const Problem& was_problem, const Problem& now_problem) {
  const auto *was = was_problem.find<ChemistrySettings>(), *now = now_problem.find<ChemistrySettings>();
  if (was == nullptr || now == nullptr) return;
  const bool gains_helium = was->network == Network::hydrogen && now->network != was->network;
  if (was->helium_fraction != now->helium_fraction && !(gains_helium && was->helium_fraction == 0))
    now_problem.document.fail("chemistry.helium_fraction", cannot_change_message);
}

}  // namespace

Module chemistry_module() {
  return {.name = "chemistry",
          .keys = keys,
          .optional_section = "chemistry",
          .more_names = species_names,
          .prepare = prepare,
          .read = read,
          .complete = complete,
          .create = create,
          .check_continuation = check_continuation};
}

}  // namespace natal
