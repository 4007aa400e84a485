#pragma once

#include <span>

#include "exec/buffer.hpp"

namespace natal::exec {

/// Room on the host that a kernel may write its results to.
class HostResults {
 public:
  explicit HostResults(Device device) : device_(device), bytes_(host_memory_for(device)) {}

  /// It lasts until the next call. Read it through wait_for().
  template <class Result>
  Result* room_for(std::size_t count) const {
    bytes_.resize(count * sizeof(Result));
    return reinterpret_cast<Result*>(bytes_.data());
  }

  template <class Result>
  std::span<const Result> wait_for(const Result* room, std::size_t count) const {
    synchronise(device_);
    return {room, count};
  }

  /// For a few values it is quicker than Buffer::to_host(). They last as room does.
  template <class Result>
  std::span<Result> fetch(const Buffer<Result>& values) const {
    auto* room = room_for<Result>(values.size());
    copy_within(values.memory(), room, values.data(), values.size() * sizeof(Result));
    synchronise(device_);
    return {room, values.size()};
  }

 private:
  Device device_;
  mutable Buffer<std::byte> bytes_;
};

}  // namespace natal::exec
