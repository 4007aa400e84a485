#pragma once

// The values on a face of what the gas carries. w(n) is the mean n cells beyond the upwind one, towards the face, and
// is read up to `Reach` cells away.

#include "physics/fluid/reconstruction.hpp"

namespace natal {

/// A caller may have chosen the limiter's code already.
template <class Limit, class Use>
NATAL_INLINE auto with_limiter(Limit limit, const Use& use) {
  return use(limit);
}

/// From the upwind cell to the face.
template <class T, int Reach, class AnyLimiter, class Values>
NATAL_INLINE T rise_of_fraction(AnyLimiter limiter, const Values& w) {
  if constexpr (Reach > 1) {
    return bounded_rise<T>(w);
  } else {
    return with_limiter(limiter, [&](auto limit) { return limit(w(0) - w(-1), w(1) - w(0)); });
  }
}

/// For a variable that is reconstructed as the density is at a contact.
template <class T, int Reach, class AnyLimiter, class Values>
NATAL_INLINE T amount_on_face(AnyLimiter limiter, Reconstruction reconstruction, const Values& w) {
  if constexpr (Reach > 1) {
    const Rises<T> rises =
        with_wide_method<T>(reconstruction, [&]<class Method>(Method) { return Method::template rises<T>(w); });
    if (!(steepness(rises, w(0)) > 0)) return w(0) + rises.upper;
  }
  return w(0) + with_limiter(limiter,
                             [&](auto limit) { return half_slope_of_density(limit, w(0) - w(-1), w(1) - w(0), w(0)); });
}

/// The entropy is uniform across a contact, and stays so if it is divided by the density that the stage had on the
/// face. Beside a void, that may round to 0.
template <class T, class Real>
NATAL_INLINE Real entropy_per_mass(Real entropy, Real density, Real upwind_density) {
  return ratio(entropy, larger(density, Real(128 * std::numeric_limits<T>::epsilon()) * upwind_density));
}

}  // namespace natal
