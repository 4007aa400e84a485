// A sink takes the bound gas above the threshold density (Federrath et al. 2010), or its Bondi-Hoyle rate (Krumholz,
// McKee & Klein 2004) where that is more. Gas leaves a cell at the cell's velocity and temperature.

#include <numbers>

#include "physics/stars/accretion.hpp"
#include "physics/stars/bondi.hpp"
#include "physics/stars/star_tree.hpp"
#include "physics/stars/zone_sums.hpp"

namespace natal {

struct AccretingSink {
  Double3 velocity;
  double mass;           ///< of the sink and the gas around it
  double bondi_density;  ///< taken from a cell of weight 1
  double largest_share;  ///< of a cell's gas that may go that way
};

/// A Gaussian of half the accretion radius. A narrower one would depend on the sink's place in its cell.
NATAL_INLINE double weight_at(Double3 offset, double radius) {
  return std::exp(-dot(offset, offset) / square(0.5 * radius));
}

/// Sums over the cells in reach. Those that set the rate have no weights, since the mesh smears the gas nearest to the
/// sink by an amount that depends on their common speed.
struct Neighbourhood {
  double cells = 0, density = 0, stiffness = 0, weight = 0;
  Double3 momentum{0, 0, 0}, weighted_field{0, 0, 0};

  NATAL_INLINE Neighbourhood operator+(const Neighbourhood& o) const {
    return {cells + o.cells,   density + o.density,   stiffness + o.stiffness,
            weight + o.weight, momentum + o.momentum, weighted_field + o.weighted_field};
  }
};

struct Survey {
  GasCells gas;
  double radius;

  NATAL_INLINE Neighbourhood operator()(const ZoneCell& cell) const {
    const Parcel p = gas[cell.place];
    const double weight = weight_at(cell.offset, radius);
    return {1, p.density, p.stiffness + dot(p.field, p.field), weight, p.momentum, weight * p.field};
  }
};

/// Of a sink's potential. A cell feeds the sink for which it is greatest.
struct Depth {
  double constant, dx;
  const AccretingSink* sinks;

  NATAL_INLINE double operator()(const ZoneCell& cell) const {
    return constant * sinks[cell.point].mass / std::sqrt(dot(cell.offset, cell.offset) + 0.25 * dx * dx);
  }
};

struct Take {
  GasCells gas;
  Threshold threshold;
  Floors floors;
  double radius, cell_volume;
  Depth depth;
  Owners owners;
  bool takes_unbound_excess;

