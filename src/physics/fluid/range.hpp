#pragma once

#include "exec/math.hpp"

namespace natal {

/// The least and the largest of some mass fractions.
struct Range {
  double least = HUGE_VAL, most = -HUGE_VAL;

  NATAL_INLINE Range operator+(const Range& other) const {
    return {smaller(least, other.least), larger(most, other.most)};
  }
};

/// Lets the last stage of a step vouch for its scalars, which spares ScalarBounds a pass over them.
struct ScalarWatch {
  const Range* safe = nullptr;  ///< for each scalar, on the device; null if nobody asks
  int* may_stray = nullptr;     ///< on the host; 0 once the stage has found all cells safe

  void give_up() const {
    if (may_stray != nullptr) *may_stray = 1;
  }
};

}  // namespace natal
