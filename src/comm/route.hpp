#pragma once

#include <functional>
#include <optional>
#include <string>

#include "comm/carrier.hpp"

namespace natal::comm {

/// How messages travel between the GPUs of several ranks.
struct Route {
  Way within_node, between_nodes;
  std::string description;  ///< with what would make it faster
};

/// What the choice rests on.
struct RouteFacts {
  std::string mpi_library;
  std::optional<bool> users_choice_of_mpi{};  ///< NATAL_CUDA_AWARE_MPI
  bool mpi_claims_cuda = false;
  bool cray_support_enabled = false, has_cray_transport = false;
  bool has_shared_node = false, has_several_nodes = false;
  /// Each returns what is in the way, or nothing. It is called only if that way would be taken.
  std::function<std::string()> try_ipc{}, try_nccl{};
};

Route choose_route(const RouteFacts& facts);
/// That of this run. All ranks make the first call together.
const Route& message_route();

}  // namespace natal::comm
