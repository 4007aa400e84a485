#pragma once

// The fluxes of viscosity and conduction, and the electric field of resistivity.

#include <limits>

#include "core/vec3.hpp"
#include "exec/math.hpp"
#include "physics/fluid/limiters.hpp"

namespace natal {

/// The stress on a face across `axis`, without bulk viscosity. gradient[a] is the change of the velocity along axis a.
template <class T>
NATAL_INLINE Vec3<T> viscous_stress(T dynamic_viscosity, const Vec3<Vec3<T>>& gradient, int axis) {
  const T divergence = gradient.x.x + gradient.y.y + gradient.z.z;
  const Vec3<T> transposed{gradient.x[axis], gradient.y[axis], gradient.z[axis]};
  return dynamic_viscosity * (gradient[axis] + transposed - (T(2.0 / 3) * divergence) * unit(axis).as<T>());
}

/// The gradient along a face, from the one-sided differences of the cells on its two sides. A plain mean would let heat
/// flow from cold to hot along a field (Sharma & Hammett 2007).
template <class T>
NATAL_INLINE T monotone_gradient(T first_down, T first_up, T second_down, T second_up) {
  const MonotonisedCentral half_slope;
  return 4 * half_slope(half_slope(first_down, first_up), half_slope(second_down, second_up));
}

/// The factor by which a heat flux of this size is cut, since electrons carry at most 5 phi density c^3, with c the
/// isothermal sound speed (Cowie & McKee 1977).
template <class T>
NATAL_INLINE T saturation_factor(T flux, T phi, T density, T squared_sound_speed) {
  const T most = 5 * phi * density * squared_sound_speed * std::sqrt(squared_sound_speed);
  return most > 0 ? most / (most + flux) : 0;
}

/// The part of `vector` along a field, which may be zero.
template <class T>
NATAL_INLINE Vec3<T> part_along(Vec3<T> field, Vec3<T> vector) {
  const T squared = dot(field, field);
  return (squared > std::numeric_limits<T>::min() ? ratio(dot(field, vector), squared) : T(0)) * field;
}

template <class T>
NATAL_INLINE Vec3<T> resistive_electric_field(T ohmic, T ambipolar, Vec3<T> field, Vec3<T> current) {
  return (ohmic + ambipolar) * current - ambipolar * part_along(field, current);
}

}  // namespace natal
