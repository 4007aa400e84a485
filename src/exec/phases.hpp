#pragma once

// The bodies of team.cuh, on either back end. Include this in `*_kernels.cpp` files alone.

#include "core/vec3.hpp"
#include "exec/device.hpp"
#ifdef __CUDACC__
#include "exec/thread_blocks.cuh"
#endif

namespace natal::exec {

/// One CPU thread takes the part of each of a thread block's in turn.
template <int Threads>
struct SerialTeam {
  template <class T>
  using Own = T[Threads];

  template <class Phase>
  NATAL_INLINE void in_step(const Phase& phase) const {
    for (int thread = 0; thread < Threads; ++thread) phase(thread);
  }
  template <class Phase>
  NATAL_INLINE void without_barrier(const Phase& phase) const {
    in_step(phase);
  }
};

/// The jobs are numbered along x.
template <class Body>
void run_in_phases([[maybe_unused]] Device device, int jobs, const Body& body) {
  if (jobs == 0) return;
#ifdef __CUDACC__
  if (device == Device::gpu) return GpuBlocks::run({jobs, 1, 1}, body);
#endif
#pragma omp parallel for if (jobs > 16)
  for (int job = 0; job < jobs; ++job) {
    typename Body::Shared shared;
    body(SerialTeam<Body::threads>{}, shared, Int3{job, 0, 0});
  }
}

}  // namespace natal::exec
