#pragma once

// The equations of gas dynamics and ideal MHD. `Real` is a number or a pack of numbers; magnetic pressure is B^2/2.

#include <type_traits>

#include "core/vec3.hpp"
#include "exec/math.hpp"

namespace natal {

/// Both kinds of state number their members like this.
inline constexpr int density_index = 0, motion_index = 1, heat_index = 4, field_index = 5, state_size = 8;

template <class Real>
struct Primitive {
  Real density;
  Vec3<Real> velocity;
  Real pressure;
  Vec3<Real> field;

  NATAL_INLINE Real& operator[](int n) {
    return n == 0 ? density : n < 4 ? velocity[n - 1] : n == 4 ? pressure : field[n - 5];
  }
  NATAL_INLINE Real operator[](int n) const {
    return n == 0 ? density : n < 4 ? velocity[n - 1] : n == 4 ? pressure : field[n - 5];
  }
};

/// Densities of the conserved quantities, or their fluxes.
template <class Real>
struct Conserved {
  Real density;
  Vec3<Real> momentum;
  Real energy;
  Vec3<Real> field;

  NATAL_INLINE Real& operator[](int n) {
    return n == 0 ? density : n < 4 ? momentum[n - 1] : n == 4 ? energy : field[n - 5];
  }
  NATAL_INLINE Real operator[](int n) const {
    return n == 0 ? density : n < 4 ? momentum[n - 1] : n == 4 ? energy : field[n - 5];
  }

  NATAL_INLINE friend Conserved operator+(const Conserved& a, const Conserved& b) {
    return {a.density + b.density, a.momentum + b.momentum, a.energy + b.energy, a.field + b.field};
  }
  NATAL_INLINE friend Conserved operator*(Real s, const Conserved& a) {
    return {s * a.density, s * a.momentum, s * a.energy, s * a.field};
  }
};

/// Riemann solvers take x as the normal of their face. This is the member of an unturned state that stands at `n`
/// when `axis` is turned onto x.
NATAL_INLINE constexpr int unturned(int n, int axis) {
  if (n == density_index || n == heat_index) return n;
  const int first = n < heat_index ? motion_index : field_index;
  return first + next_axis(axis, n - first);
}

template <class Real>
NATAL_INLINE Primitive<Real> turned(const Primitive<Real>& w, int axis) {
  Primitive<Real> result;
  NATAL_UNROLL
  for (int n = 0; n < state_size; ++n) result[n] = w[unturned(n, axis)];
  return result;
}

template <class Mask, class Real>
NATAL_INLINE Vec3<Real> select_vector(Mask condition, const Vec3<Real>& yes, const Vec3<Real>& no) {
  return {select(condition, yes.x, no.x), select(condition, yes.y, no.y), select(condition, yes.z, no.z)};
}

template <class Mask, class Real>
NATAL_INLINE Primitive<Real> select_state(Mask condition, const Primitive<Real>& yes, const Primitive<Real>& no) {
  return {select(condition, yes.density, no.density), select_vector(condition, yes.velocity, no.velocity),
          select(condition, yes.pressure, no.pressure), select_vector(condition, yes.field, no.field)};
}

template <class T>
struct GasConstants {
  T gamma, pressure_per_heat, heat_per_pressure;    ///< gamma - 1, and its inverse
  T sound_speed, sound_speed_squared;               ///< of isothermal gas
  T per_stiffening_density, stiff_gamma;            ///< of barotropic gas; the first is zero otherwise
  T shock_damping;                                  ///< 0 for none; see riemann/shock_fix.hpp
  T per_largest_signal = 1, per_summed_signal = 0;  ///< others for `time.axis_cfl`

  /// The speed that limits a cell's step, from those of its signals along the axes.
  template <class Real>
  NATAL_INLINE Real limiting_speed(Vec3<Real> along) const {
    const Real largest = larger(larger(along.x, along.y), along.z);
    if (!is_positive(per_summed_signal)) return largest;
    return larger(Real(per_largest_signal) * largest, Real(per_summed_signal) * ((along.x + along.y) + along.z));
  }
};

/// The least pressure that a solver sees, in its own units, where typical values are near 1.
template <class T>
inline constexpr T least_pressure = sizeof(T) == 4 ? T(1e-20) : T(1e-100);

/// An ideal or isothermal gas, with or without a magnetic field. Members of a state that it lacks are never read.
/// Isothermal gas may be barotropic, and its pressure is not stored: with_pressure() sets it.
template <class T, bool Ideal, bool Magnetised, bool MayStiffen = !Ideal>
struct Gas : GasConstants<T> {
  using Number = T;
  static constexpr bool ideal = Ideal, magnetised = Magnetised;
  static constexpr int variables = ideal ? 5 : 4;  ///< stored at cell centres

