#include <vector>

#include "exec/phases.hpp"
#include "exec/prefetch.hpp"
#include "mesh/cubes.hpp"
#include "physics/fluid/entropy.hpp"
#include "physics/fluid/stage/pieces.hpp"

namespace natal {

template <class T>
struct ChoosePressure {
  static constexpr bool is_long = true;
  FluidView<T> input, output;

  /// Differences between the neighbours on either side of a cell.
  struct Surroundings {
    double squared_shear = 0, convergence = 0;
    bool pressure_jumps = false;
  };

  struct Neighbour {
    Double3 velocity;
    double entropy;
  };

  NATAL_INLINE Neighbour neighbour(int slot, Int3 at) const {
    const StoredCell<T> cell(input.field, {slot, at});
    const auto u = [&](int n) { return double(cell.block[input.field.layout.cell(n, cell.at)]); };
    return {inverse(u(density_index)) * Double3{u(motion_index), u(motion_index + 1), u(motion_index + 2)},
            u(input.entropy)};
  }

  template <class NeighbourAt>
  NATAL_INLINE Surroundings surroundings(Int3 at, const NeighbourAt& neighbour_at) const {
    constexpr double jump = 1.1;  // a sixth in pressure
    Surroundings around;
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step = unit(axis) * input.field.layout.active;
      const Neighbour below = neighbour_at(at - step), above = neighbour_at(at + step);
      const Double3 change = above.velocity - below.velocity;
      const double low = below.entropy, high = above.entropy;
      around.squared_shear += dot(change, change);
      around.convergence -= change[axis];
      around.pressure_jumps = around.pressure_jumps || larger(low, high) > jump * smaller(low, high);
    }
    return around;
  }

  NATAL_INLINE Largest operator()(int slot, int cell) const {
    return choose(output.place(slot, cell), [&](Int3 at) { return neighbour(slot, at); });
  }

  /// The same for a CPU, which first gathers the block and its rim, and so finds each velocity once.
  [[gnu::flatten]] Largest of_block(int slot) const {
    const Int3 size = input.field.layout.size, rim = input.field.layout.active, padded = size + 2 * rim;
    std::vector<Neighbour> gathered(volume(padded));
    for (int z = -rim.z, n = 0; z < size.z + rim.z; ++z) {
      for (int y = -rim.y; y < size.y + rim.y; ++y) {
        for (int x = -rim.x; x < size.x + rim.x; ++x, ++n) {
          const int outside = (x < 0 || x >= size.x) + (y < 0 || y >= size.y) + (z < 0 || z >= size.z);
          if (outside <= 1) gathered[n] = neighbour(slot, {x, y, z});
        }
      }
    }
    Largest fastest;
    for (int cell = 0; cell < volume(size); ++cell)
      fastest =
          fastest + choose(output.place(slot, cell), [&](Int3 at) { return gathered[flatten(at + rim, padded)]; });
    return fastest;
  }

  template <class NeighbourAt>
  NATAL_INLINE Largest choose(Place place, const NeighbourAt& neighbour_at) const {
    Primitive<double> w = output.primitive(place);
    const Surroundings around = surroundings(place.at, neighbour_at);
    if (!(w.density > 0) || !std::isfinite(w.pressure)) return {HUGE_VAL};
    const double by_energy = w.pressure;
    T& entropy = output.variable(output.entropy, place);
    if (!std::isfinite(entropy)) entropy = 0;  // the energy then decides
    // The error is the kinetic energy of the change in velocity over one cell.
    bool by_entropy = output.recall_pressure(place, w, 0.125 * w.density * around.squared_shear);
    const bool shocked =
        around.pressure_jumps && around.convergence > 0 && w.density * square(around.convergence) > 0.01 * w.pressure;
    // Always taking the higher pressure would turn errors of either sign into heat.
    if (shocked && by_energy > 0.5 * w.pressure) {
      w.pressure = by_energy;
      by_entropy = false;
    }
    if (!(w.pressure > 0)) return {HUGE_VAL};
    if (by_entropy) {
      output.variable(heat_index, place) = T(output.gas().energy(w));
    } else {
      output.remember_pressure(place, w.pressure);
    }
    return {output.signal_speed(w)};
  }
};

