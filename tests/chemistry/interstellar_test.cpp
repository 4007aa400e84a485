#include <gtest/gtest.h>

#include <cstdlib>

#include "core/random.hpp"
#include "physics/chemistry/integrator.hpp"
#include "physics/chemistry/interstellar/zone.hpp"

namespace natal::chemistry::interstellar {
namespace {

using Cell = Zone<Network::interstellar>;

const std::vector<TableEntry>& table() {
  static const std::vector<TableEntry> values = tabulate({.network = Network::interstellar, .cooling_curve = {}});
  return values;
}

/// From 1e-4 to 1e14 nuclei a cm^3 and from 3 to 1e9 K, of any composition and in any light.
struct RandomCell {
  Cell zone{};
  Cell::Vector y;
  double time;

  explicit RandomCell(int number) {
    int draws = 0;
    const auto uniform = [&] { return RandomKey(number).with(draws++).uniform(); };
    const auto decades = [&](double from, double to) { return std::pow(10, from + (to - from) * uniform()); };
    const auto often = [&](double from, double to) { return uniform() < 0.2 ? 0 : decades(from, to); };
    zone.table = table().data();
    zone.hydrogen = decades(-4, 14);
    zone.helium = 0.1;
    zone.kelvin_per_erg = 2 / (3 * cgs::boltzmann);
    zone.tolerance = 1e-3;
    zone.floor = uniform() < 0.8 ? 2.725 : decades(1, 4);
    if (uniform() < 0.3) {
      zone.rates[from_rays] = decades(-16, -4);
      zone.heating[from_rays] = zone.rates[from_rays] * often(-13, -10);
      zone.depths[0] = decades(-3, 6);
    }
    const Environment all{decades(-4, 1), often(-19, -13), decades(-15, -11), uniform() < 0.8};
    Columns columns{float(often(16, 26))};
    columns.molecules = columns.nuclei * float(often(-10, -0.3));
    columns.carbon = columns.nuclei * float(often(-10, -4));
    const Sky sky{1, float(often(-3, 6)), float(all.metallicity), 9.35e20F};
    zone.around = surroundings_of(all, sky.behind(columns), zone.hydrogen);

    const double atoms = often(-8, 0), ions = often(-8, 0), bound = often(-8, 0), sum = atoms + ions + bound + 1e-300;
    y[Cell::molecular] = bound / sum / 2;
    y[Cell::ionic] = ions / sum;
    y[Cell::warmth] = zone.particles(y) * decades(std::log10(3.0), 9);
    time = decades(4, 17);
  }
};

/// NATAL_RANDOM_CELLS asks for more of them.
TEST(Interstellar, NoStateFailsCrawlsOrCoolsThroughTheFloor) {
  const char* wanted = std::getenv("NATAL_RANDOM_CELLS");
  const int cells = wanted != nullptr ? std::stoi(wanted) : 5000;
  int most = 0;
  double sum = 0;
  for (int n = 0; n < cells; ++n) {
    auto [zone, y, time] = RandomCell(n);
    const double start = zone.temperature(y);
    const int tries = integrate(zone, y, time);
    EXPECT_GT(tries, 0) << "cell " << n;
    EXPECT_LT(tries, cells < 100000 ? 1500 : 4000) << "cell " << n;
    EXPECT_GE(zone.temperature(y), std::min(start, zone.floor) * (1 - 1e-11)) << "cell " << n;
    most = std::max(most, tries);
    sum += tries;
  }
  if (wanted != nullptr) std::printf("substeps: %.1f on average, %d at most\n", sum / cells, most);
}

TEST(Interstellar, OneStepAgreesWithATighterTolerance) {
  double worst = 0;
  for (int n = 0; n < 300; ++n) {
    RandomCell loose(n), tight(n);
    tight.zone.tolerance = 1e-6;
    ASSERT_GT(integrate(loose.zone, loose.y, loose.time), 0);
    ASSERT_GT(integrate(tight.zone, tight.y, tight.time), 0);
    for (int k = 0; k < Cell::size; ++k)
      worst = std::max(worst, std::abs(loose.y[k] - tight.y[k]) / (tight.y[k] + 1e-4));
  }
  EXPECT_LT(worst, 0.01);
}

/// Thin gas in unshielded light, at the edge of a cloud and in a bubble.
TEST(Interstellar, NeutralsThatTheFlowHasMixedInVanishInFewSubsteps) {
  struct Start {
    double density, molecules, ions, kelvin;
    int most_tries;
  };
  for (const Start& start : {Start{0.15, 4e-5, 0.034, 8700, 12}, Start{3.6e-3, 0, 0.96, 2.2e6, 42}}) {
    Cell zone{};
    zone.table = table().data();
    zone.hydrogen = start.density;
    zone.helium = 0.1;
    zone.kelvin_per_erg = 2 / (3 * cgs::boltzmann);
    zone.floor = 2.725;
    zone.around = surroundings_of({1, 2e-16, 3e-14, true}, Sky{1, 1, 1, 9.35e20F}.behind({}), zone.hydrogen);
    Cell::Vector loose{start.molecules, start.ions, 0};
    loose[Cell::warmth] = zone.particles(loose) * start.kelvin;
    Cell::Vector tight{loose[0], loose[1], loose[2]};
    zone.tolerance = 1e-8;
    ASSERT_GT(integrate(zone, tight, 5e11), 0);
    zone.tolerance = 1e-3;
    const int tries = integrate(zone, loose, 5e11);
    EXPECT_TRUE(tries > 0 && tries <= start.most_tries) << tries;
    EXPECT_NEAR(loose[Cell::molecular], tight[Cell::molecular], 1e-9);
    EXPECT_NEAR(loose[Cell::ionic], tight[Cell::ionic], 1e-9);
    EXPECT_NEAR(zone.temperature(loose) / zone.temperature(tight), 1, 2e-6);
  }
}

TEST(Interstellar, CarbonIsInBalanceWithItsOwnElectrons) {
  double worst = 0;
  for (int n = 0; n < 20000; ++n) {
    const RandomCell cell(n);
    const Mixture<double> gas = cell.zone.mixture(cell.y);
    const Surroundings& around = gas.around;
    const double ionising =
        (around.carbon_ionisation + around.cosmic_rays * (3.85 + 1040 * gas.molecules)) / gas.density;
    const double recombining = gas.electrons * gas[carbon_recombination] + gas.molecules * gas[carbon_association] +
                               gas.grain_recombination(carbon_fit(), carbon_on_grains, gas.charging(gas.electrons));
    const double exact = gas.ions + (1 - gas.ions) * ionising / (ionising + recombining);
    worst = std::max(worst, std::abs(gas.ionised_carbon / (around.metallicity * metals::carbon) - exact));
  }
  EXPECT_LT(worst, 0.04);
}

TEST(Interstellar, MonoxideCoolsAsAtAPointOfOmukaisTable) {
  const Surroundings around = surroundings_of({1, 0, 1e-13, true}, {}, 1e3);
  Mixture<double> gas(around, table().data(), 1e3, 0.1, 0.5, 0, 20);
  gas.monoxide = 1e-4;  // which makes 1e17 a cm^2 and km/s
  const double partners = 500, thin = std::pow(10, -24.38), thermal = std::pow(10, -21.05), half = std::pow(10, 2.15);
  const double resistance =
      1 / thin + partners / thermal + std::pow(partners / half, 0.435) * (1 - half * thin / thermal) / thin;
  EXPECT_NEAR(monoxide_emission(gas) * resistance / partners, 1, 1e-8);
}

TEST(Interstellar, DustEmitsWhatLightAndGasGiveIt) {
  for (int n = 0; n < 2000; ++n) {
    const RandomCell cell(n);
    const Mixture<double> gas = cell.zone.mixture(cell.y);
    const double dust = dust_temperature(gas), from_gas = dust_cooling(gas) / gas.around.metallicity;
    const double emission = 4 * 5.670374419e-5 * 2e-25 * square(std::min(dust, 150.0) / 10) * std::pow(dust, 4);
    const double conductance = 3.2e-34 * gas.density * std::sqrt(gas.kelvin) * gas[cool_share];
    EXPECT_NEAR((gas.around.dust_heating + from_gas) / emission, 1, 1e-6) << n;
    EXPECT_NEAR(from_gas, conductance * (gas.kelvin - dust), 1e-6 * conductance * (gas.kelvin + dust) + 1e-80) << n;
  }
}

}  // namespace
}  // namespace natal::chemistry::interstellar
