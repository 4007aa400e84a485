// Within a node, a rank tells each neighbour where its message lies. The neighbour copies it from card to card, and
// answers when it has.

#include <map>
#include <optional>

#include "comm/carrier.hpp"
#include "comm/requests.hpp"
#include "comm/world.hpp"
#include "core/error.hpp"
#include "exec/lent_memory.hpp"

namespace natal::comm {
namespace {

struct Notice {
  exec::MemoryHandle outbox;
  std::size_t offset;
  bool is_new;  ///< to the rank that is told
};

/// An outbox must live until all ranks that have borrowed it have taken its successor. So these last for as long as
/// the process does, whichever simulation made them.
struct Loans {
  struct Lent {
    std::shared_ptr<const exec::Buffer<std::byte>> outbox;
    exec::MemoryHandle handle;
  };
  std::map<int, Lent> lent;  // by rank
  std::map<int, std::optional<exec::BorrowedMemory>> borrowed;
};
Loans& loans() {
  static auto* const all = new Loans;
  return *all;
}

class ByIpc final : public Carrier {
 public:
  void start(const Messages&) override { side_.follow_kernels(); }

  void finish(const Messages& messages) override {
    std::vector<Notice> given, taken(messages.receives.size());
    std::vector<Loans::Lent> outgrown;  // until the answers have come
    for (const Part& part : messages.sends) {
      Loans::Lent& lent = loans().lent[part.peer];
      const bool is_new = lent.outbox != messages.outbox;
      if (is_new) outgrown.push_back(std::exchange(lent, {messages.outbox, exec::lend(messages.outbox->data())}));
      given.push_back({lent.handle, part.offset, is_new});
    }
    side_.wait();
    swap(messages.sends, given, messages.receives, taken);

    for (std::size_t n = 0; const Part& part : messages.receives) {
      const Notice& notice = taken[n++];
      auto& outbox = loans().borrowed[part.peer];
      if (notice.is_new || !outbox) outbox.emplace(notice.outbox);
      exec::copy_on(side_.handle(), messages.to(part), outbox->data() + notice.offset, part.bytes);
    }
    side_.wait();
    swap(messages.receives, taken, messages.sends, given);
  }

 private:
  void swap(const std::vector<Part>& to, const std::vector<Notice>& told, const std::vector<Part>& from,
            std::vector<Notice>& heard) {
    for (std::size_t n = 0; n < from.size(); ++n) requests_.receive(from[n].peer, &heard[n], sizeof(Notice));
    for (std::size_t n = 0; n < to.size(); ++n) requests_.send(to[n].peer, &told[n], sizeof(Notice));
    requests_.wait();
  }

  SideStream side_;
  Requests requests_;
};

}  // namespace

std::unique_ptr<Carrier> carrier_by_ipc() { return std::make_unique<ByIpc>(); }

/// Each rank reads the number of each other rank in its node from that one's card.
std::string try_ipc() {
  exec::Buffer<int> own(Device::gpu, exec::lending_granule / sizeof(int));
  own.assign(std::vector{rank()});
  exec::synchronise(Device::gpu);
  std::vector<exec::MemoryHandle> handles(1);
  if (auto failure = first_failure([&] { handles[0] = exec::lend(own.data()); }); !failure.empty()) return failure;
  join(handles);
  return first_failure([&] {
    for (int peer = 0; peer < size(); ++peer) {
      if (peer == rank() || !shares_node_with(peer)) continue;
      int number = -1;
      exec::download(exec::Memory::gpu, &number, exec::BorrowedMemory(handles[peer]).data(), sizeof number);
      if (number != peer) throw RunError("another rank's memory was read wrongly");
    }
  });
}

}  // namespace natal::comm
