#pragma once

// The sweeps: a stage for the GPU with any reconstruction, in two or three dimensions.
//
//   cubes of 16^3 cells     other blocks in three dimensions
//   1. planes across z      1. planes across y: the fluxes along z
//   2. columns along z      2. planes across z: the fluxes along x and y
//                           3. with a magnetic field: the edges, and then the cells and faces
//
// In two dimensions one launch of planes does all. Until the last launch, the stage's output holds a partial result
// for each cell. A thread block takes one tile of one plane, or the columns of one cube, and so needs little shared
// memory. Several of them share a multiprocessor, and hide one another's loads.

#include "physics/fluid/riemann/hlld.hpp"
#include "physics/fluid/stage/batch.hpp"
#include "physics/fluid/stage/pieces.hpp"

namespace natal::sweeps {

inline constexpr int tile_edge = 16;
inline constexpr int tile_corners = (tile_edge + 1) * (tile_edge + 1);

/// How many tiles cover so many cells.
NATAL_INLINE int tiles_along(int cells) { return (cells + tile_edge - 1) / tile_edge; }

/// What a kernel knows of its blocks. Cubes and squares have one tile's edge, and squares have linear reconstruction.
enum class Known { nothing, cubes, squares };

/// A copy of a stage, of which the compiler is told what is known. That saves most of the arithmetic on addresses.
template <class Gas, Known Shape, class T>
NATAL_INLINE Stage<T> with_known_layout(Stage<T> stage) {
  stage.input.layout.faces = Gas::magnetised;
  if constexpr (Shape != Known::nothing) {
    stage.input.layout.size = {tile_edge, tile_edge, Shape == Known::cubes ? tile_edge : 1};
    stage.input.layout.active = {1, 1, Shape == Known::cubes};
  }
  if constexpr (Shape == Known::squares) stage.reconstruction = Reconstruction::linear;
  stage.records.layout = stage.input.layout;
  return stage;
}

/// A rectangle of one plane of a block. Its sides are along x, and along the `second` axis.
struct Tile {
  int slot, second;
  Int3 first;
  int width, height;

  NATAL_INLINE Tile(int slot, Int3 size, int second, int number, int plane) : slot(slot), second(second) {
    if (size.x <= tile_edge && size[second] <= tile_edge) number = 0;  // as the compiler then knows
    const int row = number / tiles_along(size.x), i = (number - row * tiles_along(size.x)) * tile_edge,
              j = row * tile_edge;
    first = second == 1 ? Int3{i, j, plane} : Int3{i, plane, j};
    width = smaller(tile_edge, size.x - i);
    height = smaller(tile_edge, size[second] - j);
  }

  NATAL_INLINE int axis(int side) const { return side == 0 ? 0 : second; }
  NATAL_INLINE int length(int side) const { return side == 0 ? width : height; }
  NATAL_INLINE Place cell(int i, int j) const {
    return {slot, first + Int3{i, second == 1 ? j : 0, second == 1 ? 0 : j}};
  }
  /// Tiles overlap at their rims, so each place there is kept by one: that which holds it, or else the nearest.
  NATAL_INLINE bool owns(int i, int j, Int3 size) const {
    if (size.x <= tile_edge && size.y <= tile_edge && size.z <= tile_edge) return true;
    const Int3 at = cell(i, j).at;
    return (unsigned(i) < unsigned(width) || unsigned(at.x) >= unsigned(size.x)) &&
           (unsigned(j) < unsigned(height) || unsigned(at[second]) >= unsigned(size[second]));
  }
};

/// What the planes leave for the edges, over each block and one cell around it.
template <class T>
struct ElectricFields {
  BatchArrays<T> on_faces;  ///< by axis: the first and second field, and the share of the lower cell
  BatchArrays<T> in_cells;  ///< by axis

