#pragma once

// What metals radiate at solar metallicity, against the temperature T in K. The fits are those that Kim, Gong, Kim &
// Ostriker (2023) collect, as their program tigress_ncr_cooling gives them.

#include "core/portable.hpp"
#include "physics/chemistry/grains.hpp"

namespace natal::chemistry::metals {

/// Nuclei in the gas for each of hydrogen.
inline constexpr double carbon = 1.6e-4, oxygen = 3.2e-4;

/// Between a level and a lower one: the Einstein coefficient in 1/s, and the energy in erg.
struct Line {
  double decay, energy;
};

/// The lowest three levels of an atom.
struct Triplet {
  double weights[3];
  Line lines[3];  ///< 1 to 0, 2 to 0, and 2 to 1
};

NATAL_INLINE constexpr Line ionised_carbon_line() { return {2.3e-6, 1.26e-14}; }
NATAL_INLINE constexpr Triplet carbon_levels() {
  return {{1, 3, 5}, {{7.88e-8, 3.261e-15}, {1.81e-14, 8.624e-15}, {2.65e-7, 5.363e-15}}};
}
NATAL_INLINE constexpr Triplet oxygen_levels() {
  return {{5, 3, 1}, {{8.91e-5, 3.144e-14}, {1.34e-10, 4.509e-14}, {1.75e-5, 1.365e-14}}};
}

enum class Partner { atom, molecule, electron };

// Coefficients of collisional de-excitation, in cm^3/s. The neutral atoms have none for electrons.
double quench_ionised_carbon(Partner partner, double T);
double quench_carbon(int line, Partner partner, double T);
double quench_oxygen(int line, Partner partner, double T);

/// The ratio of the upper level to the lower in thermal equilibrium.
double boltzmann_ratio(double ratio_of_weights, const Line& line, double T);

// The rest are in erg cm^3/s, and have their weights.

/// For n_H^2, in collisional ionisation equilibrium.
double hot_cooling(double T);
/// For n_e n_HII: the forbidden lines of photoionised gas, far below their critical densities.
double nebular_cooling(double T);
/// For n_H n_partner: the lines of C+ and O, far below their critical densities.
double thin_line_cooling(Partner partner, double T);

}  // namespace natal::chemistry::metals
