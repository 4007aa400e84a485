#include <cstring>
#include <optional>

#include "comm/carrier.hpp"
#include "comm/requests.hpp"
#include "comm/world.hpp"

namespace natal::comm {
namespace {

void post(Requests& requests, const Messages& messages, const std::byte* outbox, std::byte* inbox) {
  for (const Part& part : messages.receives) requests.receive(part.peer, inbox + part.offset, part.bytes);
  for (const Part& part : messages.sends) requests.send(part.peer, outbox + part.offset, part.bytes);
}

/// MPI knows nothing of streams, so the host waits for a GPU's packing. It does so last, when the card has other work.
class ByMpi final : public Carrier {
 public:
  explicit ByMpi(Device device) {
    if (device == Device::gpu) packed_.emplace();
  }

  void start(const Messages& messages) override {
    packed_ ? packed_->place(nullptr) : post(requests_, messages, messages.outbox->data(), messages.inbox);
  }

  void finish(const Messages& messages) override {
    if (packed_) {
      packed_->wait();
      post(requests_, messages, messages.outbox->data(), messages.inbox);
    }
    requests_.wait();
  }

 private:
  std::optional<exec::Marker> packed_;
  Requests requests_;
};

class ByHost final : public Carrier {
 public:
  void start(const Messages& messages) override {
    const auto fit = [](exec::Buffer<std::byte>& box, const std::vector<Part>& parts) {
      if (!parts.empty()) box.resize(parts.back().offset + parts.back().bytes);
    };
    fit(outbox_, messages.sends);
    fit(inbox_, messages.receives);
    side_.follow_kernels();
    for (const Part& part : messages.sends)
      exec::copy_on(side_.handle(), outbox_.data() + part.offset, messages.from(part), part.bytes);
  }

  void finish(const Messages& messages) override {
    side_.wait();
    if (size() == 1) {  // in a benchmark
      std::memcpy(inbox_.data(), outbox_.data(), outbox_.size());
    } else {
      post(requests_, messages, outbox_.data(), inbox_.data());
      requests_.wait();
    }
    for (const Part& part : messages.receives)
      exec::copy_on(side_.handle(), messages.to(part), inbox_.data() + part.offset, part.bytes);
    side_.wait();
  }

 private:
  SideStream side_;
  exec::Buffer<std::byte> outbox_{exec::Memory::pinned}, inbox_{exec::Memory::pinned};
  Requests requests_;
};

}  // namespace

std::unique_ptr<Carrier> carrier_by_mpi(Device device) { return std::make_unique<ByMpi>(device); }
std::unique_ptr<Carrier> carrier_by_host() { return std::make_unique<ByHost>(); }

}  // namespace natal::comm
