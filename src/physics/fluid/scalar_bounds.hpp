#pragma once

#include <cstdint>
#include <vector>

#include "module/physics.hpp"
#include "physics/fluid/range.hpp"
#include "physics/fluid/repairer.hpp"

namespace natal {

/// Keeps each scalar within the range that the start, inflows and sources have given it.
///
/// Limited slopes do that by themselves, unless a cell loses over half its mass in a stage, or flux correction changes
/// it. A cell that has left the range trades scalars with a small cube of cells around it. That conserves them, keeps
/// their sums, and does not touch the gas. All ranks make each call together.
template <class T>
class ScalarBounds {
 public:
  /// `saved` is its part of a checkpoint, or empty.
  ScalarBounds(const FluidState<T>& state, const SavedData& saved);

  /// For a step that is about to be tried, and that enforce() will follow.
  ScalarWatch watch() const;
  /// Call it when transport has changed some blocks of a level since its last step began. Flux correction can take
  /// from a cell what no cube around it has; `may_clip` then cuts the excess off, which counts as a floor.
  void enforce(int level, Slots slots, bool may_clip, Repairs& repairs);
  void save(SavedData& saved) const;

 private:
  /// By block and scalar.
  std::span<const Range> measure(int level, const Field<T>& copy, Slots slots, bool with_ghosts) const;
  std::vector<int> strays(std::span<const Range> ranges) const;
  void widen(int level);
  void upload_bounds();

  const FluidState<T>& state_;
  std::vector<Range> bounds_;
  exec::Buffer<Range> device_bounds_, safe_;
  exec::Buffer<int> chosen_, may_stray_;
};

}  // namespace natal
