#pragma once

// Packs of numbers for the CPU's vector units, on the vector extension of GCC and Clang. Not for nvcc.

#if defined(__AVX__)
#include <immintrin.h>
#endif

#include "exec/math.hpp"

namespace natal {

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

/// As many numbers as fill a vector register, with the arithmetic of exec/math.hpp lane by lane.
template <class T>
struct Pack {
  static constexpr int width = vector_bytes / sizeof(T);
  using Vector [[gnu::vector_size(vector_bytes)]] = T;
  using Unaligned [[gnu::vector_size(vector_bytes), gnu::aligned(sizeof(T))]] = T;
  using Mask = decltype(Vector{} < Vector{});
  Vector lanes;

  Pack() = default;
  NATAL_INLINE Pack(T value) : lanes(value - Vector{}) {}
  NATAL_INLINE static Pack of(Vector lanes) {
    Pack pack;
    pack.lanes = lanes;
    return pack;
  }

  NATAL_INLINE static Pack load(const T* from) { return of(*reinterpret_cast<const Unaligned*>(from)); }
  NATAL_INLINE void store(T* to) const { *reinterpret_cast<Unaligned*>(to) = lanes; }

  NATAL_INLINE friend Pack operator+(Pack a, Pack b) { return of(a.lanes + b.lanes); }
  NATAL_INLINE friend Pack operator-(Pack a, Pack b) { return of(a.lanes - b.lanes); }
  NATAL_INLINE friend Pack operator*(Pack a, Pack b) { return of(a.lanes * b.lanes); }
  NATAL_INLINE friend Pack operator/(Pack a, Pack b) { return of(a.lanes / b.lanes); }
  NATAL_INLINE friend Pack operator-(Pack a) { return of(-a.lanes); }
  NATAL_INLINE Pack& operator+=(Pack b) { return *this = *this + b; }
  NATAL_INLINE Pack& operator-=(Pack b) { return *this = *this - b; }
  NATAL_INLINE Pack& operator*=(Pack b) { return *this = *this * b; }
  NATAL_INLINE friend Mask operator<(Pack a, Pack b) { return a.lanes < b.lanes; }
  NATAL_INLINE friend Mask operator>(Pack a, Pack b) { return a.lanes > b.lanes; }
  NATAL_INLINE friend Mask operator<=(Pack a, Pack b) { return a.lanes <= b.lanes; }
  NATAL_INLINE friend Mask operator>=(Pack a, Pack b) { return a.lanes >= b.lanes; }

  NATAL_INLINE friend Pack select(Mask condition, Pack yes, Pack no) { return of(condition ? yes.lanes : no.lanes); }
  NATAL_INLINE friend Pack magnitude(Pack x) { return of(Vector(Mask(x.lanes) & ~Mask(Pack(T(-0.0)).lanes))); }
  NATAL_INLINE friend Pack fused(Pack a, Pack b, Pack c) { return a * b + c; }
  NATAL_INLINE friend Pack ratio(Pack a, Pack b) { return a / b; }
  NATAL_INLINE friend Pack inverse(Pack x) { return T(1) / x; }
  NATAL_INLINE friend Pack inverse_root(Pack x) { return T(1) / root(x); }
  NATAL_INLINE friend Pack root(Pack x) {
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 8) return of(_mm512_maskz_sqrt_pd(0xff, x.lanes));
    if constexpr (sizeof(T) == 4) return of(_mm512_maskz_sqrt_ps(0xffff, x.lanes));
#elif defined(__AVX__)
    if constexpr (sizeof(T) == 8) return of(_mm256_sqrt_pd(x.lanes));
    if constexpr (sizeof(T) == 4) return of(_mm256_sqrt_ps(x.lanes));
#else
    for (int lane = 0; lane < width; ++lane) x.lanes[lane] = std::sqrt(x.lanes[lane]);
    return x;
#endif
  }
};

/// The number of lanes in a pack, or 1 for a plain number.
template <class Real>
inline constexpr int width_of = 1;
template <class T>
inline constexpr int width_of<Pack<T>> = Pack<T>::width;

template <class Real>
NATAL_INLINE auto lane_of(const Real& value, [[maybe_unused]] int lane) {
  if constexpr (width_of<Real> == 1) {
    return value;
  } else {
    return value.lanes[lane];
  }
}

}  // namespace natal
