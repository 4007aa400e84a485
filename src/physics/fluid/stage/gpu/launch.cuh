#pragma once

// The kernels of the fused stage, and the choice among them.

#include <algorithm>

#include "exec/cuda.hpp"
#include "physics/fluid/stage/families.hpp"
#include "physics/fluid/stage/gpu/march.cuh"

namespace natal::gpu {

/// As many as the shared memory of a large card holds. It bounds a thread's registers.
template <class Gas>
inline constexpr int blocks_per_processor = (Gas::magnetised ? 1 : 2) + (sizeof(typename Gas::Number) == 4);

template <class Gas, class Solver, class Shape, bool Cubes>
__device__ void march(const Stage<typename Gas::Number>& stage, Shared<Gas, Shape>& shared,
                      const typename Site<Gas, Shape, Cubes>::Course& course) {
  if constexpr (!Cubes || Gas::magnetised) {
    March<Site<Gas, Shape, Cubes>, Solver>(stage, shared, course).run();
  } else if (in_owning_warp<Shape>()) {
    March<Site<Gas, Shape, Cubes, Role::owner>, Solver>(stage, shared, course).run();
  } else {
    March<Site<Gas, Shape, Cubes, Role::helper>, Solver>(stage, shared, course).run();
  }
}

/// How the tiles of stacked blocks are cut among thread blocks. Most shares are alike, so that stacks side by side rise
/// together and find their ghost zones in the cache. The last round divides what is left evenly.
struct Shares {
  static constexpr int usual_blocks = 8;
  int usual, usual_tiles, last, last_tiles, longer;

  Shares(int blocks, int tiles_per_block, int at_once) : usual_tiles(usual_blocks * tiles_per_block) {
    usual = (blocks - 1) / (usual_blocks * at_once) * at_once;
    const int left = blocks * tiles_per_block - usual * usual_tiles;
    last = std::min(left, at_once);
    last_tiles = left / last;
    longer = left % last;
  }
  __device__ int first_tile(int share) const {
    const int late = max(share - usual, 0);
    return (share - late) * usual_tiles + late * last_tiles + min(late, longer);
  }
};

/// A thread block takes one tile, or, where blocks are stacked, one share.
template <class Gas, class Solver, class Shape, bool Cubes>
__global__ void __launch_bounds__((Site<Gas, Shape, Cubes>::Column::threads), (blocks_per_processor<Gas>))
    stage_kernel(const __grid_constant__ Stage<typename Gas::Number> stage, Slots slots, Shares shares) {
  extern __shared__ __align__(16) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<Gas, Shape>*>(memory);
  const int tiles = stage.tiling.count();
  if constexpr (Site<Gas, Shape, Cubes>::warp_specialised) {
    const auto first_plane = [&](int share) { return shares.first_tile(share) * cube_edge >> (__ffs(tiles) - 1); };
    for (int first = first_plane(blockIdx.x), last = first_plane(blockIdx.x + 1); first < last;) {
      const Stack stack(stage, slots.list, first, last, shared.stack);
      march<Gas, Solver, Shape, Cubes>(stage, shared, stack);
      first += stack.end - stack.begin;
      __barrier_sync(0);  // the last report has read the stack
    }
  } else {
    march<Gas, Solver, Shape, Cubes>(stage, shared, {stage, slots.list[blockIdx.x / tiles], int(blockIdx.x % tiles)});
  }
}

template <class Gas, class Solver, class Shape, bool Cubes>
void launch(const Stage<typename Gas::Number>& stage, Slots slots) {
  constexpr auto kernel = stage_kernel<Gas, Solver, Shape, Cubes>;
  static const cudaError_t room =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared<Gas, Shape>));
  exec::check(room, "to give the stage its shared memory");
  const Shares shares(slots.count, stage.tiling.count(), blocks_per_processor<Gas> * exec::processors(Device::gpu));
  const int groups =
      Site<Gas, Shape, Cubes>::warp_specialised ? shares.usual + shares.last : slots.count * stage.tiling.count();
  kernel<<<groups, Site<Gas, Shape, Cubes>::Column::threads, sizeof(Shared<Gas, Shape>)>>>(stage, slots, shares);
  exec::check_launch();
}

}  // namespace natal::gpu

namespace natal {

template <class T, bool Magnetised>
void run_stage_on_gpu(const Scheme& scheme, const Stage<T>& stage, Slots slots) {
  with_scheme<T, Magnetised>(scheme, [&]<class Kind, class Solver>(Kind, Solver) {
    if (stage.input.layout.size != Int3{16, 16, 16})
      return gpu::launch<Kind, Solver, gpu::FullTile, false>(stage, slots);
    if (stage.gas.per_stiffening_density > 0) return gpu::launch<Kind, Solver, gpu::FullTile, true>(stage, slots);
    // Even when it is never taken, the barotropic branch costs isothermal MHD a quarter.
    gpu::launch<Gas<T, Kind::ideal, Magnetised, false>, Solver, gpu::FullTile, true>(stage, slots);
  });
}

}  // namespace natal
