#include <limits>
#include <numeric>

#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "fluid/repair.hpp"

namespace natal {

NATAL_INLINE bool is_finite(const Primitive<double>& w) {
  return std::isfinite(w.density + w.pressure + dot(w.velocity, w.velocity) + dot(w.field, w.field));
}

/// A pressure that is safely above the rounding error of the total energy.
template <class T>
NATAL_INLINE double resolved_pressure(const Primitive<double>& w) {
  const double ordered_energy = 0.5 * (w.density * dot(w.velocity, w.velocity) + dot(w.field, w.field));
  return 4 * std::numeric_limits<T>::epsilon() * ordered_energy + least_pressure<T>;
}

template <class T>
std::int64_t mark_unphysical(const FluidState<T>& state, int level, const Field<T>& copy, const Field<T>& marks,
                             Slots slots) {
  const FluidView<T> fluid = state.view(level, copy);
  const FieldView<T> mark = marks.on(state.mesh[level]);
  int* counts = state.template room_for<int>(slots.count);
  exec::reduce_groups(
      state.device(), slots.count, state.block_cells(), counts, NATAL_LAMBDA(int n, int cell) {
        const Place place = fluid.place(slots.list[n], cell);
        const Primitive<double> w = fluid.primitive(place);
        if ((w.density > 0 && w.pressure > 0 && is_finite(w)) || mark(0, place) != 0) return 0;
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
std::span<const Floored> apply_floors(const FluidState<T>& state, int level, const Field<T>& copy, Slots slots,
                                      const Floors& floors, const Field<T>* earlier) {
  const FluidView<T> fluid = state.view(level, copy), refill = state.view(level, earlier != nullptr ? *earlier : copy);
  const Units& units = state.units;
  const double least_density = floors.density / units.density(), least = floors.pressure / units.pressure();
  const double density_per_field = floors.alfven_speed > 0 ? square(units.velocity / floors.alfven_speed) : 0;
  Floored* results = state.template room_for<Floored>(slots.count);
  const exec::Timed timed("floors and signal speeds", {double(slots.count) * fluid.field.layout.values() * sizeof(T)});
  exec::reduce_groups(
      state.device(), slots.count, state.block_cells(), results, NATAL_LAMBDA(int n, int cell) {
        const Place place = fluid.place(slots.list[n], cell);
        Conserved<double> u = fluid.conserved(place);
        const double density = u.density;
        const bool emptied = density <= 0 && refill.field.data != fluid.field.data;
        if (emptied) {  // a tenth of what the cell had, at the same velocity and temperature
          Primitive<double> w = refill.primitive(place);
          u = fluid.conserved({0.1 * w.density, w.velocity, 0.1 * w.pressure, u.field});
        }
        const double floor = larger(least_density, density_per_field * dot(u.field, u.field));
        const bool thin = u.density > 0 && T(u.density) < T(floor);
        if (thin) u.density = T(floor);
        Primitive<double> w = fluid.primitive(u);
        if (!(w.density > 0) || !is_finite(w)) return Floored{.lost_cell = cell};

        if (!emptied && fluid.recall_pressure(place, w))
          fluid.variable(heat_index, place) = T(u.energy = fluid.gas().energy(w));
        const bool cold = fluid.ideal && (w.pressure <= 0 || w.pressure < least * (1 - 1e-6));
        if (cold) {
          w.pressure = larger(least, resolved_pressure<T>(w));
          u.energy = fluid.gas().energy(w);
        }
        if (!emptied && !thin && !cold) return Floored{fluid.signal_speed(w)};
        for (int scalar = fluid.first_scalar(); scalar < fluid.field.layout.variables && (emptied || thin); ++scalar) {
          const FluidView<T>& from = emptied ? refill : fluid;
          fluid.variable(scalar, place) =
              T(from.variable(scalar, place) * (u.density / from.variable(density_index, place)));
        }
        fluid.set(place, u);
        fluid.remember_pressure(place, w.pressure);
        return Floored{fluid.signal_speed(w), T(u.density) - density, 1};
      });
  return state.wait_for(results, slots.count);
}

template std::int64_t mark_unphysical(const FluidState<float>&, int, const Field<float>&, const Field<float>&, Slots);
template std::int64_t mark_unphysical(const FluidState<double>&, int, const Field<double>&, const Field<double>&,
                                      Slots);
template std::vector<int> blocks_near_marks(const FluidState<float>&, int, const Field<float>&);
template std::vector<int> blocks_near_marks(const FluidState<double>&, int, const Field<double>&);
template std::span<const Floored> apply_floors(const FluidState<float>&, int, const Field<float>&, Slots, const Floors&,
                                               const Field<float>*);
template std::span<const Floored> apply_floors(const FluidState<double>&, int, const Field<double>&, Slots,
                                               const Floors&, const Field<double>*);

}  // namespace natal
