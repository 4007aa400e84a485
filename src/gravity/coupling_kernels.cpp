#include "comm/totals.hpp"
#include "exec/launch.hpp"
#include "gravity/coupling.hpp"

namespace natal {

template <class T>
double mean_density(const FluidState<T>& state, int base, int top) {
  const Mesh& mesh = state.mesh;
  ExactSum sum;
  double weight = 1;
  for (int level = base; level <= top; ++level, weight /= mesh.geometry().children()) {
    const FieldView<T> field = state.view(level).field;
    double* room = state.template room_for<double>(mesh[level].blocks);
    exec::reduce_groups(
        state.device(), mesh[level].blocks, state.block_cells(), room,
        NATAL_LAMBDA(int slot, int cell) { return double(field.block(slot)[cell]); });
    for (int slot = 0; const double block : state.wait_for(room, mesh[level].blocks)) {
      if (mesh.is_leaf(level, slot++) || level == top) sum.add(weight * block);
    }
  }
  return comm::totals<1>({sum})[0] / (double(mesh.tree()[base].size()) * state.block_cells());
}

template <class T>
void set_source(const FluidState<T>& state, int level, double factor, double offset, const double* defect,
                double* source) {
  const FieldView<T> field = state.view(level).field;
  exec::for_each(
      state.device(), state.mesh[level].blocks, state.block_cells(), NATAL_LAMBDA(int slot, int cell) {
        const std::size_t n = std::size_t(slot) * field.layout.cells() + cell;
        source[n] = factor * (field.block(slot)[cell] - offset) - (defect != nullptr ? defect[n] : 0);
      });
}

/// The accelerations on a cell's two faces across an axis, times dx along x.
struct FacePulls {
  double lower, upper;

  NATAL_INLINE FacePulls(const Potential& potential, Place cell, int axis, double aspect)
      : lower(aspect * potential.rise(cell.slot, cell.at, axis, -1)),
        upper(-aspect * potential.rise(cell.slot, cell.at, axis, 1)) {}
  NATAL_INLINE double centre() const { return 0.5 * (lower + upper); }
};

template <class T>
void correct_step(const FluidState<T>& state, int level, double dt, const Potential& old_view,
                  const Potential& new_view) {
  const FluidLevel<T>& gas = state.levels[level];
  const FluidView<T> end = state.view(level), start = state.view(level, gas.before),
                     middle = state.view(level, gas.middle);
  const FieldView<T> first_flux = state.mass_fluxes[0].on(state.mesh[level]),
                     second_flux = state.mass_fluxes[1].on(state.mesh[level]);
  const Potential before = old_view, now = new_view;
  const double half_courant = 0.5 * dt * state.units.velocity / state.mesh.geometry().spacing(level).x;
  exec::for_each(
      state.device(), state.mesh[level].blocks, state.block_cells(), NATAL_LAMBDA(int slot, int cell) {
        const Place place = end.place(slot, cell);
        const double density = end.variable(density_index, place),
                     middle_density = middle.variable(density_index, place);
        Double3 kick{0, 0, 0};
        double work = 0;
        NATAL_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          if (!now.shape.active[axis]) continue;
          const FacePulls was(before, place, axis, end.aspect[axis]), is(now, place, axis, end.aspect[axis]);
          kick[axis] = density * is.centre() - middle_density * was.centre();
          if (!end.ideal) continue;
          const auto flux = [&](Int3 at) {
            const int n = first_flux.layout.face(axis, at);
            return double(first_flux.block(slot)[n]) + second_flux.block(slot)[n];
          };
          const double momenta =
              double(start.variable(motion_index + axis, place)) + middle.variable(motion_index + axis, place);
          work +=
              0.25 * (flux(place.at) * (was.lower + is.lower) + flux(place.at + unit(axis)) * (was.upper + is.upper)) -
              momenta * was.centre();
        }
        const Conserved<double> u = end.conserved(place);
        end.set(place, {u.density, u.momentum + half_courant * kick, u.energy + half_courant * work, {}});
      });
}

struct BlockAttraction {
  double density = 0, squared_acceleration = 0, energy = 0;

  NATAL_INLINE BlockAttraction operator+(const BlockAttraction& other) const {
    return {larger(density, other.density), larger(squared_acceleration, other.squared_acceleration),
            energy + other.energy};
  }
};

template <class T>
Attraction store_acceleration(FluidState<T>& state, int level, const Potential& view) {
  const Mesh& mesh = state.mesh;
  state.levels[level].gravity.fit(mesh[level]);
  const FieldView<T> field = state.levels[level].gravity.on(mesh[level]);
  const FluidView<T> fluid = state.view(level);
  const Potential potential = view;
  BlockAttraction* room = state.template room_for<BlockAttraction>(mesh[level].blocks);
  exec::reduce_groups(
      state.device(), mesh[level].blocks, state.block_cells(), room, NATAL_LAMBDA(int slot, int cell) {
        const Place place = fluid.place(slot, cell);
        const double density = fluid.variable(density_index, place), energy = density * potential(slot, place.at);
        Double3 pull{0, 0, 0};
        NATAL_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          if (potential.shape.active[axis]) pull[axis] = FacePulls(potential, place, axis, fluid.aspect[axis]).centre();
        }
        NATAL_UNROLL
        for (int axis = 0; axis < 3; ++axis) field(axis, place) = T(pull[axis]);
        return BlockAttraction{density, dot(pull, pull), energy};
      });

  Attraction result;
  BlockAttraction all;
  const double cell_volume = mesh.geometry().cell_volume(level);
  for (int slot = 0; const BlockAttraction& block : state.wait_for(room, mesh[level].blocks)) {
    all = all + block;
    if (mesh.is_leaf(level, slot++)) result.density_times_potential.add(cell_volume * block.energy);
  }
  std::array largest{all.density, all.squared_acceleration};
  comm::maximum(largest);
  result.largest_density = largest[0];
  result.largest_acceleration = std::sqrt(largest[1]) / mesh.geometry().spacing(level).x;
  return result;
}

template <class Out>
void scale_values(Device device, int blocks, int cells, const double* values, double factor, Out* to) {
  exec::for_each(
      device, blocks, cells, NATAL_LAMBDA(int slot, int cell) {
        const std::size_t n = std::size_t(slot) * cells + cell;
        to[n] = Out(factor * values[n]);
      });
}

template double mean_density(const FluidState<float>&, int, int);
template double mean_density(const FluidState<double>&, int, int);
template void set_source(const FluidState<float>&, int, double, double, const double*, double*);
template void set_source(const FluidState<double>&, int, double, double, const double*, double*);
template void correct_step(const FluidState<float>&, int, double, const Potential&, const Potential&);
template void correct_step(const FluidState<double>&, int, double, const Potential&, const Potential&);
template Attraction store_acceleration(FluidState<float>&, int, const Potential&);
template Attraction store_acceleration(FluidState<double>&, int, const Potential&);
template void scale_values(Device, int, int, const double*, double, float*);
template void scale_values(Device, int, int, const double*, double, double*);

}  // namespace natal
