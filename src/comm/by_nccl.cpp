// NCCL is loaded when it is needed. Its header may be missing where natal is built, so the few calls are declared here,
// as nccl.h has had them since version 2.7.

#include <algorithm>
#include <array>

#include "comm/carrier.hpp"
#include "comm/world.hpp"
#include "core/shared_library.hpp"

namespace natal::comm {
namespace {

struct Nccl {
  struct UniqueId {
    std::array<char, 128> bytes;
  };
  using Post = int(void* data, std::size_t count, int type, int peer, void* communicator, exec::StreamHandle stream);
  static constexpr int type_of_bytes = 0;

  SharedLibrary library{"libnccl.so.2", "NCCL is missing"};
  const char* (*error_text)(int) = library.function<const char*(int)>("ncclGetErrorString");
  int (*unique_id)(UniqueId*) = library.function<int(UniqueId*)>("ncclGetUniqueId");
  int (*join_ranks)(void**, int, UniqueId, int) = library.function<int(void**, int, UniqueId, int)>("ncclCommInitRank");
  int (*begin_group)() = library.function<int()>("ncclGroupStart");
  int (*end_group)() = library.function<int()>("ncclGroupEnd");
  Post* send = library.function<Post>("ncclSend");
  Post* receive = library.function<Post>("ncclRecv");
  void* communicator = nullptr;  // it lasts for as long as the process does

  void check(int status) const {
    if (status != 0) throw RunError(std::string("NCCL failed: ") + error_text(status));
  }
};

Nccl& nccl() {
  static Nccl loaded;
  return loaded;
}

/// The host never waits.
class ByNccl final : public Carrier {
 public:
  void start(const Messages& messages) override {
    const Nccl& n = nccl();
    side_.follow_kernels();
    n.check(n.begin_group());
    for (const Part& part : messages.receives)
      n.check(n.receive(messages.to(part), part.bytes, Nccl::type_of_bytes, part.peer, n.communicator, side_.handle()));
    for (const Part& part : messages.sends)
      n.check(n.send(messages.from(part), part.bytes, Nccl::type_of_bytes, part.peer, n.communicator, side_.handle()));
    n.check(n.end_group());
  }

  void finish(const Messages&) override { side_.hold_kernels(); }

 private:
  SideStream side_;
};

bool ranks_share_a_card() {
  std::vector cards{exec::describe_gpu().identity};
  join(cards);
  std::ranges::sort(cards);
  return std::ranges::adjacent_find(cards) != cards.end();
}

}  // namespace

std::unique_ptr<Carrier> carrier_by_nccl() { return std::make_unique<ByNccl>(); }

std::string try_nccl(bool insist) {
  if (ranks_share_a_card() && !insist) return "NCCL needs a card for each rank";
  Nccl::UniqueId id{};
  std::string failure = first_failure([&] {
    if (const Nccl& n = nccl(); is_root() && n.communicator == nullptr) n.check(n.unique_id(&id));
  });
  if (!failure.empty() || nccl().communicator != nullptr) return failure;
  broadcast_bytes(&id, sizeof id);
  return first_failure([&] { nccl().check(nccl().join_ranks(&nccl().communicator, size(), id, rank())); });
}

}  // namespace natal::comm
