#include "physics/fluid/totals.hpp"

#include <algorithm>

#include "comm/totals.hpp"
#include "exec/kernel_log.hpp"
#include "exec/simd.hpp"

namespace natal {
namespace {

template <class Real, bool Magnetised, class T>
[[gnu::flatten]] BlockTotals sum_block(const FluidView<T>& view, Double3 spacing, int slot) {
  const FluidView<T> fluid = view;
  Layout layout = fluid.field.layout;
  layout.faces = Magnetised;
  const T* block = fluid.field.block(slot);
  const auto read = [block](int index) {
    constexpr int ahead = 1024 / sizeof(T);  // the processor's own prefetching stops at each page
    prefetch(block + index + ahead);
    if constexpr (sizeof(T) == 4 && width_of<Real> != 1) {
      return load_widened<double>(block + index);
    } else if constexpr (width_of<Real> > 1) {
      return load<Real>(block + index);
    } else {
      return double(block[index]);
    }
  };
  Real first_places = 0;
  if constexpr (width_of < Real >> 1) {
    for (int lane = 0; lane < width_of<Real>; ++lane) first_places.lanes[lane] = lane * spacing.x;
  }
  TotalsOf<Real> lanes;
  for (int z = 0; z < layout.size.z; ++z) {
    for (int y = 0; y < layout.size.y; ++y) {
      for (int x = 0; x < layout.size.x; x += width_of<Real>) {
        const Vec3<Real> offset{first_places + x * spacing.x, y * spacing.y, z * spacing.z};
        lanes = lanes + totals_of<Real>(fluid, layout, {x, y, z}, offset, read);
      }
    }
  }
  BlockTotals sum;
  for (int lane = 0; lane < width_of<Real>; ++lane) {
    const auto of = [&](const Real& value) { return lane_of(value, lane); };
    sum = sum + BlockTotals{of(lanes.mass),
                            {of(lanes.momentum.x), of(lanes.momentum.y), of(lanes.momentum.z)},
                            of(lanes.energy),
                            of(lanes.kinetic),
                            of(lanes.magnetic),
                            of(lanes.divergence),
                            of(lanes.squared_field),
                            of(lanes.densest),
                            {of(lanes.spin.x), of(lanes.spin.y), of(lanes.spin.z)}};
  }
  return sum;
}

template <class T>
void sum_blocks_on_cpu(const FluidView<T>& fluid, Double3 spacing, int blocks, bool vectorised, BlockTotals* results) {
  const Layout& layout = fluid.field.layout;
  const bool packs = vectorised && layout.size.x % Pack<double>::width == 0;
  const auto sum = layout.faces ? (packs ? sum_block<Pack<double>, true, T> : sum_block<double, true, T>)
                                : (packs ? sum_block<Pack<double>, false, T> : sum_block<double, false, T>);
#pragma omp parallel for if (std::int64_t{blocks} * layout.cells() > 4096)
  for (int slot = 0; slot < blocks; ++slot) results[slot] = sum(fluid, spacing, slot);
}

/// Exact sums over blocks, and their maxima.
struct LeafSums {
  std::array<ExactSum, 10> sums;
  std::array<double, 3> largest{};

