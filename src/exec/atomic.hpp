#pragma once

#include <concepts>

#include "core/portable.hpp"

namespace natal::exec {

/// Adds to an integer that other threads add to as well, and returns what it held. There is none for floating point,
/// whose sums would depend on the order.
template <std::integral T>
NATAL_INLINE T atomic_add(T* target, T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 8) {
    return T(atomicAdd(reinterpret_cast<unsigned long long*>(target), static_cast<unsigned long long>(value)));
  } else {
    return atomicAdd(target, value);
  }
#else
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

/// Raises a number to `value`. Neither may be negative, and all threads of a group must name the same `target`.
NATAL_INLINE void atomic_raise(double* target, double value) {
#ifdef __CUDA_ARCH__
  auto bits = static_cast<unsigned long long>(__double_as_longlong(value));  // they are ordered as the numbers are
#if __CUDA_ARCH__ >= 800
  const unsigned peers = __activemask(), high = __reduce_max_sync(peers, unsigned(bits >> 32));
  bits =
      static_cast<unsigned long long>(high) << 32 | __reduce_max_sync(peers, bits >> 32 == high ? unsigned(bits) : 0U);
  if (threadIdx.x % 32 != __ffs(peers) - 1) return;
#endif
  atomicMax(reinterpret_cast<unsigned long long*>(target), bits);
#else
  double held = 0;
  __atomic_load(target, &held, __ATOMIC_RELAXED);
  while (held < value && !__atomic_compare_exchange(target, &held, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

/// Returns an integer and leaves zero, so that of several threads one gets it.
template <std::integral T>
NATAL_INLINE T atomic_take(T* target) {
  static_assert(sizeof(T) == 8);
#ifdef __CUDA_ARCH__
  return T(atomicExch(reinterpret_cast<unsigned long long*>(target), 0));
#else
  return __atomic_exchange_n(target, 0, __ATOMIC_RELAXED);
#endif
}

}  // namespace natal::exec
