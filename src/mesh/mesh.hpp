#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "mesh/adapt.hpp"
#include "mesh/partition.hpp"
#include "mesh/plans.hpp"
#include "mesh/transfer.hpp"

namespace natal {

/// Some of a level's slots, listed in device memory.
struct Slots {
  const int* list;
  int count;
};

/// Lists `slots` in `buffer`.
inline Slots slots_in(exec::Buffer<int>& buffer, const std::vector<int>& slots) {
  buffer.assign(slots);
  return {buffer.data(), int(slots.size())};
}

/// This rank's share of one level, with its tables on the device.
struct Level {
  explicit Level(Device device);

  int first = 0;   ///< the tree's number for the block in slot 0
  int blocks = 0;  ///< this rank's
  int slots = 0;   ///< those and the halo blocks
  exec::Buffer<int> neighbours;
  exec::Buffer<Int3> origins;  ///< each block's first cell, counted over the level

  exec::Buffer<int> order;
  int interior = 0;
  Slots all() const { return {order.data(), blocks}; }
  Slots interior_blocks() const { return {order.data(), interior}; }
  Slots outer_blocks() const { return {order.data() + interior, blocks - interior}; }

  Transfer halos;
  exec::Buffer<Seam> seams;
  exec::Buffer<BoundaryPiece> boundary;
  Transfer restriction, correction;  ///< to the level below

  exec::Buffer<int> side_numbers, corrected, sides_near_finer;  ///< see SidePlan
  exec::Buffer<NearbyLevels> nearby_levels;
  Slots corrected_blocks() const { return {corrected.data(), int(corrected.size())}; }
  int outer_sides = 0, recorded_sides = 0;
};

/// How to fill a level that a regrid has changed.
struct Move {
  const Transfer& transfer;
  Slots fresh;
};

struct MeshOptions {
  bool faces = false;                        ///< see Distribution
  bool loopback = false;                     ///< see Distribution
  comm::Way loopback_way = comm::Way::copy;  ///< how those messages go
  bool corners = false;                      ///< see Distribution
};

/// The tree, its division among the ranks, and this rank's tables. Solvers own the fields.
class Mesh {
 public:
  Mesh(Tree tree, Device device, MeshOptions options);

  /// Starts again from another tree. Without `partitions`, each rank gets an equal share of each level.
  void reset(Tree tree, std::vector<Partition> partitions = {});

  Device device() const { return device_; }
  const Tree& tree() const { return tree_; }
  const Geometry& geometry() const { return tree_.geometry(); }
  int levels() const { return tree_.levels(); }
  bool has(int level) const { return level < levels(); }
  const Level& operator[](int level) const { return levels_[level]; }
  const Partition& partition(int level) const { return partitions_[level]; }
  bool is_leaf(int level, int slot) const { return tree_.is_leaf(level, levels_[level].first + slot); }
  std::int64_t leaf_cells(int level) const { return tree_.leaves(level) * volume(geometry().block); }
  /// 1 if ghost zones are filled across the faces of blocks alone, 2 if across their edges too, and 3 for corners.
  int stencil_order() const { return distribution().stencil_order(); }
  comm::Exchange& exchange() const { return exchange_; }

  /// For each block, how many regrids in a row have not wanted it refined. Part of a checkpoint.
  std::vector<Flags>& idle() { return idle_; }
  const std::vector<Flags>& idle() const { return idle_; }

  /// Rebuilds the levels above `base` from the refinement flags of this rank's blocks, given by level from 0. Calls
  /// `move` for each level that changed, coarsest first, and returns whether the tree changed.
  bool regrid(int base, std::vector<RefinementFlags> refinement_flags,
              const std::function<void(int level, const Move&)>& move);

 private:
  Distribution distribution() const;
  void plan_level(int level);
  void plan_records(int level);

  Tree tree_;
  Device device_;
  MeshOptions options_;
  std::vector<Partition> partitions_;
  std::deque<Level> levels_;  // kept when a level vanishes, for the sake of their buffers
  std::vector<Flags> idle_;
  Transfer move_;
  exec::Buffer<int> fresh_;
  mutable comm::Exchange exchange_;
};

}  // namespace natal
