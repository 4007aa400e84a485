#include "exec/compiled_kernel.hpp"

#include <array>

#include "core/shared_library.hpp"
#if NATAL_CUDA
#include <cuda.h>
#endif

namespace natal::exec {

#if NATAL_CUDA
namespace {

// The runtime loads machine code only from CUDA 12.8 on.
const SharedLibrary& driver() {
  static const SharedLibrary library("libcuda.so.1", "a GPU needs its driver");
  return library;
}

void check_driver(CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  NATAL_FROM(driver(), cuGetErrorString)(result, &reason);
  throw RunError(std::string("the GPU failed ") + doing + ": " + (reason != nullptr ? reason : "unknown error"));
}

}  // namespace

CompiledKernel::CompiledKernel(const MachineCode& code, std::size_t shared_bytes) : shared_bytes_(shared_bytes) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  check_driver(NATAL_FROM(driver(), cuModuleLoadData)(&module, code.image.data()), "to load a kernel");
  module_ = {module, NATAL_FROM(driver(), cuModuleUnload)};
  check_driver(NATAL_FROM(driver(), cuModuleGetFunction)(&kernel, module, code.kernel.c_str()), "to find a kernel");
  check_driver(NATAL_FROM(driver(), cuFuncSetAttribute)(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                        int(shared_bytes)),
               "to give a kernel its shared memory");
  kernel_ = kernel;
}

void CompiledKernel::launch(int blocks, int threads, void** arguments) const {
  if (blocks == 0) return;
  static const auto start = NATAL_FROM(driver(), cuLaunchKernel);
  check_driver(start(CUfunction(kernel_), blocks, 1, 1, threads, 1, 1, shared_bytes_, nullptr, arguments, nullptr),
               "to launch a kernel");
}

#else

CompiledKernel::CompiledKernel(const MachineCode& /*code*/, std::size_t shared_bytes) : shared_bytes_(shared_bytes) {
  load_compiler();
}
void CompiledKernel::launch(int /*blocks*/, int /*threads*/, void** /*arguments*/) const { load_compiler(); }

#endif

void CompiledKernel::reduce_groups(int groups, int items, void* results, const void* body) const {
  constexpr int threads = 256;
  std::array<void*, 3> arguments{&items, &results, const_cast<void*>(body)};
  launch(groups, threads, arguments.data());
}

void CompiledKernel::run_in_phases(int jobs, int threads, const void* body) const {
  void* argument = const_cast<void*>(body);
  launch(jobs, threads, &argument);
}

}  // namespace natal::exec
