// The time-transformed leapfrog of Mikkola & Aarseth (2002), extrapolated to steps of no length as Bulirsch & Stoer do.
// A step h in the new variable is a time h / Omega, where Omega is the sum of 1 / distance over the pairs. Drifts use
// in its place a number that the kicks keep equal to it, which makes the leapfrog symmetric, and exact for the shape of
// a Kepler orbit. The variables are the pairs' own separations, so a close pair loses no digits to a distant body.

#include "libs/nbody/regularised.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/error.hpp"

namespace natal::nbody {
namespace {

constexpr double tolerance = 1e-13;
constexpr int most_rows = 8;  // of the extrapolation; row n takes n + 1 leapfrog steps

struct Pair {
  Double3 r, v;  ///< the second body's less the first's
};

struct State {
  double time = 0;  ///< since the start of the step
  std::vector<Pair> pairs;
};

enum class Clock { transformed, physical };

class FewBodies {
 public:
  FewBodies(std::span<const Body> bodies, const Settings& settings) : core_(settings.softening * settings.softening) {
    for (int b = 0; b < int(bodies.size()); ++b) {
      gravities_.push_back(settings.G * bodies[b].mass);
      for (int a = 0; a < b; ++a) {
        ends_.push_back({a, b});
        now_.pairs.push_back({bodies[b].position - bodies[a].position, bodies[b].velocity - bodies[a].velocity});
      }
    }
    pulls_.resize(ends_.size());
    const auto [kinetic, depth] = energies();
    binding_ = depth - kinetic;
  }

  double omega() const {
    double sum = 0;
    for (const Pair& pair : now_.pairs) sum += 1 / std::sqrt(dot(pair.r, pair.r) + core_);
    return sum;
  }

  /// The least time in which a pair changes much.
  double time_scale() const {
    double least = HUGE_VAL;
    for (std::size_t n = 0; n < ends_.size(); ++n) {
      const auto [length, speed] = squared_scales(now_, n);
      least = std::min(least, length / speed);
    }
    return std::sqrt(least);
  }

  /// Finds the state after a step, and returns how many rows that took, or 0 if it did not converge.
  int try_step(double h, Clock clock) {
    for (int row = 0; row < most_rows; ++row) {
      leapfrog(h, row + 1, clock, table_[row]);
      for (int k = row - 1; k >= 0; --k) {
        const double ratio = double(row + 1) / (k + 1), weight = 1 / (ratio * ratio - 1);
        State& rough = table_[k];
        const State& fine = table_[k + 1];
        rough.time = fine.time + weight * (fine.time - rough.time);
        for (std::size_t n = 0; n < ends_.size(); ++n) {
          rough.pairs[n] = {fine.pairs[n].r + weight * (fine.pairs[n].r - rough.pairs[n].r),
                            fine.pairs[n].v + weight * (fine.pairs[n].v - rough.pairs[n].v)};
        }
      }
      if (row >= 2 && agree(table_[0], table_[1])) return row + 1;
    }
    return 0;
  }

  double time_tried() const { return table_[0].time; }

  /// An error that is small beside the potential in a close encounter could be large beside the energy afterwards. So
  /// it is put down to G, as the logarithmic Hamiltonian does (Mikkola & Tanikawa 1999), and fades with the potential.
  void accept() {
    now_.pairs = table_[0].pairs;
    const auto [kinetic, depth] = energies();
    const double ratio = (kinetic + binding_) / depth;
    strength_ = std::abs(ratio - 1) < 1e-10 ? ratio : 1;  // beyond that it is rounding, in a weak potential
  }

  /// Places the bodies about their centre of mass, which has moved for `time`.
  void store(std::span<Body> bodies, double time) const {
    double mass = 0;
    Pair centre{}, moved{};  // from the first body: at the start, and now
    for (const Body& body : bodies) mass += body.mass;
    std::vector<Pair> from_first(bodies.size());
    for (std::size_t n = 0; n < ends_.size(); ++n) {
      if (ends_[n][0] == 0) from_first[ends_[n][1]] = now_.pairs[n];
    }
    const Body first = bodies[0];
    for (std::size_t n = 0; n < bodies.size(); ++n) {
      const double share = bodies[n].mass / mass;
      centre = {centre.r + share * (bodies[n].position - first.position),
                centre.v + share * (bodies[n].velocity - first.velocity)};
      moved = {moved.r + share * from_first[n].r, moved.v + share * from_first[n].v};
    }
    const Double3 position = first.position + (centre.r + time * (first.velocity + centre.v) - moved.r),
                  velocity = first.velocity + (centre.v - moved.v);
    for (std::size_t n = 0; n < bodies.size(); ++n)
      bodies[n] = {bodies[n].mass, position + from_first[n].r, velocity + from_first[n].v};
  }

