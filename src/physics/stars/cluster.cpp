#include "physics/stars/cluster.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "libs/nbody/regularised.hpp"
#include "libs/nbody/system.hpp"
#include "libs/nbody/two_body.hpp"
#include "physics/stars/star_tree.hpp"

namespace natal {
namespace {

using nbody::Settings;
using nbody::TwoBody;

/// A binary with more orbits than this in a step is too costly to follow, so only a close approach counts as disturbing
/// it. Regularised steps are the cheaper.
double many_orbits(std::size_t bodies) { return bodies <= nbody::most_regularised_bodies ? 16 : 4; }
/// For the others it is a tide above this share of their own pull.
constexpr double negligible_tide = 1e-6;

/// Two bodies that move as one for a while.
struct Binary {
  int first, second;
  TwoBody orbit;
  TwoBody::Extent extent;
};

Body centre_of(const Body& a, const Body& b) {
  const double mass = a.mass + b.mass, share = b.mass / mass;
  return {mass, a.position + share * (b.position - a.position), a.velocity + share * (b.velocity - a.velocity)};
}

/// A time for which `other` will not disturb the binary, if it keeps to its orbit about that.
double quiet_time(const Binary& binary, const Body& centre, const Body& other, bool is_costly,
                  const Settings& settings) {
  const TwoBody outer(centre, other, settings);
  const double ratio = other.mass / centre.mass, distance = std::sqrt(dot(outer.r, outer.r));
  const double clearance =
      binary.extent.apocentre * std::max(10.0, std::cbrt(is_costly ? 1000 * ratio : 2 * ratio / negligible_tide));
  // Kepler's orbit, which comes closer than the softened one.
  const double energy = 0.5 * dot(outer.v, outer.v) - outer.gravity / distance;
  const double latus = dot(cross(outer.r, outer.v), cross(outer.r, outer.v)) / outer.gravity;
  const double e = std::sqrt(std::max(1 + 2 * energy * latus / outer.gravity, 0.0)), pericentre = latus / (1 + e);
  if (pericentre > clearance) return HUGE_VAL;
  if (is_costly && e < 1) {  // a triple may be stable, by the criterion of Mardling & Aarseth (2001)
    const Double3 inner_axis = cross(binary.orbit.r, binary.orbit.v), outer_axis = cross(outer.r, outer.v);
    const Double3 across = cross(inner_axis, outer_axis);
    const double inclination = std::atan2(std::hypot(across.x, across.y, across.z), dot(inner_axis, outer_axis));
    const double least =
        2.8 * std::pow((1 + ratio) * (1 + e) / std::sqrt(1 - e), 0.4) * (1 - 0.3 * inclination / std::numbers::pi);
    if (pericentre > least * binary.extent.semi_major_axis()) return HUGE_VAL;
  }
  if (!(distance > clearance)) return 0;
  if (energy >= 0 && dot(outer.r, outer.v) > 0) return HUGE_VAL;
  const double nearest = std::max(clearance, 0.5 * distance);
  return (distance - nearest) / std::sqrt(2 * (energy + outer.gravity / nearest));
}

/// The binaries that can move as one, and shortens `leg` to the time for which all of them can.
std::vector<Binary> find_binaries(const std::vector<Body>& bodies, double dt, double& leg, const Settings& settings) {
  const std::vector<int> nearest = StarTree(bodies).nearest_neighbours({}, HUGE_VAL);
  std::vector<Binary> binaries;
  for (int a = 0; a < int(bodies.size()); ++a) {
    const int b = nearest[a];
    if (b < a || nearest[b] != a) continue;
    const TwoBody orbit(bodies[a], bodies[b], settings);
    if (!(orbit.energy() < 0)) continue;
    const Binary binary{a, b, orbit, orbit.extent()};
    const double period = binary.extent.period;
    if (!(period < dt)) continue;
    const bool is_costly = many_orbits(bodies.size()) * period < dt;
    const double wanted = is_costly ? std::min(period, leg) : leg;
    const Body centre = centre_of(bodies[a], bodies[b]);
    double quiet = leg;
    for (int n = 0; n < int(bodies.size()) && quiet >= wanted; ++n) {
      if (n != a && n != b) quiet = std::min(quiet, quiet_time(binary, centre, bodies[n], is_costly, settings));
    }
    if (quiet < wanted) continue;
    leg = quiet;
    binaries.push_back(binary);
  }
  return binaries;
}

/// A binary among the bodies that have moved with its centre, which is number `own` of those.
struct PerturbedBinary {
  const std::vector<Body>& bodies;
  int own;
  double share;  ///< the second star's, of the binary's mass
  const Settings& settings;

