#pragma once

// Divides a cell's step into substeps. Rodas3 needs smooth equations, and would hop back and forth in tiny substeps
// across an equilibrium on the temperature floor or on a corner of the cooling curve. So a substep ends at such a
// temperature, and for as long as the gas is caught there, substeps are isothermal: Rodas3 advances the species, and
// the heat that they release is then balanced against the curve and the floor.

#include "physics/chemistry/rodas.hpp"
#include "physics/chemistry/thermal_balance.hpp"

namespace natal::chemistry {

/// Sets the warmth at the end of an isothermal substep. Returns false if the gas should have left its temperature,
/// by the substep's mean rates or by its last.
template <Network Net, int N = Zone<Net>::size>
NATAL_INLINE bool end_isothermal(const Zone<Net>& zone, double kelvin, const Trial& trial, double step,
                                 double (&next)[N]) {
  const ThermalBalance<Net> balance(zone, kelvin);
  const double particles = zone.particles(next), gain = next[N - 1] - kelvin * particles;
  if (!balance.holds(particles, gain, step) || !balance.holds(particles, step * trial.warming_after, step))
    return false;
  next[N - 1] = particles * balance.settle(particles, gain, step);
  return true;
}

/// Keeps the end of any other substep above the floor. Returns how far it passed a corner, over the error allowed.
template <Network Net, int N = Zone<Net>::size>
NATAL_INLINE double end_free(const Zone<Net>& zone, double kelvin, double (&next)[N]) {
  const ThermalBalance<Net> balance(zone, kelvin);
  const double reached = zone.temperature(next), corner = balance.next_corner(reached > kelvin);
  const double beyond = reached > kelvin ? reached - corner : corner - reached;
  if (beyond <= 0) return 0;
  if (reached < balance.coldest()) next[N - 1] = zone.particles(next) * balance.coldest();
  return ratio(beyond, zone.tolerance * corner);
}

/// Advances `y` by `time`, and returns how many substeps it tried, or 0 if it gave up.
template <Network Net, int N = Zone<Net>::size>
NATAL_OUTLINE int integrate(const Zone<Net>& zone, double (&unknowns)[N], double time) {
  constexpr int most_tries = 100000;
  constexpr double far_too_long = 1e3, escaped = 30;  // errors that shorten the substep 12 and 4 times
  constexpr double easy = 0.05;                       // an error that lets it double
  const bool evolves = zone.kelvin_per_erg > 0;       // else the temperature is prescribed
  double y[N], next[N] = {}, step = time;
  unrolled<N>([&]<int K>(Index<K>) { y[K] = unknowns[K]; });
  double kelvin = zone.temperature(y);
  bool isothermal = evolves && ThermalBalance<Net>(zone, kelvin).on_floor(), was_caught = false;

  for (int tries = 1; tries <= most_tries && step > 1e-200; ++tries) {
    const bool last = step >= time;
    if (last) step = time;
    const Trial trial =
        try_step(zone, {ThermalBalance<Net>(zone, kelvin).radiates(), isothermal, kelvin}, y, step, next);
    const bool was_isothermal = isothermal;
    double error = trial.finite ? trial.error : far_too_long;
    if (error <= 1) {
      zone.conserve(next);
      if (isothermal) {
        isothermal = end_isothermal(zone, kelvin, trial, step, next);
        if (!isothermal) error = escaped;
      } else if (evolves) {
        error = larger(error, end_free(zone, kelvin, next));
      }
    }
    const bool accepted = error <= 1;
    if (accepted) {
      if (last) {
        unrolled<N>([&]<int K>(Index<K>) { unknowns[K] = next[K]; });
        return tries;
      }
      unrolled<N>([&]<int K>(Index<K>) { y[K] = next[K]; });
      kelvin = zone.temperature(y);
      time -= step;
    }
    const double tried = step;
    step *= 0.85 / std::cbrt(float(smaller(larger(error, 2e-3), 1e4)));
    if (error < easy || !evolves || (was_isothermal && (accepted || !isothermal))) continue;

    // The substeps are held back, and a corner may be the cause.
    const ThermalBalance<Net> balance(zone, kelvin);
    const double particles = zone.particles(y);
    double warming = accepted ? trial.warming_after : trial.warming_before;
    if (balance.on_floor()) warming = smaller(warming, trial.warming_before);  // the substep may have been raised to it
    isothermal = balance.is_stiff(particles, time) && balance.holds(particles, time * warming, time);
    if (isothermal && !was_isothermal) {
      // The approach to a corner took short substeps, which say nothing of how fast the species change.
      step = was_caught ? tried : time;
      was_caught = true;
    } else if (!isothermal && !accepted) {
      const double rate = warming - balance.loss(kelvin);
      const double distance = particles * magnitude(balance.next_corner(rate > 0) - kelvin);
      if (distance < tried * magnitude(rate) && (rate > 0 || !balance.on_floor()))
        step = smaller(0.9 * tried, distance / magnitude(rate));
    }
  }
  return 0;
}

}  // namespace natal::chemistry