  NATAL_INLINE Gain operator()(const ZoneCell& cell) const {
    if (owners.of(cell) != cell.zone) return {};
    const double deepest = depth(cell);
    const AccretingSink& sink = depth.sinks[cell.point];
    const Parcel p = gas[cell.place];
    const Double3 velocity = p.velocity(), relative = velocity - sink.velocity;
    const double excess =
        takes_unbound_excess || 0.5 * dot(relative, relative) < deepest ? p.density - threshold(p) : 0;
    // The field stays behind, so gas that it could hold up is left too.
    const double held_up = 0.5 * dot(p.field, p.field) / deepest;
    const double share =
        smaller(smaller(sink.bondi_density * weight_at(cell.offset, radius), sink.largest_share * p.density),
                p.density - held_up);
    // No mass is taken that a floor would put back.
    const double least =
        larger(floors.density, floors.alfven_speed > 0 ? dot(p.field, p.field) / square(floors.alfven_speed) : 0);
    const double taken = smaller(larger(excess, share), p.density - larger(least, 1e-3 * p.density));
    if (!(taken > 0)) return {};
    gas.add(cell.place, -taken, -taken * velocity, -0.5 * taken * dot(velocity, velocity));
    const Parcel left = gas[cell.place];  // as it was rounded
    return Gain::at(cell.offset, cell_volume * (p.density - left.density), cell_volume * (p.momentum - left.momentum));
  }
};

/// Sets the sink's Bondi-Hoyle radius, and returns the rate. The field's pressure counts as the gas's does.
double bondi_hoyle_rate(const Scene& scene, Star& sink, const Neighbourhood& gas) {
  const Double3 wind = (1 / gas.density) * gas.momentum - sink.velocity;
  const double squared_sound = gas.stiffness / gas.density;
  sink.bondi_radius = scene.constant() * sink.mass / (squared_sound + dot(wind, wind));
  if (!(sink.bondi_radius > 1e-50 * scene.zones.dx()) || std::isinf(sink.bondi_radius)) return sink.bondi_radius = 0;
  const double mean_distance = 0.75 * scene.settings.accretion_radius * scene.zones.dx();
  const double far_density = gas.density / gas.cells / bondi::compression(mean_distance / sink.bondi_radius);
  return 4 * std::numbers::pi * far_density * square(sink.bondi_radius) *
         std::sqrt(square(bondi::eigenvalue(scene.fluid.gamma)) * squared_sound + dot(wind, wind));
}

std::vector<double> bondi_hoyle_rates(const Scene& scene, const std::vector<Star*>& sinks) {
  if (sinks.empty()) return {};
  scene.surround(sinks, scene.settings.accretion_radius);
  const auto around =
      scene.zones.sum<Neighbourhood>(Survey{scene.gas, scene.settings.accretion_radius * scene.zones.dx()});
  std::vector<double> rates(sinks.size());
  for (std::size_t n = 0; n < sinks.size(); ++n) {
    if (Star sink = *sinks[n]; around[n].density > 0) rates[n] = bondi_hoyle_rate(scene, sink, around[n]);
  }
  return rates;
}

std::vector<Double3> accrete(const Scene& scene, const std::vector<Star*>& sinks) {
  if (sinks.empty()) return {};
  Zones& zones = scene.zones;
  const double dx = zones.dx(), radius = scene.settings.accretion_radius * dx;
  scene.surround(sinks, scene.settings.accretion_radius);
  std::vector<AccretingSink> accreting;
  accreting.reserve(sinks.size());
  for (const Star* sink : sinks) accreting.push_back({sink->velocity, sink->mass, 0, 0});
  const auto around = zones.sum<Neighbourhood>(Survey{scene.gas, radius});

  std::vector<Double3> fields(sinks.size(), {0, 0, 0});
#pragma omp parallel for if (sinks.size() >= stars_worth_threads)
  for (std::size_t n = 0; n < sinks.size(); ++n) {
    if (!(around[n].density > 0)) continue;
    fields[n] = (1 / around[n].weight) * around[n].weighted_field;
    accreting[n].mass += around[n].density * zones.cell_volume();
    accreting[n].bondi_density =
        bondi_hoyle_rate(scene, *sinks[n], around[n]) * scene.step.length() / (around[n].weight * zones.cell_volume());
    // A fixed share for each step would empty a thin cell in a finite time, since its signals shorten the steps.
    accreting[n].largest_share = std::min(0.25, 4 * accreting[n].bondi_density * around[n].cells / around[n].density);
  }
  const Depth depth{scene.constant(), dx, zones.table(accreting)};
  const auto gains = zones.sum<Gain>(Take{scene.gas, scene.threshold, scene.fluid.floors, radius, zones.cell_volume(),
                                          depth, zones.award(depth), !scene.settings.checks_birth});
  for (std::size_t n = 0; n < sinks.size(); ++n) {
    Star& sink = *sinks[n];
    const Double3 spin = sink.spin;
    absorb(sink, gains[n]);
    const double thrown = gains[n].mass != 0 ? outflow_of(scene.settings, sink.mass).share : 0;
    sink.accreted_mass += gains[n].mass;
    sink.accretion_rate = (1 - thrown) * gains[n].mass / scene.step.length();
    sink.unlaunched_mass += thrown * gains[n].mass;
    if (thrown > 0) sink.unlaunched_spin = sink.unlaunched_spin + scene.settings.outflow_spin * (sink.spin - spin);
  }
  return fields;
}

}  // namespace natal
