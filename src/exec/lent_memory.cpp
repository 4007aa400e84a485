#include "exec/lent_memory.hpp"

#include <bit>

#include "core/error.hpp"
#if NATAL_CUDA
#include "exec/cuda.hpp"
#endif

namespace natal::exec {

#if NATAL_CUDA

namespace {

/// A run can go on after these failures, so the next launch must not find them.
void check_and_clear(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) cudaGetLastError();
  check(status, doing);
}

}  // namespace

MemoryHandle lend(void* buffer) {
  cudaIpcMemHandle_t handle{};
  check_and_clear(cudaIpcGetMemHandle(&handle, buffer), "to lend its memory");
  return std::bit_cast<MemoryHandle>(handle);
}

BorrowedMemory::BorrowedMemory(const MemoryHandle& handle) {
  check_and_clear(
      cudaIpcOpenMemHandle(&data_, std::bit_cast<cudaIpcMemHandle_t>(handle), cudaIpcMemLazyEnablePeerAccess),
      "to reach another rank's memory");
}
BorrowedMemory::~BorrowedMemory() { cudaIpcCloseMemHandle(data_); }

#else

MemoryHandle lend(void*) { throw RunError("this natal was built without CUDA"); }
BorrowedMemory::BorrowedMemory(const MemoryHandle&) { lend(nullptr); }
BorrowedMemory::~BorrowedMemory() = default;

#endif

}  // namespace natal::exec
