#pragma once

#include <cstddef>

#include "mesh/geometry.hpp"

namespace natal {

/// How a box of cells is stored: each cell-centred variable as [z][y][x], then, if there are faces, one array for the
/// faces across each axis, upper ones included. Variables and face arrays together are the components.
struct Layout {
  Int3 size, active;
  int variables;
  bool faces;

  static Layout of(const Geometry& geometry, int variables, bool faces = false) {
    return {geometry.block, geometry.active(), variables, faces};
  }

  NATAL_INLINE constexpr int cells() const { return volume(size); }
  NATAL_INLINE constexpr int components() const { return variables + (faces ? 3 : 0); }

  /// Across a missing axis the lower and upper face are one.
  NATAL_INLINE constexpr Int3 face_extent(int axis) const { return size + unit(axis) * active; }
  NATAL_INLINE constexpr int face_start(int axis) const {
    return variables * cells() + (axis > 0 ? volume(face_extent(0)) : 0) + (axis > 1 ? volume(face_extent(1)) : 0);
  }
  NATAL_INLINE constexpr int values() const { return faces ? face_start(2) + volume(face_extent(2)) : face_start(0); }

  NATAL_INLINE constexpr int cell(int variable, Int3 at) const { return variable * cells() + flatten(at, size); }
  /// The lower face of cell `at`.
  NATAL_INLINE constexpr int face(int axis, Int3 at) const { return face_start(axis) + flatten(at, face_extent(axis)); }
  NATAL_INLINE constexpr int upper_face(int axis, Int3 at) const { return face(axis, at + unit(axis) * active); }

  /// The axis that a component lies across, as a unit vector; zero for a cell-centred one.
  NATAL_INLINE constexpr Int3 stagger(int component) const { return unit(component - variables) * active; }
  NATAL_INLINE constexpr int index(int component, Int3 at) const {
    return component < variables ? cell(component, at) : face(component - variables, at);
  }
};

/// A cell named by its block's slot and its place in that block.
struct Place {
  int slot;
  Int3 at;
};

/// A level's pool of blocks, as a kernel sees it. This rank's blocks come first, then the halo blocks.
template <class T>
struct FieldView {
  T* data;
  Layout layout;
  const int* neighbours;  ///< [slot][direction], for this rank's blocks

  NATAL_INLINE T* block(int slot) const { return data + std::size_t(slot) * layout.values(); }

  /// Towards the block that holds `at`. `stagger` admits the block's own upper faces.
  NATAL_INLINE Int3 offset_to(Int3 at, Int3 stagger = {0, 0, 0}) const {
    const Int3 end = layout.size + stagger;
    return {(at.x >= end.x) - (at.x < 0), (at.y >= end.y) - (at.y < 0), (at.z >= end.z) - (at.z < 0)};
  }

  /// Follows the table if `at` lies beyond the block.
  NATAL_INLINE Place locate(int slot, Int3 at, Int3 stagger = {0, 0, 0}) const {
    const Int3 offset = offset_to(at, stagger);
    const int direction = direction_of(offset);
    if (direction == no_direction) return {slot, at};
    return {neighbours[std::size_t(slot) * directions + direction], at - offset * layout.size};
  }

  /// The same for one of this rank's blocks, without a branch, so that a GPU looks up many cells at once.
  NATAL_INLINE Place look_up(int slot, Int3 at, Int3 stagger = {0, 0, 0}) const {
    const Int3 offset = offset_to(at, stagger);
    return {neighbours[slot * directions + direction_of(offset)], at - offset * layout.size};
  }

  NATAL_INLINE T& operator()(int component, Place place) const {
    return block(place.slot)[layout.index(component, place.at)];
  }
};

}  // namespace natal
