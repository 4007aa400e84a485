#include "comm/route.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "comm/world.hpp"

// An extension of Open MPI and MPICH; weak, since others lack it.
extern "C" [[gnu::weak]] int MPIX_Query_cuda_support();

namespace natal::comm {
namespace {

std::optional<bool> switch_named(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional(std::atoi(value) != 0) : std::nullopt;
}

bool is_loaded(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr && dlclose(handle) == 0;
}

/// What keeps MPI from taking the GPU's memory, or nothing.
std::string obstacle_to_mpi(const RouteFacts& facts) {
  if (facts.users_choice_of_mpi) return *facts.users_choice_of_mpi ? "" : "NATAL_CUDA_AWARE_MPI is 0";
  if (facts.mpi_library.find("CRAY MPICH") == std::string::npos)
    return facts.mpi_claims_cuda ? "" : "this MPI is not CUDA-aware";
  // With the switch but without its GPU transport layer, Cray MPICH does not start at all.
  if (facts.cray_support_enabled) return "";
  return std::string("Cray MPICH needs MPICH_GPU_SUPPORT_ENABLED=1") +
         (facts.has_cray_transport
              ? ""
              : ", and its library libmpi_gtl_cuda: build natal with a craype-accel-nvidia module loaded");
}

/// The best way to any rank, and its description.
std::pair<Way, std::string> far_way(const RouteFacts& facts) {
  const std::string no_mpi = obstacle_to_mpi(facts);
  if (no_mpi.empty()) return {Way::mpi, "from GPU to GPU by MPI"};
  const std::string no_nccl = facts.try_nccl();
  if (no_nccl.empty()) return {Way::nccl, "from GPU to GPU by NCCL"};
  return {Way::host, "through the host, since " + no_mpi + "; " + no_nccl};
}

/// Ranks that chose differently would wait for one another for ever, so all take the setting of the first.
std::optional<bool> common_switch(const char* name) {
  std::optional<bool> value = switch_named(name);
  broadcast_bytes(&value, sizeof value);
  return value;
}

}  // namespace

Route choose_route(const RouteFacts& facts) {
  const std::string by_ipc = "from GPU to GPU by CUDA IPC";
  const std::string no_ipc = facts.has_shared_node ? facts.try_ipc() : "";
  const bool uses_ipc = facts.has_shared_node && no_ipc.empty();
  if (uses_ipc && !facts.has_several_nodes) return {Way::ipc, Way::ipc, by_ipc};
  const auto [way, description] = far_way(facts);
  if (uses_ipc) return {Way::ipc, way, by_ipc + " within a node, and between nodes " + description};
  return {way, way, description + (no_ipc.empty() ? "" : " (no CUDA IPC: " + no_ipc + ')')};
}

const Route& message_route() {
  static const Route route = choose_route(
      {.mpi_library = library_name(),
       .users_choice_of_mpi = common_switch("NATAL_CUDA_AWARE_MPI"),
       .mpi_claims_cuda = size() > 1 && MPIX_Query_cuda_support != nullptr && MPIX_Query_cuda_support() != 0,
       .cray_support_enabled = common_switch("MPICH_GPU_SUPPORT_ENABLED").value_or(false),
       .has_cray_transport = is_loaded("libmpi_gtl_cuda.so.0"),
       .has_shared_node = maximum(ranks_on_node()) > 1,
       .has_several_nodes = ranks_on_node() < size(),
       .try_ipc = [] { return common_switch("NATAL_CUDA_IPC").value_or(true) ? try_ipc() : "NATAL_CUDA_IPC is 0"; },
       .try_nccl =
           [] {
             const std::optional<bool> choice = common_switch("NATAL_NCCL");
             return choice.value_or(true) ? try_nccl(choice.has_value()) : "NATAL_NCCL is 0";
           }});
  return route;
}

}  // namespace natal::comm
