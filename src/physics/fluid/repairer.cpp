#include "physics/fluid/repairer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "module/physics.hpp"
#include "physics/fluid/mixing.hpp"

namespace natal {

template <class T>
typename Repairer<T>::Findings Repairer<T>::floor(int level, const Field<T>& copy, Slots slots,
                                                  const FloorRules<T>& rules) {
  const auto blocks = apply_floors(state_, level, copy, slots, rules);
  const double cell_mass = state_.units.density() * mesh_.geometry().cell_volume(level);
  Findings found;
  for (const Floored& block : blocks) {
    if (block.unsound_cell < 0) found.speed = std::max(found.speed, block.speed);
    if (block.cells == 0 && block.unsound_cell < 0) continue;
    repairs.floored += block.cells;
    if (mesh_.is_leaf(level, block.slot)) repairs.added_mass.add(block.added_density * cell_mass);
    if (block.unsound_cell < 0) continue;
    found.unsound_slots.push_back(block.slot);
    found.unsound_cell = block.unsound_cell;
  }
  return found;
}

template <class T>
std::optional<double> Repairer<T>::mend(int level, const Field<T>& copy, Slots slots, FloorRules<T> rules) {
  Findings found = floor(level, copy, slots, rules);
  double speed = found.speed;
  if (!found.unsound_slots.empty()) {
    const Slots unsound = slots_in(chosen_, found.unsound_slots);
    repairs.conservative += mix_unsound_cells(state_, level, copy, unsound, rules.soundness);
    rules.last_resort = true;
    found = floor(level, copy, unsound, rules);
    speed = std::max(speed, found.speed);
  }
  std::optional<CellAddress> failed;
  if (!found.unsound_slots.empty())
    failed = CellAddress::of(mesh_, level, found.unsound_slots.back(), found.unsound_cell);
  std::array all{speed, double(failed.has_value())};
  comm::maximum(all);
  if (all[1] == 0) return all[0];
  last_failure = first_on_any_rank(failed).value_or(last_failure);
  return std::nullopt;
}

template <class T>
double Repairer<T>::settle(int level, Slots slots, const Field<T>* earlier) {
  const FluidLevel<T>& gas = state_.levels[level];
  const auto speed = mend(level, gas.now, slots,
                          {.floors = state_.settings.floors,
                           .soundness = {},
                           .earlier = earlier,
                           .spares_covered_blocks = earlier != nullptr});
  if (speed) return *speed;
  throw StepError(
      fmt::format("the gas is beyond repair at {}, at t = {:g}", last_failure.text(mesh_.geometry()), gas.time_now),
      last_failure);
}

/// Counting the fast cells takes a pass over the level, so it waits until the speed has passed the last ceiling.
template <class T>
void Repairer<T>::slow_outliers(int level, const Field<T>* earlier) {
  FluidLevel<T>& gas = state_.levels[level];
  if (gas.speed <= gas.speed_ceiling) {
    gas.speed_ceiling = std::min(gas.speed_ceiling, 2 * gas.speed);
    return;
  }
  const double ceiling = find_speed_ceiling(state_, level, gas.speed);
  if (gas.speed > ceiling) {
    repairs.conservative += mix_unsound_cells(state_, level, gas.now, mesh_[level].all(), {.ceiling = ceiling});
    gas.speed = settle(level, mesh_[level].all(), earlier);
    ++gas.outlier_mixings;
  }
  constexpr double least_margin = 1.25;
  gas.speed_ceiling = std::max(ceiling, least_margin * gas.speed);
}

template class Repairer<float>;
template class Repairer<double>;

}  // namespace natal
