#pragma once

// What passes between the gas and its potential. The potential is in units of the gas's unit of velocity, squared.

#include "core/exact_sum.hpp"
#include "fluid/state.hpp"
#include "gravity/stencil.hpp"

namespace natal {

/// The mean density over the leaves among the levels from `base` to `top`, on all ranks.
template <class T>
double mean_density(const FluidState<T>& state, int base, int top);

/// source = factor (density - offset), less `defect` if there is one.
template <class T>
void set_source(const FluidState<T>& state, int level, double factor, double offset, const double* defect,
                double* source);

/// Both stages of a step felt the acceleration of its start. This makes the momentum's source the mean of the start's
/// and the end's, and replaces the work by that done on the mass fluxes (Mullen, Hanawa & Gammie 2021). Both then
/// conserve on a uniform periodic mesh, as far as the potentials are converged.
template <class T>
void correct_step(const FluidState<T>& state, int level, double dt, const Potential& before, const Potential& now);

struct Attraction {
  double largest_density = 0, largest_acceleration = 0;  ///< on any rank
  ExactSum density_times_potential;                      ///< integrated over this rank's leaves
};

/// Stores the acceleration for the next step.
template <class T>
Attraction store_acceleration(FluidState<T>& state, int level, const Potential& potential);

/// to = factor values
template <class Out>
void scale_values(Device device, int blocks, int cells, const double* values, double factor, Out* to);

}  // namespace natal
