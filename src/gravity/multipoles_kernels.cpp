#include <algorithm>
#include <numbers>

#include "comm/totals.hpp"
#include "core/error.hpp"
#include "exec/launch.hpp"
#include "exec/math.hpp"
#include "gravity/multipoles.hpp"

namespace natal {

/// Calls visit(term, l, m, real, imaginary) for the regular solid harmonics R_lm(p) with m >= 0. In this scaling
/// (Dehnen 2014), 1 / |p - q| is the sum over all m of (l - m)! (l + m)! conj(R_lm(q)) R_lm(p) / |p|^(2 l + 1).
template <class Visit>
NATAL_INLINE void for_each_harmonic(Double3 p, const Visit& visit) {
  double real = 1, imaginary = 0;  // (x + i y)^m / (2^m m!)
  int term = 0;
  NATAL_UNROLL
  for (int m = 0; m <= Multipoles::order; ++m) {
    double now = 1, last = 0;
    NATAL_UNROLL
    for (int l = m; l <= Multipoles::order; ++l) {
      visit(term++, l, m, now * real, now * imaginary);
      const double next = ((2 * l + 1) * p.z * now - dot(p, p) * last) * (1.0 / ((l + 1 - m) * (l + 1 + m)));
      last = now;
      now = next;
    }
    const double turned = (real * p.x - imaginary * p.y) * (0.5 / (m + 1));
    imaginary = (real * p.y + imaginary * p.x) * (0.5 / (m + 1));
    real = turned;
  }
}

template <int N>
struct Sums {
  double values[N] = {};

  NATAL_INLINE Sums operator+(const Sums& other) const {
    Sums result;
    for (int n = 0; n < N; ++n) result.values[n] = values[n] + other.values[n];
    return result;
  }
};

/// The integral over the root grid of terms(source, place).
template <int N, class Terms>
std::array<double, N> integrate(const Mesh& mesh, const double* source, Terms terms) {
  const Grid grid(mesh.geometry(), 0);
  const Int3 size = mesh.geometry().block, *origins = mesh[0].origins.data();
  const exec::Buffer<Sums<N>> by_block(mesh.device(), mesh[0].blocks);
  exec::reduce_groups(
      mesh.device(), mesh[0].blocks, volume(size), by_block.data(), NATAL_LAMBDA(int slot, int cell) {
        const Event place = grid.at(origins[slot] + unflatten(cell, size), 0);
        return terms(source[std::size_t(slot) * volume(size) + cell], Double3{place.x, place.y, place.z});
      });
  std::array<ExactSum, N> sums;
  for (const Sums<N>& block : by_block.to_host()) {
    for (int n = 0; n < N; ++n) sums[n].add(block.values[n]);
  }
  auto totals = comm::totals(sums);
  for (double& total : totals) total *= mesh.geometry().cell_volume(0);
  return totals;
}

struct FirstMoments {
  NATAL_INLINE Sums<4> operator()(double source, Double3 place) const {
    return {{source, source * place.x, source * place.y, source * place.z}};
  }
};

struct AllMoments {
  Double3 centre;
  double per_length;

  NATAL_INLINE Sums<2 * Multipoles::terms> operator()(double source, Double3 place) const {
    Sums<2 * Multipoles::terms> sums;
    for_each_harmonic(per_length * (place - centre), [&](int term, int, int, double real, double imaginary) {
      sums.values[2 * term] = source * real;
      sums.values[2 * term + 1] = source * imaginary;
    });
    return sums;
  }
};

Multipoles Multipoles::of(const Mesh& mesh, const double* root_source) {
  const auto [total, x, y, z] = integrate<4>(mesh, root_source, FirstMoments{});
  Multipoles series{(total != 0 ? 1 / total : 0) * Double3{x, y, z}, mesh.geometry().upper.x - mesh.geometry().lower.x};
  const auto moments = integrate<2 * terms>(mesh, root_source, AllMoments{series.centre, 1 / series.length});
  double nearest_wall = HUGE_VAL, tail = 0;  // the squared size there of the last two orders, over the monopole's
  for (int axis = 0; axis < 3; ++axis) {
    nearest_wall = std::min({nearest_wall, series.centre[axis] - mesh.geometry().lower[axis],
                             mesh.geometry().upper[axis] - series.centre[axis]});
  }
  for_each_harmonic({0, 0, 0}, [&](int term, int l, int m, double, double) {
    const double weight = (m > 0 ? 2 : 1) * std::tgamma(l - m + 1) * std::tgamma(l + m + 1);
    for (const int part : {2 * term, 2 * term + 1}) {
      series.moments[part] = weight * moments[part] / (-4 * std::numbers::pi * series.length);
      if (l >= order - 1)
        tail += weight * square(moments[part] / moments[0] * std::pow(series.length / nearest_wall, l));
    }
  });
  if (tail > square(largest_tail)) {
    throw KeyError("gravity.boundary",
                   "is isolated, but too much mass is as far from the centre of mass as the nearest wall is; "
                   "make the box larger, or nearer a cube, or the gas around the object lighter");
  }
  return series;
}

void Multipoles::fill_walls(const Mesh& mesh, int level, std::span<const Wall> walls, const GridShape& grid_shape,
                            double* ghosts) const {
  const Grid grid(mesh.geometry(), level);
  const Multipoles series = *this;
  const GridShape shape = grid_shape;
  const Wall* list = walls.data();
  exec::for_each(
      mesh.device(), int(walls.size()), shape.layer_size(), NATAL_LAMBDA(int n, int cell) {
        const Wall wall = list[n];
        const int axis = wall.side / 2;
        Int3 extent = shape.size;
        extent[axis] = 1;
        if (cell >= volume(extent)) return;
        const Int3 at = unflatten(cell, extent);
        Double3 fraction{0.5, 0.5, 0.5};
        fraction[axis] = wall.side % 2 * shape.size[axis];
        const Event place = grid.at(wall.origin + at, 0, fraction);
        const Double3 p = (1 / series.length) * (Double3{place.x, place.y, place.z} - series.centre);
        double sum = 0;  // R_lm(p) / |p|^(2 l) is R_lm at the inverse point
        for_each_harmonic((1 / dot(p, p)) * p, [&](int term, int, int, double real, double imaginary) {
          sum += series.moments[2 * term] * real + series.moments[2 * term + 1] * imaginary;
        });
        ghosts[shape.ghost_index(wall.layer, axis, at)] = 2 * sum / std::sqrt(dot(p, p));
      });
}

}  // namespace natal
