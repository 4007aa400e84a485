#include <numeric>

#include "exec/kernel_log.hpp"
#include "mesh/block_parts.hpp"
#include "mesh/cubes.hpp"
#include "physics/fluid/repair.hpp"

namespace natal {

NATAL_INLINE bool is_finite(const Primitive<double>& w) {
  return std::isfinite(w.density + w.pressure + dot(w.velocity, w.velocity) + dot(w.field, w.field));
}

template <class T>
std::int64_t mark_unphysical(const FluidState<T>& state, int level, const Field<T>& copy, const Field<T>& marks,
                             Slots slots, double ceiling) {
  const FluidView<T> fluid = state.view(level, copy);
  const FieldView<T> mark = marks.on(state.mesh[level]);
  int* counts = state.template room_for<int>(slots.count);
  exec::reduce_groups(
      state.device(), slots.count, state.block_cells(), counts, NATAL_LAMBDA(int n, int cell) {
        const Place place = fluid.place(slots.list[n], cell);
        const Primitive<double> w = fluid.primitive(place);
        const bool sound = w.density > 0 && w.pressure > 0 && is_finite(w) && fluid.signal_speed(w) <= ceiling;
        if (sound || mark(0, place) != 0) return 0;
        mark(0, place) = 1;
        return 1;
      });
  const auto found = state.wait_for(counts, slots.count);
  return std::accumulate(found.begin(), found.end(), std::int64_t{0});
}

template <class T>
std::vector<int> blocks_near_marks(const FluidState<T>& state, int level, const Field<T>& marks) {
  const FieldView<T> mark = marks.on(state.mesh[level]);
  const Int3 active = mark.layout.active, extent = mark.layout.size + 2 * active;
  const int blocks = state.mesh[level].blocks;
  int* counts = state.template room_for<int>(blocks);
  // Directions that no stencil takes lead back to the block itself, which does no harm.
  exec::reduce_groups(
      state.device(), blocks, volume(extent), counts, NATAL_LAMBDA(int slot, int cell) {
        return int(mark(0, mark.locate(slot, unflatten(cell, extent) - active)) != 0);
      });
  std::vector<int> slots;
  for (int slot = 0; const int count : state.wait_for(counts, blocks)) {
    if (count > 0) slots.push_back(slot);
    ++slot;
  }
  return slots;
}

template <class T>
struct ApplyFloors {
  static constexpr bool is_long = true;
  static constexpr int blocks_per_processor_on_cubes = 4;
  FluidView<T> fluid, refill;  ///< the second has no data if there is nothing to refill from
  const int* slots;
  BlockParts parts;
  Soundness soundness;
  bool last_resort;
  double least_density, least_pressure, density_per_squared_field;
  const NearbyLevels* nearby_levels;  ///< null if covered blocks get mass too

  NATAL_INLINE void assume_cubes() {
    natal::assume_cubes(fluid.field.layout);
    refill.field.layout = fluid.field.layout;
  }

  /// Flux correction can take more energy from a thin cell than it has. Its entropy would give that back at every step,
  /// and so drive a wind without end. Such a cell forgets its entropy, and is mended as if there were none.
  NATAL_INLINE void recall_pressure(Place place, Conserved<double>& u, Primitive<double>& w) const {
    constexpr double largest_gain = 0.1;
    const bool is_corrected = refill.field.data != nullptr;
    Primitive<double> recalled = w;
    if (fluid.recall_pressure(place, recalled)) {
      const double energy = fluid.gas().energy(recalled);
      if (!is_corrected || energy - u.energy <= largest_gain * energy) {
        w = recalled;
        fluid.variable(heat_index, place) = T(u.energy = energy);
        return;
      }
      fluid.variable(fluid.entropy, place) = 0;
    }
    if (is_corrected && w.pressure > 0 && fluid.entropy != 0 && !(fluid.variable(fluid.entropy, place) > 0))
      fluid.remember_pressure(place, w.pressure);
  }

  NATAL_INLINE Floored operator()(int part, int item) const {
    const int slot = slots[parts.slot(part)];
    Floored result = apply(slot, parts.cell(part, item));
    result.slot = slot;
    return result;
  }

