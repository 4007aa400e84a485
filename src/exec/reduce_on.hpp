#pragma once

// A reduction on some of a GPU's multiprocessors. Include this in `*_kernels.cpp` files alone.

#include <algorithm>

#include "exec/launch.hpp"
#include "exec/stream.hpp"

namespace natal::exec {

#ifdef __CUDACC__
namespace gpu {

inline constexpr int resident_threads = 1024, resident_teams = resident_threads / threads;

/// A thread block fills a multiprocessor, and stays until the end. Each of its teams takes one group at a time.
template <class T, class Body>
__global__ void __launch_bounds__(resident_threads)
    reduce_groups_on(int groups, int items, T* results, const __grid_constant__ Body body) {
  constexpr int warps = threads / 32, words = sizeof(T) / sizeof(int);
  __shared__ __align__(16) int storage[resident_teams][2][warps * words];  // a team's two halves take turns
  const int team = threadIdx.x / threads, member = threadIdx.x % threads;
  for (int group = team * gridDim.x + blockIdx.x, turn = 0; group < groups;
       group += resident_teams * gridDim.x, turn ^= 1) {
    T total{};
#pragma unroll 1
    for (int item = member; item < items; item += threads) total = total + body(group, item);
    total = warp_sum(total);
    T* sums = reinterpret_cast<T*>(storage[team][turn]);
    if (member % 32 == 0) sums[member / 32] = total;
    __barrier_sync_count(1 + team, threads);
    if (member >= 32) continue;
    if (member == 0) {
      for (int warp = 1; warp < warps; ++warp) total = total + sums[warp];
      sums[0] = total;
    }
    __syncwarp();
    for (int n = member; n < words; n += 32) reinterpret_cast<int*>(results + group)[n] = storage[team][turn][n];
  }
}

}  // namespace gpu
#endif

/// As reduce_groups() on a GPU, but on `stream` and with at most `processors` multiprocessors. A pass over memory
/// needs few of them, if it has time, and leaves the rest to other work. Their number changes no result.
template <class T, class Body>
void reduce_groups_on([[maybe_unused]] StreamHandle stream, [[maybe_unused]] int processors,
                      [[maybe_unused]] int groups, [[maybe_unused]] int items, [[maybe_unused]] T* results,
                      [[maybe_unused]] const Body& body) {
#ifdef __CUDACC__
  if (groups == 0) return;
  gpu::reduce_groups_on<<<std::min(groups, processors), gpu::resident_threads, 0, cudaStream_t(stream)>>>(
      groups, items, results, body);
  check_launch();
#endif
}

}  // namespace natal::exec
