#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "libs/nbody/models.hpp"
#include "libs/nbody/system.hpp"
#include "support/devices.hpp"

namespace natal::nbody {
namespace {

using std::numbers::pi;
constexpr std::array precisions{Precision::single, Precision::double_};

double length(Double3 v) { return std::sqrt(dot(v, v)); }

/// The error of body `n`'s acceleration against a long-double sum, over the sum of the sizes of its terms.
double force_error(std::span<const Body> bodies, const Settings& settings, std::size_t n, Double3 found) {
  Vec3<long double> sum{};
  long double gross = 0;
  for (const Body& source : bodies) {
    if (source.mass == 0 || &source == &bodies[n]) continue;
    const auto r = source.position.as<long double>() - bodies[n].position.as<long double>();
    const long double square = dot(r, r) + static_cast<long double>(settings.softening) * settings.softening;
    const long double strength = settings.G * source.mass / (square * std::sqrt(square));
    sum = sum + strength * r;
    gross += strength * std::sqrt(dot(r, r));
  }
  const double error = length((found.as<long double>() - sum).as<double>());
  return gross > 0 ? error / double(gross) : error;
}

/// Unequal bodies, every fifth of them massless.
std::vector<Body> mixed_bodies(int count) {
  auto bodies = make_bodies(Model::random, count, count, {});
  for (int n = 0; n < count; ++n) bodies[n].mass *= (n + 1) % 5;
  return bodies;
}

/// Masses of 3/4 and 1/4 at their farthest, on an orbit of semi-major axis 1 and period 2 pi.
std::vector<Body> binary(double eccentricity) {
  const Double3 r{1 + eccentricity, 0, 0}, v{0, std::sqrt((1 - eccentricity) / (1 + eccentricity)), 0};
  return {{0.75, -0.25 * r, -0.25 * v}, {0.25, 0.75 * r, 0.75 * v}};
}

std::vector<Body> moved(const std::vector<Body>& bodies, const Settings& settings, double end) {
  System system(bodies, settings);
  system.advance(end);
  return system.bodies();
}

double farthest_apart(const std::vector<Body>& a, const std::vector<Body>& b) {
  double worst = 0;
  for (std::size_t n = 0; n < a.size(); ++n) worst = std::max(worst, length(a[n].position - b[n].position));
  return worst;
}

class NBody : public OnEachDevice {
 protected:
  Settings settings{.rung = best_rung(GetParam())};

  void expect_exact_forces(const std::vector<Body>& bodies, std::size_t stride = 1) const {
    const auto found = accelerations(bodies, settings);
    for (std::size_t n = (bodies.size() - 1) % stride; n < bodies.size(); n += stride) {
      ASSERT_LT(force_error(bodies, settings, n, found[n]), settings.precision == Precision::single ? 5e-6 : 1e-14)
          << name_of(settings.rung) << ", body " << n << " of " << bodies.size();
    }
  }

