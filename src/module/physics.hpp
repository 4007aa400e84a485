#pragma once

#include <cmath>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "mesh/cell_address.hpp"
#include "module/cell_field.hpp"

namespace natal {

/// Named numbers for a row of the history, the same on all ranks.
using Report = std::vector<std::pair<std::string, double>>;
/// Sets the values of some columns, by their names.
using LateValues = std::function<void(Report&)>;

/// A failure of the step that all ranks throw together, so that they can still save the last good state.
struct StepError : RunError {
  explicit StepError(const std::string& message, std::optional<CellAddress> cell = {}, std::string remedy = {})
      : RunError(message), cell(cell), remedy(std::move(remedy)) {}

  std::optional<CellAddress> cell;  ///< where it went wrong, if that is known; the user is shown its values
  std::string remedy;               ///< what the user may try
};

struct Step {
  int level;
  double start, end;

  double length() const { return end - start; }
};

/// A quantity that snapshots store, and that Python, staging and the live page can read.
struct SnapshotField {
  std::string name, stored_name;
  /// Its values on this rank's blocks of a level, as [block][z][y][x] in the device's memory. They last until the next
  /// call of any physics.
  std::function<const void*(int level, Precision precision)> sample;
};

/// The running part of a module: how it joins the recursive step. All ranks make each call together, and each call goes
/// to all physics in the order of physics/modules.inc.
class Physics {
 public:
  virtual ~Physics() = default;

  /// For modules that shape the first mesh: that has been made, or has grown by a level.
  virtual void set_initial_state() {}
  /// All physics exists, and has its state. It is called again after adopt_edits().
  virtual void start(double /*time*/) {}
  /// A script has changed the state between root steps. Throws InputError if that is now unphysical.
  virtual void adopt_edits() {}

  /// The longest step that `level` may take now.
  virtual double step_limit(int /*level*/) const { return HUGE_VAL; }
  /// When something sudden, such as a supernova, is next due from `time` on. Every level ends a step then.
  virtual double next_event(double /*time*/) const { return HUGE_VAL; }

  /// Returns false to refuse the step, which is then tried at half its length. Physics may change the gas here, but
  /// nothing else that discard_step() does not put back.
  virtual bool try_step(const Step& /*step*/) { return true; }
  /// Later physics has refused a step that this one accepted.
  virtual void discard_step(const Step& /*step*/) {}
  /// All physics has accepted the step.
  virtual void commit_step(const Step& /*step*/) {}
  /// All physics has committed it.
  virtual void finish_step(const Step& /*step*/) {}
  /// The level above has caught up with `level`.
  virtual void synchronise(int /*level*/) {}
  /// All levels have reached the end of a root step.
  virtual void finish_root_step(const Step& /*step*/) {}

  /// Adds the blocks of a level that should be refined. The levels come in rising order.
  virtual void flag_for_refinement(int /*level*/, double /*time*/, RefinementFlags& /*flags*/) {}
  /// A regrid has changed `level`, or made it. The levels below are done.
  virtual void move(int /*level*/, const Move& /*move*/) {}
  /// A regrid has changed some of the levels above `base`, and all physics has moved.
  virtual void finish_regrid(int /*base*/) {}

  /// Adds its own columns of the history, between root steps.
  virtual void report(Report& /*report*/) const {}
  /// The same, but the values may be left to the function that it returns, which is called during the next step.
  virtual LateValues begin_report(Report& columns) const {
    report(columns);
    return {};
  }
  virtual void save(SavedData& /*saved*/) const {}
  /// The next two are for fields that it moves and restores itself. A CellField needs neither.
  virtual std::vector<BlockArray> saved_arrays() const { return {}; }
  virtual std::vector<SnapshotField> snapshot_fields() const { return {}; }

  std::deque<CellField>& cell_fields() { return cell_fields_; }

 private:
  std::deque<CellField> cell_fields_;
};

/// The physics of a run, in the order in which it acts.
struct PhysicsList {
  struct Part {
    const char* name;
    std::unique_ptr<Physics> physics;
  };
  std::vector<Part> parts;

  /// The physics that has this class or interface, or null.
  template <class Wanted>
  Wanted* find() const {
    for (const Part& part : parts) {
      if (auto* found = dynamic_cast<Wanted*>(part.physics.get())) return found;
    }
    return nullptr;
  }
};

}  // namespace natal
