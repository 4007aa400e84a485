#include "simulation/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "exec/out_of_memory.hpp"

namespace natal {
namespace {

Tree first_tree(const Problem& problem, Device device, const SavedState* checkpoint) {
  require_memory_for_root(problem, device);
  if (checkpoint == nullptr) return Tree(problem.geometry);
  Tree tree = checkpoint->tree(problem.geometry);
  if (tree.levels() > problem.levels + 1) {
    problem.document.fail("refine.levels", fmt::format("cannot be below the checkpoint's {}", tree.levels() - 1));
  }
  require_memory_for_tree(problem, device, tree);
  return tree;
}

}  // namespace

Simulation::Simulation(const Problem& problem, Device device, const SavedState* checkpoint, MeshOptions options,
                       const StartValues& start_values)
    : problem_(problem),
      mesh_(first_tree(problem, device, checkpoint), device,
            {problem.has_faces, options.loopback, options.loopback_way, problem.reads_corners}) {
  const Timer timer;
  try {
    set_up(checkpoint, start_values);
  } catch (const exec::OutOfMemory& error) {
    problem.document.fail(mesh_.has(1) ? "refine.levels" : "mesh.cells",
                          std::string("asks for too large a mesh: ") + error.what());
  }
  stop_condition_ = StopCondition(*this);
  stop_condition_.update(*this);
  setup_seconds_ = timer.seconds();
}

void Simulation::restore(const SavedState* checkpoint) {
  has_state_ = false;
  while (!physics_.parts.empty()) physics_.parts.pop_back();  // the later ones refer to the earlier
  time_ = last_dt_ = 0;
  steps_ = 0;
  checkpoint != nullptr ? mesh_.reset(checkpoint->tree(problem_.geometry), checkpoint->partitions())
                        : mesh_.reset(Tree(problem_.geometry));
  set_up(checkpoint, {});
  stop_condition_.update(*this);
}

void Simulation::set_up(const SavedState* checkpoint, const StartValues& start_values) {
  since_regrid_.assign(problem_.levels + 1, 0);
  collapse_ = {problem_.schedule.min_step_fraction, 0};
  if (checkpoint != nullptr) resume_clock(*checkpoint);
  try {
    create_physics(true, checkpoint);
    if (checkpoint == nullptr) make_first_mesh(start_values);
    create_physics(false, checkpoint);
    for (const Part& part : physics_.parts) part.physics->start(time_);
  } catch (const KeyError& error) {
    problem_.document.fail(error.key, error.what());
  }
  const std::vector<std::string> names = field_names();
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      problem_.document.fail("fluid.scalars", fmt::format("has \"{}\", a name that is in use", name));
  }
  snapshot_choice();  // which refuses a bad one
  budget_.reset();
  if (const char* key = "output.energy_budget"; problem_.document.has(key) && problem_.document.flag(key)) {
    if (gas() == nullptr) problem_.document.fail(key, needs_gas_message);
    budget_.emplace(*gas(), physics_, checkpoint != nullptr ? checkpoint->data().part("energy budget") : SavedData{});
  }
  growth_ = MeshGrowth(mesh_);
  has_state_ = between_steps_ = true;
  replaying_ = false;
}

Setup Simulation::setup_for(const Module& module, const SavedState* checkpoint) const {
  return {
      problem_, mesh_, physics_, checkpoint, checkpoint != nullptr ? checkpoint->data().part(module.name) : SavedData{},
      time_};
}

/// Each goes to its module's place in the list.
void Simulation::create_physics(bool shaping_first_mesh, const SavedState* checkpoint) {
  std::vector<Part>& parts = physics_.parts;
  std::size_t place = 0;
  for (const Module& module : all_modules()) {
    if (module.create != nullptr && module.shapes_first_mesh == shaping_first_mesh) {
      if (auto physics = module.create(setup_for(module, checkpoint)))
        parts.insert(parts.begin() + std::ptrdiff_t(place), {module.name, std::move(physics)});
    }
    if (place < parts.size() && parts[place].name == module.name) ++place;
  }
}

/// Each pass may add a level, and evaluates the initial state anew on all of them. Blocks are only added, so it ends.
void Simulation::make_first_mesh(const StartValues& start_values) {
  if (start_values) ++edits_;
  if (!start_values) require_memory_for_refinement(problem_, mesh_.device());
  do {
    require_memory_for_tree(problem_, mesh_.device(), mesh_.tree());
    for (const Part& part : physics_.parts) part.physics->set_initial_state();
    if (start_values) start_values(*this);
    for (const Module& module : all_modules()) {
      if (module.change_initial_state != nullptr) module.change_initial_state(setup_for(module, nullptr));
    }
    for (Flags& idle : mesh_.idle()) std::ranges::fill(idle, 0);
  } while (problem_.levels > 0 && mesh_.regrid(0, refinement_flags(0, 0), [](int, const Move&) {}));
}

