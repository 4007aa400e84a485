#include "physics/fluid/stage/stage.hpp"

#include <algorithm>

#include "exec/portable.hpp"
#include "physics/fluid/stage/families.hpp"

namespace natal {

Tiling Tiling::choose(const Layout& layout, int ghost_cells, int blocks, Device device, StageKernel kernel) {
  if (kernel == StageKernel::general || kernel == StageKernel::sweeps) return {{1, 1, 1}};
  const auto parts = [](int whole, int part) { return (whole + part - 1) / part; };
  const int y = layout.active.y;
  Tiling best{{layout.size.x, layout.size.y, 1}};
  for (int width = std::min(layout.size.x, most_columns); width > 0; --width) {
    for (int height = std::min(layout.size.y, most_columns / width); height > 0; --height) {
      const bool fits = 2 * (height + y * width) <= most_ring && (width + 4) * (height + 4 * y) <= padded_plane &&
                        (width + 4) * (height + 2 * y) <= inner_plane &&
                        (width + 2 * ghost_cells) * (height + 2 * ghost_cells * y) <= wide_plane;
      if (!fits) continue;
      const Tiling candidate{{parts(layout.size.x, width), parts(layout.size.y, height), 1}};
      const bool thin =
          layout.size.x / candidate.tiles.x < ghost_cells || layout.size.y / candidate.tiles.y < ghost_cells * y;
      if (!thin && candidate.count() < best.count()) best = candidate;
      break;
    }
  }
  // Each cut along z repeats a face or two, so columns stay at least two cells long. The GPU joins the tiles of
  // magnetised cubes again, and wants many, to share them evenly.
  const int processors = exec::processors(device);
  const bool joined = layout.faces && layout.size == Int3{16, 16, 16};
  const int wanted_tiles = device == Device::cpu ? 4 * (processors - 1) : joined ? 32 * processors : processors;
  while (std::int64_t{blocks} * best.count() < wanted_tiles && layout.size.z / (2 * best.tiles.z) >= 2)
    best.tiles.z *= 2;
  return best;
}

template <class T>
void run_fused_stage(StageKernel kernel, const Scheme& scheme, const Stage<T>& stage, Slots slots,
                     [[maybe_unused]] BatchMemory<T>& memory) {
  if constexpr (exec::has_cuda) {
    if (kernel == StageKernel::sweeps) return run_sweeps_on_gpu(scheme, stage, slots, memory);
    if (kernel == StageKernel::full_tile) {
      return scheme.magnetised ? run_stage_on_gpu<T, true>(scheme, stage, slots)
                               : run_stage_on_gpu<T, false>(scheme, stage, slots);
    }
    if (kernel == StageKernel::lean_tile) return run_stage_on_small_gpu(scheme, stage, slots);
  }
  if constexpr (std::is_same_v<T, double>) {
    if (!scheme.vectorised) return run_stage_without_simd(stage, slots);
  }
  scheme.magnetised ? run_stage_on_cpu<T, true>(scheme, stage, slots)
                    : run_stage_on_cpu<T, false>(scheme, stage, slots);
}

template void run_fused_stage(StageKernel, const Scheme&, const Stage<float>&, Slots, BatchMemory<float>&);
template void run_fused_stage(StageKernel, const Scheme&, const Stage<double>&, Slots, BatchMemory<double>&);

}  // namespace natal
