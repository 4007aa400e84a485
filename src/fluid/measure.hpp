#pragma once

// Reading the gas without changing it.

#include "fluid/fluid.hpp"
#include "fluid/state.hpp"

namespace natal {

/// Where `condition` holds on a level whose rims are filled, with a margin.
template <class T>
Wishes find_wishes(const FluidState<T>& state, int level, Program condition, const double* particle_density);

/// Writes one output field of this rank's blocks to `to`, in device memory.
template <class T, class Out>
void sample_field(const FluidState<T>& state, int level, int quantity, Out* to);

}  // namespace natal