void Simulation::resume_clock(const SavedState& checkpoint) {
  const SavedData run = checkpoint.data().part("run");
  time_ = run.number("time");
  last_dt_ = run.number("last_step");
  steps_ = run.integer("steps");
  collapse_ = {problem_.schedule.min_step_fraction, run.number_or("longest_step", 0)};
  const auto& since_regrid = run.integers("steps_since_regrid");
  std::copy_n(since_regrid.begin(), std::min(since_regrid.size(), since_regrid_.size()), since_regrid_.begin());
  std::ranges::move(checkpoint.idle(mesh_.tree()), mesh_.idle().begin());
}

void Simulation::adopt_changes() {
  ++edits_;
  for (const Part& part : physics_.parts) part.physics->adopt_edits();
  for (const Part& part : physics_.parts) part.physics->start(time_);
  stop_condition_.update(*this);
}

std::span<const Star> Simulation::stars() const {
  const auto* list = physics_.find<StarList>();
  return list != nullptr ? list->all() : std::span<const Star>{};
}

std::vector<SnapshotField> Simulation::fields() const {
  std::vector<SnapshotField> all;
  for (const Part& part : physics_.parts) {
    std::ranges::move(part.physics->snapshot_fields(), std::back_inserter(all));
    for (const CellField& field : part.physics->cell_fields()) {
      all.push_back({field.name(), field.name(), [this, &field](int level, Precision precision) {
                       return field.sample(level, precision, cell_scratch_);
                     }});
    }
  }
  return all;
}

std::vector<std::string> Simulation::field_names() const {
  std::vector<std::string> names;
  std::ranges::transform(fields(), std::back_inserter(names), &SnapshotField::name);
  return names;
}

const void* Simulation::sample(const std::string& field, int level, Precision precision) const {
  const std::vector<SnapshotField> all = fields();
  const auto found = std::ranges::find(all, field, &SnapshotField::name);
  if (found == all.end()) throw InputError("there is no field \"" + field + '"' + suggestion(field, field_names()));
  return found->sample(level, precision);
}

bool Simulation::needs_double_precision() const {
  for (int n = 0; n < state_size && gas() != nullptr; ++n) {
    if (std::abs(std::log10(gas()->units().of(n))) > 28) return true;
  }
  return false;
}

Precision Simulation::field_precision() const {
  return gas() == nullptr || needs_double_precision() ? Precision::double_ : gas()->precision();
}

std::pair<std::vector<SnapshotField>, Precision> Simulation::snapshot_choice() const {
  const config::Document& document = problem_.document;
  std::vector<SnapshotField> chosen = fields();
  if (const char* key = "output.fields"; document.has(key)) {
    const std::vector<config::Value>& names = document.value(key).items;
    if (names.empty()) document.fail(key, "is empty; for no snapshots, give output.snapshots = false");
    for (const config::Value& name : names) {
      if (std::ranges::count(chosen, name.text, &SnapshotField::name) == 0)
        document.fail(key, fmt::format("has \"{}\", which is no field of this run{}", name.text,
                                       suggestion(name.text, field_names())));
    }
    std::erase_if(chosen, [&](const SnapshotField& field) {
      return std::ranges::count(names, field.name, &config::Value::text) == 0;
    });
  }
  const char* key = "output.precision";
  const auto precision = document.has(key) ? Precision(document.choice(key, {"single", "double"})) : field_precision();
  if (precision == Precision::single && needs_double_precision())
    document.fail(key, "must be double, since this problem's values come near the ends of single precision's range");
  return {chosen, precision};
}

SavedData Simulation::saved_data() const {
  SavedData all;
  all.set_number("run/time", time_);
  all.set_number("run/last_step", last_dt_);
  all.set_integer("run/steps", steps_);
  all.set_number("run/longest_step", collapse_.longest());
  all.set("run/steps_since_regrid", SavedData::Integers(since_regrid_.begin(), since_regrid_.end()));
  for (const Part& part : physics_.parts) {
    SavedData own;
    part.physics->save(own);
    all.add_part(part.name, own);
  }
  if (budget_) {
    SavedData gains;
    budget_->save(gains);
    all.add_part("energy budget", gains);
  }
  return all;
}

std::vector<BlockArray> Simulation::saved_arrays() const {
  std::vector<BlockArray> all;
  for (const Part& part : physics_.parts) {
    std::ranges::move(part.physics->saved_arrays(), std::back_inserter(all));
    for (const CellField& field : part.physics->cell_fields()) all.push_back(field.array());
  }
  return all;
}

std::vector<LateValues> Simulation::begin_report(Report& report) const {
  std::vector<LateValues> late;
  for (const Part& part : physics_.parts) {
    if (LateValues values = part.physics->begin_report(report)) late.push_back(std::move(values));
  }
  if (budget_) budget_->report(report);
  return late;
}

Report Simulation::report() const {
  Report report;
  for (const LateValues& values : begin_report(report)) values(report);
  return report;
}

std::int64_t Simulation::leaf_cells() const {
  std::int64_t cells = 0;
  for (int level = 0; level < mesh_.levels(); ++level) cells += mesh_.leaf_cells(level);
  return cells;
}

}  // namespace natal
