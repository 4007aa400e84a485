#pragma once

namespace natal::chemistry {

/// What a step of the chemistry has done to a cell's temperature, and enough to tell what it would have done beside
/// another source of heat. Slopes are those of the net cooling against the temperature, times the step over the heat
/// capacity.
struct ThermalResponse {
  float change = 0;   ///< over the temperature at the end
  float secant = 0;   ///< the slope with which a backward Euler step from the first rate gives that change
  float tangent = 0;  ///< the slope at the start; at least the secant
};

/// Chemistry that leaves the gas's exchange with the dust to other physics.
class ThermalResponses {
 public:
  virtual ~ThermalResponses() = default;
  /// For the level that has just reacted, as [slot][cell] in the device's memory; or null.
  virtual const ThermalResponse* thermal_responses() const = 0;
};

}  // namespace natal::chemistry
