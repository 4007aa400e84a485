#include "exec/kernel_log.hpp"
#include "mesh/cubes.hpp"
#include "physics/fluid/flux_correction.hpp"
#include "physics/fluid/poynting.hpp"
#include "physics/fluid/stage/cell.hpp"

namespace natal {

/// Through one side of `cell`. electric(which, along, across) is the first or second electric field in the face.
/// Two blocks share a face, so the rounding is pinned.
template <class T, class Electric>
NATAL_INLINE T poynting_flux(const FieldView<T>& gas, Place cell, int side, const Electric& electric) {
  const int axis = side / 2;
  const Place beside = gas.look_up(cell.slot, cell.at + (2 * (side % 2) - 1) * unit(axis));
  const auto magnetic = [&](int along) {
    const auto sum = [&](Place place) {
      const T* lower = gas.block(place.slot) + gas.layout.face(along, place.at);
      return lower[0] + lower[face_stride(gas.layout, along)];
    };
    return sum(cell) + sum(beside);
  };
  const int a = next_axis(axis), b = next_axis(axis, 2);
  return T(0.25) * fused(electric(0, a, b), magnetic(b), -(electric(1, b, a) * magnetic(a)));
}

template <class T>
struct MatchPoyntingFlux {
  using Magnetised = Gas<T, true, true>;
  static constexpr int blocks_per_processor_on_cubes = 3;
  Stage<T> stage;
  const int* slots;

  NATAL_INLINE void assume_cubes() {
    natal::assume_cubes(stage.input.layout);
    stage.records.layout = stage.input.layout;
  }

  NATAL_INLINE static Place face_of(Place cell, int side) { return {cell.slot, cell.at + side % 2 * unit(side / 2)}; }

  /// What the flux through one side of `cell` lacks.
  NATAL_INLINE T lacking(Place cell, int side) const {
    const Layout& layout = stage.input.layout;
    const Place face = face_of(cell, side);
    const auto electric = [&](int which, int along, int across) {
      const auto edge = [&](Int3 at) { return *kept_edge_field(stage, layout, {cell.slot, at}, along); };
      return fused(T(0.5), edge(face.at) + edge(face.at + unit(across) * layout.active),
                   -*kept_face_field(stage, layout, face, side / 2, which));
    };
    return poynting_flux(stage.input, cell, side, electric);
  }

  NATAL_INLINE Largest operator()(int n, int number) const {
    const Layout& layout = stage.input.layout;
    const Place cell{slots[n], unflatten(number, layout.size)};
    T fluxes[sides] = {}, gain = 0;  // all are found before the first store, so that a GPU loads for all at once
    NATAL_UNROLL
    for (int side = 0; side < sides; ++side) {
      if (!layout.active[side / 2]) continue;
      fluxes[side] = lacking(cell, side);
      gain += (side % 2 == 0 ? fluxes[side] : -fluxes[side]) * stage.courant[side / 2];
    }
    NATAL_UNROLL
    for (int side = 0; side < sides; ++side) {
      if (!layout.active[side / 2]) continue;
      if (T* record = stage.records.flux(cell.slot, side / 2, face_of(cell, side).at))
        record[heat_index * stage.records.plane()] += fluxes[side];
    }
    T* block = stage.output + std::size_t(cell.slot) * layout.values();
    Conserved<T> u = load_cell<Magnetised, T>(block, layout, cell.at);
    block[layout.cell(heat_index, cell.at)] = u.energy += stage.euler_weight * gain;
    return {speed_of_cell<Magnetised>(stage, u)};
  }
};

template <class T>
void match_poynting_flux(Device device, const Stage<T>& stage, Slots slots, exec::Buffer<Largest>& scratch) {
  const Layout& layout = stage.input.layout;
  const exec::Timed timed(
      "Poynting flux",
      {double(slots.count) * (layout.values() + (kept_electric_fields + 4) * layout.cells()) * sizeof(T)});
  scratch.resize(slots.count);
  Largest* fastest = scratch.data();
  reduce_blocks(device, layout.size, slots.count, layout.cells(), fastest, MatchPoyntingFlux<T>{stage, slots.list});
  T* speeds = stage.speeds;
  const int tiles = stage.tiling.count();
  exec::for_each(
      device, slots.count, tiles,
      NATAL_LAMBDA(int n, int tile) { speeds[std::size_t(slots.list[n]) * tiles + tile] = T(fastest[n].value); });
}

template <class T>
struct MatchCorrectedPoyntingFlux {
  FieldView<T> before, now;
  SideRecords<T> errors;
  const NearbyLevels* nearby_levels;
  const int* slots;
  Vec3<T> aspect;

  NATAL_INLINE void operator()(int n, int number) const {
    const Layout& layout = now.layout;
    const Place cell{slots[n], unflatten(number, layout.size)};
    if (!is_on_surface(layout, cell.at)) return;
    for (int side = 0; side < sides; ++side) {
      const int axis = side / 2, outward = side % 2 == 0 ? -1 : 1;
      const Place face{cell.slot, cell.at + side % 2 * unit(axis)};
      const bool has_finer_flux = errors.on_side(axis, face.at) &&
                                  (nearby_levels[cell.slot].covered >> direction_of(outward * unit(axis)) & 1) != 0;
      if (!layout.active[axis] || has_finer_flux) continue;
      const auto electric = [&](int, int along, int across) {
        const auto edge = [&](Int3 at) {
          const T* error = errors.edge(cell.slot, along, at);
          return error == nullptr ? T(0) : *error;
        };
        return T(0.5) * (edge(face.at) + edge(face.at + unit(across) * layout.active));
      };
      now(heat_index, cell) -= T(outward) * aspect[axis] * poynting_flux(before, cell, side, electric);
    }
  }
};

template <class T>
void match_corrected_poynting_flux(FluidState<T>& state, int level) {
  const Level& blocks = state.mesh[level];
  FluidLevel<T>& gas = state.levels[level];
  const Slots slots = blocks.corrected_blocks();
  exec::for_each(state.device(), slots.count, state.block_cells(),
                 MatchCorrectedPoyntingFlux<T>{gas.before.on(blocks), gas.now.on(blocks), gas.fluxes.errors(),
                                               blocks.nearby_levels.data(), slots.list,
                                               state.mesh.geometry().aspect().template as<T>()});
}

template void match_corrected_poynting_flux(FluidState<float>&, int);
template void match_corrected_poynting_flux(FluidState<double>&, int);
template void match_poynting_flux(Device, const Stage<float>&, Slots, exec::Buffer<Largest>&);
template void match_poynting_flux(Device, const Stage<double>&, Slots, exec::Buffer<Largest>&);

}  // namespace natal
