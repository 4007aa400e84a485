#include <gtest/gtest.h>

#include "physics/fluid/reconstruction.hpp"
#include "physics/fluid/runge_kutta.hpp"
#include "physics/fluid/stage/kernel_choice.hpp"

namespace natal {
namespace {

/// The error at t = 1 for a nonlinear equation that depends on time, with the steps in the form that a stage takes.
double error_of(const std::vector<RungeKuttaStage>& stages, int steps) {
  const auto exact = [](double t) { return 1 / (1 + t) + t * t; };
  const auto rate = [&](double t, double u) { return square(exact(t)) - square(u) - 1 / square(1 + t) + 2 * t; };
  const double dt = 1.0 / steps;
  double now = 1;
  for (int step = 0; step < steps; ++step) {
    std::vector<double> u{now};
    double weighted_rates = 0;
    for (const RungeKuttaStage& stage : stages) {
      double start = u[0];
      for (std::size_t k = 0; k < stage.start_weights.size(); ++k) start += stage.start_weights[k] * (u[k] - u[0]);
      const double slope = rate((step + stage.time) * dt, u.back());
      u.push_back((1 - stage.euler_weight) * start + stage.euler_weight * (u.back() + stage.euler_step * dt * slope));
      weighted_rates += stage.flux_weight * slope;
    }
    EXPECT_NEAR(u.back(), now + dt * weighted_rates, 1e-14);  // as flux correction assumes
    now = u.back();
  }
  return std::abs(now - exact(1));
}

double order_of(const std::vector<RungeKuttaStage>& stages) {
  return std::log2(error_of(stages, 40) / error_of(stages, 80));
}

TEST(RungeKutta, EachMethodHasItsOrder) {
  EXPECT_NEAR(order_of(stages_of(Integrator::rk2)), 2, 0.1);
  EXPECT_NEAR(order_of(stages_of(Integrator::rk3)), 3, 0.1);
  EXPECT_NEAR(order_of(stages_of(Integrator::rk4)), 4, 0.1);
}

/// Four stages of third order (Kraaijevanger 1991), whose last is a plain Euler step.
TEST(RungeKutta, AnotherTableWorksToo) {
  const auto stages = stages_of(
      {{{1}, {0.5}}, {{0, 1}, {0, 0.5}}, {{2.0 / 3, 0, 1.0 / 3}, {0, 0, 1.0 / 6}}, {{0, 0, 0, 1}, {0, 0, 0, 0.5}}});
  EXPECT_NEAR(order_of(stages), 3, 0.1);
}

/// The means of x^power over cells of width 1, of which cell 0 is centred on 20.
auto means_of_power(int power) {
  return [power](int n) { return (std::pow(20.5 + n, power + 1) - std::pow(19.5 + n, power + 1)) / (power + 1); };
}

template <class Method, class Values>
double upper_face(const Values& means) {
  return means(0) + Method::template rises<double>(means).upper;
}

TEST(Reconstruction, IsExactForPolynomialsOfItsDegree) {
  EXPECT_NEAR(upper_face<Ppm<double>>(means_of_power(5)) / std::pow(20.5, 5), 1, 1e-13);
  EXPECT_NEAR(upper_face<Weno<double>>(means_of_power(2)) / std::pow(20.5, 2), 1, 1e-13);
}

TEST(Reconstruction, MakesNoNewExtremumAtAJump) {
  for (int jump = -3; jump <= 3; ++jump) {
    const auto step = [jump](int n) { return n > jump ? 1.0 : 0.0; };
    EXPECT_EQ(upper_face<Ppm<double>>(step), step(0));
    EXPECT_NEAR(upper_face<Weno<double>>(step), step(0), 1e-11);
  }
}

TEST(KernelChoice, FollowsTheSharedMemoryOfTheCard) {
  using enum StageKernel;
  const auto kernels = [](bool magnetised, Precision precision) {
    std::vector<StageKernel> chosen;
    for (const std::size_t kib : {227, 163, 99, 64, 48})
      chosen.push_back(choose_gpu_kernel({{.magnetised = magnetised}, precision, {16, 16, 16}}, kib << 10));
    return chosen;
  };
  EXPECT_EQ(kernels(false, Precision::double_), (std::vector{full_tile, full_tile, lean_tile, sweeps, sweeps}));
  EXPECT_EQ(kernels(false, Precision::single), (std::vector{full_tile, full_tile, full_tile, full_tile, sweeps}));
  EXPECT_EQ(kernels(true, Precision::double_), (std::vector{full_tile, lean_tile, sweeps, general, general}));
  EXPECT_EQ(kernels(true, Precision::single), (std::vector{full_tile, full_tile, lean_tile, sweeps, sweeps}));
}

TEST(KernelChoice, OtherBlocksAndHighOrdersTakeTheSweepsWhereTheyFit) {
  using enum StageKernel;
  const auto kernel = [](const Scheme& scheme, Int3 block, std::size_t kib) {
    return choose_gpu_kernel({scheme, Precision::double_, block}, kib << 10);
  };
  const Scheme weno{.magnetised = true, .reconstruction = Reconstruction::weno};
  EXPECT_EQ(kernel({}, {8, 8, 8}, 99), sweeps);
  EXPECT_EQ(kernel(weno, {16, 16, 16}, 227), sweeps);
  EXPECT_EQ(kernel(weno, {64, 64, 1}, 99), sweeps);
  EXPECT_EQ(kernel(weno, {16, 16, 16}, 64), general);
  EXPECT_EQ(kernel(weno, {256, 1, 1}, 227), general);
}

}  // namespace
}  // namespace natal
