#include <gtest/gtest.h>

#include "physics/chemistry/zone.hpp"
#include "physics/rays/healpix.hpp"
#include "physics/rays/spectrum.hpp"

namespace natal::rays {
namespace {

template <class Visit>
void for_each_pixel(short order, const Visit& visit) {
  for (short face = 0; face < Pixel::faces; ++face) {
    for (int n = 0; n < 1 << 2 * order; ++n) visit(Pixel{n % (1 << order), n >> order, face, order});
  }
}

TEST(Healpix, PixelsIntegrateOverTheSphere) {
  const Double3 axis{0.36, 0.48, 0.8};
  double sum = 0;
  for_each_pixel(6, [&](Pixel pixel) { sum += std::exp(5 * dot(pixel.direction(), axis)); });
  EXPECT_NEAR(sum / (Pixel::faces << 12), std::sinh(5) / 5, 1e-3);
}

TEST(Healpix, DescendantsStayWithinTheRadiusOfTheirPixel) {
  for (short order = 0; order < 6; ++order) {
    for_each_pixel(order, [](Pixel pixel) {
      for (int corner = 0; corner < 4; ++corner) {
        Pixel last = pixel;
        while (last.order < Pixel::deepest) last = last.child(corner);
        ASSERT_NEAR(dot(last.direction(), last.direction()), 1, 1e-14);
        ASSERT_LT(std::acos(dot(pixel.direction(), last.direction())), pixel.radius());
      }
    });
  }
}

TEST(Spectrum, CrossSectionsHaveTheirKnownValues) {
  EXPECT_NEAR(cross_section(0, 13.6), 6.30e-18, 0.07e-18);
  EXPECT_NEAR(cross_section(1, 24.6), 7.4e-18, 0.1e-18);
  EXPECT_NEAR(cross_section(2, 54.42), 6.30e-18 / 4, 0.02e-18);
  EXPECT_NEAR(cross_section(3, 18), 9.8e-18, 0.1e-18);
  EXPECT_EQ(cross_section(1, 24.5), 0);
  for (const double joint : {18.0, 30.0, 85.0})
    EXPECT_NEAR(cross_section(3, joint - 1e-6) / cross_section(3, joint + 1e-6), 1, 0.02);
}

TEST(Spectrum, ABlackbodyHasItsKnownMeans) {
  // At 1e5 K: Pawlik & Schaye (2011).
  double share = 0, section = 0, heat = 0;
  for (const auto& group : Spectrum::of_blackbody(1e5).groups) {
    share += group.share;
    section += group.share * group.cross_section[0];
    heat += group.share * group.cross_section[0] * group.heat[0];
  }
  EXPECT_NEAR(share, 1, 1e-14);
  EXPECT_NEAR(section, 1.63e-18, 0.02e-18);
  EXPECT_NEAR(heat / section, 6.32, 0.05);
}

TEST(Spectrum, StarsShineAsTheirMassesSay) {
  const auto star = [](double suns) { return starlight({}, suns * cgs::solar_mass); };
  EXPECT_NEAR(star(1).blackbody, 5600, 100);     // the young Sun
  EXPECT_NEAR(star(40).blackbody, 42000, 2000);  // an O5 dwarf
  EXPECT_NEAR(std::log10(star(40).photons_per_second), 49.1, 0.15);
  EXPECT_NEAR(std::log10(cluster_light({}, cgs::solar_mass).photons_per_second), 46.6, 0.15);
  EXPECT_DOUBLE_EQ(star(300).photons_per_second, 3 * star(100).photons_per_second);
}

TEST(Zone, TheJacobianIsTheSlopeOfTheRates) {
  using namespace chemistry;
  using Molecular = Zone<Network::molecular>;
  const std::vector<TableEntry> table =
      tabulate({.network = Network::molecular, .cooling_curve = {{1, 1e-27}, {1e6, 1e-22}}, .temperature_floor = 3});
  const Molecular zone{{table.data(),
                        1e4,
                        0.08,
                        1 / cgs::boltzmann,
                        0,
                        0,
                        {1e-9, 2e-9, 0, 1e-8, 0, 0, 1e-7, 2e-7, 1e-7, 3e-7},
                        {1e-20, 0, 0, 0, 0, 0, 1e-18, 2e-18, 0, 1e-18},
                        {3, 2, 1, 4},
                        0,
                        3,
                        true}};
  for (const double warmth : {401.3, 7001.0, 60011.0}) {
    Molecular::Vector y{0.5, 0.3, 0.04, 0.03, 0.01, 1e-3, 0.1, 1e-3, warmth}, rate, above, below;
    Molecular::Matrix jacobian;
    zone.evaluate<true>(y, {}, rate, jacobian);
    for (int by = 0; by < Molecular::size; ++by) {
      const double middle = y[by], step = 1e-6 * middle;
      y[by] = middle + step;
      zone.evaluate<false>(y, {}, above, jacobian);
      y[by] = middle - step;
      zone.evaluate<false>(y, {}, below, jacobian);
      y[by] = middle;
      for (int of = 0; of < Molecular::size; ++of) {
        const double slope = (above[of] - below[of]) / (2 * step);
        EXPECT_NEAR(jacobian[of][by], slope, 1e-5 * std::abs(slope) + 1e-13 * std::abs(rate[of]) / step);
      }
    }
  }
}

}  // namespace
}  // namespace natal::rays
