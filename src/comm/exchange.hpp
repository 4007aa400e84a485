#pragma once

#include <array>

#include "comm/carrier.hpp"

namespace natal::comm {

/// One message to and from each neighbour, between two buffers on the device. Kernels launched between start() and
/// finish() overlap the transfer. route.hpp says which way each goes.
class Exchange {
 public:
  using Part = comm::Part;

  /// All ranks make one together. A benchmark may send a rank's message to itself another way, as if it were to others.
  explicit Exchange(Device device, Way to_itself = Way::copy);

  /// Returns the buffer to pack. The parts of each list follow one another in it.
  void* prepare(const std::vector<Part>& sends, const std::vector<Part>& receives);
  /// Call once the packing is launched.
  void start();
  /// Returns the buffer to unpack.
  void* finish();

  std::size_t bytes_sent() const { return bytes_sent_; }

 private:
  struct Lane {
    std::unique_ptr<Carrier> carrier;
    Messages messages;
  };
  Lane& lane_to(int peer);

  std::array<Lane, 3> lanes_;  // to this rank, to others in its node, and to the rest
  std::shared_ptr<exec::Buffer<std::byte>> outbox_;
  exec::Buffer<std::byte> inbox_;
  std::size_t bytes_sent_ = 0;
};

}  // namespace natal::comm
