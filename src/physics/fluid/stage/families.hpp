#pragma once

// The combinations of gas and Riemann solver that exist. Each family has its own translation unit.

#include "physics/fluid/riemann/hlld.hpp"
#include "physics/fluid/stage/stage.hpp"

namespace natal {

template <class T, bool Magnetised>
void run_stage_on_cpu(const Scheme& scheme, const Stage<T>& stage, Slots slots);
template <class T, bool Magnetised>
void run_stage_on_gpu(const Scheme& scheme, const Stage<T>& stage, Slots slots);
/// For the kernels that need less shared memory. They take blocks of 16^3 alone, and no barotropic gas.
template <class T>
void run_stage_on_small_gpu(const Scheme& scheme, const Stage<T>& stage, Slots slots);
template <class T>
void run_sweeps_on_gpu(const Scheme& scheme, const Stage<T>& stage, Slots slots, BatchMemory<T>& memory);
void run_stage_without_simd(const Stage<double>& stage, Slots slots);

/// Calls use(gas, solver) with the types that `scheme` names.
template <class T, bool Magnetised, class Use>
void with_scheme(const Scheme& scheme, const Use& use) {
  const auto with_solver = [&](auto gas) {
    if (scheme.riemann == Riemann::hll) return use(gas, Hll{});
    use(gas, std::conditional_t<Magnetised, Hlld, Hllc>{});
  };
  if (scheme.ideal) return with_solver(Gas<T, true, Magnetised>{});
  with_solver(Gas<T, false, Magnetised>{});
}

}  // namespace natal