/// The same for a GPU and a cube. A thread block goes up through it, and shares the velocities of three planes while it
/// fetches those of a fourth. See exec/team.cuh.
template <class T>
struct ChooseInCube {
  using Neighbour = typename ChoosePressure<T>::Neighbour;
  static constexpr int edge = usual_edge, pitch = edge + 2, threads = edge * edge, blocks_per_processor = 4;
  struct Shared {
    double planes[4][4][pitch * pitch];  // by plane in turn: the velocity and the entropy
    double speeds[threads];
  };

  ChoosePressure<T> choice;
  Largest* speeds;

  NATAL_INLINE static double* stored(Shared& shared, Int3 at) {
    return &shared.planes[at.z & 3][0][(at.y + 1) * pitch + at.x + 1];
  }

  template <class Team>
  NATAL_INLINE void operator()(const Team& team, Shared& shared, Int3 job) const {
    constexpr int stride = pitch * pitch;
    ChoosePressure<T> known = choice;
    assume_cubes(known.input.field.layout);
    known.output.field.layout = known.input.field.layout;
    const int slot = job.x;
    const auto share = [&](Int3 at) {
      const Neighbour cell = known.neighbour(slot, at);
      NATAL_UNROLL
      for (int n = 0; n < 4; ++n) stored(shared, at)[n * stride] = n < 3 ? cell.velocity[n] : cell.entropy;
    };
    const auto shared_cell = [&](Int3 at) {
      const double* cell = stored(shared, at);
      return Neighbour{{cell[0], cell[stride], cell[2 * stride]}, cell[3 * stride]};
    };
    NATAL_KEEP_ROLLED
    for (int k = -3; k < edge; ++k) {
      team.in_step([&](int thread) {
        const int i = thread % edge, j = thread / edge, rim = j % 2 * (edge + 1) - 1;
        // The threads of each row ask for one variable each, which they will read two planes on.
        const auto prefetch = [&](const FluidView<T>& gas, int member, int plane) {
          if (member >= 0 && member <= field_index && plane < edge)
            exec::prefetch_on_gpu(&gas.variable(member < field_index ? member : gas.entropy, {slot, {0, j, plane}}));
        };
        if (i != heat_index) prefetch(known.input, i, k + 4);
        if (k >= -2) prefetch(known.output, i - edge / 2, k + 2);
        if (const Layout& layout = known.output.field.layout; layout.faces && i < 3 && k >= -2 && k + 2 < edge)
          exec::prefetch_on_gpu(known.output.field.block(slot) + layout.face(i, {edge / 2, j, k + 2}));
        if (k + 2 <= edge) share({i, j, k + 2});
        if (j < 4 && k + 2 >= 0 && k + 2 < edge) share(j < 2 ? Int3{i, rim, k + 2} : Int3{rim, i, k + 2});
        shared.speeds[thread] =
            k < 0 ? 0 : larger(shared.speeds[thread], known.choose({slot, {i, j, k}}, shared_cell).value);
      });
    }
    for (int width = threads / 4; width > 0; width /= 4) {
      team.in_step([&](int thread) {
        for (int n = 1; n < 4 && thread < width; ++n)
          shared.speeds[thread] = larger(shared.speeds[thread], shared.speeds[thread + n * width]);
        if (thread == 0 && width == 1) speeds[slot] = {shared.speeds[0]};
      });
    }
  }
};

template <class T>
std::span<const Largest> choose_pressures(const FluidState<T>& state, int level, const Field<T>& input,
                                          const Field<T>& output) {
  const int blocks = state.mesh[level].blocks;
  Largest* speeds = state.template room_for<Largest>(blocks);
  const ChoosePressure<T> choice{state.view(level, input), state.view(level, output)};
  if (state.device() == Device::cpu && state.settings.scheme.fused) {
#pragma omp parallel for firstprivate(choice) if (std::int64_t{blocks} * state.block_cells() > \
                                                  exec::items_worth_threads)
    for (int slot = 0; slot < blocks; ++slot) speeds[slot] = choice.of_block(slot);
  } else if (state.settings.scheme.fused && state.layout().size == usual_edge * Int3{1, 1, 1}) {
    exec::run_in_phases(state.device(), blocks, ChooseInCube<T>{choice, speeds});
  } else {
    exec::reduce_groups(state.device(), blocks, state.block_cells(), speeds, choice);
  }
  return state.wait_for(speeds, blocks);
}

template std::span<const Largest> choose_pressures(const FluidState<float>&, int, const Field<float>&,
                                                   const Field<float>&);
template std::span<const Largest> choose_pressures(const FluidState<double>&, int, const Field<double>&,
                                                   const Field<double>&);

}  // namespace natal
