#pragma once

// The electric fields on the edges of a tile, in three dimensions; see tile.hpp.

#include "physics/fluid/stage/pieces.hpp"
#include "physics/fluid/stage/sweeps/tile.hpp"

namespace natal::sweeps {

/// Those under two planes of cells, in shared memory.
template <class T>
class Edges {
 public:
  /// Finds them at one corner under plane k, from on_face(across, member, cell) and in_cell(axis, cell). The `lid` is
  /// the plane above the job's last.
  template <class OnFace, class InCell>
  NATAL_INLINE void find(const Stage<T>& stage, const Tile& tile, int k, bool lid, int thread, const OnFace& on_face,
                         const InCell& in_cell) {
    const Int3 size = stage.input.layout.size;
    const int i = thread % (tile_edge + 1), j = thread / (tile_edge + 1);
    if (i > tile.width || j > tile.height) return;
    const Place corner{tile.slot, tile.cell(i, j).at + Int3{0, 0, k}};
    const Int3 wanted{i < tile.width, j < tile.height, !lid};
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      // The others are found too, since a branch would keep the loads apart.
      fields_[k & 1][axis][thread] =
          field_on_edge<T>({1, 1, 1}, axis, corner.at, on_face, [&](Int3 cell) { return in_cell(axis, cell); });
    }
    if (!tile.owns(i, j, size) || (lid && k < size.z)) return;
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (wanted[axis]) record_edge(stage, corner, axis, fields_[k & 1][axis][thread]);
    }
  }

  /// Those of a tile's cell, as finish_faces() takes them.
  NATAL_INLINE auto around(int i, int j, int k) const {
    return [=, this](int axis, Int3 offset) {
      return fields_[(k + offset.z) & 1][axis][(j + offset.y) * (tile_edge + 1) + i + offset.x];
    };
  }

 private:
  T fields_[2][3][tile_corners];  // by parity of the plane, and axis
};

}  // namespace natal::sweeps
