#include "mesh/prolongation.hpp"

#include <gtest/gtest.h>

#include <array>

namespace natal {
namespace {

/// The children of the thinnest cell in a hollow of density, whose cell means are 1 + depth (i - 4.4)^2.
std::array<double, 2> children_in_hollow(double depth) {
  std::array<double, 8> density{};
  for (int i = 0; i < 8; ++i) density[i] = 1 + depth * square(i - 4.4);
  const std::array<int, directions> neighbours{};
  const Coarser<double> coarse{.now = {density.data(), {{8, 1, 1}, {1, 0, 0}, 1, false}, neighbours.data()}};
  const auto profile = WideStencil<double>(coarse.now, 0, 0, {4, 0, 0}).profile(coarse, 0);
  return {profile.child({0, 0, 0}), profile.child({1, 0, 0})};
}

TEST(WideProlongation, IsExactInAShallowHollow) {
  const auto [lower, upper] = children_in_hollow(0.01);
  EXPECT_NEAR(lower, 1.0016 + 0.002, 1e-15);
  EXPECT_NEAR(upper, 1.0016 - 0.002, 1e-15);
}

TEST(WideProlongation, DoesNotDeepenASteepHollow) {
  for (const double child : children_in_hollow(1)) EXPECT_NEAR(child, 1.16, 1e-15);
}

}  // namespace
}  // namespace natal