  /// The energy that the others' motion leaves out: the binary's own, and that of its shape in their tides. It is for
  /// each unit of the binary's reduced mass.
  double energy(const TwoBody& orbit) const {
    const auto depth = [&](Double3 d) { return 1 / std::sqrt(dot(d, d) + square(settings.softening)); };
    double tidal = 0;
    for (int n = 0; n < int(bodies.size()); ++n) {
      if (n == own) continue;
      const Double3 d = bodies[n].position - bodies[own].position;
      tidal -= bodies[n].mass * ((depth(d + share * orbit.r) - depth(d)) / share +
                                 (depth(d - (1 - share) * orbit.r) - depth(d)) / (1 - share));
    }
    return orbit.energy() + settings.G * tidal;
  }

  /// A slow tide leaves that energy as it is, so the orbit swells or shrinks a little to keep it.
  void restore(double wanted, Binary& binary) const {
    TwoBody& orbit = binary.orbit;
    const auto virial = [&](double squared) {
      return orbit.gravity * squared / std::pow(squared + square(orbit.softening), 1.5);
    };
    const double binding = 0.5 * virial(square(binary.extent.semi_major_axis()));
    for (int n = 0; n < 12; ++n) {
      const double lacking = wanted - energy(orbit);
      if (!(std::abs(lacking) < 0.1 * binding) || std::abs(lacking) < 1e-14 * std::abs(wanted)) return;
      // Kepler's scaling keeps the eccentricity, but within the softening it may not change the energy.
      const double inward = virial(dot(orbit.r, orbit.r)), kinetic = 0.5 * dot(orbit.v, orbit.v);
      const double power = inward - kinetic > 0.5 * binding ? -0.5 : 1;
      const double factor = 1 + lacking / (inward + 2 * power * kinetic);
      orbit.r = factor * orbit.r;
      orbit.v = std::pow(factor, power) * orbit.v;
    }
  }
};

double advance_by_hermite(std::vector<Body>& bodies, double leg, Settings settings) {
  constexpr std::size_t worth_a_gpu = 512;
  constexpr int most_steps = 20'000;
  if (bodies.size() < worth_a_gpu) settings.rung = nbody::best_rung(Device::cpu);
  nbody::System system(bodies, settings);
  system.aim(leg);
  system.step(most_steps);
  const double time = system.arrived() ? leg : system.time();
  std::vector<Body> moved = system.bodies();

  // Steps of unequal length let the total momentum drift by the method's error, which is taken out again.
  Double3 gained{0, 0, 0};
  double mass = 0;
  for (std::size_t n = 0; n < bodies.size(); ++n) {
    gained = gained + bodies[n].mass * (moved[n].velocity - bodies[n].velocity);
    mass += bodies[n].mass;
  }
  for (Body& body : moved) body.velocity = body.velocity - (1 / mass) * gained;
  bodies = std::move(moved);
  return time;
}

/// The kinetic energy in the frame of the centre of mass, and the depth of the unsoftened potential.
std::array<double, 2> energies(const std::vector<Body>& bodies, double constant) {
  double mass = 0, kinetic = 0, depth = 0;
  for (std::size_t a = 0; a < bodies.size(); ++a) {
    mass += bodies[a].mass;
    for (std::size_t b = 0; b < a; ++b) {
      const Double3 r = bodies[a].position - bodies[b].position, v = bodies[a].velocity - bodies[b].velocity;
      kinetic += 0.5 * bodies[a].mass * bodies[b].mass * dot(v, v);
      depth += constant * bodies[a].mass * bodies[b].mass / std::sqrt(dot(r, r));
    }
  }
  return {kinetic / mass, depth};
}

/// For bodies without an undisturbed binary. Hermite's steps lose the energy in a very close pass of unsoftened ones,
/// which is then made again with regularised steps.
double advance_singly(std::vector<Body>& bodies, double leg, const Settings& settings) {
  constexpr std::size_t most_in_close_pass = 64;
  constexpr double tolerance = 1e-5;
  if (bodies.size() <= nbody::most_regularised_bodies) return nbody::advance_regularised(bodies, leg, settings, 32);
  if (settings.softening > 0 || bodies.size() > most_in_close_pass) return advance_by_hermite(bodies, leg, settings);
  try {
    std::vector<Body> moved = bodies;
    const double time = advance_by_hermite(moved, leg, settings);
    const auto [kinetic, depth] = energies(bodies, settings.G);
    const auto [new_kinetic, new_depth] = energies(moved, settings.G);
    if (std::abs((new_kinetic - new_depth) - (kinetic - depth)) <
        tolerance * std::min(kinetic + depth, new_kinetic + new_depth)) {
      bodies = std::move(moved);
      return time;
    }
  } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): a collision, which the regularised steps pass
  }
  return nbody::advance_regularised(bodies, leg, settings, 256);
}