  /// Calls visit(n) for the members of a state, below `End`, that this gas has.
  template <int End = state_size, class Visit>
  NATAL_INLINE static void for_each_member(const Visit& visit) {
    NATAL_UNROLL
    for (int n = 0; n < End; ++n) {
      if (n < variables || (n >= field_index && magnetised)) visit(n);
    }
  }

  /// The rounding is pinned, because neighbouring blocks convert the same cell in different pieces of code.
  template <class Real>
  NATAL_INLINE Primitive<Real> primitive(const Conserved<Real>& u) const {
    Primitive<Real> w{u.density, inverse(u.density) * u.momentum, Real(0), u.field};
    if constexpr (ideal) {
      const auto plus_dot = [](Real sum, Vec3<Real> a, Vec3<Real> b) {
        return fused(a.z, b.z, fused(a.y, b.y, fused(a.x, b.x, sum)));
      };
      Real twice_ordered =
          fused(u.momentum.z, w.velocity.z, fused(u.momentum.y, w.velocity.y, u.momentum.x * w.velocity.x));
      if constexpr (magnetised) twice_ordered = plus_dot(twice_ordered, u.field, u.field);
      w.pressure = this->pressure_per_heat * fused(Real(-0.5), twice_ordered, u.energy);
    }
    return w;
  }

  /// A state that the solvers can take, although interpolation or rounding may have left it without pressure.
  template <class Real>
  NATAL_INLINE static Primitive<Real> usable(Primitive<Real> w) {
    w.pressure = select(is_positive(w.pressure), w.pressure, Real(least_pressure<T>));
    return w;
  }

  /// Barotropic gas has p = c^2 rho (1 + (rho / rho_stiff)^(gamma - 1)).
  template <class Real>
  NATAL_INLINE Primitive<Real> with_pressure(Primitive<Real> w) const {
    if constexpr (!ideal) {
      w.pressure = this->sound_speed_squared * w.density;
      if (barotropic())
        w.pressure += w.pressure * power(this->per_stiffening_density * w.density, this->stiff_gamma - 1);
    }
    return w;
  }

  NATAL_INLINE bool barotropic() const { return MayStiffen && this->per_stiffening_density > 0; }

  /// The density times the square of the sound speed.
  template <class Real>
  NATAL_INLINE Real stiffness(const Primitive<Real>& w) const {
    if constexpr (ideal) {
      return this->gamma * w.pressure;
    } else if constexpr (!MayStiffen) {
      return w.pressure;
    } else {
      return this->stiff_gamma * w.pressure - (this->stiff_gamma - 1) * this->sound_speed_squared * w.density;
    }
  }

  template <class Real>
  NATAL_INLINE Real total_pressure(const Primitive<Real>& w) const {
    return magnetised ? w.pressure + Real(0.5) * dot(w.field, w.field) : w.pressure;
  }

  template <class Real>
  NATAL_INLINE Real energy(const Primitive<Real>& w) const {
    const Real twice_kinetic = w.density * dot(w.velocity, w.velocity);
    return this->heat_per_pressure * w.pressure +
           Real(0.5) * (magnetised ? twice_kinetic + dot(w.field, w.field) : twice_kinetic);
  }

  /// The speed of the fastest wave along `axis`, relative to the gas.
  template <class Real>
  NATAL_INLINE Real wave_speed(const Primitive<Real>& w, int axis = 0) const {
    const Real stiffness = this->stiffness(w);
    if constexpr (!magnetised) {
      return ideal || barotropic() ? root_of_ratio(stiffness, w.density) : Real(this->sound_speed);
    } else {
      // The fast speed, with a discriminant that cannot round below zero.
      const Real across = square(w.field[next_axis(axis)]) + square(w.field[next_axis(axis, 2)]);
      const Real tension = square(w.field[axis]) + across;
      const Real discriminant = square(tension - stiffness) + (Real(4) * stiffness * across + T(1e-36));
      return root_of_ratio(tension + stiffness + root(discriminant), w.density + w.density);
    }
  }

  /// The flux along x through a face that moves at `speed`: F - speed U, times `weight`. `pressure` is the total one.
  template <class Real>
  NATAL_INLINE Conserved<Real> flux(const Primitive<Real>& w, Real energy, Real pressure, Real speed,
                                    Real weight) const {
    const Real drift = weight * (w.velocity.x - speed), mass = drift * w.density, push = weight * pressure;
    Conserved<Real> f{mass, mass * w.velocity, drift * energy + push * w.velocity.x, {}};
    f.momentum.x += push;
    if constexpr (magnetised) {
      const Real normal = weight * w.field.x;
      f.momentum = f.momentum - normal * w.field;
      f.energy -= normal * dot(w.velocity, w.field);
      f.field = drift * w.field - normal * w.velocity;
    }
    return f;
  }

  template <class Real>
  NATAL_INLINE Conserved<Real> flux(const Primitive<Real>& w, Real speed, Real weight) const {
    return flux(w, energy(w), total_pressure(w), speed, weight);
  }
};

}  // namespace natal
