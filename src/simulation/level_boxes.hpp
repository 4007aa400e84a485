#pragma once

#include <span>
#include <vector>

#include "mesh/mesh.hpp"

namespace natal {

/// Cells of a level, half-open.
struct CellBox {
  Int3 lower, upper;
};

/// A few large boxes that cover just the blocks at `coordinates`. `members`, if given, gets each box's blocks.
std::vector<CellBox> merge_blocks(std::span<const Int3> coordinates, Int3 block,
                                  std::vector<std::vector<int>>* members = nullptr);

/// This rank's blocks on a level, as a few large boxes that lie one after another in memory, each with x fastest.
class LevelBoxes {
 public:
  LevelBoxes(const Mesh& mesh, int level);

  bool fits(const Mesh& mesh) const;
  const std::vector<CellBox>& boxes() const { return boxes_; }
  /// From [block][z][y][x], on the device.
  void pack(const void* blocks, void* boxes, Precision precision) const;

  struct Placement {
    std::int64_t first, row, plane;  ///< of a block's first cell, and the strides of its box
  };

 private:
  Device device_;
  Tree tree_;
  int level_, first_block_;
  std::vector<CellBox> boxes_;
  exec::Buffer<Placement> placements_;
};

}  // namespace natal
