#pragma once

#include <functional>
#include <vector>

#include "mesh/movement.hpp"
#include "module/physics.hpp"
#include "physics/fluid/range.hpp"
#include "physics/fluid/repairer.hpp"
#include "physics/fluid/shock_search.hpp"
#include "physics/fluid/stage/general.hpp"
#include "physics/fluid/stage_buffers.hpp"

namespace natal {

/// Takes one level of gas through a Runge-Kutta step, and keeps it physical.
template <class T>
class Stepper {
 public:
  /// `saved` is the gas's part of a checkpoint, or empty.
  Stepper(FluidState<T>& state, Repairer<T>& repairer, const SavedData& saved);

  /// Leaves the new state in the level's `before`. Returns the fastest signal in it, or nothing if a cell is lost even
  /// with first-order fluxes. Calls `while_waiting`, once or more, when the device has work to do.
  std::optional<double> try_step(const Step& step, ScalarWatch watch, const std::function<void()>& while_waiting);
  /// Adds the fluxes of the step that was last tried to the flux registers.
  void commit_step(const Step& step);

  void fill_ghost_zones(int level, const Field<T>& copy, double time);
  /// The level below, at a time within its last step. A stage's state is not the true one at its time, but short of it
  /// by `lag` times half the second derivative, and its ghost zones must match (McCorquodale & Colella 2011).
  Coarser<T> coarser(int level, double time, double lag = 0) const;
  Poynting poynting() const { return poynting_; }
  void save(SavedData& saved) const;

 private:
  /// What a finished stage says of this rank's blocks.
  struct Outcome {
    double fastest_signal = 0;  ///< in the other blocks
    std::vector<int> troubled;  ///< the slots in which a cell was lost, or ran away
  };

  int last_stage() const { return int(stages_.size()) - 1; }
  T courant_of(const Step& step, double share = 1) const;
  T shock_damping(int number) const;
  StageKernel kernel() const;
  Stage<T> describe_stage(const Step& step, int number);
  void run(int level, const Stage<T>& stage, Slots slots);
  Stage<T> launch_stage(const Step& step, int number);
  void accept_stage(int level, int number);
  Outcome outcome_of(int level, const Stage<T>& stage) const;

  std::optional<double> take_stages_speculatively(const Step& step, const std::function<void()>& while_waiting);
  std::optional<double> take_stage_with_repairs(const Step& step, int number,
                                                const std::function<void()>& while_waiting);
  bool turns_to_edges(int level, const Stage<T>& stage);
  void advect(int level, const Stage<T>& stage) const;
  void finish_with_entropy(int level, int number, const Stage<T>& stage);
  bool redo_at_first_order(int level, int number, const std::vector<int>& troubled, Stage<T>& stage);
  void finish_ghost_zones(HaloFill<T>& fill, int level, const Field<T>& copy, double time);

  FluidState<T>& state_;
  Repairer<T>& repairer_;
  const Mesh& mesh_;
  const std::vector<RungeKuttaStage> stages_;
  StageBuffers<T> buffers_;
  BatchMemory<T> batch_memory_;
  GeneralStage<T> general_;
  Field<T> marks_;     // for one level at a time; they take no memory until a cell needs one
  Field<T> electric_;  // likewise
  Poynting poynting_;
  ShockSearch<T> shocks_;
  ScalarWatch watch_;
  exec::Buffer<Largest> block_speeds_;
  exec::Buffer<T> speeds_;  // by stage and tile
  exec::Buffer<int> chosen_;
  bool has_inflow_ = false;
  int stages_until_speculation_ = 0;
};

}  // namespace natal
