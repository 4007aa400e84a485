#pragma once

// Between two kernels, a third that moves a little data costs less than the GPU's copy engine does. Each of these
// returns false, and does nothing, if the data are too large for that or lie askew.

#include <cstddef>

namespace natal::exec::gpu {

bool upload_by_kernel(void* to, const void* from_host, std::size_t bytes);
/// If `from` is null, it writes zeros.
bool copy_by_kernel(void* to, const void* from, std::size_t bytes);

}  // namespace natal::exec::gpu
