#pragma once

// What the threads of a march keep in shared memory. The host reads the sizes, to choose a kernel that fits the card.

#include "physics/fluid/stage/stage.hpp"

namespace natal::gpu {

inline constexpr int warp_size = 32;
inline constexpr int cube_edge = 16;  ///< of the blocks whose size the compiler is told

/// The largest tile of a kernel. A lean one keeps in shared memory only what threads cannot fetch or find again.
template <bool Lean>
struct TileShape {
  static constexpr int edge = cube_edge, columns = edge * edge, ring = 4 * edge;
  static constexpr int padded_plane = (edge + 4) * (edge + 4),
                       inner_plane = (edge + 4) * (edge + 2) - Lean;  ///< see Tiling; no thread uses the last
  static constexpr int edge_plane = Lean ? (edge + 1) * (edge + 1) : inner_plane;
  static constexpr bool lean = Lean;
};
using FullTile = TileShape<false>;
using LeanTile = TileShape<true>;
static_assert(FullTile::columns == Tiling::most_columns && FullTile::ring == Tiling::most_ring &&
              FullTile::padded_plane == Tiling::padded_plane && FullTile::inner_plane == Tiling::inner_plane);

/// For each block of a stack, and the places under and over it, the slots of the 3 x 3 blocks around.
using StackTable = int[warp_size + 2][9];

template <class Gas, class Shape>
struct Shared {
  using T = typename Gas::Number;
  static constexpr int members = Gas::magnetised ? state_size : Gas::variables;
  static constexpr int face_members = Gas::magnetised ? state_size - 1 : Gas::variables;  // without the normal field
  static constexpr int inner = Shape::inner_plane, magnetic = Gas::magnetised ? inner : 1;
  static constexpr int private_columns = Shape::lean ? 1 : Shape::columns;

  T cells[3][members][Shape::padded_plane];       // by plane, in turn: conserved on arrival, then primitive
  T faces[2][face_members][inner];                // by axis: a cell's upper state, then the flux there
  T sources[2][Gas::variables][private_columns];  // the input and the start of the cells to finish next

  T upper_faces[3][Gas::magnetised && !Shape::lean ? Shape::padded_plane
                                                   : 1];  // on arrival; the lower ones are in `cells`
  T face_fields[4][3][magnetic];  // across x, y, and z by parity: first field, second field, lower share
  T cell_fields[3][Shape::lean ? 1 : magnetic];
  T edges[2][3][Gas::magnetised ? Shape::edge_plane : 1];  // by parity of the plane, and axis
  T stepped[2][Gas::variables][Gas::magnetised ? private_columns : 1];
  T upper_states[Gas::variables][Gas::magnetised ? 1 : Shape::columns];  // along z, to spare registers
  T speeds[12];                                                          // by warp
  StackTable stack;

  NATAL_INLINE auto& plane(int k) { return cells[unsigned(k + 6) % 3]; }
  NATAL_INLINE static int face_member(int n) { return n - (n > field_index); }
};

/// Which lean kernels are compiled: those that some card needs.
template <class Gas>
inline constexpr bool has_lean_kernel = Gas::magnetised || (Gas::ideal && sizeof(typename Gas::Number) == 8);

}  // namespace natal::gpu
