#include <bit>
#include <numbers>
#include <tuple>

#include "core/random.hpp"
#include "exec/atomic.hpp"
#include "physics/stars/formation.hpp"
#include "physics/stars/zone_sums.hpp"

namespace natal {

using Spot = Formation::Spot;

/// Lists the cells above the threshold for which test(place, cell of the level, gas, spot) holds.
template <class Test>
struct Search {
  GasCells gas;
  Threshold threshold;
  Test test;
  Int3 size;
  const Int3* origins;
  Double3 lower, spacing;
  Spot* found;
  int capacity;
  int* count;

  NATAL_INLINE void operator()(int slot, int cell) const {
    const Place place{slot, unflatten(cell, size)};
    if (gas.density(place) <= threshold.fixed) return;
    const Parcel parcel = gas[place];
    if (parcel.density <= threshold(parcel)) return;
    const Int3 on_level = origins[slot] + place.at;
    Spot spot{lower + (on_level.as<double>() + Double3{0.5, 0.5, 0.5}) * spacing, 0, {0, 0, 0}};
    if (!test(place, on_level, parcel, spot)) return;
    if (const int n = exec::atomic_add(count, 1); n < capacity) found[n] = spot;
  }
};

/// On all ranks, in order of value and then of position.
template <class Test>
std::vector<Spot> Formation::search(const Scene& scene, const Test& test) {
  const Geometry& geometry = scene.mesh.geometry();
  const Level& level = scene.mesh[scene.step.level];
  int count = 256;
  do {
    found_.resize(std::max(found_.size(), std::size_t(count)));
    count_.zero();
    exec::for_each(scene.mesh.device(), level.blocks, volume(geometry.block),
                   Search<Test>{scene.gas, scene.threshold, test, geometry.block, level.origins.data(), geometry.lower,
                                geometry.spacing(scene.step.level), found_.data(), int(found_.size()), count_.data()});
    count = results_.fetch(count_)[0];
  } while (count > int(found_.size()));
  std::vector<Spot> spots(count);
  exec::download(found_.memory(), spots.data(), found_.data(), spots.size() * sizeof(Spot));
  comm::join(spots);
  std::ranges::sort(spots, {}, [](const Spot& s) {
    return std::tuple{s.value, s.position.x, s.position.y, s.position.z};
  });
  return spots;
}

void surround(const Scene& scene, const std::vector<Spot>& spots, double radius) {
  std::vector<Double3> points(spots.size());
  std::ranges::transform(spots, points.begin(), &Spot::position);
  scene.zones.surround(points, radius);
}

/// Away from all stars. The densest cell has the least value.
struct IsClear {
  double squared_clearance;
  TreeView stars;

  NATAL_INLINE bool operator()(Place, Int3, const Parcel& gas, Spot& spot) const {
    double squared_room = squared_clearance;
    stars.for_each_within(spot.position, squared_room, [&](const TreePoint&, Double3) { squared_room = 0; });
    spot.value = -gas.density;
    return squared_room > 0;
  }
};

/// Clear, and lower in the whole potential than its six neighbours.
struct IsHollow {
  Potential potential;
  double unit, constant;
  Double3 spacing;
  IsClear is_clear;

  NATAL_INLINE bool operator()(Place place, Int3 cell, const Parcel& gas, Spot& spot) const {
    if (!is_clear(place, cell, gas, spot)) return false;
    const TreeView& stars = is_clear.stars;
    const auto add_pull = [&](Double3 position, double mass) {
      spot.pull = spot.pull + (constant * mass) * stars.law.direct(stars.law.nearest(position - spot.position));
    };
    stars.walk(
        [&](const TreeNode& node) {
          const bool distant = stars.is_distant(node, spot.position);
          if (distant) add_pull(node.centre, node.mass);
          return !distant;
        },
        [&](int n) { add_pull(stars.points[n].position, stars.points[n].mass); });
    const Cross<double, 1> around = potential.cross<1>(place.slot, place.at);
    for (int side = 0; side < sides; ++side) {
      const int axis = side / 2, step = side % 2 * 2 - 1;
      if (unit * around.rise(side, 0) < step * spot.pull[axis] * spacing[axis]) return false;
    }
    spot.value = unit * potential(place.slot, place.at);
    return true;
  }
};

/// Sums of densities over a control volume.
struct Core {
  double mass = 0, lower_cells = 0;
  Double3 moment{0, 0, 0}, momentum{0, 0, 0}, force{0, 0, 0};
  Double3 expansion{0, 0, 0};  ///< offset times momentum, along each axis
  double virial = 0, kinetic = 0, pressure = 0, magnetic = 0;

  NATAL_INLINE Core operator+(const Core& o) const {
    return {mass + o.mass,         lower_cells + o.lower_cells, moment + o.moment, momentum + o.momentum,
            force + o.force,       expansion + o.expansion,     virial + o.virial, kinetic + o.kinetic,
            pressure + o.pressure, magnetic + o.magnetic};
  }

  /// The checks of Federrath, Banerjee, Clark & Klessen (2010), in the frame of the centre of mass. The energy of
  /// gravity is the virial of its force, as in Bleuler & Teyssier (2014), so the tides of the gas around count.
  bool collapses() const {
    const Double3 centre = (1 / mass) * moment, growth = expansion - centre * momentum;
    const double gravity = virial - dot(centre, force), thermal = 1.5 * pressure;
    const double motion = kinetic - 0.5 * dot(momentum, momentum) / mass;
    return lower_cells == 0 && std::max({growth.x, growth.y, growth.z}) < 0 && gravity + 2 * thermal < 0 &&
           gravity + thermal + motion + magnetic < 0;
  }
};

struct MeasureCore {
  GasCells gas;
  Potential potential;
  double unit;
  Double3 spacing;
  const Spot* spots;

