#pragma once

#include "physics/chemistry/interstellar/settings.hpp"
#include "physics/chemistry/interstellar/wall_columns.hpp"

namespace natal::chemistry::interstellar {

/// The part of the chemistry's physics that the interstellar network alone has: its light and its own fields.
template <class T>
class Medium {
 public:
  /// Adds its fields to `fields`. `table` is from tabulate(), in the device's memory.
  Medium(const FluidState<T>& state, const Setup& setup, const TableEntry* table, std::deque<CellField>& fields);

  /// Finds any UltravioletBand, and sets the fields unless they came from a checkpoint.
  void start(const PhysicsList& others);
  /// Only frozen gas, which has no step of its own, has a limit.
  double step_limit(double time) const;
  /// Shields `slots` by the gas as it is, and lets them react. Only the gas changes.
  Reacted react(const Step& step, Slots slots, const Illumination& light);
  /// Sets the fields of the blocks that have just reacted.
  void describe(int level, Slots slots);
  void finish_regrid(int base);
  /// See ThermalResponses.
  const ThermalResponse* responses() const { return responses_.size() > 0 ? responses_.data() : nullptr; }

 private:
  Cells<T> cells(int level, Slots slots);
  void expose(int level, Slots slots);

  const FluidState<T>& state_;
  const ChemistrySettings chemistry_;
  const Settings settings_;
  const Conditions common_;
  CellField &carbon_, &ionised_carbon_, &monoxide_, &ultraviolet_;
  CellField* dust_temperature_;
  bool is_described_;
  const UltravioletBand* band_ = nullptr;
  std::deque<WallColumns> axes_;
  exec::Buffer<Exposure> exposures_;         // of the level that is taking a step
  exec::Buffer<ThermalResponse> responses_;  // likewise
};

}  // namespace natal::chemistry::interstellar
