#include <algorithm>

#include "comm/totals.hpp"
#include "exec/kernel_log.hpp"
#include "mesh/block_parts.hpp"
#include "mesh/cubes.hpp"
#include "physics/gravity/coupling.hpp"
#include "physics/gravity/passes.hpp"

namespace natal {

static exec::Work bytes_for_each_cell(const Mesh& mesh, int level, double bytes) {
  return {bytes * mesh[level].blocks * volume(mesh.geometry().block)};
}

/// A block's first density, and the sum of the differences from it. In nearly uniform gas the rounding of a plain sum
/// would be a source that no periodic potential has.
struct DensitySum {
  double first = 0, differences = 0;
  NATAL_INLINE DensitySum operator+(const DensitySum& o) const {
    return {first + o.first, differences + o.differences};
  }
};

template <class T>
struct DensityTerm {
  TotalDensity<T> density;
  NATAL_INLINE DensitySum operator()(int slot, int cell) const {
    return {cell == 0 ? density(slot, 0) : 0, density(slot, cell) - density(slot, 0)};
  }
};

template <class T>
void sum_density(const GravityContext<T>& context, int level, const double* matter, bool leaves, double weight,
                 ExactSum& sum) {
  const int blocks = context.mesh[level].blocks;
  DensitySum* room = context.template room_for<DensitySum>(blocks);
  exec::reduce_groups(context.device(), blocks, context.block_cells(), room, DensityTerm<T>{{context, level, matter}});
  for (int slot = 0; const DensitySum& block : context.wait_for(room, blocks)) {
    if (!context.mesh.is_leaf(level, slot++) && leaves) continue;
    sum.add(weight * block.first * context.block_cells());
    sum.add(weight * block.differences);
  }
}

template <class T>
struct SetSource {
  TotalDensity<T> density;
  double factor, offset;
  const double* defect;
  double* source;

  NATAL_INLINE void operator()(int slot, int cell) const {
    const std::size_t n = std::size_t(slot) * density.gas.layout.cells() + cell;
    source[n] = factor * (density(slot, cell) - offset) - (defect != nullptr ? defect[n] : 0);
  }
};

template <class T>
void set_source(const GravityContext<T>& context, int level, const double* matter, double factor, double offset,
                const double* defect, double* source) {
  const exec::Timed timed("gravity's source", bytes_for_each_cell(context.mesh, level, 8 + sizeof(T)));
  exec::for_each(context.device(), context.mesh[level].blocks, context.block_cells(),
                 SetSource<T>{{context, level, matter}, factor, offset, defect, source});
}

/// The accelerations on a cell's two faces across an axis, times dx along x.
struct FacePulls {
  double lower, upper;

  template <int N>
  NATAL_INLINE FacePulls(const Cross<double, N>& potential, int n, int axis, double aspect)
      : lower(aspect * potential.rise(2 * axis, n)), upper(-aspect * potential.rise(2 * axis + 1, n)) {}
  NATAL_INLINE double centre() const { return 0.5 * (lower + upper); }
};

struct FindAcceleration {
  Potential potential;
  Double3 scale;
  FieldView<double> field;

  NATAL_INLINE void operator()(int slot, int cell) const {
    const Cross<double, 1> around = potential.cross<1>(slot, unflatten(cell, field.layout.size));
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      field.block(slot)[axis * field.layout.cells() + cell] = FacePulls(around, 0, axis, scale[axis]).centre();
  }
};

void find_acceleration(const Mesh& mesh, int level, const Potential& potential, double factor,
                       const FieldView<double>& field) {
  const Double3 scale = (factor / mesh.geometry().spacing(level).x) * mesh.geometry().aspect();
  exec::for_each(mesh.device(), mesh[level].blocks, field.layout.cells(), FindAcceleration{potential, scale, field});
}

struct Kicked {
  double speed = 0;  ///< the fastest signal; infinite if a cell is unsound
  Double3 twice_mean_force{0, 0, 0};

  NATAL_INLINE Kicked operator+(const Kicked& other) const {
    return {larger(speed, other.speed), twice_mean_force + other.twice_mean_force};
  }
};

/// All of a cell's loads come before its first store.
template <class T>
struct CorrectStep {
  static constexpr bool is_long = true;
  static constexpr int blocks_per_processor_on_cubes = 2;
  FluidView<T> end;
  FieldView<T> start, middle, first_flux, second_flux;
  const T* earlier;  ///< the state at the step's start
  Potential now;
  double *values_before, *ghosts_before;
  double half_courant;
  bool finds_speed;
  BlockParts parts;

