#pragma once

// A reduction on some of a GPU's multiprocessors. Include this in `*_kernels.cpp` files alone.

#include <algorithm>

#include "exec/launch.hpp"
#include "exec/stream.hpp"

namespace natal::exec {

#ifdef __CUDACC__
namespace gpu {

inline constexpr int resident_threads = 1024;

/// A thread block fills a multiprocessor, and stays until the end. Each of its teams takes one group at a time.
template <class T, class Body>
__global__ void __launch_bounds__(resident_threads)
    reduce_groups_on(int groups, int items, int members, T* results, const __grid_constant__ Body body) {
  constexpr int words = sizeof(T) / sizeof(int);
  __shared__ __align__(16) int storage[2][resident_threads / 32 * words];  // the two halves take turns
  const int team = threadIdx.x / members, member = threadIdx.x % members, warps = members / 32;
  for (int group = team * gridDim.x + blockIdx.x, turn = 0; group < groups;
       group += resident_threads / members * gridDim.x, turn ^= 1) {
    T total{};
#pragma unroll 1
    for (int item = member; item < items; item += members) total = total + body(group, item);
    total = warp_sum(total);
    int* stored = storage[turn] + team * warps * words;
    T* sums = reinterpret_cast<T*>(stored);
    if (member % 32 == 0) sums[member / 32] = total;
    if (warps > 1) __barrier_sync_count(1 + team, members);
    if (member >= 32) continue;
    if (member == 0) {
      for (int warp = 1; warp < warps; ++warp) total = total + sums[warp];
      sums[0] = total;
    }
    __syncwarp();
    for (int n = member; n < words; n += 32) reinterpret_cast<int*>(results + group)[n] = stored[n];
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
  const int members = items <= gpu::threads ? 32 : gpu::threads;  // or adding up a team would cost more than its items
  gpu::reduce_groups_on<<<std::min(groups, processors), gpu::resident_threads, 0, cudaStream_t(stream)>>>(
      groups, items, members, results, body);
  check_launch();
#endif
}

}  // namespace natal::exec
