#pragma once

// Loops that run on either back end. Include this in `*_kernels.cpp` files alone: nvcc compiles those.

#include <cstdint>

#include "exec/device.hpp"
#include "exec/portable.hpp"
#ifdef __CUDACC__
#include "exec/launch.cuh"
#endif

namespace natal::exec {

/// Below this many items a loop costs less than waking the other CPU threads.
inline constexpr std::int64_t items_worth_threads = 4096;

#ifdef __CUDACC__
namespace gpu {

template <class Body>
__global__ void for_each(int items, int chunks, const __grid_constant__ Body body) {
  take_turn();
  const int item = blockIdx.x % chunks * blockDim.x + threadIdx.x;
  if (item < items) body(int(blockIdx.x / chunks), item);
}

template <class Body>
__global__ void for_each_team(const __grid_constant__ Body body) {
  take_turn();
  body(int(blockIdx.x), int(blockIdx.y * blockDim.x + threadIdx.x), int(gridDim.y * blockDim.x));
}

}  // namespace gpu
#endif

/// For a body of for_each() whose groups have a multiple of 32 items. On a GPU each 32 must call this together, and the
/// first of them calls use() with their sum. On the CPU each item calls it with its own value.
template <class T, class Use>
NATAL_INLINE void with_partial_sum(const T& value, const Use& use) {
#ifdef __CUDA_ARCH__
  const T sum = gpu::warp_sum(value);
  if (threadIdx.x % 32 == 0) use(sum);
#else
  use(value);
#endif
}

/// Calls body(group, item) for each item of each group, in any order.
template <class Body>
void for_each([[maybe_unused]] Device device, int groups, int items, const Body& body) {
  if (groups == 0 || items == 0) return;
#ifdef __CUDACC__
  if (device == Device::gpu) {
    const int threads = items < gpu::threads ? (items + 31) / 32 * 32 : gpu::threads;
    const int chunks = (items + threads - 1) / threads;
    return gpu::launch(gpu::for_each<Body>, unsigned(groups) * chunks, threads, 0, items, chunks, body);
  }
#endif
  constexpr int chunk = 1024;
  const int chunks = (items + chunk - 1) / chunk;
#pragma omp parallel for if (std::int64_t{groups} * items > items_worth_threads)
  for (std::int64_t n = 0; n < std::int64_t{groups} * chunks; ++n) {
    const int first = int(n % chunks) * chunk, last = first + chunk < items ? first + chunk : items;
    for (int item = first; item < last; ++item) body(int(n / chunks), item);
  }
}

inline constexpr int usual_team = 128;

/// Calls body(job, member, members) so that a team shares each job. That is one thread on the CPU, and on a GPU
/// `members`, a multiple of the usual_team. For jobs of unequal size.
template <class Body>
void for_each_team([[maybe_unused]] Device device, int jobs, const Body& body,
                   [[maybe_unused]] int members = usual_team) {
  if (jobs == 0) return;
#ifdef __CUDACC__
  if (device == Device::gpu)
    return gpu::launch(gpu::for_each_team<Body>, dim3(jobs, members / usual_team), usual_team, 0, body);
#endif
#pragma omp parallel for schedule(dynamic, 4) if (jobs > 16)
  for (int job = 0; job < jobs; ++job) body(job, 0, 1);
}

/// results[group] = the sum, by T's operator+ from T{}, of body(group, item). The order is fixed for a device.
template <class T, class Body>
void reduce_groups([[maybe_unused]] Device device, int groups, int items, T* results, const Body& body) {
  if (groups == 0) return;
#ifdef __CUDACC__
  if (device == Device::gpu) {
    const int threads = gpu::LongBody<Body> && items < gpu::threads ? (items + 31) / 32 * 32 : gpu::threads;
    return gpu::launch(gpu::reduce_groups<T, Body>, groups, threads, 0, items, results, body);
  }
#endif
#pragma omp parallel for if (std::int64_t{groups} * items > items_worth_threads)
  for (int group = 0; group < groups; ++group) {
    T total{};
    const Body own = body;  // so that the compiler knows it stays the same
    for (int item = 0; item < items; ++item) total = total + own(group, item);
    results[group] = total;
  }
}

}  // namespace natal::exec
