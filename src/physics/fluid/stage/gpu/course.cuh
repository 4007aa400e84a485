#pragma once

// The planes that a thread block marches through: those of one tile, or of a stack of blocks.

#include "physics/fluid/stage/gpu/shared_memory.hpp"

namespace natal::gpu {

struct Planes {
  int begin, end;

  /// Whether plane k is one of these, or within reach of them.
  __device__ bool has(int k, int below = 0, int above = 0) const { return k >= begin - below && k < end + above; }
};

/// One tile of a block. With `Cubes`, the compiler knows its width: the block is 16^3, and tiles differ in depth alone.
template <bool Cubes>
class OneTile : public Planes {
 public:
  template <class T>
  __device__ OneTile(const Stage<T>& stage, int slot, int tile) : slot_(slot), tile_(tile) {
    const int depth = cube_edge / stage.tiling.tiles.z;
    box_ = Cubes ? Tiling::Tile{{0, 0, tile * depth}, {cube_edge, cube_edge, depth}}
                 : stage.tiling.tile(tile, stage.input.layout.size);
    begin = box_.first.z;
    end = begin + box_.size.z;
    recording_ = __any_sync(~0U, stage.records.any(slot));
  }

  __device__ int width(int axis) const { return box_.size[axis]; }
  /// Column (i, j) in plane k, as one of the course's blocks counts it. It may lie beyond that block.
  __device__ Place cell(int i, int j, int k) const { return {slot_, {box_.first.x + i, box_.first.y + j, k}}; }
  /// The same for a plane of the course.
  __device__ Place own_cell(int i, int j, int k) const { return cell(i, j, k); }
  /// Whether a block that touches plane k or k - 1 records any side.
  __device__ bool records(int) const { return recording_; }
  /// Whether plane k is the first of one block, and follows the last of another.
  __device__ bool is_seam(int) const { return false; }

  /// One warp sets Stage::speeds for the course's part in the block that has plane k.
  template <class T>
  __device__ void set_speed(const Stage<T>& stage, int, T speed) const {
    if (threadIdx.x % warp_size == 0) stage.speeds[std::size_t(slot_) * stage.tiling.count() + tile_] = speed;
  }

 private:
  int slot_, tile_;
  Tiling::Tile box_;
  bool recording_;
};

/// Cubes that stand on one another. A march through them all fills its pipeline once, and solves no plane twice. Planes
/// count from the bottom of the first block.
class Stack : public Planes {
 public:
  /// As many as can be had of planes [first, last) of the listed blocks. All threads must call this.
  template <class T>
  __device__ Stack(const Stage<T>& stage, const int* list, int first, int last, StackTable& table) : table_(table) {
    const int lane = threadIdx.x % warp_size, warp = threadIdx.x / warp_size, entry = first / cube_edge + lane;
    const bool wanted = entry * cube_edge < last;
    const int slot = list[wanted ? entry : entry - lane];
    const auto neighbour = [&](int around, int up) {
      return stage.input
          .neighbours[std::size_t(slot) * directions + direction_of({around % 3 - 1, around / 3 - 1, up})];
    };
    const bool follows = __shfl_up_sync(~0U, slot, 1) == neighbour(centre, -1);
    const unsigned breaks = __ballot_sync(~0U, lane > 0 && !(wanted && follows));
    const int blocks = breaks == 0 ? warp_size : __ffs(int(breaks)) - 1;
    begin = first % cube_edge;
    end = min(begin + last - first, blocks * cube_edge);
    recording_ = __ballot_sync(~0U, stage.records.any(slot));
    if (warp < 9 && lane < blocks) {
      if (lane == 0) table[0][warp] = neighbour(warp, -1);
      table[lane + 1][warp] = neighbour(warp, 0);
      if (lane == blocks - 1) table[blocks + 1][warp] = neighbour(warp, 1);
    }
    __barrier_sync(0);
  }

  __device__ int width(int) const { return cube_edge; }
  __device__ Place cell(int i, int j, int k) const {
    return {table_[block(k) + 1][centre], {i, j, k - block(k) * cube_edge}};
  }
  __device__ Place own_cell(int i, int j, int k) const { return {table_[(k >> 4) + 1][centre], {i, j, k & 15}}; }
  /// Where a cell in or beside the stack is stored.
  __device__ Place stored(int i, int j, int k) const {
    static_assert(cube_edge == 1 << 4);
    return {table_[(k >> 4) + 1][centre + (i >> 4) + 3 * (j >> 4)], {i & 15, j & 15, k & 15}};
  }
  __device__ bool records(int k) const { return ((recording_ >> block(k) | recording_ >> block(k - 2)) & 1) != 0; }
  __device__ bool is_seam(int k) const { return k % cube_edge == 0 && k > begin && k < end; }

  template <class T>
  __device__ void set_speed(const Stage<T>& stage, int k, T speed) const {
    const int tiles = stage.tiling.tiles.z, bottom = block(k) * cube_edge, tile = threadIdx.x % warp_size;
    if (tile < tiles && has(bottom + tile * (cube_edge / tiles)))
      stage.speeds[std::size_t(own_cell(0, 0, k).slot) * tiles + tile] = speed;
  }

 private:
  static constexpr int centre = 4;

  __device__ int block(int k) const { return int(unsigned(min(max(k, begin), end - 1)) / cube_edge); }

  const StackTable& table_;
  unsigned recording_;  // a bit for each block
};

}  // namespace natal::gpu
