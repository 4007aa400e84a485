#pragma once

// The heating and cooling of interstellar gas, in erg/s for each hydrogen nucleus. What reactions release is with them,
// in zone.hpp.

#include "physics/chemistry/interstellar/mixture.hpp"

namespace natal::chemistry::interstellar {

/// Draine (2011), equation 30.1, for the atoms.
template <class Real>
NATAL_INLINE Real cosmic_ray_heating(const Mixture<Real>& gas) {
  const Real of_atoms = cgs::electron_volt * (6.5 + 26.4 * sqrt(gas.electrons * reciprocal(0.07 + gas.electrons)));
  return gas.around.cosmic_rays * (gas.atoms * of_atoms + (2 * gas.around.molecular_ray_heat) * gas.molecules);
}

// The next two are from Weingartner & Draine (2001a), tables 2 and 3. They take ln (psi + 50), since the fits do not
// hold for small psi.

template <class Real>
NATAL_INLINE Real photoelectric_heating(const Mixture<Real>& gas, const Real& ln_psi) {
  return (1.7e-26 * gas.around.ultraviolet * gas.around.metallicity) * gas[photoelectric_yield] *
         reciprocal(1 + 0.04996 * exp(0.431 * ln_psi) * (1 + 0.00430 * exp(0.692 * ln_psi)));
}

template <class Real>
NATAL_INLINE Real grain_recombination_cooling(const Mixture<Real>& gas, const Real& ln_psi) {
  return (1e-28 * gas.around.metallicity * gas.density) * gas[cool_share] * gas.electrons *
         exp((0.4535 + 2.234 * reciprocal(ln_psi)) * gas[ln_kelvin] + (1.442 - 0.05089 * ln_psi) * ln_psi - 6.266);
}

/// Of hydrogen, of helium where that is ionised, and of hot metals.
template <class Real>
NATAL_INLINE Real plasma_cooling(const Mixture<Real>& gas) {
  const Real by_electrons =
      gas.atoms * gas[atom_cooling] + gas.ions * (gas[ion_cooling] + gas.helium * gas[helium_cooling]);
  return gas.density * (gas.electrons * by_electrons + gas.around.metallicity * gas[hot_metal_cooling]);
}

/// The forbidden lines of photoionised gas, less what electrons de-excite (Kim et al. 2023).
template <class Real>
NATAL_INLINE Real nebular_line_cooling(const Mixture<Real>& gas) {
  constexpr double ln_1e4 = 9.210340371976184;
  if (gas.rows.value(nebular_cooling) == 0) return none<Real>();
  const Real electrons = gas.density * gas.electrons;
  const Real quenching = 0.12 * exp((0.38 - 0.12 * (gas[ln_kelvin] - ln_1e4)) * log(0.01 * electrons));
  return gas.around.metallicity * gas.ions * electrons * gas[nebular_cooling] * reciprocal(1 + quenching);
}

/// The harmonic sum of the two limits, as in the molecular network.
template <class Real>
NATAL_INLINE Real molecular_hydrogen_cooling(const Mixture<Real>& gas) {
  const Real thin = gas.density * (gas.atoms * gas[molecule_lines] + gas.molecules * gas[molecule_lines + 1] +
                                   gas.helium * gas[molecule_lines + 2] + gas.ions * gas[molecule_lines + 3] +
                                   gas.electrons * gas[molecule_lines + 4]);
  const Real thermal = gas[molecule_lines + 5];
  return gas.molecules * thin * (thermal * reciprocal(1e-100 + thin + thermal));
}

/// For one ion, with two levels.
template <class Real>
NATAL_INLINE Real ionised_carbon_emission(const Mixture<Real>& gas) {
  constexpr metals::Line line = metals::ionised_carbon_line();
  const Real down = gas.density * (gas.atoms * gas[ionised_carbon_line] + gas.molecules * gas[ionised_carbon_line + 1] +
                                   gas.electrons * gas[ionised_carbon_line + 2]);
  const Real up = down * gas[ionised_carbon_line + 3];
  return (line.decay * line.energy) * up * reciprocal(line.decay + up + down);
}

/// For one atom, with three levels whose populations are steady.
template <class Real>
NATAL_INLINE Real triplet_emission(const Mixture<Real>& gas, const metals::Triplet& atom, int column) {
  Real up[3], down[3];
  NATAL_UNROLL
  for (int line = 0; line < 3; ++line) {
    const int first = column + 3 * line;
    const Real collisions = gas.density * (gas.atoms * gas[first] + gas.molecules * gas[first + 1]);
    up[line] = collisions * gas[first + 2];
    down[line] = collisions + atom.lines[line].decay;
  }
  const Real from_top = down[1] + down[2];
  const Real ground = down[0] * from_top + up[2] * down[1], middle = up[0] * from_top + up[1] * down[2];
  const Real top = up[1] * (down[0] + up[2]) + up[0] * up[2];
  const auto power_of = [&](int line) { return atom.lines[line].decay * atom.lines[line].energy; };
  return (power_of(0) * middle + (power_of(1) + power_of(2)) * top) * reciprocal(ground + middle + top);
}

/// For one molecule, whose photons escape along a large velocity gradient (Omukai et al. 2010):
/// L0 / L = 1 + n L0 / L_LTE + (n / n_half)^alpha (1 - n_half L0 / L_LTE).
template <class Real>
NATAL_INLINE Real monoxide_emission(const Mixture<Real>& gas) {
  constexpr double steps_per_e_fold = 2 * std::numbers::log10e;
  const Real column = (gas.density * gas.around.monoxide_length) * gas.monoxide;
  const Real place = steps_per_e_fold * log(at_least(1e-14 * column, 1));
  const int below = smaller(int(value_of(place)), monoxide_columns - 2), first = monoxide_fits + 3 * below;
  const Real share = place - double(below);
  const auto fit = [&](int n, const Real& of_upper) {
    return gas[first + n] + of_upper * (gas[first + 3 + n] - gas[first + n]);
  };
  // Beyond the table the two scales go on as powers of the column, and alpha is constant.
  const Real per_critical = exp(fit(0, share)), ln_half = fit(1, share), alpha = fit(2, at_most(share, 1));
  const Real partners =
      gas.density * (gas.molecules + gas.atoms * gas[monoxide_by_atoms] + gas.electrons * gas[monoxide_by_electrons]);
  const Real between = exp(alpha * (log(partners) - ln_half)) * (1 - exp(ln_half) * per_critical);
  return partners * gas[monoxide_thin] * reciprocal(1 + partners * per_critical + between);
}

template <class Real>
NATAL_INLINE Real metal_line_cooling(const Mixture<Real>& gas) {
  const Real sum = gas.ionised_carbon * ionised_carbon_emission(gas) +
                   gas.carbon * triplet_emission(gas, metals::carbon_levels(), carbon_lines) +
                   gas.oxygen * triplet_emission(gas, metals::oxygen_levels(), oxygen_lines) +
                   gas.monoxide * monoxide_emission(gas);
  return gas[cool_share] * sum + nebular_line_cooling(gas);
}

/// What collisions pass to the dust for each K, at solar metallicity.
template <class Real>
NATAL_INLINE Real dust_conductance(const Mixture<Real>& gas) {
  return 1e-100 + (metals::conductance_factor * gas.density) * gas[root_kelvin] * gas[cool_share];
}

/// Where the dust emits what it gets from light and from the gas. Newton's method starts above that.
template <class Real>
NATAL_INLINE double dust_temperature(const Mixture<Real>& gas) {
  const double conductance = value_of(dust_conductance(gas));
  const double supply = gas.around.dust_heating + conductance * value_of(gas.kelvin);
  double dust = smaller(DustEmission::temperature(supply), ratio(supply, conductance));
  for (int n = 0; n < 10; ++n) {
    const double emission = DustEmission::at(dust), collisions = conductance * dust;
    const double change = ratio(emission + collisions - supply, DustEmission::exponent(dust) * emission + collisions);
    dust -= change * dust;
    if (magnitude(change) < 1e-4) break;  // the error that is left goes as the square of this
  }
  return dust;
}

/// Negative where the dust is the warmer. Emission and collisions are two conductances in series, which keeps the
/// digits that T - T_dust would lose in dense gas.
template <class Real>
NATAL_INLINE Real dust_cooling(const Mixture<Real>& gas) {
  const double dust = dust_temperature(gas), emission = DustEmission::at(dust);
  const double slope = DustEmission::exponent(dust) * ratio(emission, dust);
  const Real conductance = dust_conductance(gas);
  return gas.around.metallicity * (emission - gas.around.dust_heating + slope * (gas.kelvin - dust)) * conductance *
         reciprocal(slope + conductance);
}

}  // namespace natal::chemistry::interstellar
