#include "exec/buffer.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "core/text.hpp"
#include "exec/out_of_memory.hpp"
#if NATAL_CUDA
#include "exec/cuda.hpp"
#include "exec/small_copies.hpp"
#endif

namespace natal::exec {
namespace {

std::atomic<std::size_t>& bytes_in(Memory memory) {
  static std::array<std::atomic<std::size_t>, 3> bytes{};
  return bytes[static_cast<int>(memory)];
}

void* allocate_on_host(std::size_t bytes) {
  constexpr std::size_t cache_line = 64, huge_page = std::size_t{2} << 20;
  const std::size_t alignment = bytes >= 4 * huge_page ? huge_page : cache_line;
  void* data = std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
  if (data != nullptr && alignment == huge_page) madvise(data, bytes, MADV_HUGEPAGE);  // a hint: it may be refused
  return data;
}

}  // namespace

void* allocate(Memory memory, std::size_t bytes) {
  void* data = memory == Memory::host ? allocate_on_host(bytes) : nullptr;
#if NATAL_CUDA
  if (memory != Memory::host) {
    const auto status = memory == Memory::gpu ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes);
    check(status == cudaErrorMemoryAllocation ? (cudaGetLastError(), cudaSuccess) : status, "to allocate memory");
  }
#endif
  if (data == nullptr) {
    throw OutOfMemory(std::string("out of ") + (memory == Memory::gpu ? "GPU" : "host") +
                      " memory: " + format_bytes(double(bytes)) + " more are needed beside the " +
                      format_bytes(double(allocated(memory))) + " in use");
  }
  bytes_in(memory) += bytes;
  return data;
}

void release(Memory memory, void* data, std::size_t bytes) noexcept {
  bytes_in(memory) -= bytes;
  if (memory == Memory::host) std::free(data);
#if NATAL_CUDA
  // A failure here is a failure of earlier work, which the next checked call reports.
  if (memory == Memory::gpu) cudaFree(data);
  if (memory == Memory::pinned) cudaFreeHost(data);
#endif
}

std::size_t allocated(Memory memory) { return bytes_in(memory); }

void upload(Memory memory, void* to, const void* from_host, std::size_t bytes) {
  if (bytes == 0) return;
  if (memory != Memory::gpu) std::memcpy(to, from_host, bytes);
#if NATAL_CUDA
  if (memory != Memory::gpu) return;
  // The driver stages pageable memory before it returns, so only a pinned source must wait for the kernels.
  cudaPointerAttributes source{};
  check(cudaPointerGetAttributes(&source, from_host), "to place a pointer");
  if (source.type != cudaMemoryTypeUnregistered) {
    check(cudaMemcpy(to, from_host, bytes, cudaMemcpyHostToDevice), "to take data");
  } else if (!gpu::upload_by_kernel(to, from_host, bytes)) {
    check(cudaMemcpyAsync(to, from_host, bytes, cudaMemcpyHostToDevice), "to take data");
  }
#endif
}

void download(Memory memory, void* to_host, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
#if NATAL_CUDA
  if (memory == Memory::gpu) check(cudaMemcpy(to_host, from, bytes, cudaMemcpyDeviceToHost), "to return data");
  if (memory == Memory::pinned) synchronise(Device::gpu);
#endif
  if (memory != Memory::gpu) std::memcpy(to_host, from, bytes);
}

void copy_within(Memory memory, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (memory != Memory::gpu) std::memcpy(to, from, bytes);
#if NATAL_CUDA
  if (memory == Memory::gpu && !gpu::copy_by_kernel(to, from, bytes))
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault), "to copy data");
#endif
}

void clear(Memory memory, void* data, std::size_t bytes) {
  if (bytes == 0) return;
  if (memory != Memory::gpu) std::memset(data, 0, bytes);
#if NATAL_CUDA
  if (memory == Memory::gpu && !gpu::copy_by_kernel(data, nullptr, bytes))
    check(cudaMemsetAsync(data, 0, bytes), "to clear data");
#endif
}

}  // namespace natal::exec
