#pragma once

// Shares a level's cells among a device's threads. Include this in `*_kernels.cpp` files alone.

#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "physics/chemistry/cells.hpp"

namespace natal::chemistry {

template <class React>
struct InRuns {
  static constexpr bool is_long = true;

  React react;
  const int* slots;
  int block_cells, run, runs;  ///< the last is for one block

  NATAL_INLINE Reacted operator()(int group, int item) const {
    const int cell = group % runs * run + item;
    return cell < block_cells ? react(slots[group / runs], cell) : Reacted{};
  }
};

/// Cells at a front take many more substeps than others, so a block is shared out in short runs.
inline constexpr int usual_run = 512;

/// Calls react(slot, cell), which reads and writes `bytes`.
template <class T, class React>
Reacted react_each(const FluidState<T>& state, Slots slots, const React& react, double bytes, int run = usual_run) {
  const int runs = (state.block_cells() + run - 1) / run, groups = slots.count * runs;
  Reacted* room = state.template room_for<Reacted>(groups);
  {
    const exec::Timed timed("chemistry", {bytes * slots.count * state.block_cells()});
    exec::reduce_groups(state.device(), groups, run, room,
                        InRuns<React>{react, slots.list, state.block_cells(), run, runs});
  }
  Reacted all;
  for (const Reacted& one : state.wait_for(room, groups)) all = all + one;
  return all;
}

}  // namespace natal::chemistry