  NATAL_INLINE void assume_cubes() {
    natal::assume_cubes(end.field.layout);
    natal::assume_cubes(now.shape);
    natal::assume_cubes(first_flux.layout);
    first_flux.layout.variables = 0;
    first_flux.layout.faces = true;
    second_flux.layout = first_flux.layout;
  }

  NATAL_INLINE Kicked operator()(int part, int item) const {
    const Layout& layout = end.field.layout;
    const int slot = parts.slot(part), cell = parts.cell(part, item);
    const Place place = end.place(slot, cell);
    const auto in = [&](const T* copy, int n) -> double {
      return copy[std::size_t(slot) * layout.values() + n * layout.cells() + cell];
    };
    const double start_density = earlier != nullptr ? in(earlier, density_index) : 0;
    const double middle_density = in(middle.data, density_index);
    Conserved<double> u = end.conserved(place, finds_speed);
    double momenta[3] = {}, fluxes[3][2] = {};
    if (end.ideal) {
      NATAL_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        momenta[axis] = in(start.data, motion_index + axis) + in(middle.data, motion_index + axis);
        NATAL_UNROLL
        for (int upper = 0; upper < 2; ++upper) {
          const int n = first_flux.layout.face(axis, place.at + upper * unit(axis) * layout.active);
          fluxes[axis][upper] = double(first_flux.block(slot)[n]) + second_flux.block(slot)[n];
        }
      }
    }
    const Cross<double, 1> before = Potential{now.shape, values_before, ghosts_before}.cross<1>(slot, place.at),
                           after = now.cross<1>(slot, place.at);
    Kicked result;
    double work = 0;
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!layout.active[axis]) continue;
      const FacePulls was(before, 0, axis, end.aspect[axis]), is(after, 0, axis, end.aspect[axis]);
      u.momentum[axis] = T(u.momentum[axis] + half_courant * (u.density * is.centre() - middle_density * was.centre()));
      result.twice_mean_force[axis] = start_density * was.centre() + u.density * is.centre();
      work += 0.25 * (fluxes[axis][0] * (was.lower + is.lower) + fluxes[axis][1] * (was.upper + is.upper)) -
              momenta[axis] * was.centre();
    }
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) end.variable(motion_index + axis, place) = T(u.momentum[axis]);
    if (end.ideal) u.energy = end.variable(heat_index, place) = T(u.energy + half_courant * work);
    if (!finds_speed) return result;
    const Primitive<double> w = end.primitive(u);
    const bool sound = w.density > 0 && w.pressure > 0 && std::isfinite(w.pressure + dot(w.velocity, w.velocity));
    result.speed = sound ? end.signal_speed(w) : HUGE_VAL;
    return result;
  }
};

template <class T>
void correct_step(FluidState<T>& state, int level, double dt, const Potential& before, const Potential& now,
                  std::array<ExactSum, 3>* impulse) {
  FluidLevel<T>& gas = state.levels[level];
  const Mesh& mesh = state.mesh;
  const StageAverages<T>& stages = state.stage_averages;
  const BlockParts parts(mesh, level);
  const CorrectStep<T> body{state.view(level),
                            stages.states[0],
                            stages.states[1],
                            stages.mass_fluxes[0],
                            stages.mass_fluxes[1],
                            impulse != nullptr ? gas.before.data() : nullptr,
                            now,
                            before.values,
                            before.ghosts,
                            0.5 * dt * state.units.velocity / mesh.geometry().spacing(level).x,
                            !state.settings.dual_energy && !state.settings.floors.any(),
                            parts};
  Kicked* room = state.template room_for<Kicked>(parts.count);
  {
    const int numbers = (body.end.ideal ? 22 : 8) + (state.settings.scheme.magnetised ? 3 : 0);
    const exec::Timed timed("gravity's kick and work", bytes_for_each_cell(mesh, level, 16 + numbers * sizeof(T)));
    reduce_blocks(state.device(), mesh.geometry().block, parts.count, parts.cells, room, body);
  }
  const double scale = body.half_courant * mesh.geometry().cell_volume(level) / mesh.geometry().cell_volume(0);
  double speed = 0;
  for (int group = 0; const Kicked& part : state.wait_for(room, parts.count)) {
    speed = std::max(speed, part.speed);
    if (impulse == nullptr || !mesh.is_leaf(level, parts.slot(group++))) continue;
    for (int axis = 0; axis < 3; ++axis) (*impulse)[axis].add(scale * part.twice_mean_force[axis]);
  }
  speed = body.finds_speed ? comm::maximum(speed) : HUGE_VAL;
  std::isfinite(speed) ? gas.report_fastest_signal(speed) : gas.report_unexamined_change();
}

