#include "exec/launch.hpp"
#include "mesh/interpolation.hpp"
#include "mesh/movement.hpp"
#include "physics/fluid/flux_correction.hpp"

namespace natal {

template <class T>
struct CarryFieldError {
  FieldView<T> gas, error;  ///< the second has the time integral of the error in the faces, over dx along x
  const NearbyLevels* nearby_levels;
  const int* sides_near_finer;
  Vec3<T> aspect;

  /// The directions of the blocks that touch the box between two corners of cells. Along the axis `open`, if there is
  /// one, its ends do not count.
  NATAL_INLINE std::uint32_t blocks_touching(Int3 lower, Int3 upper, int open = -1) const {
    std::uint32_t bits = 1;
    NATAL_UNROLL
    for (int n = 0, stride = 1; n < 3; ++n, stride *= 3) {
      const bool closed = gas.layout.active[n] && n != open;
      bits = (closed && lower[n] == 0 ? bits : 0) | bits << stride |
             (closed && upper[n] == gas.layout.size[n] ? bits << 2 * stride : 0);
    }
    return bits;
  }

  /// The error of the field along an axis, between the faces at `at` and the one before it along `beside`. It counts as
  /// far as it varies along that axis, since only then does it have a part in the divergence.
  NATAL_OUTLINE T divergent_error(int slot, Int3 at, int along, int beside) const {
    const Int3 forward = unit(along) * gas.layout.active, back = at - unit(beside) * gas.layout.active;
    const auto on = [&](Int3 face) { return error(along, error.locate(slot, face, forward)); };
    const auto roughness = [&](Int3 face) {
      return magnitude(on(face + forward) - on(face)) + magnitude(on(face) - on(face - forward));
    };
    const T lengthwise = roughness(at) + roughness(back), crosswise = 4 * magnitude(on(at) - on(back));
    return lengthwise > 0 ? T(0.5) * (on(at) + on(back)) * (lengthwise / (lengthwise + crosswise)) : 0;
  }

  /// The change of the edge field along `axis` at the lower corner of a cell. All blocks that share it get the same
  /// bits.
  NATAL_OUTLINE T edge(int slot, int axis, Int3 at) const {
    const Int3 active = gas.layout.active;
    const std::uint32_t covered = nearby_levels[slot].covered;
    const Int3 end = at + unit(axis) * active;
    const bool has_finer_field = (covered & blocks_touching(at, end, axis)) != 0;
    if (has_finer_field || (covered & blocks_touching(at, end)) == 0) return 0;

    const int a = next_axis(axis), b = next_axis(axis, 2);
    const auto velocity = [&](int along) {
      const auto in = [&](Int3 back) {
        const Place cell = gas.locate(slot, at - back * active);
        return gas(motion_index + along, cell) / gas(density_index, cell);
      };
      return T(0.25) * ((in({0, 0, 0}) + in(unit(a))) + (in(unit(b)) + in(unit(a) + unit(b))));
    };
    return fused(divergent_error(slot, at, a, b), velocity(b), -(divergent_error(slot, at, b, a) * velocity(a)));
  }

  /// The covered blocks that touch a side of the block.
  NATAL_INLINE std::uint32_t covered_beside(int slot, int side) const {
    return gas.layout.active[side / 2] ? nearby_levels[slot].covered & directions_across(side) : 0;
  }

