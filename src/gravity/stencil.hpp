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

/// A neighbour's value, as `rest` plus `own` times the cell's.
struct Neighbour {
  double rest, own;
};

/// A potential, or a correction to one, on a grid.
struct Potential {
  GridShape shape;
  double *values, *ghosts;

  NATAL_INLINE double& operator()(int slot, Int3 at) const { return values[shape.index(slot, at)]; }

  NATAL_INLINE Neighbour neighbour(int slot, Int3 at, int axis, int step) const {
    const int stride = step * flatten(unit(axis), shape.size), last = shape.size[axis] - 1;
    const double* cell = &(*this)(slot, at);
    if (at[axis] != (step > 0 ? last : 0)) return {cell[stride], 0};
    const Link link = shape.links[std::size_t(slot) * sides + 2 * axis + (step > 0)];
    if (link.code >= 0) return {(&(*this)(link.code, at))[-last * stride], 0};
    const double stored = ghosts[shape.ghost_index(link.layer(), axis, at)];
    if (link.kind() != Ghost::coarser) return {stored, link.kind() == Ghost::wall ? -1.0 : 0.0};
    return {shape.coarser_second != 0 ? stored + shape.coarser_second * cell[-stride] : stored, shape.coarser_first};
  }

  /// The neighbour's value less the cell's.
  NATAL_INLINE double rise(int slot, Int3 at, int axis, int step) const {
    const auto [rest, own] = neighbour(slot, at, axis, step);
    return rest + (own - 1) * (*this)(slot, at);
  }

  struct Row {
    double laplacian, diagonal;  ///< the second is minus the first's derivative by the cell's value
  };

  NATAL_INLINE Row row(int slot, Int3 at) const {
    const double value = (*this)(slot, at);
    Row result{0, 0};
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!shape.active[axis]) continue;
      const Neighbour down = neighbour(slot, at, axis, -1), up = neighbour(slot, at, axis, 1);
      const double own = 2 - down.own - up.own;
      result.laplacian += shape.weight[axis] * ((down.rest + up.rest) - own * value);
      result.diagonal += shape.weight[axis] * own;
    }
    return result;
  }

  /// Linear interpolation to the centre of a child; `at` counts fine cells from the block's corner.
  NATAL_INLINE double in_child(int slot, Int3 fine) const {
    const Int3 at{fine.x >> 1, fine.y >> 1, fine.z >> 1};
    double value = (*this)(slot, at);
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (shape.active[axis]) value += 0.25 * rise(slot, at, axis, fine[axis] & 1 ? 1 : -1);
    }
    return value;
  }
};

}  // namespace natal
