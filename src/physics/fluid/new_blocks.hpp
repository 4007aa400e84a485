#pragma once

#include "physics/fluid/state.hpp"

namespace natal {

/// Prolonging the conserved variables one by one leaves the errors of the kinetic and magnetic energies in the heat.
/// With dual energy, the children of a coarse cell share its heat anew, as their entropies have it. Otherwise they do
/// so only if one has no pressure, and then get their parent's velocity and equal shares. Both conserve everything.
template <class T>
void share_heat_in_new_blocks(const FluidState<T>& state, int level, Slots fresh);

}  // namespace natal
