#include <utility>
#include <vector>

#include "exec/launch.hpp"
#include "physics/fluid/scalar_faces.hpp"
#include "physics/fluid/scalars.hpp"
#include "physics/fluid/stage/cell.hpp"

namespace natal {

template <class T>
struct StencilCell {
  const T* values;  ///< its density, which the other variables follow at the layout's stride
  T per_density;

  NATAL_INLINE static StencilCell at(const FieldView<T>& field, int slot, Int3 index) {
    const Place place = field.locate(slot, index);
    const T* values = field.block(place.slot) + field.layout.cell(0, place.at);
    return {values, inverse(*values)};
  }
};

/// The upwind cell of a face, with `Reach` cells behind it and ahead of it. They are numbered from it.
template <class T, int Reach>
struct UpwindStencil {
  const T* cells[2 * Reach + 1];
  T per_density[2 * Reach + 1];
  T mass_flux;
  Limiter limiter;
  Reconstruction reconstruction;
  bool first_order;

  /// cell_at(n) gives the cell n places beyond the one `above` the face.
  template <class CellAt>
  NATAL_INLINE UpwindStencil(const Stage<T>& stage, Place above, int axis, const CellAt& cell_at)
      : limiter(stage.limiter), reconstruction(stage.reconstruction) {
    const Layout& layout = stage.input.layout;
    mass_flux = *kept_mass_flux(stage, layout, above, axis);
    first_order = stage.marks != nullptr && is_marked(stage, layout, above, axis);
    NATAL_UNROLL
    for (int n = -Reach; n <= Reach; ++n) {
      const StencilCell<T> cell = cell_at(mass_flux > 0 ? n - 1 : -n);
      cells[Reach + n] = cell.values;
      per_density[Reach + n] = cell.per_density;
    }
  }

  NATAL_INLINE T amount_in(int n, int offset) const { return cells[Reach + n][offset]; }
  NATAL_INLINE T fraction_in(int n, int offset) const { return amount_in(n, offset) * per_density[Reach + n]; }

  /// From the upwind cell to the face.
  NATAL_INLINE T fraction_slope(int offset) const {
    return first_order ? 0 : rise_of_fraction<T, Reach>(limiter, [&](int n) { return fraction_in(n, offset); });
  }

  NATAL_INLINE T fraction(int offset) const { return fraction_in(0, offset) + fraction_slope(offset); }

  NATAL_INLINE T amount(int offset) const {
    const auto w = [&](int n) { return amount_in(n, offset); };
    return first_order ? w(0) : amount_on_face<T, Reach>(limiter, reconstruction, w);
  }
};

/// The fluxes of the advected variables through one face.
template <class T, int Reach>
struct ScalarFluxes {
  UpwindStencil<T, Reach> stencil;
  ScalarPlan plan;
  int stride;
  T first_element = 0, second_element = 0;  ///< the sums of their fractions
  T of_rising = 1, of_falling = 1;          ///< how much of their slopes the parts of a whole keep

  template <class CellAt>
  NATAL_INLINE ScalarFluxes(const Stage<T>& stage, const ScalarPlan& plan, Place above, int axis, const CellAt& cell_at)
      : stencil(stage, above, axis, cell_at), plan(plan), stride(stage.input.layout.cells()) {
    for (int n = 0; n < plan.species.count; ++n) {
      const T fraction = stencil.fraction((plan.first + n) * stride);
      first_element += plan.species.element(n) == 0 ? fraction : T(0);
      second_element += plan.species.element(n) == 0 ? T(0) : fraction;
    }
    if (plan.first_part < plan.end_part) balance_parts();
  }

  /// Where the parts do add up to 1, their slopes must add up to 0. Flattening those on the side that has too much
  /// keeps each part within its neighbours' range.
  NATAL_INLINE void balance_parts() {
    constexpr T tolerance = 1e-3;
    T rising = 0, falling = 0, wholes[3] = {};
    for (int n = plan.first_part; n < plan.end_part; ++n) {
      const T slope = stencil.fraction_slope(n * stride);
      rising += larger(slope, T(0));
      falling -= smaller(slope, T(0));
      NATAL_UNROLL
      for (int cell = 0; cell < 3; ++cell) wholes[cell] += stencil.fraction_in(cell - 1, n * stride);
    }
    if (magnitude(wholes[0] - 1) + magnitude(wholes[1] - 1) + magnitude(wholes[2] - 1) > tolerance) return;
    if (rising > falling) of_rising = falling / rising;
    if (falling > rising) of_falling = rising / falling;
  }

  NATAL_INLINE T operator()(int variable) const {
    if (variable == plan.entropy)
      return stencil.mass_flux *
             entropy_per_mass<T>(stencil.amount(variable * stride), stencil.amount(0), stencil.amount_in(0, 0));
    T slope = stencil.fraction_slope(variable * stride);
    if (variable >= plan.first_part && variable < plan.end_part) slope *= slope > 0 ? of_rising : of_falling;
    const T flux = stencil.mass_flux * (stencil.fraction_in(0, variable * stride) + slope);
    if (variable >= plan.first + plan.species.count) return flux;
    return ratio(flux, plan.species.element(variable - plan.first) == 0 ? first_element : second_element);
  }
};

/// Each cell finds the fluxes through all its faces, so cells need nothing from one another.
template <class T, int Reach>
struct AdvectScalars {
  Stage<T> stage;
  ScalarPlan plan;

