#pragma once

// Kernels whose threads share memory, written as phases with a barrier after each. A Body has:
//
//   threads, blocks_per_processor   the size of a thread block, and how many should fit a multiprocessor's registers
//   Shared                          what a block keeps in shared memory
//   operator()(team, shared, job)   calls team.in_step(phase) for each phase, and that calls phase(thread)
//
// What a thread keeps from one phase to the next is in a Team::Own. Tests run the same bodies on the CPU, by
// tests/support/serial_blocks.hpp.

#include "core/vec3.hpp"
#include "exec/reduce.cuh"

namespace natal::exec::gpu {

struct Team {
  template <class T>
  struct Own {
    T value;
    NATAL_INLINE T& operator[](int /*thread*/) { return value; }
  };

  template <class Phase>
  NATAL_INLINE void in_step([[maybe_unused]] const Phase& phase) const {
#ifdef __CUDA_ARCH__
    phase(int(threadIdx.x));
    __syncthreads();
#endif
  }
  /// For a phase whose results the next one does not read.
  template <class Phase>
  NATAL_INLINE void without_barrier([[maybe_unused]] const Phase& phase) const {
#ifdef __CUDA_ARCH__
    phase(int(threadIdx.x));
#endif
  }
};

/// A multiprocessor of Turing holds 1,024 threads, and those of the other cards 1,536 or more.
constexpr int blocks_that_fit(int wanted, [[maybe_unused]] int threads) {
#if __CUDA_ARCH__ == 750
  if (wanted * threads > 1024) return 1024 / threads;
#endif
  return wanted;
}

template <class Body>
__global__ void __launch_bounds__(Body::threads, blocks_that_fit(Body::blocks_per_processor, Body::threads))
    thread_blocks(const __grid_constant__ Body body) {
  extern __shared__ __align__(16) unsigned char memory[];
  take_turn();
  body(Team{}, *reinterpret_cast<typename Body::Shared*>(memory),
       Int3{int(blockIdx.x), int(blockIdx.y), int(blockIdx.z)});
}

}  // namespace natal::exec::gpu
