#pragma once

// Fluxes and edge fields recorded on the sides of blocks at a coarse-fine edge.

#include "mesh/layout.hpp"

namespace natal {

/// A level's records, as a kernel sees them. A record holds one plane for each variable's flux and, with face
/// fields, two for the edge fields along the side. An edge between two sides is kept in the side of the lower axis.
template <class T>
struct SideRecords {
  T* data;
  const int* numbers;  ///< [slot][side], or -1
  Layout layout;

  NATAL_INLINE int plane() const {
    const Int3 n = layout.size + (layout.faces ? layout.active : Int3{0, 0, 0});
    const int x = n.y * n.z, y = layout.active.y * n.z * n.x, z = layout.active.z * n.x * n.y;
    return x > y && x > z ? x : y > z ? y : z;
  }
  NATAL_INLINE int values() const { return plane() * (layout.variables + (layout.faces ? 2 : 0)); }

  NATAL_INLINE bool any(int slot) const {
    const int* number = numbers + std::size_t(slot) * sides;
    return (number[0] & number[1] & number[2] & number[3] & number[4] & number[5]) >= 0;
  }

  /// The first variable's flux through the lower face of cell `at`, or null if that face has no record.
  /// The other variables follow at intervals of plane().
  NATAL_INLINE T* flux(int slot, int axis, Int3 at) const {
    if (!on_side(axis, at)) return nullptr;
    const int number = numbers[std::size_t(slot) * sides + 2 * axis + (at[axis] != 0)];
    if (number < 0) return nullptr;
    const int a = axis == 0 ? 1 : 0, b = axis == 2 ? 1 : 2;
    return data + std::size_t(number) * values() + at[a] +
           (layout.size[a] + (layout.faces ? layout.active[a] : 0)) * at[b];
  }

  /// The field on the edge along `axis` at the lower corner of cell `at`, or null if that edge has no record.
  NATAL_INLINE T* edge(int slot, int axis, Int3 at) const {
    const int a = axis == 0 ? 1 : 0, b = axis == 2 ? 1 : 2, normal = on_side(a, at) ? a : b;
    T* first = flux(slot, normal, at);
    return first == nullptr ? nullptr : first + (layout.variables + (axis == next_axis(normal) ? 0 : 1)) * plane();
  }

  NATAL_INLINE bool on_side(int axis, Int3 at) const {
    return layout.active[axis] && (at[axis] == 0 || at[axis] == layout.size[axis]);
  }
};

/// A flat box where a fine block touches a coarse leaf. Its message holds the fluxes, then the edges along each axis.
struct Contact {
  Int3 size, active;

  NATAL_INLINE int normal() const { return size.x == 0 ? 0 : size.y == 0 ? 1 : 2; }
  NATAL_INLINE Int3 face_extent() const { return size + unit(normal()); }
  NATAL_INLINE int faces() const { return volume(face_extent()); }
  NATAL_INLINE Int3 edge_extent(int axis) const { return size + active - unit(axis) * active; }
  NATAL_INLINE int edges_before(int axis) const {
    int count = 0;
    for (int n = 0; n < axis; ++n) count += volume(edge_extent(n));
    return count;
  }
};

}  // namespace natal
