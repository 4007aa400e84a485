#pragma once

// A few bodies under softened or exact gravity, with steps that do not shrink in a close encounter. Host code.

#include <span>

#include "core/body_file.hpp"
#include "libs/nbody/settings.hpp"

namespace natal::nbody {

/// For more bodies than this, the method is slower than Hermite's.
inline constexpr int most_regularised_bodies = 8;

/// Moves the bodies for the time `duration`, or for a few more than `enough_steps` if that is less, and returns the
/// time that has passed. Each step is good to 1e-13. Of the settings it uses G and the softening. The total mass must
/// be positive. Throws RunError if unsoftened bodies coincide.
double advance_regularised(std::span<Body> bodies, double duration, const Settings& settings, int enough_steps);

}  // namespace natal::nbody
