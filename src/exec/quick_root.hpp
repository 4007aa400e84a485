#pragma once

// 1 / sqrt(x) to a few ulps, without the divider, for x within the normal range of single precision.

#include "exec/math.hpp"
#ifndef __CUDACC__
#include "exec/simd.hpp"
#endif

namespace natal {

template <std::floating_point T>
NATAL_INLINE T quick_inverse_root(T x) {
  return inverse_root(x);
}

#ifndef __CUDACC__
/// The hardware's estimate y has 12 or 14 bits. The answer is y / sqrt(1 - e), with e = 1 - x y^2, by its series.
template <class T>
NATAL_INLINE Pack<T> quick_inverse_root(Pack<T> x) {
#if defined(__AVX__)
  Pack<T> y;
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) y.lanes = _mm512_maskz_rsqrt14_ps(0xffff, x.lanes);
  if constexpr (sizeof(T) == 8) y.lanes = _mm512_maskz_rsqrt14_pd(0xff, x.lanes);
#else
  if constexpr (sizeof(T) == 4) y.lanes = _mm256_rsqrt_ps(x.lanes);
  if constexpr (sizeof(T) == 8) y.lanes = _mm256_cvtps_pd(_mm_rsqrt_ps(_mm256_cvtpd_ps(x.lanes)));
#endif
  const Pack<T> e = T(1) - x * (y * y);
  if constexpr (sizeof(T) == 4) return y * (T(1) + T(0.5) * e);
  return y + y * e * (T(0.5) + e * (T(0.375) + e * (T(0.3125) + e * T(0.2734375))));
#else
  return inverse_root(x);
#endif
}
#endif

}  // namespace natal
