#pragma once

// The passes of the general stage; see general.hpp. Each is the body of a loop over the blocks of a batch and a box.

#include "exec/atomic.hpp"
#include "physics/fluid/stage/general.hpp"
#include "physics/fluid/stage/pieces.hpp"

namespace natal::general {

template <class Gas, class T = typename Gas::Number>
struct GatherPrimitives {
  StageBatch<T> batch;
  int stencil_order;  ///< see Distribution

  NATAL_OUTLINE Vec3<T> sharpened(Place cell, Vec3<T> field) const {
    return sharpened_field(batch.stage.input, cell, field);
  }

  NATAL_INLINE void operator()(int block, int item) const {
    const Int3 at = batch.primitives.first + unflatten(item, batch.primitives.size);
    if (order_of(beyond(at, batch.stage.input.layout.size)) > stencil_order) return;
    const Place cell{batch.slots.list[block], at};
    Primitive<T> w = primitive_of<Gas>(batch.stage, cell);
    if (Gas::magnetised && batch.stage.reconstruction != Reconstruction::linear) w.field = sharpened(cell, w.field);
    Gas::for_each_member([&](int n) { batch.primitives(block, n, at) = w[n]; });
  }
};

template <class T, class Limit>
NATAL_INLINE T linear_face(Limit limit, const T* cell, int stride, int member) {
  const T down = cell[0] - cell[-stride], up = cell[stride] - cell[0];
  return cell[0] + (member == density_index ? half_slope_of_density(limit, down, up, cell[0]) : limit(down, up));
}

/// The state on the upper or lower face of a cell, turned, by one of the wide reconstructions.
template <class Gas, class T>
NATAL_OUTLINE Primitive<T> high_order_state(const StageBatch<T>& batch, int block, int axis, Int3 cell, bool upper) {
  const T* first = &batch.primitives(block, 0, cell);
  const int stride = batch.primitives.stride(axis), values = volume(batch.primitives.size);
  Primitive<T> state{};
  with_wide_method<T>(batch.stage.reconstruction, [&]<class Method>(Method) {
    reconstruct_cell<Gas, Method, T>(
        batch.stage.limiter, [&](int member, int n) { return first[unturned(member, axis) * values + n * stride]; },
        [&](int member, T below, T above) { state[member] = upper ? above : below; });
  });
  return state;
}

/// A group is one axis of one block. If the batch has edges, the faces of the cells next to the block are solved too,
/// since those need them. The `Wide` reconstructions have a kernel of their own, since they need far more registers.
template <class Gas, class Solver, bool Wide, class T = typename Gas::Number>
struct SolveFaces {
  StageBatch<T> batch;
  int dimensions;

  template <class Limit>
  NATAL_INLINE void reconstruct(int block, int axis, Int3 at, Limit limit, Primitive<T>& left,
                                Primitive<T>& right) const {
    const int stride = batch.primitives.stride(axis);
    Gas::for_each_member([&](int n) {
      if (n == field_index) return;  // the face has the normal field itself
      const T* above = &batch.primitives(block, unturned(n, axis), at);
      left[n] = linear_face(limit, above - stride, stride, n);
      right[n] = linear_face(limit, above, -stride, n);
    });
  }

  NATAL_INLINE void store(int block, int axis, Int3 at, const Face<T>& face) const {
    for_each_on_face<Gas>(face, axis, [&](int member, T value) { batch.flux(block, axis, member, at) = value; });
  }

  /// Returns false if no marked cell touches the face.
  NATAL_OUTLINE bool solve_at_first_order(int block, int axis, Int3 at) const {
    const Stage<T>& stage = batch.stage;
    const Place cell{batch.slots.list[block], at};
    if (!is_marked(stage, stage.input.layout, cell, axis)) return false;
    store(block, axis, at, first_order_face<Gas>(stage, stage.input.layout, cell, axis));
    return true;
  }

  NATAL_INLINE void operator()(int group, int item) const {
    const Stage<T>& stage = batch.stage;
    const Layout& layout = stage.input.layout;
    const int block = group / dimensions, axis = group % dimensions;
    const Int3 at = batch.faces.first + unflatten(item, batch.faces.size);
    const Int3 beside = beyond(at, layout.size) * (Int3{1, 1, 1} - unit(axis));
    if (at[axis] < 0 || order_of(beside) > int(batch.edges.arrays > 0)) return;
    if (stage.marks != nullptr && solve_at_first_order(block, axis, at)) return;

    Primitive<T> left{}, right{};
    if constexpr (!Wide) {
      with_limiter(stage.limiter, [&](auto limit) { reconstruct(block, axis, at, limit, left, right); });
    } else {
      left = high_order_state<Gas>(batch, block, axis, at - unit(axis), true);
      right = high_order_state<Gas>(batch, block, axis, at, false);
    }
    const T normal_field = Gas::magnetised ? field_on_lower_face(stage.input, {batch.slots.list[block], at}, axis) : 0;
    store(block, axis, at,
          solve_face<Solver, Gas, T>(Gas{stage.gas}, left, right, normal_field, stage.courant[axis], nullptr, Wide));
  }
};

template <class T>
struct FindEdgeFields {
  StageBatch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Layout& layout = batch.stage.input.layout;
    const Int3 at = unflatten(item, batch.edges.size);
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] == layout.size[axis]) continue;
      batch.edges(block, axis, at) = field_on_edge<T>(
          layout.active, axis, at, [&](int across, int n, Int3 cell) { return batch.flux(block, across, n, cell); },
          [&](Int3 cell) { return field_in_cell(axis, [&](int n) { return batch.primitives(block, n, cell); }); });
    }
  }
};

template <class Gas, class T = typename Gas::Number>
struct RecordFluxes {
  StageBatch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Stage<T>& stage = batch.stage;
    const Layout& layout = stage.input.layout;
    const Place cell{batch.slots.list[block], unflatten(item, layout.size + layout.active)};
    const Int3 outside = beyond(cell.at, layout.size);
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (Gas::magnetised && !outside[axis]) record_edge(stage, cell, axis, batch.edges(block, axis, cell.at));
      if (layout.active[axis] && order_of(outside) <= outside[axis])
        record_face<Gas>(stage, cell, axis, [&](int n) { return batch.flux(block, axis, n, cell.at); });
    }
  }
};

template <class Gas, class T = typename Gas::Number>
struct UpdateCells {
  StageBatch<T> batch;
  double* speeds;  ///< by block

  NATAL_INLINE void operator()(int block, int item) const {
    const Stage<T>& stage = batch.stage;
    const Layout& layout = stage.input.layout;
    const Place cell{batch.slots.list[block], unflatten(item, layout.size)};
    Conserved<T> change{};
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!layout.active[axis]) continue;
      const auto lower = [&](int n) { return batch.flux(block, axis, n, cell.at); };
      const auto upper = [&](int n) { return batch.flux(block, axis, n, cell.at + unit(axis)); };
      add_change_along<Gas>(stage, cell, axis, lower, upper, change);
    }
    const auto edge = [&](int axis, Int3 offset) { return batch.edges(block, axis, cell.at + offset); };
    exec::atomic_raise(speeds + block, update_cell<Gas>(stage, cell, change, edge));
  }
};

}  // namespace natal::general
