#pragma once

#include "core/portable.hpp"

namespace natal::exec {

/// The same number, but a GPU's compiler must take it for a new one. So it cannot lift what follows from it out of a
/// loop, which in a long loop would cost more registers than there are.
NATAL_INLINE int opaque(int number) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(number));
#endif
  return number;
}

}  // namespace natal::exec