void place(const Body& centre, const TwoBody& orbit, Body& first, Body& second) {
  const double share = second.mass / centre.mass;
  first = {first.mass, centre.position - share * orbit.r, centre.velocity - share * orbit.v};
  second = {second.mass, first.position + orbit.r, first.velocity + orbit.v};
}

/// Moves the bodies for `leg` at most, and returns for how long. It stops now and then, since binaries come and go.
double advance_awhile(std::vector<Body>& bodies, double dt, double leg, const Settings& settings) {
  if (bodies.size() == 2) {
    Body centre = centre_of(bodies[0], bodies[1]);
    TwoBody orbit(bodies[0], bodies[1], settings);
    orbit.advance(leg);
    centre.position = centre.position + leg * centre.velocity;
    place(centre, orbit, bodies[0], bodies[1]);
    return leg;
  }
  std::vector<Binary> binaries = find_binaries(bodies, dt, leg, settings);
  if (binaries.empty()) return advance_singly(bodies, leg, settings);

  std::vector<Body> outer;  // the binaries' centres, and then the single bodies
  std::vector<bool> is_single(bodies.size(), true);
  for (const Binary& binary : binaries) {
    outer.push_back(centre_of(bodies[binary.first], bodies[binary.second]));
    is_single[binary.first] = is_single[binary.second] = false;
  }
  for (std::size_t n = 0; n < bodies.size(); ++n) {
    if (is_single[n]) outer.push_back(bodies[n]);
  }
  const auto around = [&](int n) {
    return PerturbedBinary{outer, n, bodies[binaries[n].second].mass / outer[n].mass, settings};
  };
  std::vector<double> energies(binaries.size());
  for (int n = 0; n < int(binaries.size()); ++n) energies[n] = around(n).energy(binaries[n].orbit);

  leg = advance_awhile(outer, dt, leg, settings);
  for (int n = 0; n < int(binaries.size()); ++n) {
    Binary& binary = binaries[n];
    binary.orbit.advance(leg);
    around(n).restore(energies[n], binary);
    place(outer[n], binary.orbit, bodies[binary.first], bodies[binary.second]);
  }
  for (std::size_t n = 0, single = binaries.size(); n < bodies.size(); ++n) {
    if (is_single[n]) bodies[n] = outer[single++];
  }
  return leg;
}

}  // namespace

void advance_cluster(std::vector<Body>& bodies, double dt, const Settings& settings) {
  if (bodies.size() == 1) {
    bodies[0].position = bodies[0].position + dt * bodies[0].velocity;
    return;
  }
  // Near the origin, positions keep more digits of the separations.
  const Double3 origin = bodies[0].position;
  for (Body& body : bodies) body.position = body.position - origin;
  for (double left = dt; left > 1e-15 * dt;) left -= advance_awhile(bodies, dt, left, settings);
  for (Body& body : bodies) body.position = body.position + origin;
}

}  // namespace natal
