#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace natal {

enum class Device { cpu, gpu };
enum class Precision { single, double_ };

template <class T>
inline constexpr Precision precision_of = sizeof(T) == 4 ? Precision::single : Precision::double_;
inline std::size_t bytes_of(Precision precision) { return precision == Precision::single ? 4 : 8; }

}  // namespace natal

namespace natal::exec {

/// The number of usable GPUs: zero without a card, a driver, or the CUDA back end.
int gpu_count();

/// The device for "auto", "cpu" or "gpu". The ranks of a node take its GPUs in turn, by `place_on_node`.
Device choose_device(std::string_view request, int place_on_node = 0);

/// The maker's name for the card or processor.
std::string device_name(Device device);

/// What the GPU in use offers.
struct GpuTraits {
  int capability = 0;               ///< ten times its compute capability
  std::size_t shared_bytes = 0;     ///< for one thread block; NATAL_SHARED_MEMORY_KIB can lower it
  int single_over_double = 0;       ///< how many times faster its arithmetic is in single precision
  std::array<char, 16> identity{};  ///< its UUID

  bool is_slow_in_double() const { return single_over_double > 4; }
};
/// Throws InputError if NATAL_SHARED_MEMORY_KIB makes no sense.
const GpuTraits& describe_gpu();

/// The GPUs that this program has code for, as CMAKE_CUDA_ARCHITECTURES has them; empty without CUDA.
std::string_view built_architectures();

/// Bytes that can still be allocated.
std::size_t free_memory(Device device);

/// The GPU's multiprocessors, or the CPU threads in use.
int processors(Device device);

/// Waits for the work launched so far.
void synchronise(Device device);

}  // namespace natal::exec
