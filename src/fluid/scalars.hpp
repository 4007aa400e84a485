#pragma once

#include "fluid/stage/stage.hpp"

namespace natal {

/// The stage for the variables from `first_scalar` on. They ride on the mass fluxes that `stage` has stored, with
/// the upwind mass fraction, so a uniform fraction stays uniform.
template <class T>
void advect_scalars(Device device, const Stage<T>& stage, int first_scalar, int blocks);

}  // namespace natal
