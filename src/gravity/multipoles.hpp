#pragma once

#include <span>

#include "gravity/plan.hpp"

namespace natal {

/// The potential of the root grid's source at the walls of an isolated domain, as a series about the source's centre.
struct Multipoles {
  static constexpr int order = 6, terms = (order + 1) * (order + 2) / 2;

  static constexpr double largest_tail = 0.15;  ///< of the last two orders at the nearest wall

  Double3 centre{};
  double length = 1;               ///< the unit of distance in the series
  double moments[2 * terms] = {};  ///< real and imaginary parts, by m and then l

  /// All ranks call this together. Throws KeyError if the series does not converge on the walls.
  static Multipoles of(const Mesh& mesh, const double* root_source);

  /// Fills those of `ghosts` that are on the given walls, in device memory, of a level.
  void fill_walls(const Mesh& mesh, int level, std::span<const Wall> walls, const GridShape& shape,
                  double* ghosts) const;
};

}  // namespace natal
