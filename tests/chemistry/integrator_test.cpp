#include "physics/chemistry/integrator.hpp"

#include <gtest/gtest.h>

#include "core/random.hpp"

namespace natal::chemistry {
namespace {

using Curve = std::vector<std::array<double, 2>>;

const Curve curves[] = {
    {},
    {{1e4, 1e-22}, {1e5, 1e-21}, {1e8, 2e-23}},                                       // a cut-off
    {{8e3, 0}, {2e4, 1e-21}, {1e7, 1e-23}},                                           // a ramp down to zero
    {{10, 1e-28}, {9999, 1e-26}, {1e4, 1e-21}, {1e5, 1e-21}, {100001, 1e-19}},        // two steps up
    {{300, 1e-20}, {5e3, 1e-20}, {5001, 1e-25}, {3e4, 1e-25}, {3.3e4, 1e-18}},        // a step down, and a steep rise
    {{100, 1e-22}, {1e3, 1e-22}, {1001, 0}, {1020, 0}, {1021, 1e-22}, {1e4, 1e-22}},  // a gap
};

template <Network Net>
Zone<Net> zone_of(const std::vector<TableEntry>& table, const Curve& curve, double hydrogen, double floor) {
  Zone<Net> zone{};
  zone.table = table.data();
  zone.hydrogen = hydrogen;
  zone.helium = Net == Network::hydrogen ? 0 : 0.08;
  zone.kelvin_per_erg = 2 / (3 * cgs::boltzmann);
  zone.tolerance = 1e-3;
  zone.floor = floor;
  zone.has_curve = !curve.empty();
  return zone;
}

/// Random gas, light, floors, tolerances and steps under each curve. Returns the substeps that each cell tried.
template <Network Net>
std::vector<int> react_at_random(int cells) {
  std::vector<int> tries;
  for (const Curve& curve : curves) {
    const std::vector<TableEntry> table = tabulate({.network = Net, .cooling_curve = curve});
    for (int cell = 0; cell < cells; ++cell) {
      int draws = 0;
      const auto uniform = [&] { return RandomKey(tries.size()).with(draws++).uniform(); };
      const auto decades = [&](double from, double to) { return std::pow(10, from + (to - from) * uniform()); };
      const double hydrogen = decades(-4, 12), floor = uniform() < 0.5 ? 2.725 : decades(1, 5);
      Zone<Net> zone = zone_of<Net>(table, curve, hydrogen, floor);
      if (uniform() < 0.3) zone.tolerance = decades(-5, -1);
      for (int kind = 0; kind < kinds_of_light && cell % 4 != 0; ++kind) {
        zone.rates[kind] = uniform() < 0.5 ? 0 : decades(-18, -6);
        zone.heating[kind] = uniform() < 0.2 ? 0 : zone.rates[kind] * decades(-13, -10);
      }
      for (double& depth : zone.depths) depth = decades(-3, 4);
      typename Zone<Net>::Vector y;
      for (int n = 0; n < zone.species; ++n) y[n] = n == HM ? 0 : decades(-8, 0);
      zone.conserve(y);
      const double start = uniform() < 0.2 ? floor : decades(0.5, 8);
      y[zone.warmth] = start * zone.particles(y);

      const int count = integrate(zone, y, decades(6, 17));
      EXPECT_GT(count, 0) << "cell " << tries.size();
      EXPECT_GE(zone.temperature(y), std::min(start, floor) * (1 - 1e-11)) << "cell " << tries.size();
      // A method of third order needs substeps in proportion to the cube root of the accuracy.
      tries.push_back(int(count * std::cbrt(std::min(zone.tolerance / 1e-3, 1.0))));
    }
  }
  return tries;
}

TEST(Integrator, NoStateFailsCrawlsOrCoolsThroughTheFloor) {
  for (const auto& tries : {react_at_random<Network::hydrogen>(300), react_at_random<Network::helium>(300),
                            react_at_random<Network::molecular>(300)}) {
    EXPECT_LT(std::ranges::max(tries), 1000);
  }
}

TEST(Integrator, GasStopsAtANarrowGapInTheCurve) {
  const Curve& curve = curves[5];
  const std::vector<TableEntry> table = tabulate({.cooling_curve = curve});
  const auto zone = zone_of<Network::hydrogen>(table, curve, 1, 2.725);
  for (double time = 2e9; time < 1e14; time *= 1.3) {
    double y[] = {1, 0, 1500};
    ASSERT_GT(integrate(zone, y, time), 0);
    EXPECT_NEAR(zone.temperature(y), 1020, 3) << time;
  }
}

TEST(Integrator, OneLongStepAgreesWithManyShortOnesAsGasReachesAndLeavesACornerOrTheFloor) {
  // The gas cools at first, and is heated again when enough of it has recombined to absorb the light.
  for (const auto& [curve, floor] : {std::pair{Curve{}, 1.02e4}, {Curve{{1e4, 6e-25}, {1e5, 6e-25}}, 2.725}}) {
    const std::vector<TableEntry> table = tabulate({.cooling_curve = curve});
    auto zone = zone_of<Network::hydrogen>(table, curve, 1, floor);
    zone.rates[ionising] = 1e-13;
    zone.heating[ionising] = 3e-24;
    for (double time = 1e11; time < 1e15; time *= 2) {
      double once[] = {0.01, 0.99, 2.1e4}, often[] = {0.01, 0.99, 2.1e4};
      integrate(zone, once, time);
      auto tight = zone;
      tight.tolerance = 1e-6;
      for (int n = 0; n < 1000; ++n) integrate(tight, often, time / 1000);
      EXPECT_NEAR(zone.temperature(once) / zone.temperature(often), 1, 2e-3) << time;
      EXPECT_NEAR(once[HI] / often[HI], 1, 2e-3) << time;
    }
  }
}

}  // namespace
}  // namespace natal::chemistry
