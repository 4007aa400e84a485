#pragma once

// The seven-point Laplacian on one grid of the multigrid hierarchy.
//
// Beyond a block's side lies a block of this rank, or a ghost layer. A ghost's value is a stored number plus multiples
// of the first and second cell inside, so boundary conditions hold after every change without being set again.

#include <cstddef>

#include "mesh/geometry.hpp"

namespace natal {

enum class Ghost : int {
  remote,   ///< another rank's cell, as it is
  coarser,  ///< stores half the coarse value beside it
  wall,     ///< stores twice the potential on an isolated boundary
};

/// What lies beyond a side: a slot, or if negative a ghost layer.
struct Link {
  int code;

  static Link to_layer(int layer, Ghost kind) { return {~(layer << 2 | int(kind))}; }
  NATAL_INLINE int layer() const { return ~code >> 2; }
  NATAL_INLINE Ghost kind() const { return Ghost(~code & 3); }
};

struct GridShape {
  int blocks;
  Int3 size, active;
  Double3 weight;  ///< 1 / dx^2 along each axis; 0 for a missing one
  const Link* links;
  /// The multiples for a ghost beside the level below.
  double coarser_first, coarser_second;

  NATAL_INLINE int cells() const { return volume(size); }
  NATAL_INLINE int layer_size() const {
    const int x = size.y * size.z, y = active.y * size.z * size.x, z = active.z * size.x * size.y;
    return x > y && x > z ? x : y > z ? y : z;
  }
  NATAL_INLINE std::size_t index(int slot, Int3 at) const { return std::size_t(slot) * cells() + flatten(at, size); }
  NATAL_INLINE std::size_t ghost_index(int layer, int axis, Int3 at) const {
    return std::size_t(layer) * layer_size() +
           (axis == 0 ? at.y + size.y * at.z : at.x + size.x * (axis == 1 ? at.z : at.y));
  }
};

/// N cells in a row along x, which load and store at once.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Run {
  T at[N];

  NATAL_INLINE static Run& from(T* first) { return *reinterpret_cast<Run*>(first); }
  NATAL_INLINE static Run from(const T* first) { return *reinterpret_cast<const Run*>(first); }
};

/// A run of N cells and their neighbours. Each neighbour's value is its rest() plus own() times its cell's.
template <class T, int N>
struct Cross {
  Run<T, N> value;
  T ends[2];          ///< the rests beyond the run, along x
  Run<T, N> rows[4];  ///< those on the other sides
  T multiples[sides];

  NATAL_INLINE static bool is_within(int side, int n) { return side == 0 ? n > 0 : side == 1 && n < N - 1; }
  NATAL_INLINE T rest(int side, int n) const {
    return is_within(side, n) ? value.at[n + 2 * side - 1] : side < 2 ? ends[side] : rows[side - 2].at[n];
  }
  NATAL_INLINE T own(int side, int n) const { return is_within(side, n) ? 0 : multiples[side]; }
  /// The neighbour's value less the cell's.
  NATAL_INLINE T rise(int side, int n) const { return rest(side, n) + (own(side, n) - 1) * value.at[n]; }
};

/// Values on a grid: a potential, or a correction to one.
template <class T>
struct GridValues {
  GridShape shape;
  T *values, *ghosts;

  NATAL_INLINE T& operator()(int slot, Int3 at) const { return values[shape.index(slot, at)]; }
  template <int N>
  NATAL_INLINE Run<T, N>& run(int slot, Int3 at) const {
    return Run<T, N>::from(&(*this)(slot, at));
  }

  /// Where the neighbour of a cell is stored. Along a missing axis it is the cell itself.
  struct Beyond {
    const T* place;
    T own;
    bool is_coarser;
  };
  NATAL_INLINE Beyond beyond(int slot, Int3 at, int side, Link link) const {
    const int axis = side / 2, last = shape.size[axis] - 1;
    const int stride = (2 * (side % 2) - 1) * shape.active[axis] * flatten(unit(axis), shape.size);
    const T* cell = &(*this)(slot, at);
    if (at[axis] != side % 2 * last || !shape.active[axis]) return {cell + stride, 0, false};
    if (link.code >= 0) return {cell + std::ptrdiff_t(link.code - slot) * shape.cells() - last * stride, 0, false};
    const bool is_coarser = link.kind() == Ghost::coarser;
    return {ghosts + shape.ghost_index(link.layer(), axis, at),
            is_coarser ? T(shape.coarser_first) : T(link.kind() == Ghost::wall ? -1 : 0), is_coarser};
  }

