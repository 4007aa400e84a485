#pragma once

#include "core/portable.hpp"

namespace natal::exec {

/// Guard a call into a .cu file with `if constexpr (exec::has_cuda)`, and it links without nvcc.
inline constexpr bool has_cuda = NATAL_CUDA;

}  // namespace natal::exec
