#pragma once

// The cells' mass goes up to the nodes. Include this in `*_kernels.cpp` files alone.

#include "physics/stars/gas_cells.hpp"
#include "physics/stars/pull_view.hpp"

namespace natal {

struct CellDensity {
  GasCells gas;
  const double* matter;
  Int3 block;

  /// Of `count` cells of a box, from `first` along z. Those that it lacks get zero.
  template <int count>
  NATAL_INLINE void read_column(const PullBox& box, Int3 first, double* to, int stride = 1) const {
    const Int3 size = box.size;
    const int plane = block.x * block.y, height = first.x < size.x && first.y < size.y ? size.z - first.z : 0;
    const int lowest = height > 0 ? flatten(box.first + first, block) : 0;
    const auto read = [&](const auto* values, double unit) {  // with no branch around a load
      for (int k = 0; k < count; ++k)
        to[k * stride] += (k < height ? unit : 0) * values[lowest + (k < height ? k : 0) * plane];
    };
    for (int k = 0; k < count; ++k) to[k * stride] = 0;
    gas.visit([&](const auto& cells) { read(cells.field.block(box.slot), cells.units.density()); });
    if (matter != nullptr) read(matter + std::size_t(box.slot) * volume(block), 1);
  }
};

/// Gives a box's nodes the mass of its cells, or that of its children's nodes. Either are a lattice of at most 8^3
/// points, which is gathered onto the nodes one axis at a time. See exec/team.cuh.
struct WeighNodes {
  static constexpr int edge = PullBox::most_cells, along = Nodes::along;
  static constexpr int threads = edge * edge, blocks_per_processor = 16;
  struct Shared {
    Cubic weights[3][edge];
    double planes[along][edge][edge], lines[along][along][edge];
  };

  PullView view;
  CellDensity density;
  int first_box;
  bool above_blocks;  ///< there every rank weighs every box, since a parent needs all its children

  template <class Team>
  NATAL_INLINE void operator()(const Team& team, Shared& shared, Int3 job) const {
    const PullBox& box = view.boxes[first_box + job.x];
    if (!box.needed && !above_blocks) return;
    const auto gathered = [&](int axis, int node, const double* values, int stride) {
      double sum = 0;
      for (int n = 0; n < edge; ++n) sum += shared.weights[axis][n].at[node] * values[n * stride];
      return sum;
    };
    team.in_step([&](int thread) {
      if (thread < 3 * edge) shared.weights[thread / edge][thread % edge] = weights(box, thread / edge, thread % edge);
    });
    team.in_step([&](int thread) {
      const int i = thread % edge, j = thread / edge;
      double column[edge];
      box.tier == 0 ? density.read_column<edge>(box, {i, j, 0}, column) : read_children(box, i, j, column);
      for (int c = 0; c < along; ++c) shared.planes[c][j][i] = gathered(2, c, column, 1);
    });
    team.in_step([&](int thread) {
      const int i = thread % edge, b = thread / edge % along;
      for (int c = thread / (edge * along); c < along; c += threads / (edge * along))
        shared.lines[c][b][i] = gathered(1, b, &shared.planes[c][0][i], edge);
    });
    team.in_step([&](int node) {
      view.node_masses[std::size_t(first_box + job.x) * Nodes::count + node] =
          gathered(0, node % along, shared.lines[node / (along * along)][node / along % along], 1);
    });
  }

 private:
  NATAL_INLINE Cubic weights(const PullBox& box, int axis, int n) const {
    if (box.tier == 0) return Cubic::of_cell(n, box.size[axis]);
    int child = -1;  // any in that half
    for (int octant = 0; octant < 8; ++octant)
      child = (octant >> axis & 1) == n / along ? larger(child, box.children[octant]) : child;
    return child < 0 ? Cubic(0) : Cubic::of_child(box, view.boxes[child], axis, n % along);
  }

  NATAL_INLINE void read_children(const PullBox& box, int i, int j, double* column) const {
    for (int k = 0; k < edge; ++k) {
      const int child = box.children[i / along + 2 * (j / along) + 4 * (k / along)];
      const int node = flatten({i % along, j % along, k % along}, {along, along, along});
      const double mass = view.node_masses[std::size_t(larger(child, 0)) * Nodes::count + node];
      column[k] = child < 0 ? 0 : mass;
    }
  }
};

}  // namespace natal
