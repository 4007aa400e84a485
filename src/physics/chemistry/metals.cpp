#include "physics/chemistry/metals.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "physics/chemistry/reactions.hpp"

namespace natal::chemistry::metals {
namespace {

/// The form of Draine (2011), table F.6. The fits run away outside 10 K to 1e4 K, so they stop there.
struct Collision {
  double at_100_kelvin, slope, curvature;

  double operator()(double T) const {
    const double hundreds = std::clamp(T, 10.0, 1e4) / 100;
    return at_100_kelvin * std::pow(hundreds, slope + curvature * std::log(hundreds));
  }
};

double of_mixed_spins(double para, double ortho) { return 0.25 * para + 0.75 * ortho; }

struct Collisions {
  Collision atom, para, ortho;

  double operator()(Partner partner, double T) const {
    return partner == Partner::atom ? atom(T) : partner == Partner::molecule ? of_mixed_spins(para(T), ortho(T)) : 0;
  }
};

}  // namespace

/// Draine (2011), equations 17.16 and 17.17. For H2, Wiesenfeld & Goldsmith (2014), and Glover & Jappsen (2007) above
/// 500 K.
double quench_ionised_carbon(Partner partner, double T) {
  if (partner == Partner::electron) return 4.53e-8 * std::sqrt(1e4 / T);
  if (partner == Partner::atom) return Collision{7.58e-10, 0.1281, 0.0087}(T);
  const double hundreds = std::min(T, 500.0) / 100;
  return 1e-10 * of_mixed_spins(4.43 + 0.33 * hundreds, 5.33 + 0.11 * hundreds) *
         std::pow(std::max(T / 500, 1.0), 0.07);
}

double quench_carbon(int line, Partner partner, double T) {
  constexpr Collisions lines[] = {{{1.26e-10, 0.115, 0.057}, {0.67e-10, -0.085, 0.102}, {0.71e-10, -0.004, 0.049}},
                                  {{0.89e-10, 0.228, 0.046}, {0.86e-10, -0.010, 0.048}, {0.69e-10, 0.169, 0.038}},
                                  {{2.64e-10, 0.231, 0.046}, {1.75e-10, 0.072, 0.064}, {1.48e-10, 0.263, 0.031}}};
  return lines[line](partner, T);
}

double quench_oxygen(int line, Partner partner, double T) {
  constexpr Collisions lines[] = {{{3.57e-10, 0.419, -0.003}, {1.49e-10, 0.264, 0.025}, {1.37e-10, 0.296, 0.043}},
                                  {{3.19e-10, 0.369, -0.006}, {1.90e-10, 0.203, 0.041}, {2.23e-10, 0.237, 0.058}},
                                  {{4.34e-10, 0.755, -0.160}, {2.10e-12, 0.889, 0.043}, {3.00e-12, 1.198, 0.525}}};
  return lines[line](partner, T);
}

double boltzmann_ratio(double ratio_of_weights, const Line& line, double T) {
  return ratio_of_weights * std::exp(-line.energy / (cgs::boltzmann * T));
}

/// Gnat & Ferland (2012), for the abundances of Asplund et al. (2009). Above 1e8 K it is extrapolated.
double hot_cooling(double T) {
  // Minus the logarithm, from 1e4 K in steps of 0.08 dex.
  static constexpr std::array<double, 63> table{
      26.054, 24.377, 23.238, 22.684, 22.557, 22.425, 22.251, 22.066, 21.891, 21.731, 21.587, 21.461, 21.364,
      21.322, 21.343, 21.322, 21.292, 21.270, 21.342, 21.581, 21.723, 21.742, 21.755, 21.778, 21.764, 21.769,
      21.818, 21.877, 21.970, 22.132, 22.310, 22.468, 22.601, 22.675, 22.692, 22.673, 22.644, 22.626, 22.645,
      22.712, 22.834, 22.985, 23.116, 23.214, 23.291, 23.354, 23.411, 23.463, 23.513, 23.562, 23.608, 23.655,
      23.701, 23.748, 23.794, 23.840, 23.887, 23.933, 23.980, 24.026, 24.073, 24.119, 24.166};
  const double place = (std::log10(T) - 4) / 0.08;
  const int n = std::clamp(int(place), 0, int(table.size()) - 2);
  return (1 - cool_share(T)) * std::pow(10, -std::lerp(table[n], table[n + 1], place - n));
}

/// The fit of Kim et al. (2023).
double nebular_cooling(double T) {
  const double logarithm = fits::polynomial(
      std::log(T / 1e4), {0.69170381, -0.58648172, 0.81569592, -0.50515842, 0.11832144, 0.00765822, -0.0050817});
  return cool_share(T) * 3.6776e-21 / std::sqrt(T) * std::exp(-38585.52 / T) * std::pow(10, logarithm);
}

double thin_line_cooling(Partner partner, double T) {
  const Line ion = ionised_carbon_line();
  const Triplet atom = oxygen_levels();
  double sum = carbon * quench_ionised_carbon(partner, T) * boltzmann_ratio(2, ion, T) * ion.energy;
  for (const int line : {0, 1}) {
    sum += oxygen * quench_oxygen(line, partner, T) * atom.lines[line].energy *
           boltzmann_ratio(atom.weights[line + 1] / atom.weights[0], atom.lines[line], T);
  }
  return cool_share(T) * sum;
}

}  // namespace natal::chemistry::metals
