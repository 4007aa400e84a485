#pragma once

// Everything that passes between blocks, on one rank or two, is a list of pieces. The source's rank computes the
// values, and writes them to the target or into a message.

#include <cstdint>
#include <map>
#include <vector>

#include "mesh/layout.hpp"

namespace natal {

/// How much of a message some pieces fill, whatever the number of variables.
struct Extent {
  std::int64_t cells = 0, faces = 0;

  NATAL_INLINE Extent operator+(Extent other) const { return {cells + other.cells, faces + other.faces}; }
  NATAL_INLINE std::int64_t values(const Layout& layout) const {
    return cells * layout.variables + (layout.faces ? faces : 0);
  }
};

/// A box of one block, made from another block. A box that is flat along an axis holds the faces in that plane.
struct Piece {
  enum class Kind : std::uint8_t {
    copy,      ///< from the same level
    prolong,   ///< from the level below; `from` counts fine cells from the parent's corner
    restrict,  ///< from the level above
  };

  Kind kind = Kind::copy;
  int source = 0, target = 0;  ///< slots
  Int3 from{}, to{}, size{};
  std::uint8_t kept_sides = 0;  ///< bit 2 axis + upper: the faces on that side of the box come from another piece
  bool packed = false;          ///< goes into the message, at `offset`
  Extent offset{};

  /// How the piece is stored in a message.
  NATAL_INLINE Layout packed_layout(const Layout& field) const {
    return {size, field.active, field.variables, field.faces};
  }

  NATAL_INLINE bool keeps(Int3 stagger, Int3 at) const {
    if (kept_sides == 0 || order_of(stagger) == 0) return false;
    const int along = dot(stagger, at), side = 2 * (stagger.y + 2 * stagger.z);
    return (along == 0 && (kept_sides >> side & 1)) || (along == dot(stagger, size) && (kept_sides >> (side + 1) & 1));
  }
};

/// A box of a halo block beyond a physical boundary, made from the block inside it.
struct BoundaryPiece {
  int source, target;
  Int3 to, size;
  Int3 outward;  ///< the boundaries crossed
  Int3 origin;   ///< the halo block's first cell, counted over the level
};

/// A side of a halo block of prolonged values, where it has the faces of a real block.
struct Seam {
  int slot, side;
  int earlier_sides;  ///< a bit for each of the block's seams that has a lower side
};

/// One rank's part in a transfer. All ranks offer the same pieces in the same order, so both ends of a message agree
/// on its contents without talking.
class TransferPlan {
 public:
  struct Message {
    int peer;
    Extent start, length;
  };

  explicit TransferPlan(int rank = 0) : rank_(rank) {}

  bool involves(int source_rank, int target_rank) const { return source_rank == rank_ || target_rank == rank_; }
  /// `by_message` sends the piece through the buffers even within a rank.
  void add(const Piece& piece, int source_rank, int target_rank, Extent extent, bool by_message = false);
  void add(const Piece& piece, int source_rank, int target_rank, Int3 active, bool by_message = false);
  /// Lays out the messages. Call it once, after the last piece.
  void close();

  std::vector<Piece> outgoing, incoming;  ///< outgoing ones include those that stay on this rank
  std::vector<Message> sends, receives;

 private:
  struct Queue {
    std::vector<Piece> pieces;
    Extent length;
  };
  int rank_;
  std::map<int, Queue> to_, from_;
};

}  // namespace natal
