#include "physics/fluid/stepper.hpp"

#include <algorithm>
#include <limits>

#include "comm/world.hpp"
#include "exec/kernel_log.hpp"
#include "physics/fluid/entropy.hpp"
#include "physics/fluid/ghost_cells.hpp"
#include "physics/fluid/initial.hpp"
#include "physics/fluid/poynting.hpp"
#include "physics/fluid/scalars.hpp"
#include "physics/fluid/stage/kernel_choice.hpp"

namespace natal {
namespace {

/// First-order fluxes around one cell can spoil its neighbour, so the fallback may spread this many times.
constexpr int most_fallbacks = 4;

/// A speculative step that meets trouble is wasted, so the next one waits for this many stages without any.
constexpr int calm_stages_before_speculation = 32;

/// The signal speed at which a cell has run away.
template <class T>
T ceiling_of(const Stage<T>& stage) {
  return T(std::min<double>(most_courant / stage.courant.x, std::numeric_limits<T>::max()));
}

/// The fastest signal on any rank, and whether any has a troubled block.
std::pair<double, bool> on_all_ranks(double fastest_signal, bool trouble) {
  std::array found{fastest_signal, double(trouble)};
  comm::maximum(found);
  return {found[0], found[1] > 0};
}

}  // namespace

template <class T>
Stepper<T>::Stepper(FluidState<T>& state, Repairer<T>& repairer, const SavedData& saved)
    : state_(state),
      repairer_(repairer),
      mesh_(state.mesh),
      stages_(stages_of(state.settings.scheme.integrator)),
      buffers_(state, stages_),
      batch_memory_(mesh_.device()),
      general_(mesh_, state.settings.scheme, batch_memory_),
      marks_(mesh_.device(), Layout::of(mesh_.geometry(), 1)),
      electric_(mesh_.device(), layout_of_electric_fields(state.layout())),
      poynting_(mesh_.geometry().dimensions > 1 ? state.settings.scheme.poynting : Poynting::faces),  // alike in one
      shocks_(state, saved),
      block_speeds_(mesh_.device()),
      speeds_(exec::host_memory_for(mesh_.device())),
      chosen_(mesh_.device()) {
  for (const auto& axis : mesh_.geometry().boundary)
    has_inflow_ = has_inflow_ || std::ranges::count(axis, Boundary::inflow) > 0;
  if (poynting_ == Poynting::automatic && saved.integer_or("poynting_edges", 0) != 0) poynting_ = Poynting::edges;
}

template <class T>
void Stepper<T>::save(SavedData& saved) const {
  saved.set_integer("poynting_edges", poynting_ == Poynting::edges);
  shocks_.save(saved);
}

template <class T>
Coarser<T> Stepper<T>::coarser(int level, double time, double lag) const {
  if (level == 0) return {};
  const FluidLevel<T>& below = state_.levels[level - 1];
  const FluidSettings& settings = state_.settings;
  Coarser<T> coarser{
      .now = (time == below.time_before && time != below.time_now ? below.before : below.now).on(mesh_[level - 1]),
      .first_fraction = settings.first_scalar(),
      .end_fraction = settings.first_scalar() + int(settings.scalars.size()),
      .high_order = settings.scheme.reconstruction != Reconstruction::linear};
  if (time == below.time_before || (time == below.time_now && (lag == 0 || !coarser.high_order))) return coarser;
  const double length = below.time_now - below.time_before, fraction = (time - below.time_before) / length;
  coarser.before = below.before.data();
  coarser.fraction = T(fraction);
  if (!buffers_.keeps_first_stage(level - 1)) return coarser;
  // The bound keeps the result a mean of three sound states. Only rk4 ever meets it.
  const double first_step = stages_[0].euler_step, sag = fraction * (1 - fraction) + lag / square(length);
  coarser.first_stage = below.middle.data();
  coarser.per_first_step = T(1 / first_step);
  coarser.sag = T(first_step == 1 ? sag : std::min(sag, (1 - fraction) * first_step / (1 - first_step)));
  return coarser;
}

template <class T>
void Stepper<T>::finish_ghost_zones(HaloFill<T>& fill, int level, const Field<T>& copy, double time) {
  fill.finish();
  adjust_ghost_cells<T>(state_, level, copy, nullptr);
  if (has_inflow_) set_inflow(state_, level, copy, time);
}

template <class T>
void Stepper<T>::fill_ghost_zones(int level, const Field<T>& copy, double time) {
  HaloFill<T> fill(mesh_, level, copy.on(mesh_[level]), coarser(level, time), motion_index);
  finish_ghost_zones(fill, level, copy, time);
}

/// dt / dx along x in the solver's units, for a share of the step.
template <class T>
T Stepper<T>::courant_of(const Step& step, double share) const {
  return T(share * step.length() * state_.units.velocity / mesh_.geometry().spacing(step.level).x);
}

/// In Heun's method the cure acts in the second stage alone, at twice its strength, which halves its cost.
template <class T>
T Stepper<T>::shock_damping(int number) const {
  if (!state_.settings.scheme.shock_fix || !shocks_.has_found_one()) return 0;
  return stages_.size() == 2 ? T(number) : T(0.5);
}

template <class T>
StageKernel Stepper<T>::kernel() const {
  return choose_kernel({state_.settings.scheme, precision_of<T>, mesh_.geometry().block,
                        state_.settings.stiffening_density > 0, !state_.stage_terms.empty()},
                       mesh_.device());
}

template <class T>
Stage<T> Stepper<T>::describe_stage(const Step& step, int number) {
  FluidLevel<T>& gas = state_.levels[step.level];
  const Level& level = mesh_[step.level];
  const Tiling tiling =
      Tiling::choose(state_.layout(), mesh_.geometry().ghost_cells, level.blocks, mesh_.device(), kernel());
  const std::size_t tiles = std::size_t(level.blocks) * tiling.count();
  speeds_.resize(stages_.size() * tiles);
  if (poynting_ == Poynting::edges) electric_.fit(level);

  GasConstants<T> constants = state_.template constants<T>();
  constants.shock_damping = shock_damping(number);
  const Vec3<T> aspect = mesh_.geometry().aspect().template as<T>();
  const T start_weight = T(1 - stages_[number].euler_weight);  // the other follows from it, so that their sum is exact
  return {.gas = constants,
          .limiter = state_.settings.scheme.limiter,
          .reconstruction = state_.settings.scheme.reconstruction,
          .input = buffers_.input(step.level, number).on(level),
          .start = buffers_.start(step.level, number),
          .output = buffers_.output(step.level, number).data(),
          .start_weight = 1 - T(1 - start_weight),
          .euler_weight = 1 - start_weight,
          .is_last = number == last_stage(),
          .aspect = aspect,
          .courant = courant_of(step, stages_[number].euler_step) * aspect,
          .tiling = tiling,
          .accelerations = {gas.acceleration.data(), gas.gravity.data()},
          .marks = nullptr,
          .mass_flux = buffers_.mass_flux(step.level, number),
          .electric = electric_.data(),
          .records = gas.fluxes.stage(number),
          .speeds = speeds_.data() + number * tiles};
}

template <class T>
void Stepper<T>::run(int level, const Stage<T>& stage, Slots slots) {
  if (slots.count == 0) return;
  const Scheme& scheme = state_.settings.scheme;
  {
    const Layout moved = Layout::of(mesh_.geometry(), state_.settings.first_scalar(), scheme.magnetised);
    const exec::Timed timed(scheme.magnetised ? "MHD stage" : "gas stage",
                            {(stage.start != nullptr ? 3.0 : 2.0) * slots.count * moved.values() * sizeof(T)});
    const StageKernel chosen = kernel();
    chosen == StageKernel::general ? general_.run(level, stage, slots, state_.stage_terms)
                                   : run_fused_stage(chosen, scheme, stage, slots, batch_memory_);
  }
  if (stage.electric != nullptr) match_poynting_flux(mesh_.device(), stage, slots, block_speeds_);
}

/// Fills the ghost zones and starts the stage. The blocks that read none work while messages travel.
template <class T>
Stage<T> Stepper<T>::launch_stage(const Step& step, int number) {
  const Level& level = mesh_[step.level];
  const double share = stages_[number].time, time = share == 1 ? step.end : step.start + share * step.length();
  if (varies_in_time(state_.settings.acceleration)) set_acceleration(state_, step.level, time);

  const Stage<T> stage = describe_stage(step, number);
  const bool overlap = level.halos.has_messages();
  const double lag = (square(share) - 2 * stages_[number].curvature) * square(step.length());
  HaloFill<T> fill(mesh_, step.level, stage.input, coarser(step.level, time, lag), motion_index);
  if (overlap) run(step.level, stage, level.interior_blocks());
  finish_ghost_zones(fill, step.level, buffers_.input(step.level, number), time);
  run(step.level, stage, overlap ? level.outer_blocks() : level.all());
  return stage;
}

template <class T>
void Stepper<T>::advect(int level, const Stage<T>& stage) const {
  if (state_.settings.advected() > 0)
    advect_scalars(mesh_.device(), stage, state_.settings, mesh_[level].blocks, stage.is_last ? watch_ : ScalarWatch{});
}

/// Adds a stage that will not run again to the sums over the step.
template <class T>
void Stepper<T>::accept_stage(int level, int number) {
  FluidLevel<T>& gas = state_.levels[level];
  buffers_.end_stage(level, number);
  if (number == last_stage()) return;
  if (state_.settings.scheme.magnetised)
    gas.edge_integrals.add_edge_fields(gas.fluxes, number, T(stages_[number].state_weight));
  if (number > 0) gas.fluxes.add_stage(T(number == 1 ? stages_[0].flux_weight : 1), T(stages_[number].flux_weight));
}

/// The device must have finished the stage.
template <class T>
typename Stepper<T>::Outcome Stepper<T>::outcome_of(int level, const Stage<T>& stage) const {
  const T ceiling = ceiling_of(stage);
  const int tiles = stage.tiling.count();
  const auto fastest_of = [&](const T* speeds, int count) {  // but at most the ceiling
    T fastest = 0;
#pragma omp simd reduction(max : fastest)
    for (int n = 0; n < count; ++n) fastest = larger(fastest, speeds[n] < ceiling ? speeds[n] : ceiling);
    return fastest;
  };
  if (const T fastest = fastest_of(stage.speeds, mesh_[level].blocks * tiles); fastest < ceiling) return {fastest, {}};

  Outcome outcome;
  for (int slot = 0; slot < mesh_[level].blocks; ++slot) {
    const T fastest = fastest_of(stage.speeds + std::size_t(slot) * tiles, tiles);
    if (fastest < ceiling) {
      outcome.fastest_signal = std::max<double>(outcome.fastest_signal, fastest);
    } else {
      outcome.troubled.push_back(slot);
    }
  }
  return outcome;
}

/// Launches all stages and waits once, on the bet that none needs a repair. Returns nothing if one does. Otherwise the
/// result is that of taking them one by one.
template <class T>
std::optional<double> Stepper<T>::take_stages_speculatively(const Step& step,
                                                            const std::function<void()>& while_waiting) {
  std::vector<Stage<T>> launched;
  for (int number = 0; number <= last_stage(); ++number) {
    buffers_.begin_stage(step.level, number);
    launched.push_back(launch_stage(step, number));
    advect(step.level, launched.back());
    accept_stage(step.level, number);
  }
  while_waiting();
  exec::synchronise(mesh_.device());
  Outcome outcome;
  for (auto stage = launched.begin(); stage != launched.end() && outcome.troubled.empty(); ++stage)
    outcome = outcome_of(step.level, *stage);
  const auto [fastest, trouble] = on_all_ranks(outcome.fastest_signal, !outcome.troubled.empty());
  return trouble ? std::nullopt : std::optional(fastest);
}

/// Whether a stage has lost the first cell of a run that leaves the Poynting flux to natal.
template <class T>
bool Stepper<T>::turns_to_edges(int level, const Stage<T>& stage) {
  if (poynting_ != Poynting::automatic) return false;
  exec::synchronise(mesh_.device());
  if (comm::sum(std::ssize(outcome_of(level, stage).troubled)) == 0) return false;
  poynting_ = Poynting::edges;
  return true;
}

/// A cell whose entropy gives it a pressure is not lost, so the stage's speeds are found anew.
template <class T>
void Stepper<T>::finish_with_entropy(int level, int number, const Stage<T>& stage) {
  advect(level, stage);
  T* speeds = stage.speeds;
  for (const Largest& block :
       choose_pressures(state_, level, buffers_.input(level, number), buffers_.output(level, number)))
    speeds = std::fill_n(speeds, stage.tiling.count(), T(block.value));
}

/// Marks the lost cells, and runs the blocks near them again. Returns false if all of them had a mark already.
template <class T>
bool Stepper<T>::redo_at_first_order(int level, int number, const std::vector<int>& troubled, Stage<T>& stage) {
  if (stage.marks == nullptr) {
    marks_.fit(mesh_[level]);
    marks_.zero();
    stage.marks = marks_.data();
  }
  const std::int64_t marked = mark_unphysical(state_, level, buffers_.output(level, number), marks_,
                                              slots_in(chosen_, troubled), ceiling_of(stage));
  repairer_.repairs.conservative += marked;
  if (comm::sum(marked) == 0) return false;
  HaloFill<T>(mesh_, level, marks_.on(mesh_[level]), {}, -1).finish();
  adjust_ghost_cells(state_, level, buffers_.input(level, number), &marks_);
  run(level, stage, slots_in(chosen_, blocks_near_marks(state_, level, marks_)));
  return true;
}

/// Tries first-order fluxes around lost cells, and then mixing and floors. Returns as try_step() does.
template <class T>
std::optional<double> Stepper<T>::take_stage_with_repairs(const Step& step, int number,
                                                          const std::function<void()>& while_waiting) {
  const FluidSettings& settings = state_.settings;
  const int level = step.level;
  buffers_.begin_stage(level, number);
  Stage<T> stage = launch_stage(step, number);
  if (stage.is_last) while_waiting();
  if (turns_to_edges(level, stage)) stage = launch_stage(step, number);

  Outcome own;
  double fastest = 0;
  bool trouble = false;
  const auto examine = [&] {
    if (settings.dual_energy) finish_with_entropy(level, number, stage);
    exec::synchronise(mesh_.device());
    own = outcome_of(level, stage);
    std::tie(fastest, trouble) = on_all_ranks(own.fastest_signal, !own.troubled.empty());
  };
  examine();
  stages_until_speculation_ = trouble ? calm_stages_before_speculation : std::max(stages_until_speculation_ - 1, 0);
  for (int fallbacks = 0; trouble && fallbacks < most_fallbacks; ++fallbacks) {
    if (!redo_at_first_order(level, number, own.troubled, stage)) break;
    examine();
  }
  if (!settings.dual_energy) advect(level, stage);
  if (stage.is_last && settings.advected() > 0) exec::synchronise(mesh_.device());  // for the watch

  if (trouble) {
    watch_.give_up();
    const Soundness soundness{.ceiling = ceiling_of(stage), .needs_pressure = stage.is_last};
    const std::optional<double> in_mended = repairer_.mend(
        level, buffers_.output(level, number), slots_in(chosen_, own.troubled), {.floors = {}, .soundness = soundness});
    if (!in_mended) return std::nullopt;
    fastest = std::max(fastest, *in_mended);
  }
  accept_stage(level, number);
  return fastest;
}

template <class T>
std::optional<double> Stepper<T>::try_step(const Step& step, ScalarWatch watch,
                                           const std::function<void()>& while_waiting) {
  watch_ = watch;
  std::optional<double> fastest;
  if (stages_until_speculation_ == 0 && !state_.settings.dual_energy)
    fastest = take_stages_speculatively(step, while_waiting);
  if (!fastest) {
    for (int number = 0; number <= last_stage(); ++number) {
      fastest = take_stage_with_repairs(step, number, while_waiting);
      if (!fastest) return std::nullopt;
    }
  }
  state_.stage_averages = buffers_.averages(step.level);
  return fastest;
}

template <class T>
void Stepper<T>::commit_step(const Step& step) {
  FluidLevel<T>& gas = state_.levels[step.level];
  if (state_.settings.scheme.magnetised) gas.edge_integrals.close_step_of_integrals(gas.fluxes, courant_of(step));
  gas.fluxes.close_step(courant_of(step), T(last_stage() == 1 ? stages_[0].flux_weight : 1),
                        T(stages_.back().flux_weight));
  shocks_.after_step(step.level);
}

template class Stepper<float>;
template class Stepper<double>;

}  // namespace natal
