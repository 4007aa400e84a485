#pragma once

// Numbers that carry their derivatives, so that the rates are written once and also give their Jacobian. A function of
// a type `Real` takes these or plain numbers.

#include "exec/math.hpp"

namespace natal::chemistry::interstellar {

/// Many slopes are zero whatever the gas. A compiler may not drop a product with zero, but it knows the flag.
struct Slope {
  double value = 0;
  bool exists = false;
};

NATAL_INLINE Slope operator*(double factor, const Slope& slope) {
  return {slope.exists ? factor * slope.value : 0, slope.exists};
}

NATAL_INLINE Slope operator+(const Slope& a, const Slope& b) {
  return {!b.exists ? a.value : !a.exists ? b.value : a.value + b.value, a.exists || b.exists};
}

struct Dual {
  double value;
  Slope by_molecules{}, by_ions{}, by_kelvin{};
};

NATAL_INLINE double value_of(double x) { return x; }
NATAL_INLINE double value_of(const Dual& x) { return x.value; }

/// f(x), given the value and the slope of f there.
NATAL_INLINE double chain(double /*x*/, double value, double /*slope*/) { return value; }
NATAL_INLINE Dual chain(const Dual& x, double value, double slope) {
  return {value, slope * x.by_molecules, slope * x.by_ions, slope * x.by_kelvin};
}

/// f(a, b), given its value and both slopes.
NATAL_INLINE Dual chain(const Dual& a, const Dual& b, double value, double by_a, double by_b) {
  return {value, by_a * a.by_molecules + by_b * b.by_molecules, by_a * a.by_ions + by_b * b.by_ions,
          by_a * a.by_kelvin + by_b * b.by_kelvin};
}

NATAL_INLINE Dual operator+(const Dual& a, const Dual& b) { return chain(a, b, a.value + b.value, 1, 1); }
NATAL_INLINE Dual operator-(const Dual& a, const Dual& b) { return chain(a, b, a.value - b.value, 1, -1); }
NATAL_INLINE Dual operator*(const Dual& a, const Dual& b) { return chain(a, b, a.value * b.value, b.value, a.value); }
NATAL_INLINE Dual operator+(double a, const Dual& b) { return chain(b, a + b.value, 1); }
NATAL_INLINE Dual operator-(double a, const Dual& b) { return chain(b, a - b.value, -1); }
NATAL_INLINE Dual operator*(double a, const Dual& b) { return chain(b, a * b.value, a); }
NATAL_INLINE Dual operator+(const Dual& a, double b) { return b + a; }
NATAL_INLINE Dual operator-(const Dual& a, double b) { return -b + a; }
NATAL_INLINE Dual operator*(const Dual& a, double b) { return b * a; }

template <class Real>
NATAL_INLINE Real reciprocal(const Real& x) {
  const double value = inverse(value_of(x));
  return chain(x, value, -value * value);
}

template <class Real>
NATAL_INLINE Real exp(const Real& x) {
  const double value = std::exp(value_of(x));
  return chain(x, value, value);
}

// The next two are for positive numbers.

template <class Real>
NATAL_INLINE Real log(const Real& x) {
  return chain(x, std::log(value_of(x)), inverse(value_of(x)));
}

template <class Real>
NATAL_INLINE Real sqrt(const Real& x) {
  const double value = root(value_of(x));
  return chain(x, value, ratio(0.5, value));
}

/// `x`, or a constant in its place. Either has the slopes that `x` has, so that the compiler still knows which.
NATAL_INLINE double replaced(bool is_replaced, double x, double constant) { return is_replaced ? constant : x; }
NATAL_INLINE Dual replaced(bool is_replaced, const Dual& x, double constant) {
  const auto of = [is_replaced](const Slope& slope) { return Slope{is_replaced ? 0 : slope.value, slope.exists}; };
  return {is_replaced ? constant : x.value, of(x.by_molecules), of(x.by_ions), of(x.by_kelvin)};
}

template <class Real>
NATAL_INLINE Real at_least(const Real& x, double bound) {
  return replaced(value_of(x) < bound, x, bound);
}

template <class Real>
NATAL_INLINE Real at_most(const Real& x, double bound) {
  return replaced(value_of(x) > bound, x, bound);
}

/// Zero, for a branch that leaves out a term which has all slopes.
template <class Real>
NATAL_INLINE Real none() {
  if constexpr (std::same_as<Real, Dual>) {
    return {0, {0, true}, {0, true}, {0, true}};
  } else {
    return 0;
  }
}

}  // namespace natal::chemistry::interstellar
