#pragma once

#include "physics/fluid/stage/sweeps/columns.hpp"
#include "physics/fluid/stage/sweeps/induction.hpp"
#include "physics/fluid/stage/sweeps/plane.hpp"

namespace natal::sweeps {

/// What the launches depend on.
struct Card {
  std::size_t shared_bytes;
  int processors;
};

/// Takes a stage; see tile.hpp. `Blocks` runs thread blocks, as exec::GpuBlocks does.
template <class Blocks, class Gas, class T>
void run(const Card& card, Riemann riemann, const Stage<T>& stage, Slots slots, BatchMemory<T>& memory) {
  const Layout& layout = stage.input.layout;
  const bool has_edges = Gas::magnetised && layout.active.z;
  auto fields = ElectricFields<T>{}.shaped_for(layout, has_edges ? 3 : 0);
  const int at_once = memory.share_out({&fields.on_faces, &fields.in_cells}, slots.count);
  double* all_speeds = memory.start_speeds(slots);
  const auto launch = [&](const auto& body) { Blocks::run(body.jobs(), body); };

  for (int done = 0; done < slots.count; done += at_once) {
    const int blocks = std::min(at_once, slots.count - done);
    const int* list = slots.list + done;
    double* speeds = all_speeds + done;
    const auto sweep_cubes = [&]<class Columns>(Columns columns) {
      if (layout.size != tile_edge * Int3{1, 1, 1} || sizeof(typename Columns::Shared) > card.shared_bytes)
        return false;
      int planes = tile_edge;  // of a job; fewer solve more faces twice, but share a small batch among the processors
      while (planes > 2 && 2 * blocks * (tile_edge / planes) <= Columns::blocks_per_processor * card.processors)
        planes /= 2;
      columns = {stage, list, fields, speeds, riemann, blocks, planes};
      launch(SweepPlane<Gas, Known::cubes>{stage, list, fields, speeds, riemann, 1, blocks});
      launch(columns);
      return true;
    };
    if (stage.reconstruction == Reconstruction::ppm ? sweep_cubes(SweepColumns<Gas, 3>{})
                                                    : sweep_cubes(SweepColumns<Gas, 2>{}))
      continue;
    if (layout.size == Int3{tile_edge, tile_edge, 1} && stage.reconstruction == Reconstruction::linear) {
      launch(SweepPlane<Gas, Known::squares>{stage, list, fields, speeds, riemann, 1, blocks});
      continue;
    }
    for (int second = 1 + layout.active.z; second >= 1; --second)
      launch(SweepPlane<Gas, Known::nothing>{stage, list, fields, speeds, riemann, second, blocks});
    if constexpr (Gas::magnetised) {
      if (has_edges) launch(Induction<Gas>{stage, list, fields, speeds, blocks});
    }
  }
  memory.report_speeds(slots, stage.speeds);
}

}  // namespace natal::sweeps
