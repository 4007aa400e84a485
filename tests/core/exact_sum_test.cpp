#include "core/exact_sum.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace natal {

TEST(ExactSum, LosesNothingToCancellationInAnyOrder) {
  std::mt19937 random(1);
  for (const double remainder : {-3e-200, 0.1, -7e150}) {
    std::vector<double> terms{remainder};
    for (int n = 0; n < 1000; ++n) {
      const double term = std::ldexp(std::uniform_real_distribution(1.0, 2.0)(random), int(random() % 1800) - 900);
      terms.insert(terms.end(), {term, -term});
    }
    std::shuffle(terms.begin(), terms.end(), random);
    ExactSum sum;
    for (const double term : terms) sum.add(term);
    EXPECT_EQ(sum.value(), remainder);
  }
}

}  // namespace natal
