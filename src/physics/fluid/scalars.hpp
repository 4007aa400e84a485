#pragma once

#include "physics/fluid/range.hpp"
#include "physics/fluid/settings.hpp"

namespace natal {

/// The variables that are advected.
struct ScalarPlan {
  int first;
  int entropy;  ///< the last of them, or 0
  Species species;
  int first_part, end_part;  ///< those of FluidSettings::parts
};

/// The stage for the scalars and the entropy. They ride on the mass fluxes that `stage` has stored, with the upwind
/// mass fraction, so a uniform fraction stays uniform. The fluxes of an element's species add up to the mass flux
/// (Plewa & Mueller 1999), and so do those of the parts of a whole.
template <class T>
void advect_scalars(Device device, const Stage<T>& stage, const FluidSettings& settings, int blocks,
                    ScalarWatch watch = {});

/// Its fast path on the GPU; see scalar_march.hpp.
template <class T>
void march_scalars_on_gpu(const Stage<T>& stage, const ScalarPlan& plan, int blocks, ScalarWatch watch);

/// That of the CPU. Returns false, and does nothing, if it does not suit the stage.
template <class T>
bool advect_scalars_in_packs(const Stage<T>& stage, const ScalarPlan& plan, int blocks);

/// The longest run of three or more of the user's scalars that add up to 1 on a sample of the initial state. Two keep
/// their sum in any case. If all start at 0, to be set by a script or an inflow, they may yet add up to 1.
ScalarRun find_parts_of_whole(const FluidSettings& settings, const Geometry& geometry, int users_scalars);

}  // namespace natal
