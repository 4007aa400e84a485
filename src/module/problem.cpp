#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "config/display_units.hpp"
#include "core/error.hpp"
#include "module/module.hpp"
#include "module/problem_files.hpp"
#include "module/problem_mesh.hpp"

namespace natal {
namespace {

using namespace config::key_words;

constexpr std::size_t longest_file = 1 << 20;

constexpr auto first_keys = std::to_array<config::Key>({
    {"mesh", "cells", integer, per_axis, "", "Root cells along one, two or three axes. Required."},
    {"mesh", "lower", number, per_axis, "", "The domain's lower corner. Default 0."},
    {"mesh", "upper", number, per_axis, "", "The domain's upper corner. Default 1."},
    {"mesh", "boundary", boundary, one, R"("periodic")",
     "`periodic`, `outflow`, `diode` (as `outflow`, but nothing comes in), `reflecting`, or `inflow` (the `[initial]` "
     "values at time t). One name, or an entry for "
     "each axis that is a name or `[lower, upper]`. A reflecting wall is a [mirror](problems.md#magnetic-fields)."},
    {"mesh", "block", integer, per_axis, "",
     "Cells along a block's edges. Default 16 where that divides `cells`, else a near divisor, else the whole axis. "
     "16 x 16 x 16 is fastest; refinement needs even edges of 4 or more."},
    {"refine", "levels", integer, one, "0", "Levels above the root grid, each twice as fine as the last."},
    {"refine", "when", formula, one, "",
     "A block is refined where this holds in any of its cells, or within two cells of it. Required with `levels`."},
});

constexpr auto last_keys = std::to_array<config::Key>({
    {"gravity", "acceleration", formula, 3, "[0, 0, 0]", "External acceleration, with or without `G`."},
    {"time", "end", number, one, "", "The time to stop at. This or `steps` is required."},
    {"time", "cfl", number, one, "", "The Courant number along each axis. Default 0.4, or 0.3 in three dimensions."},
    {"time", "axis_cfl", number, one, "",
     "Lets the gas reach this Courant number along one axis, while `cfl` bounds the mean over the axes. At 0.5, fast "
     "flows take [longer steps](method.md#longer-steps)."},
    {"time", "steps", integer, one, "", "Stop after this many root steps, counted from the start of the run."},
    {"time", "stop_when", formula, one, "",
     "[Ends the run sooner](problems.md#ending-at-an-event), once this expression of the history's columns is true."},
    {"time", "min_step_fraction", number, one, "1e-6",
     "A run [fails](problems.md#when-a-run-fails) if its time step stays below this share of its longest; 0 for "
     "never."},
    {"output", "every", number, one, "", "Time between snapshots. The start and the end always have one."},
    {"output", "snapshots", boolean, one, "true", "`false` writes none."},
    {"output", "fields", word, any_length, "",
     "The fields that snapshots have, by their names in `natal export`. Default all. Checkpoints have all."},
    {"output", "precision", word, one, "", "`single` or `double`, for the fields of snapshots. Default the run's."},
    {"output", "energy_budget", boolean, one, "",
     "`true` adds the [energy that each module has given the gas](output.md#the-energy-budget) to the history, and "
     "slows the run."},
    {"output", "checkpoints", boolean, one, "true", "`false` writes none. Otherwise the end always has one."},
    {"output", "checkpoint_steps", integer, one, "", "Root steps between checkpoints."},
    {"output", "checkpoint_minutes", number, one, "",
     "Minutes on the clock between checkpoints. Default 120, unless `checkpoint_steps` is given."},
    {"output", "checkpoints_kept", integer, one, "",
     "Older checkpoints than the newest so many, 2 or more, are deleted. By default all stay."},
    {"run", "precision", word, one, R"("double")", "`double` or `single`. `--precision` sets it too."},
});

Schedule read_schedule(const config::Document& document) {
  Schedule schedule{.snapshots = document.flag("output.snapshots"), .checkpoints = document.flag("output.checkpoints")};
  if (document.has("time.steps")) schedule.steps = document.integer("time.steps", 0, 9e15);
  if (document.has("time.end") || !document.has("time.steps") ||
      (document.has("fluid.frozen") && document.flag("fluid.frozen")))
    schedule.end = document.positive("time.end", true);
  schedule.min_step_fraction = document.positive("time.min_step_fraction", true);
  if (schedule.min_step_fraction >= 1) document.fail("time.min_step_fraction", "must be below 1");
  if (document.has("output.every")) schedule.snapshot_interval = document.positive("output.every");
  if (document.has("output.checkpoint_steps"))
    schedule.checkpoint_steps = std::int64_t(document.integer("output.checkpoint_steps", 1, 9e15));
  if (document.has("output.checkpoints_kept"))
    schedule.checkpoints_kept = std::int64_t(document.integer("output.checkpoints_kept", 2, 9e15));
  if (document.has("output.checkpoint_minutes")) {
    schedule.checkpoint_minutes = document.positive("output.checkpoint_minutes");
  } else if (schedule.checkpoint_steps == 0) {
    schedule.checkpoint_minutes = 120;
  }
  return schedule;
}

double read_cfl(config::Document& document, int dimensions) {
  document.set_default("time.cfl", config::Value::of(dimensions == 3 ? 0.3 : 0.4));
  const double cfl = document.positive("time.cfl");
  if (cfl > 1)
    document.fail("time.cfl", fmt::format("must be at most 1, and is sure to be stable only below 1/{}", dimensions));
  return cfl;
}

Expression read_refinement_condition(const Problem& problem) {
  const config::Document& document = problem.document;
  Scope scope = document.place_and_time();
  scope.stencils = true;
  scope.stars = document.has_section("stars");
  scope.variables = problem.refinement_variables;
  Scope widest = scope;
  std::ranges::copy(problem.other_variables, std::back_inserter(widest.variables));
  for (const auto& constant : scope.constants) document.formula("constants." + constant.first, widest);
  if (problem.levels == 0 && !document.has("refine.when")) return {};

  Expression condition = document.formula("refine.when", scope);
  for (int variable = first_own_variable; const std::string& name : scope.variables) {
    if (condition.uses(variable++) && problem.lacking_variables.contains(name))
      document.fail("refine.when", fmt::format("has {}, which needs {}", name, problem.lacking_variables.at(name)));
  }
  for (const Instruction& step : condition.code()) {
    if (step.operation == Operation::variable && step.variable == variable_particle_mass && step.neighbour != 0)
      document.fail("refine.when", "cannot take the gradient or curvature of particle_mass");
  }
  return condition;
}

}  // namespace

const config::Schema& problem_schema() {
  static const config::Schema schema = [] {
    config::Schema all;
    all.add(first_keys);
    for (const Module& module : all_modules()) {
      all.add(module.keys);
      if (!module.optional_section.empty()) all.optional_sections.push_back(module.optional_section);
      if (!module.list_section.empty()) all.list_sections.push_back(module.list_section);
      if (module.more_names != nullptr) all.more_names.push_back(module.more_names);
    }
    all.add(last_keys);
    all.add(config::DisplayUnits::keys);
    return all;
  }();
  return schema;
}

std::string DerivedDefault::text() const { return fmt::format("by default, {} = {:.6g}, {}", key, value, meaning); }

Problem::Problem(std::string_view text, const std::string& file_name, const std::vector<std::string>& overrides)
    : document(problem_schema(), text, file_name) {
  for (const auto& assignment : overrides) document.override_with(assignment);
  const auto files = std::make_shared<ProblemFiles>(file_name);
  document.set_files(files);
  document.validate();
  levels = int(document.integer("refine.levels", 0, most_levels));
  geometry = read_geometry(document, levels);
  files->dimensions = geometry.dimensions;
  files->lower = geometry.lower;
  files->upper = geometry.upper;
  cfl = read_cfl(document, geometry.dimensions);
  acceleration = document.vector("gravity.acceleration", document.place_and_time());
  precision = Precision(document.choice("run.precision", {"single", "double"}));

  const auto ask_modules = [](auto round, auto& argument) {
    for (const Module& module : all_modules()) {
      if (module.*round != nullptr) (module.*round)(argument);
    }
  };
  ask_modules(&Module::prepare, document);
  ask_modules(&Module::read, *this);
  ask_modules(&Module::complete, *this);

  refine_when = read_refinement_condition(*this);
  schedule = read_schedule(document);
  config::DisplayUnits::check(document);
  // Or the run could not be continued from its own problem.toml.
  if (document.to_toml().size() > longest_file)
    throw InputError(file_name +
                     ": a problem may have 1 MB at most, with its defaults written out; list bodies in a file");
}

double Problem::root_bytes() const {
  const Double3 blocks = (geometry.cells / geometry.block).as<double>();
  const auto halos_per_block = [&](int axis) { return geometry.periodic(axis) ? 0.0 : 2 / blocks[axis]; };
  const Double3 walls{halos_per_block(0), halos_per_block(1), halos_per_block(2)};
  const double edges = walls.x * walls.y + walls.y * walls.z + walls.z * walls.x;
  const double slots = 1 + walls.x + walls.y + walls.z + (has_faces ? edges : 0);
  return blocks.x * blocks.y * blocks.z * slots * bytes_per_block + other_bytes;
}

std::string read_problem_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(longest_file + 1, '\0');
  file.read(text.data(), std::streamsize(text.size()));
  if (!file && !file.eof()) {
    const char* advice = errno == ENOENT && !path.has_extension()
                             ? "; give a .toml file or a run's folder, or see `natal examples`"
                             : "";
    throw InputError(fmt::format("{}: cannot read the problem: {}{}", path.string(), std::strerror(errno), advice));
  }
  text.resize(file.gcount());
  if (text.size() > longest_file) throw InputError(path.string() + ": a problem file may have 1 MB at most");
  return text;
}

}  // namespace natal
