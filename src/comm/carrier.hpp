#pragma once

// The ways by which the messages of an Exchange travel.

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "exec/buffer.hpp"
#include "exec/stream.hpp"

namespace natal::comm {

enum class Way {
  copy,  ///< from a rank to itself
  mpi,   ///< MPI is given the device's memory
  host,  ///< from a GPU through pinned buffers and MPI
  ipc,   ///< each GPU reads the outboxes of others in its node
  nccl
};

/// The message to or from one rank, and its place in a buffer.
struct Part {
  int peer;
  std::size_t offset, bytes;
};

/// Those of one exchange that go one way. None is empty.
struct Messages {
  std::shared_ptr<const exec::Buffer<std::byte>> outbox;
  std::byte* inbox = nullptr;
  std::vector<Part> sends, receives;

  std::byte* from(const Part& send) const { return outbox->data() + send.offset; }
  std::byte* to(const Part& receive) const { return inbox + receive.offset; }
  bool any() const { return !sends.empty() || !receives.empty(); }
};

class Carrier {
 public:
  virtual ~Carrier() = default;
  /// The packing has been launched.
  virtual void start(const Messages& messages) = 0;
  /// Kernels that are launched after this find the inbox filled, and may fill the outbox again.
  virtual void finish(const Messages& messages) = 0;
};

/// A stream for messages, beside that of the kernels.
class SideStream : public exec::Stream {
 public:
  SideStream() : Stream(true) {}

  void follow_kernels() {
    marker_.place(nullptr);
    marker_.hold(handle());
  }
  void hold_kernels() {
    marker_.place(handle());
    marker_.hold(nullptr);
  }

 private:
  exec::Marker marker_;
};

std::unique_ptr<Carrier> carrier_by_copy(Device device);
std::unique_ptr<Carrier> carrier_by_mpi(Device device);
std::unique_ptr<Carrier> carrier_by_host();
std::unique_ptr<Carrier> carrier_by_ipc();
std::unique_ptr<Carrier> carrier_by_nccl();

// All ranks call these two together, once. Each returns what keeps some rank from going that way, or nothing.

std::string try_ipc();
/// NCCL may hang if ranks share a card, so that is left untried without `insist`.
std::string try_nccl(bool insist);

}  // namespace natal::comm
