#pragma once

// What the passes of the Poisson solver do to a run of N cells along x. They are objects, not lambdas, because nvcc
// calls those through a pointer on the CPU.

#include "exec/math.hpp"
#include "physics/gravity/sweeps.hpp"

namespace natal {

/// Turns a number into a place in a box, by shifts if its edges allow.
struct Places {
  Int3 extent;
  int x_bits, y_bits;  ///< negative if they do not

  NATAL_INLINE explicit Places(Int3 size)
      : extent(size), x_bits(trailing_zeros(size.x)), y_bits(trailing_zeros(size.y)) {
    if (size.x * size.y != 1 << (x_bits + y_bits)) x_bits = -1;
  }
  NATAL_INLINE static int trailing_zeros(int n) {
    int count = 0;
    while ((n >> count & 1) == 0) ++count;
    return count;
  }
  NATAL_INLINE Int3 operator()(int n) const {
    if (x_bits < 0) return unflatten(n, extent);
    return {n & (extent.x - 1), n >> x_bits & (extent.y - 1), n >> (x_bits + y_bits)};
  }
};

inline bool has_runs_of_four(const GridShape& shape) {
  return shape.size.x % 4 == 0 && (!shape.active.y || shape.layer_size() % 4 == 0);
}

template <int N, class T>
NATAL_INLINE Run<T, N> relaxed(const Pass<T>& pass, int slot, Int3 at, bool from_zero) {
  const Run<T, N> wanted = Run<T, N>::from(pass.source + pass.grid.shape.index(slot, at));
  const auto [value, laplacian, diagonal] = pass.grid.template rows<N>(slot, at);
  const int odd = (at.y + at.z + pass.colour) & 1;
  Run<T, N> result = from_zero ? Run<T, N>{} : value;
  NATAL_UNROLL
  for (int n = 0; n < N; ++n) {
    const T weight = (n & 1) == odd ? pass.over_relaxation : 0;
    result.at[n] += weight * ratio((from_zero ? 0 : laplacian.at[n]) - wanted.at[n], diagonal.at[n]);
  }
  return result;
}

/// Cells of the other colour are written back as they were, so their readers see no change.
template <class T, bool FromZero>
struct Relax {
  template <int N>
  struct Body {
    Pass<T> pass;
    NATAL_INLINE void operator()(int slot, Int3 at) const {
      pass.grid.template run<N>(slot, at) = relaxed<N>(pass, slot, at, FromZero);
    }
  };
};

struct ChebyshevStep {
  Correction now;
  float* next;
  const float* source;
  float momentum, step;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    const std::size_t n = now.shape.index(slot, at);
    const float last_change = momentum != 0 ? now.values[n] - next[n] : 0;
    next[n] = now.values[n] + momentum * last_change + step * (now.rows<1>(slot, at).laplacian.at[0] - source[n]);
  }
};

template <int N, class T>
NATAL_INLINE Run<T, N> residuals(const GridValues<T>& grid, const T* source, int slot, Int3 at) {
  Run<T, N> result = Run<T, N>::from(source + grid.shape.index(slot, at));
  const Run<T, N> laplacian = grid.template rows<N>(slot, at).laplacian;
  NATAL_UNROLL
  for (int n = 0; n < N; ++n) result.at[n] -= laplacian.at[n];
  return result;
}

template <int N>
struct RestrictResidual {
  Correction fine;
  const float* source;
  GridShape coarse;
  float* coarse_source;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    const int rows = (1 + coarse.active.y) * (1 + coarse.active.z);
    const float share = rows == 4 ? 0.125F : rows == 2 ? 0.25F : 0.5F;
    Run<float, N / 2> mean{};
    NATAL_UNROLL
    for (int row = 0; row < 4; ++row) {
      if (row >= rows) continue;
      const Run<float, N> residual = residuals<N>(fine, source, slot, at + octant_of(2 * row));
      NATAL_UNROLL
      for (int n = 0; n < N; ++n) mean.at[n / 2] += share * residual.at[n];
    }
    Run<float, N / 2>::from(coarse_source + coarse.index(slot, {at.x >> 1, at.y >> 1, at.z >> 1})) = mean;
  }
};

template <int N>
struct AddCorrection {
  Correction coarse, fine;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    Run<float, N> sum = fine.run<N>(slot, at);
    const Run<float, N> change = coarse.in_children<N>(slot, at);
    NATAL_UNROLL
    for (int n = 0; n < N; ++n) sum.at[n] += change.at[n];
    fine.run<N>(slot, at) = sum;
  }
};

}  // namespace natal
