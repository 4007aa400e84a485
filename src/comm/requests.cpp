#include "comm/requests.hpp"

#include <algorithm>
#include <vector>

#if NATAL_MPI
#include "comm/mpi.hpp"
#endif

namespace natal::comm {

#if NATAL_MPI

struct Requests::List {
  std::vector<MPI_Request> requests;

  template <class Byte, class Call>
  void post(Call call, int peer, Byte* data, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += largest_message) {
      const int count = int(std::min(bytes - done, largest_message));
      check(call(data + done, count, MPI_BYTE, peer, 0, everyone, &requests.emplace_back()));
    }
  }
};

void Requests::send(int peer, const void* from, std::size_t bytes) {
  list_->post(MPI_Isend, peer, static_cast<const std::byte*>(from), bytes);
}

void Requests::receive(int peer, void* to, std::size_t bytes) {
  list_->post(MPI_Irecv, peer, static_cast<std::byte*>(to), bytes);
}

void Requests::wait() {
  const Waiting waiting;
  auto& requests = list_->requests;
  if (!requests.empty()) check(MPI_Waitall(int(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  requests.clear();
}

#else  // there is one rank

struct Requests::List {};
void Requests::send(int, const void*, std::size_t) {}
void Requests::receive(int, void*, std::size_t) {}
void Requests::wait() {}

#endif

Requests::Requests() : list_(std::make_unique<List>()) {}
Requests::~Requests() = default;

}  // namespace natal::comm
