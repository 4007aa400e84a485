// A thread owns a run of four cells along x where the block allows. The passes are bound by the traffic to memory.

#include <algorithm>

#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "physics/gravity/passes.hpp"

namespace natal {

/// Runs body(slot, at) for every `stride`th cell of each block. Small blocks share a thread block.
template <class Body>
struct OverBlocks {
  Body body;
  Places places;
  Int3 stride;
  int blocks, blocks_per_group;
  bool backwards;

  NATAL_INLINE void operator()(int group, int item) const {
    const int within = blocks_per_group > 1 ? item / volume(places.extent) : 0,
              slot = group * blocks_per_group + within;
    if (slot < blocks)
      body(backwards ? blocks - 1 - slot : slot, stride * places(item - within * volume(places.extent)));
  }
};

/// A pass that goes `backwards` starts with the blocks that the one before it left in the cache.
template <class Body>
void over_blocks(Device device, const GridShape& shape, Int3 stride, const Body& body, bool backwards = false) {
  const Int3 extent = shape.size / stride;
  const int per_group = device == Device::gpu ? std::max(1, 256 / volume(extent)) : 1;
  exec::for_each(device, (shape.blocks + per_group - 1) / per_group, per_group * volume(extent),
                 OverBlocks<Body>{body, Places(extent), stride, shape.blocks, per_group, backwards});
}

/// The CPU takes runs as long as a row of the usual block, which spares three quarters of the work on links.
constexpr int cpu_run = 16;

template <class Body>
[[gnu::flatten]] void over_rows(const GridShape& shape, Int3 stride, const Body& body) {
#pragma omp parallel for firstprivate(body) if (std::int64_t{shape.blocks} * shape.cells() > \
                                                4 * exec::items_worth_threads)
  for (int slot = 0; slot < shape.blocks; ++slot) {
    for (int z = 0; z < shape.size.z; z += stride.z) {
      for (int y = 0; y < shape.size.y; y += stride.y) body(slot, {0, y, z});
    }
  }
}

/// Runs Body<4> if the grid allows, and else Body<Short>.
template <template <int> class Body, int Short, class... Arguments>
void over_runs(Device device, const GridShape& shape, Int3 stride, bool backwards, const Arguments&... arguments) {
  if (device == Device::cpu && shape.size.x == cpu_run && has_runs_of_four(shape))
    return over_rows(shape, stride, Body<cpu_run>{arguments...});
  if (has_runs_of_four(shape))
    return over_blocks(device, shape, {4, stride.y, stride.z}, Body<4>{arguments...}, backwards);
  over_blocks(device, shape, {Short, stride.y, stride.z}, Body<Short>{arguments...}, backwards);
}

constexpr Int3 every_row{1, 1, 1};

static exec::Timed time_pass(const char* name, const GridShape& shape, double bytes_for_each_cell) {
  return {name, {bytes_for_each_cell * shape.blocks * shape.cells()}};
}

template <class T>
void relax(Device device, const Pass<T>& pass) {
  const auto timed =
      time_pass(sizeof(T) == 4 ? "multigrid: relax" : "multigrid: relax a level", pass.grid.shape, 3 * sizeof(T));
  over_runs<Relax<T, false>::template Body, 2>(device, pass.grid.shape, every_row, pass.colour == 0, pass);
}
template void relax(Device, const Pass<float>&);
template void relax(Device, const Pass<double>&);

void relax_from_zero(Device device, const Pass<float>& pass) {
  const auto timed = time_pass("multigrid: relax from zero", pass.grid.shape, 8);
  over_runs<Relax<float, true>::Body, 2>(device, pass.grid.shape, every_row, true, pass);
}

template <int N>
struct RelaxInto {
  Pass<float> pass;
  double unit;
  double* potential;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    Run<double, N>& cells = Run<double, N>::from(potential + pass.grid.shape.index(slot, at));
    Run<double, N> sum = cells;
    const Run<float, N> correction = relaxed<N>(pass, slot, at, false);
    NATAL_UNROLL
    for (int n = 0; n < N; ++n) sum.at[n] += unit * correction.at[n];
    cells = sum;
  }
};

void relax_into(Device device, const Pass<float>& pass, double unit, double* potential) {
  const auto timed = time_pass("multigrid: relax and add to the potential", pass.grid.shape, 24);
  over_runs<RelaxInto, 2>(device, pass.grid.shape, every_row, pass.colour == 0, pass, unit, potential);
}

void chebyshev_step(Device device, const Correction& now, float* next, const float* source, double momentum,
                    double step) {
  const auto timed = time_pass("multigrid: Chebyshev step", now.shape, 16);
  over_blocks(device, now.shape, every_row, ChebyshevStep{now, next, source, float(momentum), float(step)});
}

