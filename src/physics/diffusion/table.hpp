#pragma once

// The Ohmic and ambipolar diffusivities of molecular gas, in cgs.

#include "core/constants.hpp"
#include "core/vec3.hpp"
#include "exec/math.hpp"

namespace natal {

struct MagneticDiffusivities {
  double ohmic, ambipolar;
};

/// The mass for each hydrogen nucleus, and for each particle, of molecular gas with helium.
inline constexpr double mass_per_hydrogen = 1.4 * cgs::hydrogen_mass, mass_per_molecule = 2.33 * cgs::hydrogen_mass;

/// A table in the logarithms of the hydrogen density n, the temperature, and B / sqrt(n) with B in gauss.
struct DiffusivityTable {
  NATAL_INLINE static constexpr Int3 size() { return {81, 76, 49}; }
  NATAL_INLINE static constexpr Double3 first() { return {0, 0.5, -15}; }
  NATAL_INLINE static constexpr Double3 step() { return {0.25, 0.04, 0.25}; }

  const MagneticDiffusivities* logarithms;

  /// The nearest values serve beyond its densities and temperatures. Beyond its fields they go on as a power.
  NATAL_OUTLINE MagneticDiffusivities operator()(double hydrogen, double temperature, double gauss) const {
    const Double3 place = (Double3{std::log10(hydrogen), std::log10(temperature),
                                   std::log10(larger(gauss / std::sqrt(hydrogen), 1e-30))} -
                           first()) /
                          step();
    Int3 corner{};
    Double3 share{};
    for (int axis = 0; axis < 3; ++axis) {
      const double inside = smaller(larger(place[axis], 0.0), size()[axis] - 1.0);
      corner[axis] = smaller(int(inside), size()[axis] - 2);
      share[axis] = (axis == 2 ? place[axis] : inside) - corner[axis];
    }
    MagneticDiffusivities sum{};
    for (int n = 0; n < 8; ++n) {
      const Int3 upper{n & 1, n >> 1 & 1, n >> 2};
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) weight *= upper[axis] != 0 ? share[axis] : 1 - share[axis];
      const MagneticDiffusivities& entry = logarithms[flatten(corner + upper, size())];
      sum = {sum.ohmic + weight * entry.ohmic, sum.ambipolar + weight * entry.ambipolar};
    }
    return {std::exp(sum.ohmic), std::exp(sum.ambipolar)};
  }
};

}  // namespace natal
