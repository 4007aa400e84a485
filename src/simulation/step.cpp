// The recursive step (Berger & Colella 1989).

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "simulation/failure.hpp"
#include "simulation/simulation.hpp"

namespace natal {

void Simulation::step(double latest, const std::function<void()>& watch) {
  between_steps_ = false;
  const Step root{0, time_, advance(0, time_, latest, watch)};
  for (const Part& part : physics_.parts) acting(part).finish_root_step(root);
  charge_energy_to(EnergyBudget::edits);
  time_ = root.end;
  last_dt_ = root.length();
  ++steps_;
  collapse_.note_root_step(last_dt_);
  between_steps_ = true;
  stop_condition_.update(*this);
  time_sheet_.turn_to({});
}

void Simulation::replay_step(double latest) {
  const std::int64_t updates = updates_;
  replaying_ = true;
  step(latest);
  replaying_ = false;
  updates_ = updates;
}

/// One step of `level` and all that the finer levels need to catch up. Returns the time reached.
double Simulation::advance(int level, double time, double latest, const std::function<void()>& watch) {
  reached_ = time;
  if (level > 0 && watch) watch();
  if (level < problem_.levels && since_regrid_[level] >= regrid_interval) regrid(level, time);
  const Timer timer;
  const double waited = comm::seconds_waited();
  const Step step = take_step(level, time, latest);
  busy_seconds_[level] += timer.seconds() - (comm::seconds_waited() - waited);
  if (level == 0) root_end_ = step.end;
  if (mesh_.has(level + 1)) {
    while (time < step.end) time = advance(level + 1, time, step.end, watch);
    for (const Part& part : physics_.parts) {
      for (CellField& field : acting(part).cell_fields()) field.synchronise(level);
      part.physics->synchronise(level);
    }
  }
  return step.end;
}

Step Simulation::take_step(int level, double time, double latest) {
  // Substeps share their parent's step equally. The slack lets signals speed up a little without an extra one.
  constexpr double slack = 1.05;
  constexpr int most_halvings = 10;
  // An event that is due already needs a step too, since physics acts only in steps.
  constexpr double shortest_for_event = 1e-6;
  between_steps_ = level == 0;  // until some physics has taken the step
  const double planned = planned_step(level);
  check_for_collapse(level, time, planned);
  for (const Part& part : physics_.parts)
    latest = std::min(latest, std::max(part.physics->next_event(time), time + shortest_for_event * planned));
  const double left = latest - time;
  double dt = level == 0 ? planned : left / std::ceil(left / (slack * planned));
  // Without gas, nothing bounds the step while a force that will grow is still zero. So it starts short, and may
  // double.
  if (level == 0 && varies_in_time(problem_.acceleration) && gas() == nullptr)
    dt = std::min(dt, steps_ > 0 ? 2 * last_dt_ : 1e-6 * left);
  const Part* refusing = nullptr;
  for (int halvings = 0; halvings <= most_halvings; ++halvings, dt = std::min(dt, left) / 2) {
    const Step step{level, time, dt < left ? std::min(time + dt, latest) : latest};
    if (std::isinf(step.end)) throw StepError("nothing moves, so the step has no limit", {}, "give time.end");
    if (!(step.end > time)) {
      throw step_too_short(*this, level,
                           fmt::format("the time step on level {} has shrunk to nothing at t = {:g}", level, time),
                           limiting_part(level).name);
    }
    between_steps_ = false;
    refusing = first_to_refuse(step);
    between_steps_ = level == 0 && refusing != nullptr;
    if (refusing != nullptr) continue;
    for (const Part& part : physics_.parts) acting(part).commit_step(step);
    for (const Part& part : physics_.parts) acting(part).finish_step(step);
    ++since_regrid_[level];
    updates_ += mesh_.leaf_cells(level);
    return step;
  }
  if (refusing->physics.get() != gas()) {
    throw StepError(fmt::format("the module \"{}\" refuses the step on level {} at t = {:g}, even one {} times shorter",
                                refusing->name, level, time, 1 << most_halvings),
                    {}, fmt::format("look at the keys of [{}]", refusing->name));
  }
  const CellAddress cell = gas()->last_failure();
  throw StepError(fmt::format("the gas is beyond repair at {}, at t = {:g}, even with a step {} times shorter",
                              cell.text(mesh_.geometry()), time, 1 << most_halvings),
                  cell);
}

/// Lets all physics try a step. If one refuses it, those before take it back.
const Simulation::Part* Simulation::first_to_refuse(const Step& step) {
  const std::vector<Part>& parts = physics_.parts;
  charge_energy_to("gas");
  const std::optional<EnergyBudget> budget_before = budget_;
  const auto refusing = std::ranges::find_if(parts, [&](const Part& part) { return !acting(part).try_step(step); });
  if (refusing == parts.end()) return nullptr;
  for (auto part = std::make_reverse_iterator(refusing); part != parts.rend(); ++part) timed(*part).discard_step(step);
  budget_ = budget_before;
  return &*refusing;
}

const Simulation::Part& Simulation::limiting_part(int level) const {
  return *std::ranges::min_element(physics_.parts, {},
                                   [&](const Part& part) { return part.physics->step_limit(level); });
}

void Simulation::check_for_collapse(int level, double time, double planned) {
  if (replaying_ || !collapse_.has_collapsed(level, planned)) return;
  const std::string what = fmt::format(
      "the time step on level {} has collapsed from {:.3g} to {:.3g} by t = {:g}, and has not recovered in {} steps",
      level, std::ldexp(collapse_.longest(), -level), planned, time, StepCollapse::patience);
  throw step_too_short(*this, level, what, limiting_part(level).name, "; or go on with time.min_step_fraction = 0");
}

/// The level's own limit, cut down to a whole number of the next level's steps.
double Simulation::planned_step(int level) {
  double limit = Schedule::never;
  for (const Part& part : physics_.parts) limit = std::min(limit, timed(part).step_limit(level));
  if (!mesh_.has(level + 1) || std::isinf(limit)) return limit;
  const double finer = planned_step(level + 1);
  return limit < 2 * finer ? limit : std::floor(limit / finer) * finer;
}

/// For the levels from `base` that may have children.
std::vector<RefinementFlags> Simulation::refinement_flags(int base, double time) {
  std::vector<RefinementFlags> flags(std::min(mesh_.levels(), problem_.levels));
  for (int level = base; level < int(flags.size()); ++level) {
    flags[level].resize(mesh_[level].blocks);
    for (const Part& part : physics_.parts) part.physics->flag_for_refinement(level, time, flags[level]);
  }
  return flags;
}

void Simulation::regrid(int base, double time) {
  charge_energy_to("gas");
  time_sheet_.turn_to("regridding");
  const bool changed = mesh_.regrid(base, refinement_flags(base, time), [&](int level, const Move& move) {
    growth_.require_memory(problem_, mesh_, level);
    for (const Part& part : physics_.parts) {
      for (CellField& field : part.physics->cell_fields()) field.move(level, move, cell_scratch_);
      part.physics->move(level, move);
    }
  });
  if (changed) {
    for (const Part& part : physics_.parts) acting(part).finish_regrid(base);
  }
  std::fill(since_regrid_.begin() + base, since_regrid_.end(), 0);
}

}  // namespace natal