void add_to_potential(Device device, const Correction& view, double unit, double* potential) {
  const Correction correction = view;
  over_blocks(
      device, correction.shape, every_row,
      NATAL_LAMBDA(int slot, Int3 at) { potential[correction.shape.index(slot, at)] += unit * correction(slot, at); });
}

template <int N>
struct StoreResidual {
  Potential potential;
  const double* source;
  double* to;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    Run<double, N>::from(to + potential.shape.index(slot, at)) = residuals<N>(potential, source, slot, at);
  }
};

void find_residual(Device device, const Potential& potential, const double* source, double* residual) {
  const auto timed = time_pass("multigrid: residual", potential.shape, 24);
  over_runs<StoreResidual, 1>(device, potential.shape, every_row, false, potential, source, residual);
}

void restrict_residual(Device device, const Correction& fine, const float* source, const GridShape& coarse,
                       float* coarse_source) {
  const auto timed = time_pass("multigrid: restrict", fine.shape, 8.5);
  over_runs<RestrictResidual, 2>(device, fine.shape, coarse.active + every_row, true, fine, source, coarse,
                                 coarse_source);
}

void add_correction(Device device, const Correction& coarse, const Correction& fine) {
  const auto timed = time_pass("multigrid: prolong", fine.shape, 8.5);
  if (has_runs_of_four(fine.shape) && (!coarse.shape.active.y || coarse.shape.layer_size() % 2 == 0))
    return over_blocks(device, fine.shape, {4, 1, 1}, AddCorrection<4>{coarse, fine});
  over_blocks(device, fine.shape, {2, 1, 1}, AddCorrection<2>{coarse, fine});
}

struct BeginCoarseProblem {
  Potential potential;
  double *source, *saved;
  const std::uint8_t* covered;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    const std::size_t n = potential.shape.index(slot, at);
    saved[n] = potential.values[n];
    if (covered[slot]) source[n] += potential.rows<1>(slot, at).laplacian.at[0];
  }
};

void begin_coarse_problem(Device device, const Potential& potential, double* source, double* saved,
                          const std::uint8_t* covered) {
  over_blocks(device, potential.shape, every_row, BeginCoarseProblem{potential, source, saved, covered});
}

struct Combine {
  static constexpr int run = 4096;
  std::size_t count;
  double* to;
  const double* from;
  double keep, take, shift;

  NATAL_INLINE void operator()(int group, int item) const {
    const std::size_t n = std::size_t(group) * run + item;
    if (n < count) to[n] = (keep != 0 ? keep * to[n] : 0) + (take != 0 ? take * from[n] : 0) + shift;
  }
};

void combine(Device device, std::size_t count, double* to, double keep, const double* from, double take, double shift) {
  const exec::Timed timed("multigrid: combine", {8.0 * double(count) * (1 + (keep != 0) + (take != 0))});
  exec::for_each(device, int((count + Combine::run - 1) / Combine::run), Combine::run,
                 Combine{count, to, from, keep, take, shift});
}

template <int N>
struct RunNorms {
  Potential potential;
  const double* source;
  float* residual;
  double unit;
  Places places{potential.shape.size / Int3{N, 1, 1}};
  double scale = 1 / (unit * potential.shape.weight.x);

  NATAL_INLINE Norms operator()(int slot, int run) const {
    const Int3 at = Int3{N, 1, 1} * places(run);
    const std::size_t index = potential.shape.index(slot, at);
    const Run<double, N> wanted = Run<double, N>::from(source + index);
    const auto [value, laplacian, diagonal] = potential.rows<N>(slot, at);
    Norms sum;
    Run<float, N> scaled;
    NATAL_UNROLL
    for (int n = 0; n < N; ++n) {
      const double left = wanted.at[n] - laplacian.at[n];
      sum = sum + Norms{square(left), square(wanted.at[n]), square(diagonal.at[n] * value.at[n]), value.at[n]};
      scaled.at[n] = float(scale * left);
    }
    if (residual != nullptr) Run<float, N>::from(residual + index) = scaled;
    return sum;
  }
};

void measure_norms(Device device, const Potential& potential, const double* source, Norms* by_block, double unit,
                   float* residual) {
  const auto timed = time_pass("multigrid: norms", potential.shape, residual != nullptr ? 20 : 16);
  const GridShape& shape = potential.shape;
  if (has_runs_of_four(shape))
    return exec::reduce_groups(device, shape.blocks, shape.cells() / 4, by_block,
                               RunNorms<4>{potential, source, residual, unit});
  exec::reduce_groups(device, shape.blocks, shape.cells(), by_block, RunNorms<1>{potential, source, residual, unit});
}

}  // namespace natal
