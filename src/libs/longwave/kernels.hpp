#pragma once

// The two back ends. Both take columns whose layers run upwards, in their own device's memory.

#include "exec/stream.hpp"
#include "libs/longwave/air.hpp"

namespace natal::longwave {

struct Method {
  TableView tables;
  Precision precision;
  int angles;

  std::size_t value_bytes() const { return precision == Precision::single ? 4 : 8; }
};

/// The columns from `first` on.
struct Chunk {
  std::int64_t first;
  int size;
};

Findings compute_on_cpu(const Method& method, const Columns& columns);

/// The bytes of workspace that launch_on_gpu needs.
std::size_t gpu_workspace(const Method& method, int columns, int layers);
/// And those that all chunks share. They must start as zeros.
std::size_t shared_gpu_workspace(const Method& method, int layers);

/// Queues the work for a chunk, which adds to `findings`.
void launch_on_gpu(const Method& method, const Columns& columns, Chunk chunk, void* workspace, void* shared,
                   Findings* findings, exec::StreamHandle stream);

/// Calls body(Real{}, std::integral_constant<int, angles>{}).
template <class Body>
auto with_types(const Method& method, Body body) {
  const auto with_real = [&](auto real) {
    if (method.angles == 1) return body(real, std::integral_constant<int, 1>{});
    if (method.angles == 2) return body(real, std::integral_constant<int, 2>{});
    return body(real, std::integral_constant<int, 3>{});
  };
  return method.precision == Precision::single ? with_real(float{}) : with_real(double{});
}

}  // namespace natal::longwave
