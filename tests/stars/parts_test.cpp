#include <gtest/gtest.h>

#include <numbers>

#include "helpers.hpp"
#include "physics/stars/bondi.hpp"
#include "physics/stars/merging.hpp"

namespace natal {
namespace {

using std::numbers::pi;

TEST(Bondi, TheEigenvaluesAreThoseOfHisTable) {
  EXPECT_NEAR(bondi::eigenvalue(1), 1.1204, 5e-5);
  EXPECT_NEAR(bondi::eigenvalue(4.0 / 3), std::sqrt(0.5), 1e-14);
  EXPECT_NEAR(bondi::eigenvalue(1.4), 0.625, 1e-14);
  EXPECT_NEAR(bondi::eigenvalue(1.5), 0.5, 1e-14);
  EXPECT_EQ(bondi::eigenvalue(5.0 / 3), 0.25);
  EXPECT_NEAR(bondi::eigenvalue(1 + 2e-6), bondi::eigenvalue(1), 1e-5);
  EXPECT_NEAR(bondi::eigenvalue(5.0 / 3 - 2e-6), 0.25, 3e-5);
}

TEST(Bondi, TheInflowKeepsBernoullisConstantAndIsSupersonicWithinHalfARadius) {
  for (const double x : {1e-4, 0.03, 0.3, 0.49, 0.51, 1.0, 10.0, 1e4}) {
    const double density = bondi::compression(x), mach = bondi::eigenvalue(1) / (x * x * density);
    EXPECT_NEAR(x * (mach * mach / 2 + std::log(density)), 1, 1e-10) << x;
    EXPECT_EQ(mach > 1, x < 0.5) << x;
  }
  EXPECT_NEAR(bondi::compression(0.5) / std::exp(1.5), 1, 2e-6);
}

TEST(PointLaw, IsThatOfTheMassWithinTheDistance) {
  const Law law({1, 1, 1}, GravityBoundary::isolated, 0.1);
  const Double3 direction{2.0 / 7, -3.0 / 7, 6.0 / 7};
  for (const double r : {0.01, 0.05, 0.1, 0.3, 50.0}) {
    const double x = std::min(r / 0.1, 1.0), within = (5 * std::pow(x, 3) - 3 * std::pow(x, 5)) / 2;
    EXPECT_LT(length(r * r * law.pull(r * direction) - within * direction), 1e-14) << r;
  }
  EXPECT_EQ(length(law.pull({0, 0, 0})), 0);
}

TEST(PointLaw, VanishesHalfWayBetweenPeriodicImages) {
  const Law law({1, 2, 1.5}, GravityBoundary::periodic);
  for (const Double3 d : {Double3{0.5, 0, 0}, {0, -1, 0}, {0.5, 0, 0.75}, {-0.5, 1, 0.75}})
    EXPECT_LT(length(law.pull(d)), 1e-14);
  EXPECT_LT(length(law.pull({3.1, -1.7, 1.3}) - law.pull({0.1, 0.3, -0.2})), 1e-12);
}

TEST(PointLaw, MatchesASumOverThePeriodicImages) {
  const Law law({1, 1, 1}, GravityBoundary::periodic);
  for (const Double3 d : {Double3{0.11, -0.07, 0.02}, {0.3, 0.2, -0.41}, {-0.47, 0.05, 0.26}}) {
    Double3 sum = -4 * pi / 3 * d;  // for the absence of a cube of the mean density
    for (int n = 0; n < 81 * 81 * 81; ++n) {
      const Double3 to_image = d + (unflatten(n, {81, 81, 81}) - Int3{40, 40, 40}).as<double>();
      sum = sum + std::pow(length(to_image), -3) * to_image;
    }
    EXPECT_LT(length(law.pull(d) - sum) * dot(d, d), 2e-3);
  }
}

TEST(PointLaw, MatchesTheFourierSeriesOfASlabsImages) {
  const Law law({1, 1, 4}, GravityBoundary::slab);
  for (const Double3 d : {Double3{0.1, -0.3, 0.4}, {0.45, 0.2, -0.8}, {0.2, 0.1, 3}}) {
    Double3 sum{0, 0, std::copysign(2 * pi, d.z)};
    for (int n = 0; n < 21 * 21; ++n) {
      const Double3 k = 2 * pi * (unflatten(n, {21, 21, 1}) - Int3{10, 10, 0}).as<double>();
      if (length(k) == 0) continue;
      const Double3 across{0, 0, std::copysign(1.0, d.z) * std::cos(dot(k, d))};
      sum = sum + 2 * pi * std::exp(-length(k) * std::abs(d.z)) * (std::sin(dot(k, d)) / length(k) * k + across);
    }
    EXPECT_LT(length(law.pull(d) - sum) / length(sum), 2e-3);
  }
}

TEST(Absorb, KeepsMassItsCentreMomentumAndAngularMomentum) {
  for (const double mass : {0.5, -0.5, 40.0}) {
    Star star = star_of(0, 2, {1, -2, 0.5}, {0.3, 0.1, -1});
    star.spin = {0.1, 0.2, 0.3};
    const Star parcel = star_of(1, mass, {1.2, -2.1, 0.8}, {-1, 0.4, 0.2});
    const Gain before = totals({star, parcel});
    absorb(star, Gain::at(parcel.position - star.position, mass, mass * parcel.velocity));
    expect_same(totals({star}), before);
  }
}

TEST(Absorb, NeverTakesAllOfAStarsMass) {
  Star star = star_of(0, 2, {1, -2, 0.5}, {0.3, 0.1, -1});
  const Gain before = totals({star});
  absorb(star, Gain::at({1, 0, 0}, -2, {0, 1, 0}));
  expect_same(totals({star}), before);
}

TEST(Orbits, ABinaryGoesFromApocentreToPericentreInHalfOfKeplersPeriod) {
  // The semi-major axis is 1, the eccentricity 0.5, and G times the mass 4.
  const double speed = 2 / std::sqrt(3.0);
  std::vector stars{star_of(0, 1.5, {0.375, 0, 0}, {0, speed / 4, 0}),
                    star_of(1, 0.5, {-1.125, 0, 0}, {0, -0.75 * speed, 0})};
  move_stars(stars, pi / 2, Law({1, 1, 1}, GravityBoundary::isolated).pull, {.G = 2});
  EXPECT_LT(length(stars[0].position - stars[1].position - Double3{-0.5, 0, 0}), 1e-9);
  EXPECT_LT(length(stars[0].velocity - stars[1].velocity - Double3{0, -3 * speed, 0}), 1e-9);
  EXPECT_LT(length(totals(stars).momentum), 1e-15);
}

TEST(Orbits, ACloseBinaryTurnsAcrossAPeriodicWall) {
  const Law law({1, 1, 1}, GravityBoundary::periodic);
  const double radius = 1e-4, speed = std::sqrt(0.25 / radius);  // the images' tide is 3e-11 of its own pull
  std::vector stars{star_of(0, 1, {radius, 0.5, 0.5}, {0, speed, 0}),
                    star_of(1, 1, {1 - radius, 0.5, 0.5}, {0, -speed, 0})};
  move_stars(stars, pi / 2 * radius / speed, law.pull, {});
  EXPECT_LT(length(law.pull.nearest(stars[0].position - stars[1].position) - Double3{0, 2 * radius, 0}), 1e-9 * radius);
}

TEST(Orbits, ALoneStarDrifts) {
  std::vector stars{star_of(0, 1, {1, 2, 3}, {0.5, 0, -1})};
  move_stars(stars, 2, Law({1, 1, 1}, GravityBoundary::isolated).pull, {});
  EXPECT_EQ(length(stars[0].position - Double3{2, 2, 1}), 0);
}

TEST(Merging, JoinsOnlyPairsThatAreCloseBoundAndAccreting) {
  const Law law({1, 1, 1}, GravityBoundary::isolated);
  const auto merged = [&](double distance, double over_escape_speed, bool accretes = true) {
    const Double3 velocity{0, over_escape_speed * std::sqrt(2 * 4 / distance), 0};
    std::vector stars{star_of(0, 1, {distance, 0, 0}, velocity), star_of(1, 3, {0, 0, 0}, {0, 0, 0})};
    stars[0].spin = {1, 0, 0};
    stars[0].accretes = accretes;
    const Gain before = totals(stars);
    merge_close_pairs(stars, 0.1, law.pull, 1);
    expect_same(totals(stars), before);
    EXPECT_EQ(stars.back().id, 1);
    return stars.size() == 1;
  };
  EXPECT_TRUE(merged(0.099, 0.99));
  EXPECT_FALSE(merged(0.101, 0.99));
  EXPECT_FALSE(merged(0.099, 1.01));
  EXPECT_FALSE(merged(0.099, 0.99, false));
}

TEST(Merging, ALightSinkJoinsTheNearestHeavyOneHoweverFastAndHeavyOnesStayApart) {
  const Law law({1, 1, 1}, GravityBoundary::isolated);
  std::vector stars{star_of(0, 5, {0, 0, 0}, {0, 0, 0}),        star_of(1, 2, {0.09, 0, 0}, {0, 0, 0}),
                    star_of(2, 0.25, {0.05, 0, 0}, {0, 99, 0}), star_of(3, 0.5, {0.04, 0, 0}, {0, 0, 0}),
                    star_of(4, 0.25, {0.4, 0, 0}, {0, 0, 99}),  star_of(5, 0.5, {0.45, 0, 0}, {0, 0, 0})};
  const Gain before = totals(stars);
  merge_close_pairs(stars, 0.1, law.pull, 1, 1);
  expect_same(totals(stars), before);
  std::vector<double> masses(stars.size());
  std::ranges::transform(stars, masses.begin(), &Star::mass);
  EXPECT_EQ(masses, (std::vector{5.5, 2.25, 0.75}));
}

}  // namespace
}  // namespace natal
