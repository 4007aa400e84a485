#include "exec/launch.hpp"
#include "fluid/scalars.hpp"
#include "fluid/stage/cell.hpp"

namespace natal {

/// The upwind cell of a face, with the cells behind it and ahead of it.
template <class T>
struct UpwindStencil {
  const T* cells[3];
  T per_density[3];
  T mass_flux;
  bool first_order;

  NATAL_INLINE UpwindStencil(const Stage<T>& stage, Place above, int axis) {
    const Layout& layout = stage.input.layout;
    mass_flux = *kept_mass_flux(stage, layout, above, axis);
    first_order = stage.marks != nullptr && is_marked(stage, layout, above, axis);
    NATAL_UNROLL
    for (int n = 0; n < 3; ++n) {
      const Place place = stage.input.locate(above.slot, above.at + (mass_flux > 0 ? n - 2 : 1 - n) * unit(axis));
      cells[n] = stage.input.block(place.slot) + layout.cell(0, place.at);
      per_density[n] = inverse(*cells[n]);
    }
  }

  NATAL_INLINE T flux(int offset, Limiter limiter) const {
    const T behind = cells[0][offset] * per_density[0], middle = cells[1][offset] * per_density[1];
    const T ahead = cells[2][offset] * per_density[2];
    const T half_slope = with_limiter(limiter, [&](auto limit) { return limit(middle - behind, ahead - middle); });
    return mass_flux * (first_order ? middle : middle + half_slope);
  }
};

template <class T>
void advect_scalars(Device device, const Stage<T>& arguments, int first_scalar, int blocks) {
  const Stage<T> stage = arguments;
  exec::for_each(
      device, blocks, stage.input.layout.cells(), NATAL_LAMBDA(int slot, int cell) {
        const Layout& layout = stage.input.layout;
        const Int3 at = unflatten(cell, layout.size);
        const std::size_t first = std::size_t(slot) * layout.values() + cell;
        const T* sum = stage.input.data;  // so far
        NATAL_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          if (!layout.active[axis]) continue;
          const UpwindStencil<T> lower(stage, {slot, at}, axis), upper(stage, {slot, at + unit(axis)}, axis);
          T *lower_record = stage.records.flux(slot, axis, at),
            *upper_record = stage.records.flux(slot, axis, at + unit(axis));
          const bool last = axis == 2 || !layout.active[next_axis(axis)];
          for (int n = first_scalar; n < layout.variables; ++n) {
            const int offset = n * layout.cells();
            const T in = lower.flux(offset, stage.limiter), out = upper.flux(offset, stage.limiter);
            if (lower_record != nullptr) lower_record[n * stage.records.plane()] = in;
            if (upper_record != nullptr) upper_record[n * stage.records.plane()] = out;
            const T stepped = sum[first + offset] + stage.courant[axis] * (in - out);
            stage.output[first + offset] = last ? advanced(stage, stage.start, first + offset, stepped) : stepped;
          }
          sum = stage.output;
        }
      });
}

template void advect_scalars(Device, const Stage<float>&, int, int);
template void advect_scalars(Device, const Stage<double>&, int, int);

}  // namespace natal
