#pragma once

// What the general stage and the sweeps both do for one cell, face or edge.

#include "physics/fluid/reconstruction.hpp"
#include "physics/fluid/stage/cell.hpp"

namespace natal {

/// With a magnetic field, a face has these after its fluxes; see Face.
inline constexpr int first_field = field_index, second_field = field_index + 1, share_of_lower = field_index + 2;

/// 1 for each axis along which a cell lies beyond its block.
NATAL_INLINE Int3 beyond(Int3 at, Int3 size) {
  return {at.x < 0 || at.x >= size.x, at.y < 0 || at.y >= size.y, at.z < 0 || at.z >= size.z};
}

/// A cell in a block or its ghost zones, found without a branch, so that a GPU can have many loads under way.
template <class T>
struct StoredCell {
  const int* table;  ///< at the direction of the block that holds it
  int slot;
  const T* block;
  Int3 given, at;

  NATAL_INLINE StoredCell(const FieldView<T>& input, Place cell) : given(cell.at) {
    const Int3 offset = input.offset_to(given);
    table = input.neighbours + (cell.slot * directions + direction_of(offset));
    slot = *table;
    block = input.block(slot);
    at = given - offset * input.layout.size;
  }

  /// The mean of the field along `axis`, to fourth order. It is not read further than one cell beyond the block along
  /// that axis, so there it stays `plain`.
  NATAL_INLINE T sharpened_field(const Layout& layout, int axis, T plain) const {
    const int size = layout.size[axis], place = at[axis], stride = face_stride(layout, axis);
    const bool sharpens = layout.active[axis] && given[axis] >= -1 && given[axis] <= size;
    // The four faces lie in the cell's block and at most one other.
    const int toward = !sharpens ? 0 : place == 0 ? -1 : place >= size - 2;
    const T* own = block + layout.face(axis, at);
    const T* other =
        own + std::ptrdiff_t(table[toward * (direction_of(unit(axis)) - no_direction)] - slot) * layout.values() -
        toward * size * stride;
    const T sharp = mean_field_in_cell<T, T>([&](int n) {
      const bool inside = n == 0 || (n < 0 ? place + n >= 0 : place + n < size);
      return (inside ? own : other)[n * stride];
    });
    return sharpens ? sharp : plain;
  }
};

template <class Gas, class T>
NATAL_INLINE Primitive<T> usable_state(const Stage<T>& stage, const Conserved<T>& u) {
  const Gas gas{stage.gas};
  return gas.usable(gas.primitive(u));
}

/// The cell may lie in the block's ghost zones.
template <class Gas, class T>
NATAL_INLINE Primitive<T> primitive_of(const Stage<T>& stage, Place cell) {
  const StoredCell<T> stored(stage.input, cell);
  return usable_state<Gas>(stage, load_cell<Gas, T>(stored.block, stage.input.layout, stored.at));
}

template <class T>
NATAL_INLINE const T& field_on_lower_face(const FieldView<T>& input, Place cell, int axis) {
  const Place stored = input.locate(cell.slot, cell.at);
  return input.block(stored.slot)[input.layout.face(axis, stored.at)];
}

/// A cell's `field`, raised to fourth order.
template <class T>
NATAL_INLINE Vec3<T> sharpened_field(const FieldView<T>& input, Place cell, Vec3<T> field) {
  const StoredCell<T> stored(input, cell);
  NATAL_UNROLL
  for (int axis = 0; axis < 3; ++axis) field[axis] = stored.sharpened_field(input.layout, axis, field[axis]);
  return field;
}

/// Calls keep(member, value) for all that a face has, with its fluxes turned back.
template <class Gas, class T, class Keep>
NATAL_INLINE void for_each_on_face(const Face<T>& face, int axis, const Keep& keep) {
  Gas::template for_each_member<field_index>([&](int n) { keep(unturned(n, axis), face.flux[n]); });
  if constexpr (Gas::magnetised) {
    keep(first_field, face.first_field());
    keep(second_field, face.second_field());
    keep(share_of_lower, face.lower_share);
  }
}

/// Hands the lower face of `cell` to the flux register, and to whoever else wants it. It must be one of the block's.
template <class Gas, class T, class OnFace>
NATAL_INLINE void record_face(const Stage<T>& stage, Place cell, int axis, const OnFace& on_face) {
  const Layout& layout = stage.input.layout;
  record_flux<Gas>(stage, layout, cell, axis, on_face);
  if (stage.mass_flux != nullptr) *kept_mass_flux(stage, layout, cell, axis) = on_face(density_index);
  for (int which = 0; Gas::magnetised && which < 2 && stage.electric != nullptr; ++which)
    *kept_face_field(stage, layout, cell, axis, which) = on_face(first_field + which);
}

/// Likewise for the edge along `axis` at the cell's lower corner.
template <class T>
NATAL_INLINE void record_edge(const Stage<T>& stage, Place cell, int axis, T field) {
  if (T* record = stage.records.edge(cell.slot, axis, cell.at)) *record = field;
  if (stage.electric != nullptr) *kept_edge_field(stage, stage.input.layout, cell, axis) = field;
}

/// The electric field along `axis` at the centre of a cell whose primitive variables are w(member).
template <class Values>
NATAL_INLINE auto field_in_cell(int axis, const Values& w) {
  const int a = next_axis(axis), b = next_axis(axis, 2);
  return fused(w(field_index + a), w(motion_index + b), -(w(field_index + b) * w(motion_index + a)));
}

/// The electric field on the edge along `axis` at the lower corner of the cell `at`, from on_face(across, member, cell)
/// and from that in_cell(cell).
template <class T, class OnFace, class InCell>
NATAL_INLINE T field_on_edge(Int3 active, int axis, Int3 at, const OnFace& on_face, const InCell& in_cell) {
  const int a = next_axis(axis), b = next_axis(axis, 2);
  if (!active[a] || !active[b])  // the edge is then as wide as a face
    return active[a] ? on_face(a, second_field, at) : active[b] ? on_face(b, first_field, at) : 0;
  const auto face = [&](int across, int field, Int3 cell) {
    return FaceField<T>{on_face(across, field, cell), on_face(across, share_of_lower, cell)};
  };
  return edge_field<T>(
      {face(a, second_field, at - unit(b)), face(a, second_field, at)},
      {face(b, first_field, at - unit(a)), face(b, first_field, at)},
      {{in_cell(at - unit(a) - unit(b)), in_cell(at - unit(a))}, {in_cell(at - unit(b)), in_cell(at)}});
}

/// Adds what the fluxes lower(member) and upper(member) across `axis` do to a cell.
template <class Gas, class T, class Lower, class Upper>
NATAL_INLINE void add_change_along(const Stage<T>& stage, Place cell, int axis, const Lower& lower, const Upper& upper,
                                   Conserved<T>& change) {
  Gas::template for_each_member<field_index>([&](int n) { change[n] += stage.courant[axis] * (lower(n) - upper(n)); });
  add_external_work<Gas>(stage, stage.input.layout, cell, axis, lower(density_index), upper(density_index), change);
}

/// Stores the stage's result for a cell and its faces, and returns its speed_of_cell(). `edge` is as in finish_faces().
template <class Gas, class T, class Edge>
NATAL_INLINE T update_cell(const Stage<T>& stage, Place cell, const Conserved<T>& change, const Edge& edge) {
  const Layout& layout = stage.input.layout;
  FaceSource<T> faces{};
  if constexpr (Gas::magnetised) faces = FaceSource<T>::load_from(stage, layout, cell);
  Conserved<T> u = stepped_cell<Gas>(stage, layout, cell, CellSource<T>::in_pools(stage, layout, cell), change);
  if constexpr (Gas::magnetised) u.field = finish_faces<T>(stage, layout, cell, faces, edge);
  return finish_cell<Gas>(stage, layout, cell, u);
}

}  // namespace natal
