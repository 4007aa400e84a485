#pragma once

#include "physics/fluid/gas.hpp"

namespace natal {

/// Numbers for what can be read in a cell. Those from 0 to state_size are the members of the primitive state.
struct Quantity {
  static constexpr int temperature = state_size, first_scalar = state_size + 1;
  /// Expressions alone have these.
  static constexpr int b_squared = -1, speed = -2, sound_speed = -3;
};

/// The first scalars may be chemical species, as fractions of their element's nuclei. Each element's add up to 1.
struct Species {
  static constexpr int elements = 2, most_of_element = 5;

  int count = 0;
  unsigned of_second_element = 0;  ///< a bit for each

  NATAL_INLINE int element(int species) const { return int(of_second_element >> species & 1); }
};

}  // namespace natal
