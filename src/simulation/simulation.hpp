#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "module/module.hpp"
#include "physics/stars/stars.hpp"
#include "simulation/energy_budget.hpp"
#include "simulation/memory_limits.hpp"
#include "simulation/step_collapse.hpp"
#include "simulation/stop_condition.hpp"
#include "simulation/time_sheet.hpp"

namespace natal {

/// A problem on its mesh, and the recursive step that advances it. All ranks make each call together.
class Simulation {
 public:
  /// Changes the initial gas and particles, each time that the mesh has grown at the start. Nothing else exists yet.
  using StartValues = std::function<void(Simulation&)>;

  /// Starts from `checkpoint` if there is one, else from the problem's initial state, refined as it asks.
  /// Throws InputError if that state is unphysical, or too large for the device.
  Simulation(const Problem& problem, Device device, const SavedState* checkpoint = nullptr, MeshOptions options = {},
             const StartValues& start_values = {});

  /// One root step, which ends at `latest` or before. `watch` is called before each step of a finer level, and may
  /// throw.
  void step(double latest, const std::function<void()>& watch = {});
  /// False within a root step, and after one that has thrown and left the state in pieces.
  bool is_between_steps() const { return between_steps_; }
  /// How much of the root step under way all levels have behind them, from 0 to 1; and the time that they have reached.
  double share_of_step() const { return between_steps_ ? 0 : (reached_ - time_) / (root_end_ - time_); }
  double time_reached() const { return between_steps_ ? time_ : reached_; }

  /// Frees all fields and starts again as the constructor does. References to the physics become void.
  void restore(const SavedState* checkpoint);
  /// False if that has failed, and nothing else may be asked.
  bool has_state() const { return has_state_; }
  /// Takes a root step that was taken before restore().
  void replay_step(double latest);
  /// Replaces the problem's `time.end` and `time.steps`.
  void stop_at(double end, double steps) {
    problem_.schedule.end = end;
    problem_.schedule.steps = steps;
  }
  /// Whether `time.stop_when` holds.
  bool meets_stop_condition() const { return stop_condition_.is_met(); }
  void drop_stop_condition() { stop_condition_ = {}; }

  /// For changes between root steps, which adopt_changes() must follow. Null without gas.
  Fluid* gas_to_change() { return physics_.find<Fluid>(); }
  /// Brings all that derives from the state up to date. Throws InputError if the state is unphysical.
  void adopt_changes();

  const Problem& problem() const { return problem_; }
  const Mesh& mesh() const { return mesh_; }
  /// These are null if the run lacks them.
  const Fluid* gas() const { return physics_.find<Fluid>(); }
  const Gravity* gravity() const { return physics_.find<Gravity>(); }
  Particles* particles() const { return physics_.find<Particles>(); }
  template <class Interface>
  Interface* find() const {
    return physics_.find<Interface>();
  }
  /// All ranks have all of them, in order of id.
  std::span<const Star> stars() const;

  /// Of all physics. They last until restore().
  std::vector<SnapshotField> fields() const;
  std::vector<std::string> field_names() const;
  /// Throws InputError if there is no such field.
  const void* sample(const std::string& field, int level, Precision precision) const;
  /// That of the gas, unless its units come near the ends of single precision's range.
  Precision field_precision() const;
  /// The fields that `[output]` asks snapshots to have, and their precision.
  std::pair<std::vector<SnapshotField>, Precision> snapshot_choice() const;

  /// Whether the problem alone no longer gives this state.
  bool was_changed() const { return edits_ > 0; }
  /// How often the state has been changed from outside.
  std::int64_t edits() const { return edits_; }
  /// What the constructor took.
  double setup_seconds() const { return setup_seconds_; }
  double time() const { return time_; }
  double last_dt() const { return last_dt_; }
  std::int64_t steps() const { return steps_; }
  bool finished() const {
    return time_ >= problem_.schedule.end || double(steps_) >= problem_.schedule.steps || meets_stop_condition();
  }
  std::int64_t leaf_cells() const;
  /// Whole steps of leaf cells, since this object was made.
  std::int64_t updates() const { return updates_; }

  TimeSheet& time_sheet() { return time_sheet_; }
  /// For each level, the seconds of this rank's own work on its steps since this was last called.
  std::vector<double> take_busy_seconds() {
    return std::exchange(busy_seconds_, std::vector<double>(problem_.levels + 1));
  }

  /// What a checkpoint needs beside the mesh and the particles.
  SavedData saved_data() const;
  std::vector<BlockArray> saved_arrays() const;
  /// The columns of the history beyond those of the gas.
  Report report() const;
  /// See Physics::begin_report().
  std::vector<LateValues> begin_report(Report& report) const;

 private:
  using Part = PhysicsList::Part;

  /// A part's physics, which the time from now on is charged to.
  Physics& timed(const Part& part) {
    time_sheet_.turn_to(part.name);
    return *part.physics;
  }

  /// The same for a call that may change the gas.
  Physics& acting(const Part& part) {
    charge_energy_to(part.name);
    return timed(part);
  }
  void charge_energy_to(const char* module) {
    if (budget_) budget_->turn_to(*gas(), module);
  }
  bool needs_double_precision() const;

  void set_up(const SavedState* checkpoint, const StartValues& start_values);
  Setup setup_for(const Module& module, const SavedState* checkpoint) const;
  void create_physics(bool shaping_first_mesh, const SavedState* checkpoint);
  void make_first_mesh(const StartValues& start_values);
  void resume_clock(const SavedState& checkpoint);
  double advance(int level, double time, double latest, const std::function<void()>& watch);
  Step take_step(int level, double time, double latest);
  const Part* first_to_refuse(const Step& step);
  double planned_step(int level);
  const Part& limiting_part(int level) const;
  void check_for_collapse(int level, double time, double planned);
  std::vector<RefinementFlags> refinement_flags(int base, double time);
  void regrid(int base, double time);

  Problem problem_;
  Mesh mesh_;
  PhysicsList physics_;
  mutable Field<double> cell_scratch_{mesh_.device(), Layout::of(mesh_.geometry(), 1)};  // see CellField
  TimeSheet time_sheet_;
  std::vector<double> busy_seconds_ = std::vector<double>(problem_.levels + 1);

  std::optional<EnergyBudget> budget_;
  MeshGrowth growth_;
  StepCollapse collapse_{0, 0};
  StopCondition stop_condition_;
  bool has_state_ = false, between_steps_ = true, replaying_ = false;
  double setup_seconds_ = 0;
  double reached_ = 0, root_end_ = HUGE_VAL;  // within a root step
  double time_ = 0, last_dt_ = 0;
  std::int64_t steps_ = 0, updates_ = 0, edits_ = 0;
  std::vector<int> since_regrid_;  // each level's steps
};

}  // namespace natal
