#pragma once

#include <array>
#include <vector>

#include "exec/buffer.hpp"
#include "libs/longwave/kernels.hpp"

namespace natal::longwave {

/// Takes columns through the GPU a chunk at a time, on several streams, so that copies overlap the work and the
/// working memory is bounded. Arrays on the GPU are used in place. Those on the host go through pinned memory in the
/// order that they have; the kernels reorder them.
class Pipeline {
 public:
  /// `largest_chunk` is in columns; 0 leaves it to the pipeline.
  Findings compute(const Method& method, const Columns& columns, int largest_chunk);

 private:
  /// A host array's share of a chunk, packed.
  struct Parcel {
    Field host;
    int length;         ///< along its vertical axis
    std::size_t place;  ///< of its first value in the slot's buffers
  };

  /// One chunk in flight.
  struct Slot {
    exec::Stream stream;
    exec::Buffer<std::byte> pinned{exec::Memory::pinned}, device{exec::Memory::gpu}, workspace{exec::Memory::gpu};
    Chunk chunk{};
    std::vector<Parcel> results;  ///< to be unpacked
  };

  void start(Slot& slot, const Method& method, const Columns& columns);
  static void finish(Slot& slot, const Method& method, const Columns& columns);
  /// Packs the slot's chunk of the host's arrays into pinned memory, or unpacks it from there.
  static void move(const std::vector<Parcel>& parcels, bool packing, Slot& slot, const Method& method,
                   const Columns& columns);

  std::array<Slot, 4> slots_;
  exec::Buffer<std::byte> shared_{exec::Memory::gpu};  // see shared_gpu_workspace()
  exec::Buffer<Findings> findings_{exec::Memory::gpu, 1};
  std::array<bool, input::count> input_on_host_{};
  std::array<bool, output::count> output_on_host_{};
};

}  // namespace natal::longwave
