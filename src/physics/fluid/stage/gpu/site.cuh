#pragma once

#include <type_traits>

#include "physics/fluid/stage/gpu/columns.cuh"
#include "physics/fluid/stage/gpu/course.cuh"

namespace natal::gpu {

/// Where a thread of a march stands, in the pools and in shared memory.
template <class Kind, class Tile, bool Cubes, Role Part = Role::any>
struct Site {
  using Gas = Kind;
  using Shape = Tile;
  using T = typename Gas::Number;
  static constexpr bool magnetised = Gas::magnetised;
  /// Whether the tile is a whole plane of a 16^3 block.
  static constexpr bool cube = Cubes;
  /// Magnetised cubes have the most work outside a tile, and the most to gain from the plan that spares it.
  static constexpr bool warp_specialised = cube && magnetised;
  using Course = std::conditional_t<warp_specialised, Stack, OneTile<Cubes>>;
  using Column = std::conditional_t<warp_specialised, SpecialisedColumn<T>, RingColumn<Gas, Shape, cube, Part>>;

  const Stage<T>& stage;
  Shared<Gas, Shape>& shared;
  const Course course;
  const Layout layout;
  Column column;
  int thread = threadIdx.x;
  int inner;     ///< the column's index in the planes of Shape::inner_plane
  Place home{};  ///< where the column is stored, in a course of one tile

  __device__ Site(const Stage<T>& stage, Shared<Gas, Shape>& shared, const Course& course)
      : stage(stage),
        shared(shared),
        course(course),
        layout{Cubes ? Int3{cube_edge, cube_edge, cube_edge} : stage.input.layout.size,
               Cubes ? Int3{1, 1, 1} : stage.input.layout.active, stage.input.layout.variables, magnetised},
        column(course.width(0), course.width(1), layout.active),
        inner((column.j + layout.active.y) * pitch() + column.i + 2) {
    if constexpr (!warp_specialised)
      home = column.exists() && !Column::always_owner ? input().locate(cell(0).slot, cell(0).at) : cell(0);
  }

  /// With a field there is no register to spare, and a spill is dear, since shared memory leaves little cache. So each
  /// turn finds its addresses anew.
  __device__ void make_addresses_opaque() {
    if constexpr (magnetised) {
      inner = opaque(inner);
      column.make_opaque();
      thread = opaque(thread);
    }
  }

  __device__ FieldView<T> input() const { return {stage.input.data, layout, stage.input.neighbours}; }
  __device__ int pitch() const { return course.width(0) + 4; }
  __device__ int step(int axis) const { return axis == 0 ? 1 : pitch() * layout.active.y; }
  __device__ int shift(Int3 offset) const { return offset.x + offset.y * pitch(); }
  /// The column's index in the planes of Shape::padded_plane.
  __device__ int padded() const { return inner + step(1); }

  __device__ Place cell(int k) const { return course.cell(column.i, column.j, k); }
  __device__ Place own_cell(int k) const { return course.own_cell(column.i, column.j, k); }
  /// Where cell(k) is stored.
  __device__ Place stored(int k) const {
    if constexpr (warp_specialised) {
      return course.stored(column.i, column.j, k);
    } else {
      if (unsigned(k) < unsigned(layout.size.z)) return {home.slot, {home.at.x, home.at.y, k}};
      return input().locate(cell(k).slot, cell(k).at);
    }
  }

  __device__ bool needs_plane(int k) const {
    const int reach = column.marches() ? 2 : magnetised * layout.active.z;
    return column.exists() && course.has(k, reach, reach);
  }
  template <class Visit>
  __device__ void for_each_converted(int k, const Visit& visit) const {
    column.for_each_converted(course.has(k, magnetised, magnetised), visit);
  }

  /// The field on the upper face across `axis` of a cell at `offset`, whose plane k has just arrived.
  __device__ T upper_face(int k, int axis, Int3 offset) const {
    if constexpr (Shape::lean && magnetised) {
      const Place place = course.stored(column.i + offset.x, column.j + offset.y, k);
      return input().block(place.slot)[layout.upper_face(axis, place.at)];
    } else {
      return shared.upper_faces[axis][padded() + shift(offset)];
    }
  }

  /// The electric field on the edge along `axis` at the lower corner of the cell at `offset` from that in plane k.
  __device__ T& edge(int k, int axis, Int3 offset = {0, 0, 0}) const {
    const int at =
        Shape::lean ? (column.j + offset.y) * (Shape::edge + 1) + column.i + offset.x : inner + shift(offset);
    return shared.edges[(k + offset.z) & 1][axis][at];
  }

  __device__ Primitive<T> state(int k, int offset = 0) const {
    Primitive<T> w{};
    Gas::for_each_member([&](int n) { w[n] = shared.plane(k)[n][padded() + offset]; });
    return w;
  }
};

}  // namespace natal::gpu
