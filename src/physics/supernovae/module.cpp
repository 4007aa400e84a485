#include "mesh/walls.hpp"
#include "physics/fluid/settings.hpp"
#include "physics/supernovae/supernovae.hpp"

namespace natal {
namespace {

using namespace config::key_words;

constexpr auto keys = std::to_array<config::Key>({
    {"supernovae", "rate", number, one, "",
     "The mean number of [supernovae](supernovae.md) in a unit of time; 0 switches them off. Required in "
     "`[supernovae]`."},
    {"supernovae", "position", formula, 3, "",
     "May use the supernova's number `n`, its uniform random numbers `u1` to `u9`, and its normal ones `g1` to `g9`. "
     "Default anywhere in the domain."},
    {"supernovae", "energy", number, one, "1e51", "Of each."},
    {"supernovae", "mass", number, one, "0", "What each adds to the gas."},
    {"supernovae", "kinetic", number, one, "", "As `stars.supernova_kinetic`."},
    {"supernovae", "terminal_momentum", boolean, one, "", "As `stars.terminal_momentum`."},
    {"supernovae", "seed", integer, one, "1", "Chooses the times and places."},
});

void prepare(config::Document& document) {
  if (document.has("supernovae.mass") && document.number("supernovae.mass") > 0) add_ejecta_scalar(document);
}

void check_position(const Problem& problem, const SupernovaSettings& settings) {
  constexpr int tries = 10000;
  for (int n = 0; n < tries; ++n) {
    if (is_inside(problem.geometry, settings.place(problem.geometry, n))) return;
  }
  problem.document.fail("supernovae.position", "is outside the domain for each of the first 10000 supernovae");
}

void read(Problem& problem) {
  config::Document& document = problem.document;
  if (!document.has_section("supernovae")) return;
  const auto* fluid = problem.find<FluidSettings>();
  if (fluid == nullptr) document.fail("supernovae.rate", needs_gas_message);
  if (problem.geometry.dimensions < 3) document.fail("mesh.cells", "must have three entries with [supernovae]");
  SupernovaSettings& settings = problem.add(SupernovaSettings{});
  settings.rate = document.positive("supernovae.rate", true);
  if (fluid->frozen && settings.rate > 0) document.fail("fluid.frozen", "and [supernovae] exclude each other");
  settings.energy = document.positive("supernovae.energy");
  if (settings.rate > 0 && settings.energy == 1e51) require_cgs(document, problem.geometry, "supernovae.energy");
  settings.mass = document.positive("supernovae.mass", true);
  settings.seed = std::uint64_t(document.integer("supernovae.seed", 0, 9e15));
  settings.remnant = read_remnant(document, *fluid, "supernovae.kinetic", "supernovae.terminal_momentum");
  if (!document.has("supernovae.position")) return;
  Scope scope = document.constants();
  scope.variables = SupernovaSettings::variables();
  settings.position = document.vector("supernovae.position", scope);
  check_position(problem, settings);
}

std::unique_ptr<Physics> create(const Setup& setup) {
  return setup.problem.find<SupernovaSettings>() != nullptr ? set_off_supernovae(setup) : nullptr;
}

}  // namespace

Module supernovae_module() {
  return {.name = "supernovae",
          .keys = keys,
          .optional_section = "supernovae",
          .prepare = prepare,
          .read = read,
          .create = create};
}

}  // namespace natal
