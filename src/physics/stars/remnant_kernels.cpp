// Three passes over the sphere: weigh it, find what an outward push would cost, and fill it. So the amounts are exact
// wherever the sphere lies, and across levels.

#include "physics/stars/level_gas.hpp"
#include "physics/stars/remnant.hpp"
#include "physics/stars/zone_sums.hpp"

namespace natal {

struct SphereSums {
  double volume = 0, mass = 0;
  Double3 volume_moment{0, 0, 0}, mass_moment{0, 0, 0};

  NATAL_INLINE SphereSums operator+(const SphereSums& o) const {
    return {volume + o.volume, mass + o.mass, volume_moment + o.volume_moment, mass_moment + o.mass_moment};
  }
};

struct WeighSphere {
  GasCells gas;
  double cell_volume;

  NATAL_INLINE SphereSums operator()(const ZoneCell& cell) const {
    const double mass = cell_volume * gas.density(cell.place);
    return {cell_volume, mass, cell_volume * cell.offset, mass * cell.offset};
  }
};

/// What each unit of volume gets.
struct Filling {
  double density = 0, heat = 0;
  Double3 velocity{0, 0, 0};  ///< of the ejecta
  /// The push grows with the distance from `centre`. It is a velocity about the centre of mass, which keeps thin gas
  /// from taking all the energy, or else a momentum about the centre of the volume.
  bool by_velocity = false;
  Double3 centre{0, 0, 0};
  double strength = 0;

  /// The change of velocity at a strength of 1.
  NATAL_INLINE Double3 push(Double3 offset, double joint_density) const {
    return (by_velocity ? 1 : 1 / joint_density) * (offset - centre);
  }
};

/// A push of strength s gives the outward momentum s momentum, and the kinetic energy s linear + s^2 quadratic.
struct PushSums {
  double momentum = 0, linear = 0, quadratic = 0;

  NATAL_INLINE PushSums operator+(const PushSums& o) const {
    return {momentum + o.momentum, linear + o.linear, quadratic + o.quadratic};
  }
};

struct MeasurePush {
  GasCells gas;
  double cell_volume;
  Filling filling;

  NATAL_INLINE PushSums operator()(const ZoneCell& cell) const {
    const Parcel p = gas[cell.place];
    const double density = p.density + filling.density, mass = cell_volume * density;
    const Double3 push = filling.push(cell.offset, density);
    return {mass * std::sqrt(dot(push, push)), cell_volume * dot(p.momentum + filling.density * filling.velocity, push),
            0.5 * mass * dot(push, push)};
  }
};

struct FillSphere {
  GasCells gas;
  Filling filling;

  NATAL_INLINE Largest operator()(const ZoneCell& cell) const {
    const Double3 momentum = filling.density * filling.velocity;
    gas.add(cell.place, filling.density, momentum, filling.heat + 0.5 * dot(momentum, filling.velocity));
    if (filling.strength != 0)
      gas.push(cell.place, filling.strength * filling.push(cell.offset, gas.density(cell.place)));
    return {gas.signal_speed(cell.place)};
  }
};

std::optional<Remnant> explode(const Explosion& explosion, const RemnantSettings& settings, double radius,
                               std::span<const LevelGas> levels) {
  SphereSums sphere;
  for (const auto& [zones, gas] : levels) {
    zones.surround(std::span(&explosion.position, 1), radius / zones.dx());
    sphere = sphere + zones.sum<SphereSums>(WeighSphere{gas, zones.cell_volume()})[0];
  }
  if (!(sphere.volume > 1.5 * levels.back().zones.cell_volume())) return std::nullopt;

  const double mass = sphere.mass + explosion.mass;
  const Recipe recipe = choose_recipe(settings, explosion.energy, mass, sphere.volume);
  const Double3 middle = (1 / sphere.volume) * sphere.volume_moment;
  Filling filling;
  filling.density = explosion.mass / sphere.volume;
  filling.velocity = explosion.velocity;
  filling.by_velocity = recipe.momentum.has_value();
  filling.centre = filling.by_velocity ? (1 / mass) * (sphere.mass_moment + explosion.mass * middle) : middle;
  const Geometry& geometry = levels.back().zones.geometry();
  for (int axis = 0; axis < 3; ++axis) {  // what a wall has cut off would have gone the other way
    const double place = explosion.position[axis];
    if (!geometry.periodic(axis) && std::min(place - geometry.lower[axis], geometry.upper[axis] - place) < radius)
      filling.centre[axis] = 0;
  }

  PushSums push;
  if (recipe.kinetic_energy > 0) {
    for (const auto& [zones, gas] : levels)
      push = push + zones.sum<PushSums>(MeasurePush{gas, zones.cell_volume(), filling})[0];
  }
  if (push.quadratic > 0) {
    filling.strength = (std::sqrt(square(push.linear) + 4 * push.quadratic * recipe.kinetic_energy) - push.linear) /
                       (2 * push.quadratic);
    if (recipe.momentum) filling.strength = std::min(filling.strength, *recipe.momentum / push.momentum);
  }
  const double kinetic = filling.strength * (push.linear + filling.strength * push.quadratic);
  const double heat = recipe.heats ? std::max(explosion.energy - kinetic, 0.0) : 0;
  filling.heat = heat / sphere.volume;

  Largest fastest;
  for (const auto& [zones, gas] : levels) fastest = fastest + zones.sum<Largest>(FillSphere{gas, filling})[0];
  return Remnant{kinetic + heat, fastest.value};
}

}  // namespace natal