  /// Arrays for so many `axes`, with the data that these have.
  NATAL_INLINE ElectricFields shaped_for(const Layout& layout, int axes = 3) const {
    const Int3 first{-1, -1, -1}, size = layout.size + Int3{2, 2, 2};
    return {{on_faces.data, first, size, 3 * axes}, {in_cells.data, first, size, axes}};
  }
  NATAL_INLINE T on_face(int block, int across, int member, Int3 cell) const {
    return on_faces(block, 3 * across + member - first_field, cell);
  }
};

template <class Gas, class T>
NATAL_INLINE void store_partial(const Stage<T>& stage, Place cell, const Conserved<T>& partial) {
  const auto place = CellSource<T>::in_pools(stage, stage.input.layout, cell);
  Gas::template for_each_member<field_index>([&](int n) { stage.output[place.index(n)] = partial[n]; });
}

template <class Gas, class T>
NATAL_INLINE Conserved<T> load_partial(const Stage<T>& stage, Place cell) {
  const auto place = CellSource<T>::in_pools(stage, stage.input.layout, cell);
  Conserved<T> partial{};
  Gas::template for_each_member<field_index>([&](int n) { partial[n] = stage.output[place.index(n)]; });
  return partial;
}

/// The state that a cell is reconstructed from.
template <class Gas, class T>
NATAL_INLINE Primitive<T> state_to_reconstruct(const Stage<T>& stage, const StoredCell<T>& stored) {
  const Conserved<T> u = load_cell<Gas, T>(stored.block, stage.input.layout, stored.at);
  Vec3<T> field = u.field;
  if (Gas::magnetised && stage.reconstruction != Reconstruction::linear) {
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) field[axis] = stored.sharpened_field(stage.input.layout, axis, field[axis]);
  }
  Primitive<T> w = usable_state<Gas>(stage, u);
  w.field = field;
  return w;
}

/// The solver is chosen as the kernel runs, which halves the number of kernels.
template <class Gas, class T>
NATAL_INLINE Face<T> solve_by(Riemann riemann, const Stage<T>& stage, int axis, const Primitive<T>& left,
                              const Primitive<T>& right, T normal_field) {
  const auto solve = [&]<class Solver>(Solver) {
    return solve_face<Solver, Gas, T>(Gas{stage.gas}, left, right, normal_field, stage.courant[axis], nullptr,
                                      stage.reconstruction != Reconstruction::linear);
  };
  return riemann == Riemann::hll ? solve(Hll{}) : solve(std::conditional_t<Gas::magnetised, Hlld, Hllc>{});
}

/// Replaces what a face has, `stride` apart, if a marked cell touches it. Repairs are rare, so they stay out of the
/// instruction cache.
template <class Gas, class T>
NATAL_OUTLINE void redo_if_marked(const Stage<T>& stage, Place cell, int axis, T* on_face, int stride) {
  if (!is_marked(stage, stage.input.layout, cell, axis)) return;
  for_each_on_face<Gas>(first_order_face<Gas>(stage, stage.input.layout, cell, axis), axis,
                        [&](int member, T value) { on_face[member * stride] = value; });
}

template <class T>
NATAL_INLINE bool records_faces(const Stage<T>& stage, int slot) {
  return stage.mass_flux != nullptr || stage.electric != nullptr ||
         (stage.records.data != nullptr && stage.records.any(slot));
}

/// The shared memory of the planes. Odd pitches keep rows and columns alike free of bank conflicts.
template <class Gas>
struct PlaneMemory {
  using T = typename Gas::Number;
  static constexpr int members = Gas::magnetised ? state_size : Gas::variables;
  /// With a field, the lines of cells beside a tile are swept too, since its edges need them.
  static constexpr int ring = Gas::magnetised, lines = tile_edge + 2 * ring;
  static constexpr int padded_edge = tile_edge + 2 * most_ghost_cells, pitch = padded_edge + 1;
  static constexpr int face_places = (tile_edge + 2) * (lines + 1);

  T cells[members][padded_edge * pitch];  // primitive
  T faces[2][members][face_places];       // by side: the state below a face and its normal field, then its fluxes
  T edges[Gas::magnetised ? 3 : 1][ring ? tile_corners : 1];  // in two dimensions

  NATAL_INLINE T& cell(int member, int i, int j) {
    return cells[member][(j + most_ghost_cells) * pitch + i + most_ghost_cells];
  }
  /// The lower face of the `n`th cell of a line.
  NATAL_INLINE T& face(int side, int member, int n, int line) {
    return faces[side][member][n * (lines + 1) + line + ring];
  }
};

}  // namespace natal::sweeps