  void add(const BlockTotals& block, Double3 first_cell, double cell_volume) {
    const Double3 momentum = block.momentum, spin = block.spin + cross(first_cell, momentum);
    const std::array terms{block.mass,    momentum.x,     momentum.y, momentum.z, block.energy,
                           block.kinetic, block.magnetic, spin.x,     spin.y,     spin.z};
    for (std::size_t term = 0; term < terms.size(); ++term) sums[term].add(cell_volume * terms[term]);
    raise({block.divergence, block.squared_field, block.densest});
  }
  void merge(const LeafSums& other) {
    for (std::size_t term = 0; term < sums.size(); ++term) sums[term].merge(other.sums[term]);
    raise(other.largest);
  }
  void raise(const std::array<double, 3>& values) {
    for (std::size_t n = 0; n < values.size(); ++n) largest[n] = larger(largest[n], values[n]);
  }
};
#pragma omp declare reduction(merge:LeafSums : omp_out.merge(omp_in))

/// Barotropic gas counts with the sound speed that it has when thin.
double mach_number(const Totals& totals, const FluidSettings& gas) {
  const double heat = totals.energy - totals.kinetic_energy - totals.magnetic_energy;
  const double sound = gas.scheme.ideal ? gas.gamma * (gas.gamma - 1) * heat : totals.mass * square(gas.sound_speed);
  return sound > 0 ? std::sqrt(2 * totals.kinetic_energy / sound) : HUGE_VAL;
}

}  // namespace

template <class T>
TotalsMeter<T>::TotalsMeter(const FluidState<T>& state)
    : state_(state), blocks_(exec::host_memory_for(state.device())) {
  if (state.device() == Device::gpu) stream_.emplace(true);
}

/// A multiprocessor sums a block ten to twenty times as fast as it steps one, so a sixth of them are done in good time.
/// A level that fills the card only a few times cannot spare any, since its stages would need one more turn.
/// Nor can MHD, whose stage deals long shares to all of them, or small blocks, which the host is slow to add up.
template <class T>
int TotalsMeter<T>::processors_for(int blocks, bool at_leisure) const {
  const int all = exec::processors(state_.device()), root = state_.mesh[0].blocks;
  if (!at_leisure || root < 8 * all || state_.block_cells() < 1024 || state_.settings.scheme.magnetised ||
      exec::KernelLog::open() != nullptr)
    return all;
  return int(std::clamp<std::int64_t>(std::int64_t{all} * blocks / root / 6, 1, all));
}

template <class T>
void TotalsMeter<T>::start(bool at_leisure) {
  const Mesh& mesh = state_.mesh;
  const exec::StreamHandle stream = stream_ ? stream_->handle() : nullptr;
  int blocks = 0;
  for (int level = 0; level < mesh.levels(); ++level) blocks += mesh[level].blocks;
  blocks_.resize(blocks);
  BlockTotals* results = blocks_.data();
  exec::synchronise(state_.device());
  for (int level = 0; level < mesh.levels(); results += mesh[level++].blocks) {
    const FluidView<T> fluid = state_.view(level);
    const Double3 spacing = Grid(mesh.geometry(), level).spacing;
    Layout read = fluid.field.layout;
    read.variables = fluid.first_scalar();
    const exec::Timed timed("history's sums", {double(mesh[level].blocks) * read.values() * sizeof(T)}, stream);
    if (!stream_) {
      sum_blocks_on_cpu(fluid, spacing, mesh[level].blocks, state_.settings.scheme.vectorised, results);
    } else if constexpr (exec::has_cuda) {
      sum_blocks_on_gpu(fluid, spacing, mesh[level].blocks, stream, processors_for(blocks, at_leisure), results);
    }
  }
}

template <class T>
Totals TotalsMeter<T>::finish() {
  if (stream_) stream_->wait();
  const Mesh& mesh = state_.mesh;
  LeafSums all;
  const BlockTotals* blocks = blocks_.data();
  for (int level = 0; level < mesh.levels(); blocks += mesh[level++].blocks) {
    const double cell_volume = mesh.geometry().cell_volume(level);
    const Grid grid(mesh.geometry(), level);
#pragma omp parallel for reduction(merge : all) if (mesh[level].blocks > 8192)
    for (int slot = 0; slot < mesh[level].blocks; ++slot) {
      if (!mesh.is_leaf(level, slot)) continue;
      const Event first = grid.at(mesh.tree()[level].coordinates[mesh[level].first + slot] * mesh.geometry().block, 0);
      all.add(blocks[slot], {first.x, first.y, first.z}, cell_volume);
    }
  }
  auto& [sums, largest] = all;
  const auto total = comm::totals(sums);
  comm::maximum(largest);
  const Units& units = state_.units;
  const Double3 aspect = mesh.geometry().aspect();
  const double shortest = 1 / larger(larger(aspect.x, aspect.y), aspect.z);
  Totals totals{.mass = units.density() * total[0],
                .momentum = (units.density() * units.velocity) * Double3{total[1], total[2], total[3]},
                .energy = units.pressure() * total[4],
                .kinetic_energy = units.pressure() * total[5],
                .magnetic_energy = units.pressure() * total[6],
                .max_div_b = largest[1] > 0 ? shortest * largest[0] / std::sqrt(largest[1]) : 0,
                .max_density = units.density() * largest[2],
                .angular_momentum = (units.density() * units.velocity) * Double3{total[7], total[8], total[9]}};
  totals.mach = mach_number(totals, state_.settings);
  return totals;
}

template class TotalsMeter<float>;
template class TotalsMeter<double>;

}  // namespace natal
