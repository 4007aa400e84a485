#pragma once

// The last launch for a magnetic field in blocks that are not cubes; see tile.hpp. A thread block climbs through a few
// planes of one tile. In turn it finds the fields on the edges under a plane, a corner for each thread, and updates the
// plane below. Bandwidth bounds it.

#include "exec/atomic.hpp"
#include "physics/fluid/stage/sweeps/edges.hpp"

namespace natal::sweeps {

template <class Gas>
struct Induction {
  using T = typename Gas::Number;
  static constexpr int threads = (tile_corners + 31) / 32 * 32, blocks_per_processor = sizeof(T) == 4 ? 3 : 2;
  /// More would find fewer edges twice, but a batch would not fill the card.
  static constexpr int planes_of_job = 4;

  using Shared = Edges<T>;

  Stage<T> stage;
  const int* slots;
  ElectricFields<T> fields;
  double* speeds;  ///< by block
  int blocks;

  Int3 jobs() const {
    const Int3 size = stage.input.layout.size;
    return {tiles_along(size.x) * tiles_along(size.y), (size.z + planes_of_job - 1) / planes_of_job, blocks};
  }

  template <class Team>
  NATAL_INLINE void operator()(const Team& team, Shared& edges, Int3 job) const {
    const Int3 size = stage.input.layout.size;
    const int block = job.z, first = job.y * planes_of_job, end = smaller(first + planes_of_job, size.z);
    const Tile tile(slots[block], size, 1, job.x, 0);
    const auto on_face = [&](int across, int member, Int3 cell) { return fields.on_face(block, across, member, cell); };
    const auto in_cell = [&](int axis, Int3 cell) { return fields.in_cells(block, axis, cell); };
    NATAL_KEEP_ROLLED
    for (int k = first; k <= end; ++k) {
      team.in_step([&](int thread) { edges.find(stage, tile, k, k == end, thread, on_face, in_cell); });
      if (k > first) team.in_step([&](int thread) { update(edges, tile, block, k - 1, thread); });
    }
  }

 private:
  NATAL_INLINE void update(const Shared& edges, const Tile& tile, int block, int k, int thread) const {
    const int i = thread % tile_edge, j = thread / tile_edge;
    if (i >= tile.width || j >= tile.height) return;
    const Place cell{tile.slot, tile.cell(i, j).at + Int3{0, 0, k}};
    const Conserved<T> change = load_partial<Gas>(stage, cell);
    exec::atomic_raise(speeds + block, update_cell<Gas>(stage, cell, change, edges.around(i, j, k)));
  }
};

}  // namespace natal::sweeps
