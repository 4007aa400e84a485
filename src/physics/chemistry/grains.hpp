#pragma once

// What the interstellar network and the radiation both know of grains.

#include <cmath>

#include "core/portable.hpp"

namespace natal::chemistry::metals {

/// The weight of all that needs grains, molecules or the lowest ions. It falls from 1 to 0 between 2e4 and 3.5e4 K.
NATAL_INLINE double cool_share(double T) { return T < 1e5 ? 1 / (1 + std::exp((T - 27500) / 1500)) : 0; }

/// Collisions pass this times n_H^2 sqrt(T) cool_share(T) from gas to dust, in erg/cm^3/s for each K between them
/// (Goldsmith 2001, with the coefficient of Krumholz 2014).
inline constexpr double conductance_factor = 3.2e-34;

}  // namespace natal::chemistry::metals
