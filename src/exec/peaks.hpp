#pragma once

#include "exec/device.hpp"

namespace natal::exec {

/// The most that the GPU in use does in a second.
struct Peaks {
  double bytes;  ///< in a pass that only reads
  double single_multiply_adds, double_multiply_adds;

  /// Takes a tenth of a second, and 1 GiB.
  static Peaks measure();
};

}  // namespace natal::exec
