#include <algorithm>
#include <iterator>

#include "physics/particles/body_list.hpp"
#include "physics/stars/feedback_keys.hpp"
#include "physics/stars/stars.hpp"
#include "physics/stars/threshold.hpp"

namespace natal {
namespace {

using namespace config::key_words;

constexpr auto keys = std::to_array<config::Key>({
    {"stars", "density", number, one, "",
     "Gas may turn into [stars](stars.md) above this. Default: where the finest level has four cells in a Jeans "
     "length."},
    {"stars", "file", word, one, "", "Stars that are there at the start, as for `particles.file`."},
    {"stars", "bodies", number, any_length, "", "The same, as rows `[m, x, y, z, vx, vy, vz]`."},
    {"stars", "softening", number, one, "",
     "Plummer's length between stars, in finest cells; 0 for none. Default 0.05."},
    {"stars", "merge_radius", number, one, "", "Bound sinks merge within this many finest cells, up to 8. Default 0."},
    {"stars", "merge_mass", number, one, "",
     "Above 0, a sink merges if it is lighter than this, bound or not, and two heavier ones never do. Default 0."},
    {"stars", "birth", word, one, "",
     "`checked` (default): only a collapsing core becomes a sink. `density`: any cell above the threshold does."},
    {"stars", "refine_rate", number, one, "",
     "The finest level [surrounds a sink](stars.md#sinks-without-the-finest-level) only while it can accrete faster "
     "than "
     "this. Default 0, for always."},
    {"stars", "history_steps", integer, one, "",
     "`stars.csv` gains rows once in this many root steps, and at snapshots and the end. Default 1."},
    {"stars", "accretion_radius", number, one, "",
     "A sink takes gas within this many finest cells, from 2 to 16. Default 4."},
    {"stars", "protostars", boolean, one, "",
     "Sinks have a [radius and a luminosity](protostars.md) that evolve; in cgs. Default `false`."},
    {"stars", "outflow_law", word, one, "",
     "`enzo` or `federrath`, in place of `outflow_speed`; in cgs. A [law](feedback.md#outflows) has its own defaults "
     "for the other keys of outflows."},
    {"stars", "outflow_fraction", number, one, "",
     "The share of the accreted mass that is thrown out, up to 0.9. Default 0."},
    {"stars", "outflow_speed", formula, one, "", "May use `star_mass`. Required for outflows without a law."},
    {"stars", "outflow_top_speed", number, one, "",
     "An outflow that would be faster has this speed, and more mass, which [keeps its "
     "momentum](feedback.md#outflows)."},
    {"stars", "outflow_axis", word, one, "", "`spin` (default) or `field`, the mean magnetic field around the sink."},
    {"stars", "outflow_angle", number, one, "", "Half the opening of the cones, from 10 to 90 degrees. Default 30."},
    {"stars", "outflow_radius", number, one, "",
     "The cones reach from the accretion radius to this many finest cells: at least 2 more, and at most 32. Default 8, "
     "or twice the accretion radius if that is more."},
    {"stars", "outflow_spin", number, one, "",
     "The share of the accreted angular momentum about the axis that the outflow carries off, up to 1. Default 0."},
    {"stars", "winds", boolean, one, "",
     "Stars of 8 solar masses and more blow [winds](feedback.md#winds). Default `false`."},
    {"stars", "wind_rate", formula, one, "",
     "The mass that any star loses in a unit of time, in place of the law. May use `star_mass`."},
    {"stars", "wind_speed", formula, one, "", "The same, for the wind's speed."},
    {"stars", "wind_top_speed", number, one, "",
     "A wind that would be faster has this speed, and more mass, which [keeps its momentum](feedback.md#winds)."},
    {"stars", "supernova_age", formula, one, "",
     "Stars explode at this age. This and the next two may use `star_mass`."},
    {"stars", "supernova_energy", formula, one, "",
     "Required with the age. A star for which it is 0 does not explode."},
    {"stars", "supernova_mass", formula, one, "", "What is thrown out, up to 99% of the star. Default a tenth."},
    {"stars", "supernova_kinetic", number, one, "",
     "The share of a resolved remnant's energy that is motion, not heat. Default 0, or 1 in isothermal gas."},
    {"stars", "terminal_momentum", boolean, one, "",
     "An [unresolved remnant](supernovae.md#the-remnant) gets the momentum that it would end with; in cgs. By default "
     "it does if the gas cools or is isothermal, and the energy is 1e45 or more."},
    {"stars", "efficiency", number, one, "",
     "Makes star particles in place of sinks, from this share of the dense gas in a free-fall time."},
    {"stars", "particle_mass", number, one, "",
     "Of a star particle, but at most 90% of its cell, and at least what the cell makes in a step. Default half a "
     "finest cell at `density`."},
    {"stars", "imf", word, one, "",
     "`kroupa`: star particles hold [massive stars](feedback.md#star-particles-with-members) that shine and explode "
     "one by one; in cgs."},
    {"stars", "seed", integer, one, "", "Chooses where star particles form, and their members. Default 1."},
});

double within(config::Document& document, const char* key, double fallback, double least, double most) {
  document.set_default(key, config::Value::of(fallback));
  return document.within(key, least, most);
}

void read_sinks(config::Document& document, StarSettings& stars) {
  for (const char* key : {"stars.accretion_radius", "stars.birth", "stars.merge_mass", "stars.refine_rate"}) {
    if (stars.efficiency > 0 && document.has(key))
      document.fail(key, "needs sinks, but stars.efficiency makes star particles");
  }
  if (document.has("stars.accretion_radius")) stars.accretion_radius = document.within("stars.accretion_radius", 2, 16);
  if (document.has("stars.birth")) stars.checks_birth = document.choice("stars.birth", {"checked", "density"}) == 0;
  if (document.has("stars.merge_mass")) stars.merge_mass = document.within("stars.merge_mass", 0, HUGE_VAL);
  if (stars.merge_mass > 0 && stars.merge_radius == 0) document.fail("stars.merge_mass", "needs stars.merge_radius");
  if (document.has("stars.refine_rate")) stars.refine_rate = document.within("stars.refine_rate", 0, HUGE_VAL);
  if (stars.refine_rate > 0 && document.has("stars.supernova_age"))
    document.fail("stars.refine_rate", "cannot go with stars.supernova_age, since a star explodes on the finest level");
}

void read(Problem& problem) {
  config::Document& document = problem.document;
  problem.other_variables.emplace_back("star_mass");
  if (!document.has_section("stars")) return;
  if (problem.find<FluidSettings>() == nullptr) document.fail("initial.density", "is required with [stars]");
  if (!document.has("gravity.G")) document.fail("gravity.G", "is required with [stars]");
  if (problem.geometry.dimensions < 3) document.fail("mesh.cells", "must have three entries with [stars]");
  const auto& fluid = problem.get<FluidSettings>();
  StarSettings& stars = problem.add(StarSettings{});
  stars.listed = read_body_list(document, "stars");
  if (document.has("stars.density")) stars.density = document.positive("stars.density");
  stars.softening = within(document, "stars.softening", stars.softening, 0, 100);
  stars.merge_radius = within(document, "stars.merge_radius", 0, 0, 8);
  document.require_for("stars.efficiency", {"stars.particle_mass", "stars.seed", "stars.imf"});
  if (document.has("stars.efficiency")) {
    stars.efficiency = document.positive("stars.efficiency");
    if (document.has("stars.particle_mass")) stars.particle_mass = document.positive("stars.particle_mass");
    if (document.has("stars.seed")) stars.seed = std::uint64_t(document.integer("stars.seed", 0, 9e15));
    if (stars.softening == 0)
      document.fail("stars.softening", "must be positive with stars.efficiency, since star particles may coincide");
  }
  if (document.has("stars.history_steps")) stars.history_steps = int(document.integer("stars.history_steps", 1, 1e9));
  read_sinks(document, stars);
  if (stars.efficiency > 0 && stars.merge_radius > 0)
    problem.notices.emplace_back(
        "stars.merge_radius does nothing with stars.efficiency, since star particles never merge");
  read_feedback(document, problem.geometry, fluid, stars);
  std::ranges::copy(idle_outflow_notices(document), std::back_inserter(problem.notices));
}

void add_derived_defaults(Problem& problem) {
  if (problem.find<StarSettings>() == nullptr) return;
  const auto& stars = problem.get<StarSettings>();
  const auto& fluid = problem.get<FluidSettings>();
  std::vector<DerivedDefault>& defaults = problem.derived_defaults;
  const Double3 dx = problem.geometry.spacing(problem.levels);
  const double per_squared_sound = jeans_density(1, fluid.gravitational_constant, std::max({dx.x, dx.y, dx.z}));
  const bool isothermal = !fluid.scheme.ideal && fluid.stiffening_density == 0, fixed = isothermal || stars.density > 0;
  const double density =
      stars.density > 0 ? stars.density : per_squared_sound * (fixed ? square(fluid.sound_speed) : 1);
  const std::string factor = fixed ? "" : "times each cell's squared sound speed, ";
  if (stars.density == 0)
    defaults.push_back({"stars.density", density, factor + "where a Jeans length is four finest cells"});
  if (stars.efficiency > 0 && stars.particle_mass == 0) {
    defaults.push_back({"stars.particle_mass", 0.5 * density * problem.geometry.cell_volume(problem.levels),
                        factor + "half a finest cell at stars.density"});
  }
}

std::unique_ptr<Physics> create(const Setup& setup) {
  return setup.problem.find<StarSettings>() != nullptr ? std::make_unique<Stars>(setup) : nullptr;
}

void check_continuation(const Problem& was, const Problem& now) {
  if (was.find<StarSettings>() == nullptr) return;
  if (now.find<StarSettings>() == nullptr)
    now.document.fail("stars.density", "and its section cannot be taken out when a run continues");
  if (was.get<StarSettings>().samples_imf && !now.get<StarSettings>().samples_imf)
    now.document.fail("stars.imf", "cannot be taken out when a run continues");
  if (was.find<ParticleSettings>() == nullptr && now.find<ParticleSettings>() != nullptr)
    now.document.fail("particles.file",
                      "and its section cannot be added to a run that has stars, whose ids would clash");
}

bool describes_start_alone(const std::string& key, const Problem& was, const Problem& /*now*/) {
  return (key == "stars.file" || key == "stars.bodies") && was.find<StarSettings>() != nullptr;
}

}  // namespace

Module stars_module() {
  return {.name = "stars",
          .keys = keys,
          .optional_section = "stars",
          .prepare = prepare_feedback,
          .read = read,
          .complete = add_derived_defaults,
          .create = create,
          .shapes_first_mesh = true,
          .check_continuation = check_continuation,
          .describes_start_alone = describes_start_alone};
}

}  // namespace natal
