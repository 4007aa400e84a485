#pragma once

#include <cstddef>
#include <memory>

namespace natal::comm {

/// Messages between pairs of ranks that are under way. Two ranks post theirs in the same order, which MPI keeps.
class Requests {
 public:
  Requests();
  ~Requests();

  void send(int peer, const void* from, std::size_t bytes);
  void receive(int peer, void* to, std::size_t bytes);
  void wait();

 private:
  struct List;
  std::unique_ptr<List> list_;
};

}  // namespace natal::comm
