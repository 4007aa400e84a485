#pragma once

// Launches the kernels of team.cuh.

#include "exec/launch.cuh"
#include "exec/team.cuh"

namespace natal::exec {

struct GpuBlocks {
  /// There may be at most 65,535 jobs along y and along z.
  template <class Body>
  static void run(Int3 jobs, const Body& body) {
    constexpr auto kernel = gpu::thread_blocks<Body>;
    constexpr std::size_t bytes = sizeof(typename Body::Shared);
    static const cudaError_t room = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    check(room, "to give a kernel its shared memory");
    gpu::launch(kernel, dim3(jobs.x, jobs.y, jobs.z), Body::threads, bytes, body);
  }
};

}  // namespace natal::exec
