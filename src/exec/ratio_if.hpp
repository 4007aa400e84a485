#pragma once

#include "exec/math.hpp"

namespace natal {

/// a / b where `wanted`, and zero elsewhere, even if b is zero there. Both must be finite. The GPU masks its estimate
/// of 1 / b, which takes one instruction less than masking the result, and lets the product fuse with a sum.
template <class Mask, class Real>
NATAL_INLINE Real ratio_if(Mask wanted, Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, double>) {
    double y;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(b));
    y = __hiloint2double(wanted ? __double2hiint(y) : 0, 0);
    const double error = fma(-b, y, 1.0);
    return a * fma(y, fma(error, error, error), y);
  } else {
    return a * select(wanted, inverse(b), Real(0));
  }
#else
  return select(wanted, ratio(a, b), Real(0));
#endif
}

}  // namespace natal