struct BlockAttraction {
  double density = 0, squared_acceleration = 0, energy = 0;

  NATAL_INLINE BlockAttraction operator+(const BlockAttraction& other) const {
    return {larger(density, other.density), larger(squared_acceleration, other.squared_acceleration),
            energy + other.energy};
  }
};

template <class T, int N>
struct StoreAcceleration {
  TotalDensity<T> density;
  Potential potential;
  Double3 aspect;
  FieldView<T> field;
  Places places{potential.shape.size / Int3{N, 1, 1}};

  NATAL_INLINE BlockAttraction operator()(int slot, int run) const {
    const Int3 at = Int3{N, 1, 1} * places(run);
    const Cross<double, N> around = potential.cross<N>(slot, at);
    const Run<double, N>& value = around.value;
    BlockAttraction result;
    NATAL_UNROLL
    for (int n = 0; n < N; ++n)
      result = result + BlockAttraction{density.of_gas(slot, N * run + n), 0, density(slot, N * run + n) * value.at[n]};
    if (field.data == nullptr) return result;

    Run<T, N> stored[3];
    NATAL_UNROLL
    for (int n = 0; n < N; ++n) {
      const auto beside = [&](int side) { return around.rest(side, n) + around.own(side, n) * value.at[n]; };
      const Double3 pull =
          0.5 * (aspect * Double3{beside(0) - beside(1), beside(2) - beside(3), beside(4) - beside(5)});
      result.squared_acceleration = larger(result.squared_acceleration, dot(pull, pull));
      NATAL_UNROLL
      for (int axis = 0; axis < 3; ++axis) stored[axis].at[n] = T(pull[axis]);
    }
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      Run<T, N>::from(field.block(slot) + axis * field.layout.cells() + N * run) = stored[axis];
    return result;
  }
};

template <class T>
Attraction store_acceleration(const GravityContext<T>& context, int level, const double* matter,
                              const Potential& potential) {
  const Mesh& mesh = context.mesh;
  FieldView<T> field{nullptr, Layout::of(mesh.geometry(), 3), nullptr};
  if (context.gas != nullptr) {
    context.gas->levels[level].gravity.fit(mesh[level]);
    field = context.gas->levels[level].gravity.on(mesh[level]);
  }
  BlockAttraction* room = context.template room_for<BlockAttraction>(mesh[level].blocks);
  const auto in_runs = [&]<int N>() {
    const exec::Timed timed("gravity's acceleration",
                            bytes_for_each_cell(context.mesh, level, context.gas == nullptr ? 16 : 8 + 4 * sizeof(T)));
    exec::reduce_groups(context.device(), mesh[level].blocks, context.block_cells() / N, room,
                        StoreAcceleration<T, N>{{context, level, matter}, potential, mesh.geometry().aspect(), field});
  };
  has_runs_of_four(potential.shape) ? in_runs.template operator()<4>() : in_runs.template operator()<1>();

  Attraction result;
  BlockAttraction all;
  const double cell_volume = mesh.geometry().cell_volume(level);
  for (int slot = 0; const BlockAttraction& block : context.wait_for(room, mesh[level].blocks)) {
    all = all + block;
    if (mesh.is_leaf(level, slot++)) result.density_times_potential.add(cell_volume * block.energy);
  }
  std::array largest{all.density, all.squared_acceleration};
  comm::maximum(largest);
  result.largest_density = largest[0];
  result.largest_acceleration = std::sqrt(largest[1]) / mesh.geometry().spacing(level).x;
  return result;
}

template void sum_density(const GravityContext<float>&, int, const double*, bool, double, ExactSum&);
template void set_source(const GravityContext<float>&, int, const double*, double, double, const double*, double*);
template void sum_density(const GravityContext<double>&, int, const double*, bool, double, ExactSum&);
template void set_source(const GravityContext<double>&, int, const double*, double, double, const double*, double*);
template void correct_step(FluidState<float>&, int, double, const Potential&, const Potential&,
                           std::array<ExactSum, 3>*);
template void correct_step(FluidState<double>&, int, double, const Potential&, const Potential&,
                           std::array<ExactSum, 3>*);
template Attraction store_acceleration(const GravityContext<float>&, int, const double*, const Potential&);
template Attraction store_acceleration(const GravityContext<double>&, int, const double*, const Potential&);

}  // namespace natal
