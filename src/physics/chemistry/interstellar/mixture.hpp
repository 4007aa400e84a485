#pragma once

// The abundances that are taken to be in equilibrium with the hydrogen: carbon, oxygen and electrons.

#include "physics/chemistry/interstellar/dual.hpp"
#include "physics/chemistry/interstellar/surroundings.hpp"
#include "physics/chemistry/interstellar/table.hpp"
#include "physics/chemistry/metals.hpp"

namespace natal::chemistry::interstellar {

/// The gas of a cell at one moment. Abundances are particles for each hydrogen nucleus, and none is negative.
template <class Real>
struct Mixture {
  const Surroundings& around;
  const Coefficients rows;
  const double density, helium;  ///< of hydrogen nuclei in a cm^3; for each of those
  const Real kelvin, molecules, ions, atoms;
  Real electrons, ionised_carbon, carbon, monoxide, oxygen;

  NATAL_INLINE Mixture(const Surroundings& around, const TableEntry* table, double density, double helium,
                       const Real& molecules, const Real& ions, const Real& kelvin)
      : around(around),
        rows(table, column_count, value_of(kelvin)),
        density(density),
        helium(helium),
        kelvin(at_least(kelvin, 1)),
        molecules(at_least(molecules, 0)),
        ions(at_least(ions, 0)),
        atoms(at_least(1 - ions - 2 * molecules, 0)) {
    balance_metals();
  }

  NATAL_INLINE Real operator[](int column) const { return chain(kelvin, rows.value(column), rows.slope(column)); }

  /// psi = G sqrt(T) / n_e, which sets the charge of grains. G is in Habing's unit.
  NATAL_INLINE Real charging(const Real& free_electrons) const {
    return 1e-20 + (1.7 * around.ultraviolet) * (*this)[root_kelvin] * reciprocal(density * free_electrons);
  }

  /// In cm^3/s, for n_H.
  NATAL_INLINE Real grain_recombination(const GrainFit& fit, int column, const Real& psi) const {
    const Real ln_psi = log(psi);
    const Real hindrance =
        exp(fit.c2 * ln_psi) + (*this)[column] * exp((fit.c2 - fit.c5 - fit.c6 * (*this)[ln_kelvin]) * ln_psi);
    return (around.metallicity * fit.scale) * (*this)[cool_share] * reciprocal(1 + fit.c1 * hindrance);
  }

 private:
  /// The electrons that cosmic rays keep free in molecular gas (Draine 2011, section 16.5).
  NATAL_INLINE Real molecular_electrons() const {
    constexpr double on_grains = 1e-14, to_metals = 1e-9 * 5.3e-6, with_secondaries = 1.67;
    const double linear = (on_grains + to_metals) * around.metallicity;
    const double source = 4 * (1 + to_metals / on_grains) * ratio(with_secondaries * around.cosmic_rays, density);
    return source * molecules *
           reciprocal(linear + sqrt(square(linear) + source * (*this)[molecular_ion_recombination]));
  }

  /// The root x of (available - x) ionising = x (fixed + by_electrons (others + x)).
  NATAL_INLINE static Real ionised_part(const Real& available, const Real& ionising, const Real& fixed,
                                        const Real& by_electrons, const Real& others) {
    const Real linear = ionising + fixed + by_electrons * others, source = available * ionising;
    return 2 * source * reciprocal(linear + sqrt(linear * linear + 4 * by_electrons * source));
  }

  /// Carbon and oxygen are ionised where the hydrogen is. The rest of the carbon balances light and cosmic rays against
  /// recombination, which depends on its own electrons.
  NATAL_INLINE void balance_metals() {
    constexpr double seed = 1e-12;  // as in the other networks
    const double all_carbon = around.metallicity * metals::carbon, all_oxygen = around.metallicity * metals::oxygen;
    const Real neutral = at_least(1 - ions, 0), available = all_carbon * neutral;
    const Real others =
        seed + ions * (1 + all_carbon + all_oxygen + helium * (*this)[helium_charge]) + molecular_electrons();
    // Cosmic rays ionise carbon directly, and by the light that they excite in H2 (Heays et al. 2017).
    const Real ionising =
        inverse(density) * (around.carbon_ionisation + around.cosmic_rays * (3.85 + 1040 * molecules));
    const Real by_molecules = molecules * (*this)[carbon_association], by_electrons = (*this)[carbon_recombination];
    Real ionised = ionised_part(available, ionising, by_molecules, by_electrons, others);
    // Recombination on grains goes roughly as the root of the electrons, so each pass is nearly one of Newton's method.
    for (int pass = 0; pass < 2; ++pass) {
      const Real guess = others + ionised;
      const Real half = 0.5 * grain_recombination(carbon_fit(), carbon_on_grains, charging(guess));
      ionised = ionised_part(available, ionising, by_molecules + half, by_electrons + half * reciprocal(guess), others);
    }
    electrons = others + ionised;
    ionised_carbon = all_carbon - available + ionised;
    const Real rest = at_least(available - ionised, 0);
    monoxide = around.monoxide_share * at_most(2 * molecules, 1) * rest;
    carbon = rest - monoxide;
    oxygen = all_oxygen * neutral - monoxide;
  }
};

}  // namespace natal::chemistry::interstellar
