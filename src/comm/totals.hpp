#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "comm/world.hpp"
#include "core/exact_sum.hpp"

namespace natal::comm {

/// The sums over all ranks. They do not depend on how the terms were divided among the ranks.
template <std::size_t N>
std::array<double, N> totals(std::array<ExactSum, N> sums) {
  std::vector<std::int64_t> digits;
  for (auto& one : sums) digits.insert(digits.end(), one.digits().begin(), one.digits().end());
  sum(digits);
  std::array<double, N> result{};
  for (std::size_t n = 0; n < N; ++n) {
    std::copy_n(&digits[n * sums[n].digits().size()], sums[n].digits().size(), sums[n].digits().begin());
    result[n] = sums[n].value();
  }
  return result;
}

}  // namespace natal::comm
