// Reconstructions with wide stencils. Each takes the means w(n) of the cells that are n beyond one cell along an axis,
// and gives the values on that cell's two faces. The rounding is pinned, so that mirror images stay so to the bit.
#pragma once

#include <limits>

#include "physics/fluid/gas.hpp"
#include "physics/fluid/limiters.hpp"

// GCC would leave these long lambdas as calls, and pass their packs through memory.
#define NATAL_INLINED __attribute__((always_inline))

namespace natal {

/// The values on a cell's lower and upper face, less its mean.
template <class Real>
struct Rises {
  Real lower, upper;
};

/// Fifth-order WENO-Z (Borges, Carmona, Costa & Don 2008), with the smoothness indicators of Jiang & Shu (1996). The
/// two faces share the indicators, and all weights share one division.
template <class T>
struct Weno {
  template <class Real, class Values>
  NATAL_INLINE static Rises<Real> rises(const Values& w) {
    const Real far_down = w(-1) - w(-2), down = w(0) - w(-1), up = w(1) - w(0), far_up = w(2) - w(1);
    // Four times the indicators of the three parabolas.
    constexpr T tiny = sizeof(T) == 8 ? T(1e-40) : T(1e-36);
    const auto indicator = [](Real curvature, Real slope) {
      return fused(T(13.0 / 3) * curvature, curvature, fused(slope, slope, Real(T(tiny))));
    };
    const Real bend_below = down - far_down, bend = up - down, bend_above = far_up - up, slope = up + down;
    Real below = indicator(bend_below, fused(Real(2), down, bend_below)), middle = indicator(bend, slope),
         above = indicator(bend_above, fused(Real(-2), up, bend_above));
    if constexpr (sizeof(T) == 4) {  // or the products below would leave the range of single precision
      const Real scale = inverse((below + above) + middle), least(T(1e-7));
      below = fused(below, scale, least);
      middle = fused(middle, scale, least);
      above = fused(above, scale, least);
    }
    // 1 + contrast / indicator, times the product of the indicators. The ideal weights are as 1 : 6 : 3.
    const Real contrast = magnitude(below - above), outer = below * above, all = middle * outer;
    const Real of_below = fused(contrast, middle * above, all), of_above = fused(contrast, middle * below, all),
               of_middle = fused(contrast, outer, all);
    // The other parabolas differ from the middle one by third differences.
    const Real from_below = of_below * (bend_below - bend), from_above = of_above * (bend_above - bend);
    const Real upper_weight = fused(Real(6), of_middle, fused(Real(3), of_above, of_below)),
               lower_weight = fused(Real(6), of_middle, fused(Real(3), of_below, of_above));
    const Real share = inverse(T(3) * (upper_weight * lower_weight)), sag = T(1.0 / 12) * bend;
    return {fused(fused(Real(-1.5), from_below, from_above), upper_weight * share, fused(Real(-0.25), slope, sag)),
            fused(fused(Real(-1.5), from_above, from_below), lower_weight * share, fused(Real(0.25), slope, sag))};
  }
};

/// The piecewise parabolic method (Colella & Woodward 1984), with the sixth-order face values and the limiter of
/// Colella & Sekora (2008), which keeps smooth extrema.
template <class T>
struct Ppm {
  /// A second difference, held to those of the cells around if all have its sign, and else zero.
  template <class Real>
  NATAL_INLINE static Real limited(Real own, Real first, Real second, Real third) {
    constexpr T slack = 1.25;
    const Real least = smaller(first, smaller(second, third)), most = larger(first, larger(second, third));
    return larger(smaller(own, larger(slack * least, Real(0))), smaller(slack * most, Real(0)));
  }

