#pragma once

// What one rank must compute, send and receive on one level. Host code, rebuilt when the tree changes.

#include <cstdint>
#include <vector>

#include "mesh/partition.hpp"
#include "mesh/piece.hpp"
#include "mesh/tree.hpp"

namespace natal {

/// A partitioned tree as one rank sees it.
struct Distribution {
  const Tree& tree;
  const std::vector<Partition>& partitions;
  int rank;
  bool faces;             ///< the fields have face components, whose stencils reach across block edges too
  bool loopback = false;  ///< treat periodic images as another rank's, to measure what messages cost

  bool corners = false;  ///< stencils reach across block corners, as the clouds of particles do

  int stencil_order() const { return corners ? 3 : faces ? 2 : 1; }
};

struct HaloPlan {
  int slots = 0;                ///< this rank's blocks and its halo blocks
  std::vector<int> neighbours;  ///< [slot][direction]
  std::vector<int> order;       ///< this rank's slots; the first `interior` of them read no halo
  int interior = 0;
  TransferPlan transfer;
  std::vector<Seam> seams;
  std::vector<BoundaryPiece> boundary;
};

HaloPlan plan_halos(const Distribution& mesh, int level);

/// Averages `level` onto the level below, and onto the faces of the leaves there that touch it.
TransferPlan plan_restriction(const Distribution& mesh, int level);

/// Takes the fluxes and edge fields on the outside of `level` to the leaves below that touch it.
TransferPlan plan_correction(const Distribution& mesh, int level);

/// Where the levels above and below lie around a block. Each has a bit for each direction.
struct NearbyLevels {
  std::uint32_t covered = 0;  ///< the blocks that have children; bit `no_direction` is for the block itself
  std::uint32_t coarser = 0;  ///< the places that only the level below has

  NATAL_INLINE bool is_leaf() const { return (covered >> no_direction & 1) == 0; }
};

/// The block sides at a coarse-fine edge, which record their fluxes.
struct SidePlan {
  std::vector<int> records;  ///< [slot][2 axis + upper]: a record's number, or -1
  int outer = 0;             ///< records that face the level below; they come first, so regridding above keeps them
  int count = 0;
  std::vector<int> corrected;               ///< the slots of the leaves that touch the level above
  std::vector<NearbyLevels> nearby_levels;  ///< by slot
  std::vector<int> sides_near_finer;  ///< with faces: those of leaves that touch it at all, as slot * sides + side
};

SidePlan plan_sides(const Distribution& mesh, int level);

/// Fills a regridded level from its old self, and its new blocks from their parents.
struct MovePlan {
  TransferPlan transfer;
  std::vector<int> fresh;  ///< the slots of the new blocks
};

MovePlan plan_move(const Distribution& mesh, int level, const std::vector<int>& former, const Partition& old);

/// The cells of a block within `depth` of its side, edge or corner in direction `toward`.
inline Piece slab(Int3 block, Int3 toward, int depth) {
  Piece piece;
  for (int axis = 0; axis < 3; ++axis) {
    piece.to[axis] = toward[axis] > 0 ? block[axis] - depth : 0;
    piece.size[axis] = toward[axis] != 0 ? depth : block[axis];
  }
  piece.from = piece.to;
  return piece;
}

/// Makes the faces on one side of `piece` come from the block beyond that side, and returns the piece that copies them.
Piece keep_side(Piece& piece, int axis, bool upper, Int3 block, int source);

}  // namespace natal
