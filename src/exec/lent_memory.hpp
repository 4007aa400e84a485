#pragma once

// GPU memory that other processes on the node can read (CUDA IPC).

#include <array>
#include <cstddef>

namespace natal::exec {

/// What another process needs to find a buffer.
using MemoryHandle = std::array<std::byte, 64>;

/// A lent buffer should be a multiple of this size, or its neighbours in memory are lent with it.
inline constexpr std::size_t lending_granule = std::size_t{2} << 20;

/// `buffer` is the start of one, which must outlive all borrowing.
MemoryHandle lend(void* buffer);

class BorrowedMemory {
 public:
  explicit BorrowedMemory(const MemoryHandle& handle);
  BorrowedMemory(const BorrowedMemory&) = delete;
  BorrowedMemory& operator=(const BorrowedMemory&) = delete;
  ~BorrowedMemory();  // NOLINT(performance-trivially-destructible): it has work to do with CUDA

  const std::byte* data() const { return static_cast<const std::byte*>(data_); }

 private:
  void* data_ = nullptr;
};

}  // namespace natal::exec
