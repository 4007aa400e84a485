#pragma once

// What the stages that take several passes keep between them. It serves one batch of blocks at a time, so that its
// size does not grow with the mesh.

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "mesh/mesh.hpp"

namespace natal {

/// Some arrays for each block of a batch, over a box of cells that may reach beyond the block.
template <class T>
struct BatchArrays {
  T* data;
  Int3 first, size;
  int arrays;

  NATAL_INLINE int values() const { return arrays * volume(size); }
  NATAL_INLINE int stride(int axis) const { return flatten(unit(axis), size); }
  NATAL_INLINE T& operator()(int block, int array, Int3 at) const {
    return data[(block * arrays + array) * volume(size) + flatten(at - first, size)];
  }
};

template <class T>
class BatchMemory {
 public:
  explicit BatchMemory(Device device) : device_(device), arrays_(device), speeds_(device) {}

  /// Gives the arrays their data, and returns how many of so many `blocks` make a batch. That is large enough to fill a
  /// GPU, or small enough for the CPU's cache.
  int share_out(std::initializer_list<BatchArrays<T>*> all, int blocks) {
    constexpr int most_blocks = 1 << 15;  // of one launch
    const std::size_t bytes = std::size_t(device_ == Device::gpu ? 128 : 2 * exec::processors(Device::cpu)) << 20;
    std::size_t per_block = 0;
    for (const BatchArrays<T>* arrays : all) per_block += arrays->values();
    std::size_t batch = bytes / (per_block * sizeof(T) + 1);
    // A GPU's last round of thread blocks should be full too.
    if (const std::size_t round = exec::processors(device_); device_ == Device::gpu && batch > round)
      batch = (batch + round / 2) / round * round;
    batch = std::clamp<std::size_t>(batch, 1, std::min(blocks, most_blocks));
    arrays_.resize(batch * per_block);
    T* next = arrays_.data();
    for (BatchArrays<T>* arrays : all) {
      arrays->data = next;
      next += batch * arrays->values();
    }
    return int(batch);
  }

  /// A zero for each of the `slots`, for exec::atomic_raise().
  double* start_speeds(Slots slots) {
    if (std::cmp_less(speeds_.size(), slots.count)) {
      speeds_.resize(slots.count);
      speeds_.zero();
    }
    return speeds_.data();
  }
  /// Moves them to Stage::speeds, and leaves zeros again.
  void report_speeds(Slots slots, T* speeds) const;

 private:
  Device device_;
  exec::Buffer<T> arrays_;
  exec::Buffer<double> speeds_;
};

}  // namespace natal
