#include <optional>

#include "comm/carrier.hpp"

namespace natal::comm {
namespace {

class ByCopy final : public Carrier {
 public:
  explicit ByCopy(Device device) {
    if (device == Device::gpu) side_.emplace();
  }

  void start(const Messages& messages) override {
    const Part &send = messages.sends[0], &receive = messages.receives[0];
    if (!overlaps(send))
      return exec::copy_within(messages.outbox->memory(), messages.to(receive), messages.from(send), send.bytes);
    side_->follow_kernels();
    exec::copy_on(side_->handle(), messages.to(receive), messages.from(send), send.bytes);
  }

  void finish(const Messages& messages) override {
    if (overlaps(messages.sends[0])) side_->hold_kernels();
  }

 private:
  bool overlaps(const Part& part) const {
    constexpr std::size_t worth_overlapping = 4 << 20;  // bytes
    return side_ && part.bytes > worth_overlapping;
  }

  std::optional<SideStream> side_;
};

}  // namespace

std::unique_ptr<Carrier> carrier_by_copy(Device device) { return std::make_unique<ByCopy>(device); }

}  // namespace natal::comm