  NATAL_INLINE Floored apply(int slot, int cell) const {
    const Place place = fluid.place(slot, cell);
    Conserved<double> u = fluid.conserved(place);
    const double density = u.density;
    const bool emptied = density <= 0 && last_resort && refill.field.data != nullptr;
    if (emptied) {  // a tenth of what the cell had, at the same velocity and temperature
      const Primitive<double> w = refill.primitive(place);
      u = fluid.conserved({0.1 * w.density, w.velocity, 0.1 * w.pressure, u.field});
    }
    const double floor = larger(least_density, density_per_squared_field * dot(u.field, u.field));
    const bool thin =
        u.density > 0 && T(u.density) < T(floor) && (nearby_levels == nullptr || nearby_levels[place.slot].is_leaf());
    if (thin) u.density = T(floor);
    Primitive<double> w = fluid.primitive(u);
    if (!(w.density > 0) || !is_finite(w)) return {.unsound_cell = cell};

    if (!emptied) recall_pressure(place, u, w);
    const bool needs_pressure = fluid.ideal && soundness.needs_pressure;
    if (needs_pressure && w.pressure <= 0 && !last_resort) return {.unsound_cell = cell};
    const bool cold = needs_pressure && (w.pressure <= 0 || w.pressure < least_pressure * (1 - 1e-6));
    if (cold) {
      w.pressure = larger(least_pressure, resolved_pressure<T>(w));
      u.energy = fluid.gas().energy(w);
    }
    const double speed = fluid.signal_speed(fluid.gas().usable(w));
    Floored result{.speed = speed, .unsound_cell = speed <= soundness.ceiling ? -1 : cell};
    if (!emptied && !thin && !cold) return result;

    const auto held = [&](int n) { return emptied ? refill.variable(n, place) : fluid.variable(n, place); };
    for (int scalar = fluid.first_scalar(); scalar < fluid.field.layout.variables && (emptied || thin); ++scalar)
      fluid.variable(scalar, place) = T(held(scalar) * (u.density / held(density_index)));
    fluid.set(place, u);
    fluid.remember_pressure(place, w.pressure);
    result.added_density = T(u.density) - density;
    result.cells = 1;
    return result;
  }
};

template <class T>
std::span<const Floored> apply_floors(const FluidState<T>& state, int level, const Field<T>& copy, Slots slots,
                                      const FloorRules<T>& rules) {
  const Units& units = state.units;
  const Floors& floors = rules.floors;
  const BlockParts parts(state.mesh, level);
  const int groups = parts.per_block * slots.count;
  Floored* results = state.template room_for<Floored>(groups);
  const exec::Timed timed("floors and signal speeds", {double(slots.count) * state.layout().values() * sizeof(T)});
  reduce_blocks(state.device(), state.layout().size, groups, parts.cells, results,
                ApplyFloors<T>{state.view(level, copy),
                               rules.earlier != nullptr ? state.view(level, *rules.earlier) : FluidView<T>{},
                               slots.list, parts, rules.soundness, rules.last_resort, floors.density / units.density(),
                               floors.pressure / units.pressure(),
                               floors.alfven_speed > 0 ? square(units.velocity / floors.alfven_speed) : 0,
                               rules.spares_covered_blocks ? state.mesh[level].nearby_levels.data() : nullptr});
  const std::span<const Floored> found = state.wait_for(results, groups);
  for (int n = 0; n < slots.count; ++n) {
    const auto own = found.subspan(n * parts.per_block, parts.per_block);
    results[n] = std::accumulate(own.begin(), own.end(), Floored{});
  }
  return found.first(slots.count);
}

template std::int64_t mark_unphysical(const FluidState<float>&, int, const Field<float>&, const Field<float>&, Slots,
                                      double);
template std::int64_t mark_unphysical(const FluidState<double>&, int, const Field<double>&, const Field<double>&, Slots,
                                      double);
template std::vector<int> blocks_near_marks(const FluidState<float>&, int, const Field<float>&);
template std::vector<int> blocks_near_marks(const FluidState<double>&, int, const Field<double>&);
template std::span<const Floored> apply_floors(const FluidState<float>&, int, const Field<float>&, Slots,
                                               const FloorRules<float>&);
template std::span<const Floored> apply_floors(const FluidState<double>&, int, const Field<double>&, Slots,
                                               const FloorRules<double>&);

}  // namespace natal
