#pragma once

// Two passes of the general stage that make it conserve angular momentum; see docs/method.md.
//
// About z, a stage changes that by the flux of y-momentum through all x-faces, less the flux of x-momentum through all
// y-faces. The true stress is symmetric, but upwinding is not. Each edge finds the torque among the four faces that
// meet on it, and those faces then take it back.

#include <cmath>

#include "physics/fluid/stage/cell.hpp"
#include "physics/fluid/stage/general.hpp"

namespace natal::general {

/// A face's share of a torque goes with this, so that thin gas beside dense gas is not thrown about.
template <class T>
NATAL_INLINE T inertia_of_face(const StageBatch<T>& batch, int block, int axis, Int3 at) {
  const T below = batch.primitives(block, density_index, at - unit(axis));
  const T above = batch.primitives(block, density_index, at);
  return below * (above / (below + above));
}

/// Leaves each edge's torque, over the inertia of its faces, in `batch.edges`.
template <class T>
struct FindTorques {
  StageBatch<T> batch;

  NATAL_OUTLINE bool marked(int block, Int3 at, int axis) const {
    return is_marked(batch.stage, batch.stage.input.layout, {batch.slots.list[block], at}, axis);
  }

  NATAL_INLINE void operator()(int block, int item) const {
    const Layout& layout = batch.stage.input.layout;
    const Int3 at = unflatten(item, batch.edges.size);
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int x = next_axis(axis), y = next_axis(axis, 2);
      if (!layout.active[x] || !layout.active[y] || at[axis] == layout.size[axis]) continue;
      const auto stress = [&](int across, int along) {
        return batch.flux(block, across, motion_index + along, at - unit(along)) +
               batch.flux(block, across, motion_index + along, at);
      };
      const auto inertia = [&](int across, int along) {
        return inertia_of_face(batch, block, across, at - unit(along)) + inertia_of_face(batch, block, across, at);
      };
      const T torque = (stress(x, y) - stress(y, x)) / (2 * (inertia(x, y) + inertia(y, x)));
      // A lost cell needs its first-order fluxes as they are. HLLC has no flux between ghost cells without pressure.
      const bool by_lost_cell =
          batch.stage.marks != nullptr && (marked(block, at, x) || marked(block, at - unit(y), x));
      batch.edges(block, axis, at) = !by_lost_cell && std::isfinite(torque) ? torque : 0;
    }
  }
};

/// Each face of a block takes its share from its four edges. In ideal gas the added stress does work.
template <class Gas, class T = typename Gas::Number>
struct CancelTorques {
  StageBatch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Layout& layout = batch.stage.input.layout;
    const Int3 at = unflatten(item, batch.edges.size), outside = beyond(at, layout.size);
    NATAL_UNROLL
    for (int across = 0; across < 3; ++across) {
      if (!layout.active[across] || order_of(outside) > outside[across]) continue;
      const T inertia = inertia_of_face(batch, block, across, at);
      NATAL_UNROLL
      for (int turns = 1; turns <= 2; ++turns) {
        const int along = next_axis(across, turns), edge = next_axis(across, 3 - turns), member = motion_index + along;
        if (!layout.active[along]) continue;
        const T torques = batch.edges(block, edge, at) + batch.edges(block, edge, at + unit(along));
        const T stress = (turns == 1 ? -inertia : inertia) * torques;
        batch.flux(block, across, member, at) += stress;
        if constexpr (Gas::ideal) {
          const T speeds = batch.primitives(block, member, at - unit(across)) + batch.primitives(block, member, at);
          batch.flux(block, across, heat_index, at) += stress * speeds / 2;
        }
      }
    }
  }
};

}  // namespace natal::general
