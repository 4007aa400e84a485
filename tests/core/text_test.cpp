#include "core/text.hpp"

#include <gtest/gtest.h>

namespace natal {

TEST(Suggestion, NamesTheNearestSpelling) {
  EXPECT_EQ(suggestion("gama", {"riemann", "gamma"}), "; did you mean \"gamma\"?");
  EXPECT_EQ(suggestion("HLLC", {"hll", "hllc"}), "; did you mean \"hllc\"?");
}

TEST(Suggestion, ListsTheChoicesWhenNoneIsNear) {
  EXPECT_EQ(suggestion("roe", {"hll", "hllc"}), "; the choices are hll, hllc");
}

TEST(Sizes, UseDecimalUnits) { EXPECT_EQ(format_bytes(1.25e9), "1.25 GB"); }

}  // namespace natal