  template <class Real, class Values>
  NATAL_INLINE static Rises<Real> rises(const Values& w) {
    // In a wide pack some lane often needs a limiter, and a branch that is hard to predict costs more than it spares.
    constexpr bool always_limits = sizeof(Real) >= 64;
    const auto curvature = [&](int n) { return fused(Real(-2), w(n), w(n - 1) + w(n + 1)); };
    const Real here = curvature(0), below = curvature(-1), above = curvature(1);
    const auto sag_of = [&](Real behind, Real ahead, Real far_ahead) NATAL_INLINED {
      return fused(Real(T(0.1)), here + ahead, T(-1.0 / 60) * (behind + far_ahead));
    };
    const Real down = w(0) - w(-1), up = w(1) - w(0), half_down = T(0.5) * down, half_up = T(0.5) * up;
    const Real lower_sag = sag_of(above, below, curvature(-2)), upper_sag = sag_of(below, above, curvature(2));
    Real lower = -half_down - lower_sag, upper = half_up - upper_sag;
    // Positive if a face would lie beyond both its cells.
    const Real lower_excess = magnitude(lower_sag) - magnitude(half_down),
               upper_excess = magnitude(upper_sag) - magnitude(half_up);
    if (always_limits || any_positive(larger(lower_excess, upper_excess))) {
      const auto held = [&](Real half, Real sag, Real ahead) NATAL_INLINED {
        return fused(Real(T(-1.0 / 6)), limited(T(6) * sag, here, ahead, ahead), half);
      };
      lower = select(lower_excess > Real(0), held(-half_down, lower_sag, below), lower);
      upper = select(upper_excess > Real(0), held(half_up, upper_sag, above), upper);
    }
    const Rises<Real> monotonic{at_most_as_large(lower, T(2) * upper), at_most_as_large(upper, T(2) * lower)};
    // Without the margin, rounding would choose for the two equal cells at a symmetric peak, and break the symmetry.
    const Real trend = smaller(fused(down, up, T(-1e-3) * square(down + up)), -(lower * upper));
    if (!always_limits && !any_positive(Real(std::numeric_limits<T>::min()) - trend)) return monotonic;
    const Real bend = T(6) * (lower + upper), allowed = limited(bend, below, here, above);
    const Real share = allowed * inverse(select(magnitude(bend) > Real(std::numeric_limits<T>::min()), bend, Real(1)));
    return {select(trend > Real(0), monotonic.lower, share * lower),
            select(trend > Real(0), monotonic.upper, share * upper)};
  }
};

template <class T, class Use>
NATAL_INLINE auto with_wide_method(Reconstruction reconstruction, const Use& use) {
  return reconstruction == Reconstruction::ppm ? use(Ppm<T>{}) : use(Weno<T>{});
}

/// Positive if a density or pressure would change by more than a half within its cell, as it does near a vacuum.
template <class Real>
NATAL_INLINE Real steepness(const Rises<Real>& rises, Real mean) {
  return fused(Real(2), larger(magnitude(rises.lower), magnitude(rises.upper)), -mean);
}

/// Flow that converges on a cell, and whose pressure changes across it by more than this factor, is a strong shock.
inline constexpr int strong_shock = 4;

/// Calls keep(member, lower, upper) with the values on a cell's faces, for all members but the normal field, by limited
/// lines. w(member, n) is the mean n cells away, with the axis turned onto x.
template <class Gas, class Limit, class Values, class Keep>
NATAL_INLINE void reconstruct_lines(Limit limit, const Values& w, const Keep& keep) {
  Gas::for_each_member([&](int member) NATAL_INLINED {
    if (member == field_index) return;
    const auto mean = w(member, 0), down = mean - w(member, -1), up = w(member, 1) - mean;
    const auto rise = member == density_index ? half_slope_of_density(limit, down, up, mean) : limit(down, up);
    keep(member, mean - rise, mean + rise);
  });
}

/// The same by a wide method. Near a vacuum or a strong shock, all members get limited lines, perhaps in a second call.
template <class Gas, class Method, class Real, class Values, class Keep>
NATAL_INLINE void reconstruct_cell(Limiter limiter, const Values& w, const Keep& keep) {
  constexpr int pressure_index = Gas::ideal ? heat_index : density_index;
  const auto rises_of = [&](int member)
                            NATAL_INLINED { return Method::template rises<Real>([&](int n) { return w(member, n); }); };
  const Rises<Real> density = rises_of(density_index), pressure = Gas::ideal ? rises_of(heat_index) : density;
  const Real low = smaller(w(pressure_index, -1), w(pressure_index, 1)),
             high = larger(w(pressure_index, -1), w(pressure_index, 1));
  const Real shock = smaller(w(motion_index, -1) - w(motion_index, 1), fused(Real(-strong_shock), low, high));
  const Real roughness =
      larger(shock, larger(steepness(density, w(density_index, 0)), steepness(pressure, w(pressure_index, 0))));
  const bool steps_down = any_positive(roughness);
  Gas::for_each_member([&](int member) NATAL_INLINED {
    if (member == field_index) return;
    const Real mean = w(member, 0);
    Rises<Real> rises = member == density_index ? density : member == heat_index ? pressure : rises_of(member);
    if (!std::floating_point<Real> && __builtin_expect(steps_down, 0)) {
      const Real down = mean - w(member, -1), up = w(member, 1) - mean;
      const Real line = with_limiter(limiter, [&](auto limit) {
        return member == density_index ? half_slope_of_density(limit, down, up, mean) : limit(down, up);
      });
      rises = {select(roughness > Real(0), -line, rises.lower), select(roughness > Real(0), line, rises.upper)};
    }
    keep(member, mean + rises.lower, mean + rises.upper);
  });
  // With no branch between them, a GPU works on several members at once.
  if (std::floating_point<Real> && __builtin_expect(steps_down, 0))
    with_limiter(limiter, [&](auto limit) { reconstruct_lines<Gas>(limit, w, keep); });
}

/// The rise of a mass fraction to the face that w(1) lies beyond: of fifth order, but held to both one-sided
/// differences, so that the fraction stays within its neighbours' range.
template <class T, class Values>
NATAL_INLINE T bounded_rise(const Values& w) {
  const T down = w(0) - w(-1), up = w(1) - w(0);
  const T rise = T(1.0 / 60) * fused(T(24), up, fused(T(11), down, fused(T(2), w(-2) - w(-1), 3 * (w(1) - w(2)))));
  return larger(smaller(rise, larger(smaller(down, up), T(0))), smaller(larger(down, up), T(0)));
}

/// The mean over a cell of the field along an axis, to fourth order where it is smooth. face(n) is the field on the
/// lower face of the cell n further along. The mean of the two faces alone would hold all of MHD to second order.
template <class T, class Real, class Faces>
NATAL_INLINE Real mean_field_in_cell(const Faces& face) {
  const auto curvature = [&](int n) { return fused(Real(-2), face(n), face(n - 1) + face(n + 1)); };
  return fused(Real(T(-1.0 / 6)), MonotonisedCentral{}(curvature(0), curvature(1)), T(0.5) * (face(0) + face(1)));
}

}  // namespace natal
