#include "physics/stars/feedback.hpp"

#include <numbers>

#include "physics/stars/ejection.hpp"
#include "physics/stars/level_gas.hpp"
#include "physics/stars/wind.hpp"

namespace natal {
namespace {

/// The first of the two that is not zero, or else z.
Double3 direction(Double3 first, Double3 second) {
  for (const Double3 v : {first, second}) {
    if (const double length = std::hypot(v.x, v.y, v.z); length > 0) return {v.x / length, v.y / length, v.z / length};
  }
  return {0, 0, 1};
}

/// The supernova of a star of `mass`, which is `host` or a member of it. Returns false if the finest level has not
/// reached it yet.
bool set_off(const Scene& scene, Star& host, double mass) {
  const StarSettings& settings = scene.settings;
  const Explosion explosion{
      host.position, host.velocity,
      std::min(amount(settings.supernova_mass, mass, "supernova_mass"), 0.99 * std::min(mass, host.mass)),
      amount(settings.supernova_energy, mass, "supernova_energy")};
  const LevelGas finest{scene.zones, scene.gas};
  if (!explode(explosion, settings.remnant, remnant_radius(scene.mesh.geometry(), scene.zones.dx()), {&finest, 1}))
    return false;
  // To keep the centre of mass, a light remnant would have to jump by many times the offset of the sphere's cells.
  host.mass -= explosion.mass;
  return true;
}

}  // namespace

void launch_outflows(const Scene& scene, const std::vector<Star*>& sinks, const std::vector<Double3>& fields) {
  const StarSettings& settings = scene.settings;
  if (settings.outflow_fraction == 0) return;
  std::vector<Ejection> ejections;
  for (std::size_t n = 0; n < sinks.size(); ++n) {
    Star& sink = *sinks[n];
    if (!(sink.unlaunched_mass > 0)) continue;
    const Double3 axis =
        settings.outflow_along_field ? direction(fields[n], sink.spin) : direction(sink.spin, fields[n]);
    ejections.push_back({&sink, sink.unlaunched_mass, outflow_of(settings, sink.mass).speed, axis,
                         dot(sink.unlaunched_spin, axis) * axis});
  }
  const Nozzle nozzle{settings.outflow_law == OutflowLaw::federrath ? Nozzle::Shape::jet : Nozzle::Shape::parallel,
                      settings.accretion_radius, settings.outflow_radius,
                      settings.outflow_angle * std::numbers::pi / 180, settings.outflow_spin > 0};
  const auto speeds = eject(scene, nozzle, ejections);
  for (std::size_t n = 0; n < ejections.size(); ++n) {
    const std::optional<double> speed = speeds[n];
    if (!speed) continue;  // the mass waits until both cones are on the level
    Star& sink = *ejections[n].star;
    sink.outflow_mass += ejections[n].mass;
    sink.outflow_momentum += ejections[n].mass * *speed;
    sink.unlaunched_mass = 0;
    sink.unlaunched_spin = {0, 0, 0};
  }
}

void blow_winds(const Scene& scene, std::vector<Star>& stars, const Members& members) {
  if (!scene.settings.winds) return;
  std::vector<Ejection> ejections;
  for (Star& star : stars) {
    const Wind wind = wind_of(scene.settings, star, members.of(star));
    const double mass = std::min(wind.rate * scene.step.length(), 0.5 * (star.mass - star.unlaunched_mass));
    if (mass > 0) ejections.push_back({&star, mass, wind.speed});
  }
  const auto speeds = eject(scene, {Nozzle::Shape::sphere, 0, StarSettings::wind_radius}, ejections);
  for (std::size_t n = 0; n < ejections.size(); ++n) ejections[n].star->wind_mass += speeds[n] ? ejections[n].mass : 0;
}

void explode_supernovae(const Scene& scene, std::vector<Star>& stars, Members& members) {
  const StarSettings& settings = scene.settings;
  const auto has_energy = [&](double mass) { return amount(settings.supernova_energy, mass, "supernova_energy") > 0; };
  if (settings.samples_imf) {
    members.end_lives(stars, scene.step.end,
                      [&](Star& host, double mass) { return !has_energy(mass) || set_off(scene, host, mass); });
    return;
  }
  if (!settings.supernovae) return;
  for (Star& star : stars) {
    if (star.exploded != 0 ||
        scene.step.end < star.birth_time + amount(settings.supernova_age, star.mass, "supernova_age"))
      continue;
    if (!has_energy(star.mass) || !set_off(scene, star, star.mass)) continue;
    star.exploded = 1;
    star.accretes = star.unlaunched_mass = star.accretion_rate = 0;
  }
}

}  // namespace natal