  NATAL_INLINE void operator()(int slot, int cell) const {
    const Layout& layout = stage.input.layout;
    const Int3 at = unflatten(cell, layout.size);
    const std::size_t first = std::size_t(slot) * layout.values() + cell;
    const T* sum = stage.input.data;  // so far
    const auto add_axis = [&](int axis) {
      const auto fluxes_below = [&](Int3 above) {
        const auto cell_at = [&](int n) { return StencilCell<T>::at(stage.input, slot, above + n * unit(axis)); };
        return ScalarFluxes<T, Reach>(stage, plan, {slot, above}, axis, cell_at);
      };
      const ScalarFluxes<T, Reach> lower = fluxes_below(at), upper = fluxes_below(at + unit(axis));
      T *lower_record = stage.records.flux(slot, axis, at),
        *upper_record = stage.records.flux(slot, axis, at + unit(axis));
      const bool last = axis == 2 || !layout.active[next_axis(axis)];
      for (int n = plan.first; n < layout.variables; ++n) {
        const int offset = n * layout.cells();
        const T in = lower(n), out = upper(n);
        if (lower_record != nullptr) lower_record[n * stage.records.plane()] = in;
        if (upper_record != nullptr) upper_record[n * stage.records.plane()] = out;
        const T stepped = sum[first + offset] + stage.courant[axis] * (in - out);
        stage.output[first + offset] = last ? advanced(stage, stage.start, first + offset, stepped) : stepped;
      }
      sum = stage.output;
    };
    if constexpr (Reach > 1) {  // too long to unroll
      for (int axis = 0; axis < order_of(layout.active); ++axis) add_axis(axis);
    } else {
      NATAL_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (layout.active[axis]) add_axis(axis);
      }
    }
  }
};

/// The same for a CPU. It walks along each line of a block's cells, and so finds each cell and each flux once.
template <class T, int Reach, int Axis>
[[gnu::flatten]] void advect_along_lines(const Stage<T>& shared, const ScalarPlan plan, int slot) {
  const Stage<T> stage = shared;  // so that the compiler knows it stays the same
  const Layout& layout = stage.input.layout;
  if (!layout.active[Axis]) return;
  constexpr int side = Reach + 1;
  const bool last = Axis == 2 || !layout.active[next_axis(Axis)];
  const T* sum = Axis == 0 ? stage.input.data : stage.output;  // so far
  Int3 lines = layout.size;
  lines[Axis] = 1;
  std::vector<StencilCell<T>> line(layout.size[Axis] + 2 * side);
  std::vector<T> inflow(layout.variables);
  for (int number = 0; number < volume(lines); ++number) {
    const Int3 start = unflatten(number, lines);
    for (int n = 0; n < int(line.size()); ++n)
      line[n] = StencilCell<T>::at(stage.input, slot, start + (n - side) * unit(Axis));
    for (int face = 0; face <= layout.size[Axis]; ++face) {
      const Int3 above = start + face * unit(Axis);
      const ScalarFluxes<T, Reach> fluxes(stage, plan, {slot, above}, Axis,
                                          [&](int n) { return line[side + face + n]; });
      T* record = face == 0 || face == layout.size[Axis] ? stage.records.flux(slot, Axis, above) : nullptr;
      for (int n = plan.first; n < layout.variables; ++n) {
        const T out = fluxes(n), in = std::exchange(inflow[n], out);
        if (record != nullptr) record[n * stage.records.plane()] = out;
        if (face == 0) continue;
        const std::size_t below = std::size_t(slot) * layout.values() + layout.cell(n, above - unit(Axis));
        const T stepped = sum[below] + stage.courant[Axis] * (in - out);
        stage.output[below] = last ? advanced(stage, stage.start, below, stepped) : stepped;
      }
    }
  }
}

template <class T, int Reach>
void advect_blocks(Device device, const Stage<T>& stage, const ScalarPlan& plan, int blocks, bool along_lines) {
  const int cells = stage.input.layout.cells();
  if (!along_lines) return exec::for_each(device, blocks, cells, AdvectScalars<T, Reach>{stage, plan});
#pragma omp parallel for if (std::int64_t{blocks} * cells > exec::items_worth_threads)
  for (int slot = 0; slot < blocks; ++slot) {
    advect_along_lines<T, Reach, 0>(stage, plan, slot);
    advect_along_lines<T, Reach, 1>(stage, plan, slot);
    advect_along_lines<T, Reach, 2>(stage, plan, slot);
  }
}

template <class T>
void advect_scalars(Device device, const Stage<T>& stage, const FluidSettings& settings, int blocks,
                    ScalarWatch watch) {
  const ScalarPlan plan{settings.first_scalar(), settings.dual_energy ? stage.input.layout.variables - 1 : 0,
                        settings.species, settings.first_scalar() + settings.parts.first,
                        settings.first_scalar() + settings.parts.end};
  if constexpr (exec::has_cuda) {
    // All ranks have marks or none has, so they choose alike.
    if (device == Device::gpu && settings.scheme.fused && stage.input.layout.size == Int3{16, 16, 16} &&
        (plan.species.count == 0 || stage.reconstruction == Reconstruction::linear) &&
        plan.first_part == plan.end_part && stage.marks == nullptr)
      return march_scalars_on_gpu(stage, plan, blocks, watch);
  }
  watch.give_up();
  if (device == Device::cpu && settings.scheme.fused && advect_scalars_in_packs(stage, plan, blocks)) return;
  const bool along_lines = device == Device::cpu && settings.scheme.fused;
  stage.reconstruction == Reconstruction::linear
      ? advect_blocks<T, 1>(device, stage, plan, blocks, along_lines)
      : advect_blocks<T, reach_of(Reconstruction::ppm)>(device, stage, plan, blocks, along_lines);
}

template void advect_scalars(Device, const Stage<float>&, const FluidSettings&, int, ScalarWatch);
template void advect_scalars(Device, const Stage<double>&, const FluidSettings&, int, ScalarWatch);

}  // namespace natal