  NATAL_INLINE Core operator()(const ZoneCell& cell) const {
    const auto [slot, at] = cell.place;
    const Parcel p = gas[cell.place];
    const Spot& spot = spots[cell.point];
    const Cross<double, 1> around = potential.cross<1>(slot, at);
    Double3 force{};
    for (int axis = 0; axis < 3; ++axis)
      force[axis] = p.density * unit * (around.rise(2 * axis, 0) - around.rise(2 * axis + 1, 0)) / (2 * spacing[axis]);
    const bool neighbour = dot(cell.offset / spacing, cell.offset / spacing) < 1.5;  // those have passed already
    const bool lower = !neighbour && unit * potential(slot, at) - dot(spot.pull, cell.offset) <
                                         spot.value - 1e-9 * magnitude(spot.value);
    return {p.density,
            double(lower),
            p.density * cell.offset,
            p.momentum,
            force,
            cell.offset * p.momentum,
            dot(cell.offset, force),
            0.5 * dot(p.momentum, p.velocity()),
            p.pressure,
            0.5 * dot(p.field, p.field)};
  }
};

std::vector<Star> Formation::sinks(const Scene& scene, const Potential& potential, double potential_unit,
                                   const PointLaw& law, const StarTree& stars) {
  constexpr double control_radius = 2.5;
  const Double3 spacing = scene.mesh.geometry().spacing(scene.step.level);
  const double clearance = (scene.settings.accretion_radius + 1) * scene.zones.dx();
  const bool checks = scene.settings.checks_birth;
  const IsClear is_clear{square(clearance), tree_.hold(stars.view(law), law)};
  const std::vector<Spot> spots =
      checks ? search(scene, IsHollow{potential, potential_unit, scene.constant(), spacing, is_clear})
             : search(scene, is_clear);
  if (spots.empty()) return {};
  surround(scene, spots, control_radius);
  const auto cores =
      scene.zones.sum<Core>(MeasureCore{scene.gas, potential, potential_unit, spacing, scene.zones.table(spots)});
  std::vector<Star> candidates, born;
  for (std::size_t n = 0; n < spots.size(); ++n) {
    if (checks && !cores[n].collapses()) continue;
    candidates.push_back({.position = spots[n].position,
                          .velocity = (1 / cores[n].mass) * cores[n].momentum,
                          .birth_time = scene.step.end});
  }
  // The deepest or densest come first, and each keeps others from forming near it.
  const StarTree tree(candidates);
  std::vector<bool> barred(candidates.size());
  for (std::size_t n = 0; n < candidates.size(); ++n) {
    if (barred[n]) continue;
    born.push_back(candidates[n]);
    for (const int other : tree.neighbours(law, candidates[n].position, clearance)) barred[other] = true;
  }
  return born;
}

/// A cell turns its gas into stars at the rate efficiency / free-fall time on average, a whole particle at a time (Katz
/// 1992).
struct IsDrawn {
  RandomKey key;
  Threshold threshold;
  double particle_density, rate_per_root_density;

  NATAL_INLINE bool operator()(Place, Int3 cell, const Parcel& gas, Spot& spot) const {
    const double expected = -gas.density * std::expm1(-rate_per_root_density * std::sqrt(gas.density));
    const double wanted = particle_density > 0 ? particle_density : 0.5 * threshold(gas);
    spot.value = smaller(larger(wanted, expected), 0.9 * gas.density);
    return key.with(cell.x).with(cell.y).with(cell.z).uniform() * spot.value < expected;
  }
};

struct TakeParticle {
  GasCells gas;
  double cell_volume;
  const Spot* spots;

  NATAL_INLINE Gain operator()(const ZoneCell& cell) const {
    const Double3 velocity = gas[cell.place].velocity();
    const double density = spots[cell.point].value;
    gas.add(cell.place, -density, -density * velocity, -0.5 * density * dot(velocity, velocity));
    return Gain::at({0, 0, 0}, density * cell_volume, density * cell_volume * velocity);
  }
};

std::vector<Star> Formation::star_particles(const Scene& scene) {
  const StarSettings& settings = scene.settings;
  const double per_free_fall = std::sqrt(32 * scene.constant() / (3 * std::numbers::pi));
  const std::vector<Spot> spots =
      search(scene, IsDrawn{RandomKey(settings.seed).with(std::bit_cast<std::uint64_t>(scene.step.end)),
                            scene.threshold, settings.particle_mass / scene.zones.cell_volume(),
                            settings.efficiency * scene.step.length() * per_free_fall});
  if (spots.empty()) return {};
  surround(scene, spots, 0.1);
  const auto gains =
      scene.zones.sum<Gain>(TakeParticle{scene.gas, scene.zones.cell_volume(), scene.zones.table(spots)});
  std::vector<Star> born;
  for (std::size_t n = 0; n < spots.size(); ++n) {
    born.push_back({.position = spots[n].position, .birth_time = scene.step.end, .accretes = 0});
    absorb(born.back(), gains[n]);
  }
  return born;
}

}  // namespace natal
