#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "exec/device.hpp"

namespace natal::exec {

/// Where a buffer lives. Pinned memory is the host's, locked so that the GPU can reach it directly.
enum class Memory { host, pinned, gpu };

inline Memory memory_of(Device device) { return device == Device::gpu ? Memory::gpu : Memory::host; }
/// The host memory that `device` copies to fastest, and that its kernels can write.
inline Memory host_memory_for(Device device) { return device == Device::gpu ? Memory::pinned : Memory::host; }

void* allocate(Memory memory, std::size_t bytes);
void release(Memory memory, void* data, std::size_t bytes) noexcept;
/// The bytes that buffers hold in `memory` now.
std::size_t allocated(Memory memory);

/// These are ordered with the kernels. The host may reuse its own side as soon as one returns.
void upload(Memory memory, void* to, const void* from_host, std::size_t bytes);
void download(Memory memory, void* to_host, const void* from, std::size_t bytes);
void copy_within(Memory memory, void* to, const void* from, std::size_t bytes);
void clear(Memory memory, void* data, std::size_t bytes);

/// An owned array of trivially copyable values, which start undefined.
template <class T>
class Buffer {
 public:
  explicit Buffer(Memory memory = Memory::host, std::size_t size = 0) : data_(nullptr, Release{memory, 0}) {
    resize(size);
  }
  explicit Buffer(Device device, std::size_t size = 0) : Buffer(memory_of(device), size) {}
  Buffer(Device device, std::span<const T> values) : Buffer(device) { assign(values); }

  T* data() const { return data_.get(); }
  std::size_t size() const { return data_ ? size_ : 0; }
  Memory memory() const { return data_.get_deleter().memory; }

  /// Growing discards the contents. A buffer that grows again takes a margin, since allocation stalls a GPU.
  void resize(std::size_t size) {
    auto& held = data_.get_deleter().bytes;
    if (size * sizeof(T) > (data_ ? held : 0)) {
      const std::size_t bytes = (data_ ? size + size / 4 : size) * sizeof(T);
      data_.reset();
      data_.reset(static_cast<T*>(allocate(memory(), bytes)));
      held = bytes;
    }
    size_ = size;
  }

  void assign(std::span<const T> values) {
    resize(values.size());
    upload(memory(), data(), values.data(), values.size_bytes());
  }

  void zero() { clear(memory(), data(), size() * sizeof(T)); }

  std::vector<T> to_host() const {
    std::vector<T> values(size());
    download(memory(), values.data(), data(), size() * sizeof(T));
    return values;
  }

 private:
  struct Release {
    Memory memory;
    std::size_t bytes;
    void operator()(T* data) const { release(memory, data, bytes); }
  };
  std::unique_ptr<T, Release> data_;
  std::size_t size_ = 0;
};

}  // namespace natal::exec
