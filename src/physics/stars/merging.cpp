#include "physics/stars/merging.hpp"

#include <algorithm>

#include "physics/stars/star_tree.hpp"

namespace natal {
namespace {

void swallow(Star& heavy, Star& light, Double3 offset) {
  absorb(heavy, Gain::at(offset, light.mass, light.mass * light.velocity));
  heavy.spin = heavy.spin + light.spin;
  heavy.unlaunched_spin = heavy.unlaunched_spin + light.unlaunched_spin;
  for (const auto sum : {&Star::accreted_mass, &Star::outflow_mass, &Star::outflow_momentum, &Star::unlaunched_mass,
                         &Star::wind_mass, &Star::accretion_rate, &Star::deuterium_mass})
    heavy.*sum += light.*sum;
  light.mass = 0;
}

}  // namespace

void merge_close_pairs(std::vector<Star>& stars, double distance, const PointLaw& law, double gravitational_constant,
                       double light_mass) {
  const auto merges = [&](const Star& heavy, const Star& light, Double3 d) {
    const Double3 v = light.velocity - heavy.velocity;
    return light_mass > 0 ? light.mass < light_mass
                          : 0.5 * dot(v, v) * std::sqrt(dot(d, d)) < gravitational_constant * (heavy.mass + light.mass);
  };
  const auto tree = StarTree::of(stars);
  const auto merge_with_neighbours = [&](int a, double least_mass) {
    if (stars[a].accretes == 0 || (light_mass > 0 && stars[a].mass >= light_mass)) return;
    std::vector<int> others = tree->neighbours(law, stars[a].position, distance);
    std::erase_if(others, [&](int b) { return light_mass > 0 ? b == a || stars[b].mass < least_mass : b >= a; });
    if (light_mass > 0) {  // a light sink goes to the nearest heavy one, if there is any
      std::ranges::stable_sort(others, {}, [&](int b) {
        const Double3 d = law.nearest(stars[b].position - stars[a].position);
        return std::pair{stars[b].mass < light_mass, dot(d, d)};
      });
    }
    for (const int b : others) {
      if (stars[a].mass == 0) break;
      if (stars[b].accretes == 0 || stars[b].mass == 0) continue;
      const bool first = stars[a].mass > stars[b].mass;
      Star &heavy = stars[first ? a : b], &light = stars[first ? b : a];
      const Double3 d = law.nearest(light.position - heavy.position);
      if (dot(d, d) < square(distance) && merges(heavy, light, d)) swallow(heavy, light, d);
    }
  };
  // Light sinks go to heavy ones before they can join one another.
  for (int a = 0; a < int(stars.size()) && light_mass > 0; ++a) merge_with_neighbours(a, light_mass);
  for (int a = 0; a < int(stars.size()); ++a) merge_with_neighbours(a, 0);
  std::erase_if(stars, [](const Star& star) { return star.mass == 0; });
}

}  // namespace natal