 private:
  /// The kinetic energy about the centre of mass, and the depth of the potential, both times G.
  std::array<double, 2> energies() const {
    double total = 0, kinetic = 0, depth = 0;
    for (const double gravity : gravities_) total += gravity;
    for (std::size_t n = 0; n < ends_.size(); ++n) {
      const auto& [r, v] = now_.pairs[n];
      const double weight = gravities_[ends_[n][0]] * gravities_[ends_[n][1]];
      kinetic += 0.5 * weight / total * dot(v, v);
      depth += weight / std::sqrt(dot(r, r) + core_);
    }
    return {kinetic, depth};
  }

  /// Of a pair's distance and speed. Neither vanishes where the true one does.
  std::array<double, 2> squared_scales(const State& state, std::size_t n) const {
    const auto& [r, v] = state.pairs[n];
    const double length = dot(r, r) + core_;
    return {length, dot(v, v) + (gravities_[ends_[n][0]] + gravities_[ends_[n][1]]) / std::sqrt(length)};
  }

  bool agree(const State& a, const State& b) const {
    constexpr double bound = tolerance * tolerance;
    for (std::size_t n = 0; n < ends_.size(); ++n) {
      const auto [length, speed] = squared_scales(a, n);
      const Double3 r = a.pairs[n].r - b.pairs[n].r, v = a.pairs[n].v - b.pairs[n].v;
      if (!(dot(r, r) <= bound * length && dot(v, v) <= bound * speed)) return false;
    }
    return std::abs(a.time - b.time) < tolerance * a.time;
  }

  void leapfrog(double whole, int steps, Clock clock, State& state) {
    state = now_;
    const double h = whole / steps;
    double rate = clock == Clock::transformed ? strength_ * omega() : 1;
    for (int step = 0; step <= steps; ++step) {
      const double dt = (step == 0 || step == steps ? 0.5 * h : h) / rate;
      state.time += dt;
      for (Pair& pair : state.pairs) pair.r = pair.r + dt * pair.v;
      if (step < steps) rate += kick(h, clock, state);
    }
  }

  /// Returns the change of Omega along the mean velocities.
  double kick(double h, Clock clock, State& state) {
    accelerations_.assign(gravities_.size(), {0, 0, 0});
    double omega = 0, change = 0;
    for (std::size_t n = 0; n < ends_.size(); ++n) {
      const auto [a, b] = ends_[n];
      const Double3 r = state.pairs[n].r;
      const double near = 1 / std::sqrt(dot(r, r) + core_);
      omega += near;
      pulls_[n] = near * near * near * r;
      accelerations_[a] = accelerations_[a] + gravities_[b] * pulls_[n];
      accelerations_[b] = accelerations_[b] - gravities_[a] * pulls_[n];
    }
    const double dt = clock == Clock::transformed ? h / omega : strength_ * h;
    for (std::size_t n = 0; n < ends_.size(); ++n) {
      Double3& v = state.pairs[n].v;
      const Double3 gain = dt * (accelerations_[ends_[n][1]] - accelerations_[ends_[n][0]]);
      change -= dt * dot(pulls_[n], v + 0.5 * gain);
      v = v + gain;
    }
    return clock == Clock::transformed ? change : 0;
  }

  double core_, binding_ = 0;
  double strength_ = 1;                         // of gravity
  std::vector<double> gravities_;               // G times each mass
  std::vector<std::array<int, 2>> ends_;        // each pair's bodies
  std::vector<Double3> accelerations_, pulls_;  // of the bodies and the pairs, within a kick
  State now_;
  std::array<State, most_rows> table_;
};

}  // namespace

double advance_regularised(std::span<Body> bodies, double duration, const Settings& settings, int enough_steps) {
  FewBodies system(bodies, settings);
  double h = 0.5 * system.time_scale() * system.omega(), left = duration;
  bool has_turned = false;  // in the last step, from flying apart to falling together
  double last_change = 0;   // of Omega
  for (int steps = 0, failures = 0; left > 0;) {
    // A stop in a close encounter would make its errors last.
    if (steps >= enough_steps && (has_turned || steps - enough_steps > 100)) break;
    if (++failures > 200) throw RunError("two bodies are at the same place; give them a softening length");
    // The last step is in physical time, so that it ends where it should.
    const double to_end = left * system.omega();
    const bool last = !(to_end > h);
    const int rows = last ? system.try_step(left, Clock::physical) : system.try_step(h, Clock::transformed);
    if (rows == 0) {
      h = 0.5 * std::min(h, to_end);
    } else if (!last && system.time_tried() > left) {
      h *= 0.9 * left / system.time_tried();
    } else {
      const double before = system.omega();
      system.accept();
      has_turned = last_change < 0 && system.omega() > before;
      last_change = system.omega() - before;
      left = last ? 0 : left - system.time_tried();
      h *= rows <= 5 ? 2 : rows == 6 ? 1.3 : rows == 7 ? 1 : 0.8;
      ++steps;
      failures = 0;
    }
  }
  system.store(bodies, duration - left);
  return duration - left;
}

}  // namespace natal::nbody
