#pragma once

// What a piece computes: one function for each kind, run by a team on either back end.

#include "exec/math.hpp"
#include "mesh/movement.hpp"

namespace natal {

/// The members of a team take every `members`th item, starting from their own number.
struct Team {
  int member, members;
};

/// A bit for each of the nine directions that lead across a side of a block.
NATAL_INLINE std::uint32_t directions_across(int side) {
  const std::uint32_t lower = side < 2 ? 0111111111U : side < 4 ? 0007007007U : 0777U;
  return side % 2 == 0 ? lower : lower << 2 * (direction_of(unit(side / 2)) - no_direction);
}

/// Where a piece's values go: its target block, or its place in a message.
template <class T>
struct Sink {
  T* data;
  Layout layout;
  Int3 origin;

  NATAL_INLINE static Sink of(const Piece& piece, const FieldView<T>& target, T* message) {
    if (!piece.packed) return {target.block(piece.target), target.layout, piece.to};
    return {message + piece.offset.values(target.layout), piece.packed_layout(target.layout), {0, 0, 0}};
  }
};

/// Calls visit(at) for this member's share of a box.
template <class Visit>
NATAL_INLINE void for_each_point(Int3 size, Team team, const Visit& visit) {
  if (team.members > 1) {
    for (int n = team.member; n < volume(size); n += team.members) visit(unflatten(n, size));
    return;
  }
  for (int z = 0; z < size.z; ++z) {
    for (int y = 0; y < size.y; ++y) {
      for (int x = 0; x < size.x; ++x) visit(Int3{x, y, z});
    }
  }
}

/// Fills a piece with value(first source value, its array's extent), where `scale` source cells make one of its own.
template <class T, class Value>
NATAL_INLINE void map_box(const Piece& piece, const Sink<T>& from, Int3 scale, const Sink<T>& to, Team team,
                          const Value& value) {
  const int variables = to.layout.variables, from_step = from.layout.cells(), to_step = to.layout.cells();
  for_each_point(piece.size, team, [&](Int3 at) {
    const T* __restrict__ source = from.data + from.layout.cell(0, from.origin + scale * at);
    T* __restrict__ target = to.data + to.layout.cell(0, to.origin + at);
    // Several loads are under way before the first store.
    constexpr int batch = 5;
    for (int first = 0; first < variables; first += batch) {
      T values[batch] = {};
      NATAL_UNROLL
      for (int n = 0; n < batch; ++n) {
        if (first + n < variables) values[n] = value(source + (first + n) * from_step, from.layout.size, Int3{0, 0, 0});
      }
      NATAL_UNROLL
      for (int n = 0; n < batch; ++n) {
        if (first + n < variables) target[(first + n) * to_step] = values[n];
      }
    }
  });
  if (!to.layout.faces) return;
  NATAL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const Int3 stagger = unit(axis) * to.layout.active;
    for_each_point(piece.size + stagger, team, [&](Int3 at) {
      if (piece.keeps(stagger, at)) return;
      const T* source = from.data + from.layout.face(axis, from.origin + scale * at);
      to.data[to.layout.face(axis, to.origin + at)] = value(source, from.layout.face_extent(axis), stagger);
    });
  }
}

template <class T>
NATAL_INLINE void copy_box(const Piece& piece, const Sink<T>& from, const Sink<T>& to, Team team) {
  map_box(piece, from, {1, 1, 1}, to, team, [](const T* source, Int3, Int3) { return *source; });
}

template <class T>
NATAL_INLINE void restrict_box(const Piece& piece, const Sink<T>& from, const Sink<T>& to, Team team) {
  const Int3 active = to.layout.active;
  map_box(piece, from, active + Int3{1, 1, 1}, to, team, [&](const T* f, Int3 extent, Int3 stagger) {
    // A step of zero counts a value twice, which is right for a missing axis and along a face's normal.
    const Int3 s = (active - stagger) * Int3{1, extent.x, extent.x * extent.y};
    return T(0.125) * (((f[0] + f[s.x]) + (f[s.y] + f[s.y + s.x])) +
                       ((f[s.z] + f[s.z + s.x]) + (f[s.z + s.y] + f[s.z + s.y + s.x])));
  });
}

template <class T>
NATAL_INLINE T minmod(T a, T b) {
  return larger(smaller(a, b), smaller(larger(a, b), T(0)));
}

/// Mirrors or repeats the cells inside a boundary. The face on the boundary itself keeps its value.
template <class T>
NATAL_INLINE void extend_box(const BoundaryPiece& piece, const FieldView<T>& field, const Geometry& geometry,
                             int first_vector, Team team) {
  const Layout& layout = field.layout;
  for (int component = 0; component < layout.components(); ++component) {
    const Int3 stagger = layout.stagger(component);
    const int pointing = component >= layout.variables ? component - layout.variables
                         : first_vector < 0            ? -1
                                                       : component - first_vector;
    for_each_point(piece.size + stagger, team, [&](Int3 offset) {
      const Int3 at = piece.to + offset;
      Int3 from = at;
      T sign = 1;
      NATAL_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (piece.outward[axis] == 0) continue;
        const bool upper = piece.outward[axis] > 0, mirror = geometry.boundary[axis][upper] == Boundary::reflecting;
        const int last = layout.size[axis] - 1 + stagger[axis], end = upper ? last : 0;
        from[axis] = mirror ? last - at[axis] : end;
        const bool turns = (pointing == axis) != (component >= layout.variables && geometry.threaded[axis][upper]);
        if (mirror && turns && !(stagger[axis] && from[axis] == end)) sign = -sign;
      }
      field(component, {piece.target, at}) = sign * field(component, {piece.source, from});
    });
  }
}

}  // namespace natal
