#pragma once

// One stage of diffusion on one level.

#include "physics/diffusion/legendre.hpp"
#include "physics/diffusion/settings.hpp"
#include "physics/diffusion/stage.hpp"
#include "physics/fluid/specialised.hpp"
#include "physics/fluid/state.hpp"

namespace natal::diffusion {

/// What a level keeps during a super-step. The gas's own copy holds the latest state.
template <class T>
struct LevelStates {
  LevelStates(const Mesh& mesh, int level, const Layout& layout)
      : start(mesh.device(), layout),
        first(mesh.device(), layout),
        other(mesh.device(), layout),
        fluxes(mesh, level, layout),
        leaves(mesh.device()),
        rates(exec::host_memory_for(mesh.device())) {}

  /// Stage j writes Y[j] here, and the gas then swaps it for Y[j - 1].
  Field<T>& output(int j) { return j == 1 ? start : j == 2 ? first : other; }

  Field<T> start, first, other;  ///< so these come to hold Y[0], Y[1] and Y[j - 2]
  FluxRegister<T> fluxes;
  std::vector<int> leaf_slots;
  exec::Buffer<int> leaves;       ///< the same on the device
  exec::Buffer<BlockRate> rates;  ///< by leaf, in units of the solver's velocity over dx along x
};

struct StageOrder {
  double time;
  bool finds_rates;
  int number = 0;  ///< j; if it is 0, the rest is not read, and nothing is stepped
  LegendreStage weights{};
  double courant = 0;  ///< the Euler step over dx along x, in the solver's units
};

/// The least pressure over density of any leaf cell, before and after a super-step.
struct Coldest {
  double before = HUGE_VAL, after = HUGE_VAL;

  NATAL_INLINE Coldest operator+(Coldest o) const { return {smaller(before, o.before), smaller(after, o.after)}; }
};

Terms terms_of(const DiffusionSettings& settings, const FluidSettings& gas);
/// For march.hpp.
Specialisation specialisation_of(const DiffusionSettings& settings, const FluidSettings& gas, Precision precision);

template <class T>
class Operator {
 public:
  Operator(const FluidState<T>& gas, const DiffusionSettings& settings, bool is_refined);

  /// Reads the level's gas, whose ghost zones must be filled. Writes the leaves of the output, and records its fluxes.
  void run(int level, LevelStates<T>& states, const StageOrder& order);

  void pass_heat_to_entropy(int level, const Field<T>& start) const;
  Coldest coldest(int level, const LevelStates<T>& states) const;

 private:
  LevelStage<T> stage_on(int level, LevelStates<T>& states, const StageOrder& order) const;
  void run_in_batches(const LevelStage<T>& stage, LevelStates<T>& states, const StageOrder& order);

  const FluidState<T>& gas_;
  const DiffusionSettings settings_;
  std::array<Program, diffusivities> formulas_{};
  std::optional<exec::CompiledKernel> march_;
  exec::Programs programs_;
  exec::Buffer<int> quantities_;
  exec::Buffer<MagneticDiffusivities> table_;
  exec::Buffer<T> arrays_;
};

}  // namespace natal::diffusion
