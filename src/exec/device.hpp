#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace natal {

enum class Device { cpu, gpu };
enum class Precision { single, double_ };

}  // namespace natal

namespace natal::exec {

/// The number of usable GPUs: zero without a card, a driver, or the CUDA back end.
int gpu_count();

/// The device for "auto", "cpu" or "gpu". The ranks of a node take its GPUs in turn, by `place_on_node`.
Device choose_device(std::string_view request, int place_on_node = 0);

/// The maker's name for the card or processor.
std::string device_name(Device device);

/// Bytes that can still be allocated.
std::size_t free_memory(Device device);

/// The GPU's multiprocessors, or the CPU threads in use.
int processors(Device device);

/// Waits for the work launched so far.
void synchronise(Device device);

}  // namespace natal::exec
