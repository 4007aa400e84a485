#pragma once

// The kernel of exec::reduce_groups().

namespace natal::exec::gpu {

inline constexpr int threads = 256;

/// A kernel that goes through launch() may start while the one before it runs. So all its threads must call this before
/// they touch memory. It waits for that kernel, and lets the next one start.
__device__ inline void take_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\n griddepcontrol.launch_dependents;" : : : "memory");
#endif
}

/// A reduction takes two items at once, to overlap their loads. A body of thousands of instructions gains nothing by
/// that, and would be compiled three times, so it says that it `is_long`. Its groups may have fewer threads, since idle
/// ones would hold many registers.
template <class Body>
concept LongBody = Body::is_long;

/// A body that waits more than it computes may ask for registers so few that this many thread blocks of a reduction
/// fit a multiprocessor.
template <class Body>
inline constexpr int blocks_per_processor = 0;  // the compiler chooses
template <class Body>
requires requires { Body::blocks_per_processor; }
inline constexpr int blocks_per_processor<Body> = Body::blocks_per_processor;

/// The sum over a warp, in its first thread. CUB has this too, but its headers double the time to compile a kernel.
template <class T>
__device__ T warp_sum(T value) {
  static_assert(sizeof(T) % sizeof(int) == 0);
  for (int distance = 16; distance > 0; distance /= 2) {
    int words[sizeof(T) / sizeof(int)];
    memcpy(words, &value, sizeof value);
    for (int& word : words) word = __shfl_down_sync(~0U, word, distance);
    T other;
    memcpy(&other, words, sizeof other);
    value = value + other;
  }
  return value;
}

template <class T, class Body>
__global__ void __launch_bounds__(threads, blocks_per_processor<Body>)
    reduce_groups(int items, T* results, const __grid_constant__ Body body) {
  constexpr int warps = threads / 32, words = sizeof(T) / sizeof(int);
  __shared__ __align__(16) int storage[warps * words];
  T* sums = reinterpret_cast<T*>(storage);
  take_turn();
  T total{};
  constexpr int at_once = LongBody<Body> ? 1 : 2;
#pragma unroll at_once
  for (int item = threadIdx.x; item < items; item += threads) total = total + body(int(blockIdx.x), item);
  total = warp_sum(total);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = total;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < (LongBody<Body> ? int(blockDim.x / 32) : warps); ++warp) total = total + sums[warp];
    sums[0] = total;
  }
  __syncwarp();
  // One wide store, since the results are often in the host's memory.
  for (int n = threadIdx.x; n < words; n += 32) reinterpret_cast<int*>(results + blockIdx.x)[n] = storage[n];
}

}  // namespace natal::exec::gpu