  double orbit_error() const { return farthest_apart(moved(binary(0.5), settings, 2 * pi), binary(0.5)); }
};

TEST_P(NBody, ForcesOfEveryRungMatchALongDoubleSum) {
  settings.G = 3;
  for (const Rung rung : {Rung::scalar, Rung::cpu, Rung::copies, Rung::resident, Rung::tiles, Rung::tuned}) {
    settings.rung = rung;
    if (device_of(rung) != GetParam()) continue;
    for (const Precision precision : precisions) {
      settings.precision = precision;
      for (const double softening : {0.0, 0.05}) {
        settings.softening = softening;
        for (const int count : {1, 2, 255, 1025}) expect_exact_forces(mixed_bodies(count));
      }
    }
  }
}

TEST_P(NBody, ForcesOfManyBodiesMatchALongDoubleSum) {
  // On the GPU these use each pair twice: with odd and even numbers of tiles, both sizes of tile, and in several
  // launches.
  const auto counts = GetParam() == Device::gpu ? std::vector{16384, 16500, 58'001, 200'003} : std::vector{10'001};
  settings.softening = 0.01;
  for (const Precision precision : precisions) {
    settings.precision = precision;
    for (const int count : counts) expect_exact_forces(mixed_bodies(count), count / 300);
  }
}

TEST_P(NBody, SinglePrecisionWorksInCgsFarFromTheOrigin) {
  auto bodies = mixed_bodies(255);
  for (Body& body : bodies) body = {2e39 * body.mass, 3e18 * body.position + Double3{2.5e22, 0, 0}, body.velocity};
  settings.G = 6.674e-8;
  settings.precision = Precision::single;
  expect_exact_forces(bodies);
}

TEST_P(NBody, EachMethodHasItsOrder) {
  settings.accuracy = 1e6;  // leaves Hermite's steps at dt
  for (const auto& [method, order, steps] :
       {std::tuple{Method::euler, 1, 16384}, {Method::leapfrog, 2, 256}, {Method::hermite, 4, 1024}}) {
    settings.method = method;
    settings.dt = 2 * pi / steps;
    const double coarse = orbit_error();
    settings.dt /= 2;
    EXPECT_NEAR(std::log2(coarse / orbit_error()), order, 0.1) << name_of(method);
  }
}

TEST_P(NBody, BlockStepsAreOfFourthOrder) {
  settings.accuracy = 4e-3;
  const double coarse = orbit_error();
  settings.accuracy /= 16;  // a quarter of the step
  EXPECT_NEAR(std::log2(coarse / orbit_error()) / 2, 4, 0.3);
}

TEST_P(NBody, HermiteFollowsAVeryEccentricOrbit) {
  EXPECT_LT(farthest_apart(moved(binary(0.9999), settings, 2 * pi), binary(0.9999)), 1e-6);
}

TEST_P(NBody, ATightPairTakesShortStepsAlone) {
  auto bodies = make_bodies(Model::plummer, 200, 1, settings);
  bodies[1].position = bodies[0].position + Double3{1e-4, 0, 0};
  bodies[1].velocity = bodies[0].velocity + Double3{0, 10, 0};
  for (const Precision precision : precisions) {
    settings.precision = precision;
    System system(bodies, settings);
    system.advance(1e-3);
    EXPECT_LT(system.work().interactions / double(system.work().steps), 3 * 200);
    const auto after = system.bodies();
    const Double3 r = after[1].position - after[0].position, v = after[1].velocity - after[0].velocity;
    EXPECT_NEAR((dot(v, v) / 2 - 0.01 / length(r)) / -50, 1, precision == Precision::single ? 1e-5 : 1e-7);
  }
}

TEST_P(NBody, HermiteStartsFromRestAndWherePullsCancel) {
  // A ring about a light body falls as if onto a point mass, on a cycloid.
  std::vector<Body> bodies{{1e-3, {}, {}}};
  for (int n = 0; n < 3; ++n) bodies.push_back({1, {std::cos(2 * pi * n / 3), std::sin(2 * pi * n / 3), 0}, {}});
  const double half_way = (pi / 2 + 1) / std::sqrt(8 * (1e-3 + 1 / std::sqrt(3)));
  for (const Precision precision : precisions) {
    settings.precision = precision;
    System system(bodies, settings);
    system.advance(half_way);
    EXPECT_NEAR(length(system.bodies()[2].position), 0.5, precision == Precision::single ? 1e-5 : 1e-7);
    EXPECT_LT(system.work().steps, 5000);
  }
}

TEST_P(NBody, ALoneBodyAndMasslessOnesCoast) {
  settings.dt = 0.3;
  for (const Method method : {Method::leapfrog, Method::hermite, Method::euler}) {
    settings.method = method;
    const Body massless{0, {1, 2, 3}, {1, 0, -1}}, heavy{5, {1, 2, 3}, {1, 0, -1}};
    for (const auto& bodies : {std::vector{heavy}, std::vector{massless, massless}}) {
      EXPECT_LT(length(moved(bodies, settings, 2).back().position - Double3{3, 2, 1}), 1e-14);
    }
  }
}

TEST_P(NBody, PausesChangeNoBit) {
  const auto bodies = mixed_bodies(100);
  settings.softening = 0.05;
  settings.dt = 0.01;
  for (const Method method : {Method::leapfrog, Method::hermite, Method::euler}) {
    settings.method = method;
    System system(bodies, settings);
    for (system.aim(0.2); !system.arrived();) system.step(3);
    EXPECT_EQ(system.time(), 0.2);
    EXPECT_EQ(farthest_apart(system.bodies(), moved(bodies, settings, 0.2)), 0) << name_of(method);
  }
}

TEST_P(NBody, PlacesForDrawingFollowTheBodiesAboutTheirCentreOfMass) {
  auto bodies = binary(0.5);
  for (Body& body : bodies) body.velocity.z = 3;
  settings.dt = 0.01;
  for (const Method method : {Method::leapfrog, Method::hermite}) {
    settings.method = method;
    System system(bodies, settings);
    system.advance(1);
    const Double3 expected = system.bodies()[1].position - Double3{0, 0, 3};
    EXPECT_LT(length(4.0 * system.places(4)[1].as<double>() - expected), 1e-6);
  }
}

TEST_P(NBody, LegsJoinUp) {
  System system(binary(0.5), settings);
  for (const double end : {1e-9, 1.0, 1.0, 1.001, 2 * pi}) system.advance(end);
  EXPECT_LT(farthest_apart(system.bodies(), binary(0.5)), 1e-7);
}

TEST_P(NBody, EnergyIsThatOfTheSoftenedPairs) {
  EXPECT_NEAR(energy(binary(0.3), settings), -0.75 * 0.25 / 2, 1e-16);
  settings.softening = 0.5;
  EXPECT_NEAR(energy(std::vector<Body>{{2, {}, {1, 0, 0}}, {3, {}, {}}}, settings), 1 - 12, 1e-14);
}

TEST_P(NBody, CoincidentAndCollidingBodiesAreErrors) {
  std::vector<Body> bodies{{1, {1, 0, 0}, {}}, {1, {}, {}}};
  EXPECT_THROW(moved(bodies, settings, 1), RunError);
  bodies.push_back({0, {1, 0, 0}, {}});
  EXPECT_THROW(System(bodies, settings), InputError);
}

RUN_ON_EACH_DEVICE(NBody);

TEST(Models, SpheresHaveTheirTheoreticalEnergy) {
  const Settings settings{.G = 2};
  EXPECT_NEAR(energy(make_bodies(Model::plummer, 8000, 1, settings), settings), 2 * -0.25, 0.02);
  EXPECT_NEAR(energy(make_bodies(Model::random, 8000, 1, settings), settings), 2 * (0.15 - 0.6), 0.02);
}

TEST(Models, HaveUnitMassAtRestAtTheOrigin) {
  for (const Model model : {Model::random, Model::plummer, Model::discs}) {
    for (const std::size_t count : {1, 2, 3, 100}) {
      const auto bodies = make_bodies(model, std::int64_t(count), 7, {});
      Body sum{};
      for (const auto& [m, x, v] : bodies) sum = {sum.mass + m, sum.position + m * x, sum.velocity + m * v};
      EXPECT_EQ(bodies.size(), count);
      EXPECT_LT(std::abs(sum.mass - 1) + length(sum.position) + length(sum.velocity), 1e-14);
    }
  }
}

}  // namespace
}  // namespace natal::nbody
