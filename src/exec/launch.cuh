#pragma once

#include "exec/cuda.hpp"
#include "exec/reduce.cuh"

namespace natal::exec::gpu {

/// Whether `kernel` was compiled with a take_turn() that waits. All kernels are compiled alike.
bool takes_turns(const void* kernel);

/// Launches a kernel that begins with take_turn(). From Hopper on, its start then overlaps the end of the one before,
/// which is much of what a kernel on a small level costs.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 blocks, int threads, std::size_t shared_bytes,
            const Arguments&... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks,  dim3(threads), shared_bytes,
                                  nullptr, &early,        takes_turns(reinterpret_cast<const void*>(kernel))};
  cudaLaunchKernelEx(&config, kernel, arguments...);
  check_launch();
}

}  // namespace natal::exec::gpu