  /// Of the N cells from `at`. No load waits for another's value, but for the links.
  template <int N>
  NATAL_INLINE Cross<T, N> cross(int slot, Int3 at) const {
    Link links[sides];
    Beyond beside[sides];
    NATAL_UNROLL
    for (int side = 0; side < sides; ++side) links[side] = shape.links[std::size_t(slot) * sides + side];
    NATAL_UNROLL
    for (int side = 0; side < sides; ++side)
      beside[side] = beyond(slot, at + (side == 1 ? N - 1 : 0) * unit(0), side, links[side]);
    Cross<T, N> cells{run<N>(slot, at), {*beside[0].place, *beside[1].place}, {}, {}};
    bool any_coarser = false;
    NATAL_UNROLL
    for (int side = 0; side < sides; ++side) {
      if (side >= 2) cells.rows[side - 2] = Run<T, N>::from(beside[side].place);
      cells.multiples[side] = beside[side].own;
      any_coarser |= beside[side].is_coarser;
    }
    if (!any_coarser || shape.coarser_second == 0) return cells;
    NATAL_UNROLL
    for (int side = 0; side < sides; ++side) {  // the second cell inside is the neighbour on the other side
      if (!beside[side].is_coarser) continue;
      if (side < 2) cells.ends[side] += T(shape.coarser_second) * cells.rest(side ^ 1, side * (N - 1));
      NATAL_UNROLL
      for (int n = 0; n < N; ++n) {
        if (side >= 2) cells.rows[side - 2].at[n] += T(shape.coarser_second) * cells.rest(side ^ 1, n);
      }
    }
    return cells;
  }

  template <int N>
  struct Rows {
    Run<T, N> value, laplacian, diagonal;  ///< the last is minus the Laplacian's derivative by the cell's value
  };

  /// Of the N cells from `at`.
  template <int N>
  NATAL_INLINE Rows<N> rows(int slot, Int3 at) const {
    const Cross<T, N> cells = cross<N>(slot, at);
    // Plain loops along the row, so that a CPU takes them in vectors.
    T row[N + 2], own_along_x[N];
    NATAL_UNROLL
    for (int n = 0; n < N; ++n) {
      row[n + 1] = cells.value.at[n];
      own_along_x[n] = 2;
    }
    row[0] = cells.ends[0];
    row[N + 1] = cells.ends[1];
    own_along_x[0] -= cells.multiples[0];
    own_along_x[N - 1] -= cells.multiples[1];
    const Vec3<T> weight = shape.weight.template as<T>();
    const T own_along_y = 2 - cells.multiples[2] - cells.multiples[3],
            own_along_z = 2 - cells.multiples[4] - cells.multiples[5];
    Rows<N> result{cells.value, {}, {}};
    NATAL_UNROLL
    for (int n = 0; n < N; ++n) {
      const T value = cells.value.at[n];
      result.laplacian.at[n] = weight.x * ((row[n] + row[n + 2]) - own_along_x[n] * value);
      result.laplacian.at[n] += weight.y * ((cells.rows[0].at[n] + cells.rows[1].at[n]) - own_along_y * value);
      result.laplacian.at[n] += weight.z * ((cells.rows[2].at[n] + cells.rows[3].at[n]) - own_along_z * value);
      result.diagonal.at[n] = (weight.x * own_along_x[n] + weight.y * own_along_y) + weight.z * own_along_z;
    }
    return result;
  }

  /// Linear interpolation to the centres of N children in a row, N being even. `fine` counts fine cells from the
  /// block's corner.
  template <int N>
  NATAL_INLINE Run<T, N> in_children(int slot, Int3 fine) const {
    const Cross<T, N / 2> parents = cross<N / 2>(slot, {fine.x >> 1, fine.y >> 1, fine.z >> 1});
    Run<T, N> result;
    NATAL_UNROLL
    for (int n = 0; n < N; ++n) {
      const int parent = n / 2;
      T value = parents.value.at[parent];
      NATAL_UNROLL
      for (int axis = 1; axis < 3; ++axis)
        value += T(0.25) * (fine[axis] & 1 ? parents.rise(2 * axis + 1, parent) : parents.rise(2 * axis, parent));
      result.at[n] = value + T(0.25) * parents.rise(n % 2, parent);
    }
    return result;
  }
};

using Potential = GridValues<double>;
/// Each cycle gains little more than a digit, so single precision serves, at half the traffic.
using Correction = GridValues<float>;

}  // namespace natal