  /// A job is the faces across one axis that touch one side of a block, so that a GPU's busy threads lie together. A
  /// face that touches several sides belongs to the first that has a covered block beside it.
  NATAL_INLINE void operator()(int job, int member, int members) const {
    const Layout& layout = error.layout;
    const int axis = job % 3, side = sides_near_finer[job / 3] % sides, slot = sides_near_finer[job / 3] / sides;
    const int a = next_axis(axis), b = next_axis(axis, 2);
    const Int3 faces = layout.face_extent(axis), normal = unit(side / 2), depth = normal * (faces - Int3{1, 1, 1});
    for_each_point(faces - depth, {member, members}, [&](Int3 offset) {
      const Int3 at = offset + side % 2 * depth;
      if ((nearby_levels[slot].covered & blocks_touching(at, at + (unit(a) + unit(b)) * layout.active)) == 0) return;
      for (int earlier = 0; earlier < side; ++earlier) {
        if (at[earlier / 2] == earlier % 2 * (faces[earlier / 2] - 1) && covered_beside(slot, earlier) != 0) return;
      }
      const T along_a = edge(slot, b, at + unit(a) * layout.active) - edge(slot, b, at);
      const T along_b = edge(slot, a, at + unit(b) * layout.active) - edge(slot, a, at);
      gas(gas.layout.variables + axis, {slot, at}) += fused(aspect[b], along_b, -(aspect[a] * along_a));
    });
  }
};

template <class T>
void carry_field_error(FluidState<T>& state, int level) {
  const Mesh& mesh = state.mesh;
  FluidLevel<T>& gas = state.levels[level];
  const Layout faces = Layout::of(mesh.geometry(), 0, true);
  const FieldView<T> error{gas.middle.data(), faces, mesh[level].neighbours.data()};  // that copy is idle between steps
  exec::clear(exec::memory_of(mesh.device()), error.data, sizeof(T) * faces.values() * mesh[level].blocks);
  gas.edge_integrals.correct(state.levels[level + 1].edge_integrals, error);
  HaloFill<T>(mesh, level, error, {}, -1).finish();
  exec::for_each_team(
      mesh.device(), 3 * int(mesh[level].sides_near_finer.size()),
      CarryFieldError<T>{gas.now.on(mesh[level]), error, mesh[level].nearby_levels.data(),
                         mesh[level].sides_near_finer.data(), mesh.geometry().aspect().template as<T>()},
      3 * exec::usual_team);
}

template <class T>
struct WorkOnCorrection {
  FieldView<T> gas;
  SideRecords<T> errors;
  const T* accelerations[2];
  const int* slots;

  NATAL_INLINE void operator()(int n, int cell) const {
    const Place place{slots[n], unflatten(cell, gas.layout.size)};
    if (!is_on_surface(gas.layout, place.at)) return;
    for (int side = 0; side < sides; ++side) {
      const int axis = side / 2;
      const T* mass = errors.flux(place.slot, axis, place.at + side % 2 * unit(axis));
      for (const T* field : accelerations) {
        if (mass != nullptr && field != nullptr)
          gas(heat_index, place) +=
              T(0.5) * *mass * field[(std::size_t(place.slot) * 3 + axis) * gas.layout.cells() + cell];
      }
    }
  }
};

/// Gas that crosses a fine face to a coarse cell also moves along the side, to the middle of the coarse face.
template <class T>
struct WorkAlongSide {
  SideRecords<T> outer;
  int records;
  const T* accelerations[2];
  Vec3<T> aspect;

  NATAL_INLINE void operator()(int slot, int cell) const {
    const Layout& layout = outer.layout;
    const Int3 at = unflatten(cell, layout.size);
    if (!is_on_surface(layout, at)) return;
    for (int side = 0; side < sides; ++side) {
      const int axis = side / 2;
      if (outer.numbers[std::size_t(slot) * sides + side] >= records) continue;
      if (at[axis] != side % 2 * (layout.size[axis] - 1)) continue;
      T* flux = outer.flux(slot, axis, at + side % 2 * unit(axis));
      for (const T* field : accelerations) {
        for (int along = 0; along < 3 && flux != nullptr && field != nullptr; ++along) {
          if (along == axis || !layout.active[along]) continue;
          const T fall = field[(std::size_t(slot) * 3 + along) * layout.cells() + cell] / aspect[along];
          flux[heat_index * outer.plane()] += (at[along] % 2 == 0 ? T(0.5) : T(-0.5)) * fall * *flux;
        }
      }
    }
  }
};

template <class T>
void correct_fluxes(FluidState<T>& state, int level) {
  FluidLevel<T>&gas = state.levels[level], &finer = state.levels[level + 1];
  const FieldView<T> field = state.view(level).field;
  const bool works =
      state.settings.scheme.ideal && (gas.acceleration.data() != nullptr || gas.gravity.data() != nullptr);
  if (state.settings.scheme.magnetised) carry_field_error(state, level);
  if (works) {
    exec::for_each(state.device(), state.mesh[level + 1].blocks, state.block_cells(),
                   WorkAlongSide<T>{finer.fluxes.outer(),
                                    state.mesh[level + 1].outer_sides,
                                    {finer.acceleration.data(), finer.gravity.data()},
                                    state.mesh.geometry().aspect().template as<T>()});
  }
  gas.fluxes.correct(finer.fluxes, field);
  if (!works) return;
  const Slots slots = state.mesh[level].corrected_blocks();
  exec::for_each(
      state.device(), slots.count, state.block_cells(),
      WorkOnCorrection<T>{field, gas.fluxes.errors(), {gas.acceleration.data(), gas.gravity.data()}, slots.list});
}

template void correct_fluxes(FluidState<float>&, int);
template void correct_fluxes(FluidState<double>&, int);

}  // namespace natal
