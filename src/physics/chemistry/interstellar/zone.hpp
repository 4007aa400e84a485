#pragma once

// The equations of one cell in the interstellar network (Kim, Gong, Kim & Ostriker 2023), for chemistry/integrator.hpp.

#include "physics/chemistry/interstellar/heat.hpp"
#include "physics/chemistry/zone.hpp"

namespace natal::chemistry {
namespace interstellar {

/// For each hydrogen nucleus and second.
template <class Real>
struct Gains {
  Real molecules, ions;
  Real heat;  ///< erg
};

/// Destructions of an H2 molecule in a second, by HI and H2 (Glover & Mac Low 2007) and by electrons.
template <class Real>
NATAL_INLINE Real collisional_dissociation(const Mixture<Real>& gas) {
  constexpr double coldest = 400;  // where the coefficients are below 1e-55 cm^3/s
  if (value_of(gas.kelvin) < coldest) return none<Real>();
  const Real thin =
      reciprocal(1 + gas.density * (gas.atoms * gas[dissociation + 2] + 2 * gas.molecules * gas[dissociation + 5]));
  const auto coefficient = [&](int column) { return exp(gas[column + 1] + thin * (gas[column] - gas[column + 1])); };
  return gas.density * (gas.atoms * coefficient(dissociation) + gas.molecules * coefficient(dissociation + 3) +
                        gas.electrons * gas[electron_dissociation]);
}

/// The share of H2's vibrations that collisions turn into heat.
template <class Real>
NATAL_INLINE Real quenched_share(const Mixture<Real>& gas) {
  const Real collisions =
      gas.density * (gas.atoms * gas[vibration_by_atoms] + gas.molecules * gas[vibration_by_molecules]);
  return collisions * reciprocal(2e-7 + gas.around.dissociation + collisions);
}

}  // namespace interstellar

/// The unknowns are the abundances of H2 and HII, and the warmth. HI is what the two leave.
template <>
struct Zone<Network::interstellar> : Conditions {
  static constexpr int molecular = 0, ionic = 1, warmth = 2, size = 3;
  using Vector = double[size];
  using Matrix = double[size][size];

  interstellar::Surroundings around;

  /// The change of HI that goes with a change of the unknowns.
  NATAL_INLINE static double remainder(const Vector& change) { return -2 * change[molecular] - change[ionic]; }
  NATAL_INLINE double particles(const Vector& y) const { return 1 + helium + y[ionic] - y[molecular]; }

  NATAL_INLINE double temperature(const Vector& y) const {
    return kelvin_per_erg > 0 ? ratio(y[warmth], particles(y)) : neutral + (ionised - neutral) * y[ionic];
  }

  NATAL_INLINE static void conserve(Vector& y) {
    y[molecular] = larger(y[molecular], 0.0);
    y[ionic] = larger(y[ionic], 0.0);
    const double nuclei = -remainder(y);
    if (nuclei <= 1) return;
    y[molecular] /= nuclei;
    y[ionic] /= nuclei;
  }

  NATAL_INLINE Coefficients coefficients(double kelvin) const { return {table, interstellar::column_count, kelvin}; }

  NATAL_INLINE interstellar::Mixture<double> mixture(const Vector& y) const {
    return {around, table, hydrogen, helium, y[molecular], y[ionic], temperature(y)};
  }

  /// As in the other networks.
  template <bool Slopes>
  NATAL_INLINE double evaluate(const Vector& y, const Regime& regime, Vector& change, Matrix& jacobian) const {
    using interstellar::Dual, interstellar::value_of;
    using Real = std::conditional_t<Slopes, Dual, double>;
    const double kelvin = regime.isothermal ? regime.kelvin : temperature(y);
    Real molecules{y[molecular]}, ions{y[ionic]}, heat{kelvin};
    if constexpr (Slopes) molecules.by_molecules = ions.by_ions = heat.by_kelvin = {1, true};
    const interstellar::Mixture<Real> gas(around, table, hydrogen, helium, molecules, ions, heat);
    const interstellar::Gains<Real> gains = gains_of(gas, molecules, ions, regime.radiates);

    const Real curve = interstellar::replaced(!regime.radiates || regime.isothermal, hydrogen * gas[curve_column], 0);
    const Real rows[size] = {gains.molecules, gains.ions, kelvin_per_erg * (gains.heat - curve)};
    const double kelvin_per_warmth = kelvin_per_erg > 0 && !regime.isothermal ? inverse(particles(y)) : 0;
    unrolled<size>([&]<int Out>(Index<Out>) {
      change[Out] = value_of(rows[Out]);
      if constexpr (Slopes) {
        const Dual& row = rows[Out];
        const double by_warmth = row.by_kelvin.value * kelvin_per_warmth;
        jacobian[Out][molecular] = row.by_molecules.value + kelvin * by_warmth;
        jacobian[Out][ionic] = row.by_ions.value - kelvin * by_warmth + (ionised - neutral) * row.by_kelvin.value;
        jacobian[Out][warmth] = by_warmth;
      }
    });
    return kelvin_per_erg * value_of(gains.heat) - kelvin * (change[ionic] - change[molecular]);
  }

 private:
  /// `molecules` and `ions` may have overshot within a substep. What destroys them then brings them back.
  template <class Real>
  NATAL_INLINE interstellar::Gains<Real> gains_of(const interstellar::Mixture<Real>& gas, const Real& molecules,
                                                  const Real& ions, bool radiates) const {
    using namespace interstellar;
    const Real atoms = 1 - ions - 2 * molecules, psi = gas.charging(gas.electrons);
    // To the rays a molecule is two atoms, and ionising one frees the other.
    const Real through = reciprocal(1 + depths[0] * at_least(1 - ions, 0)), by_rays = rates[from_rays] * through;
    // With their secondary electrons. A molecule is ionised twice as often, and each ionisation destroys 1.65 of them.
    const Real by_cosmic_rays = around.cosmic_rays * (1.5 * gas.atoms + 2.3 * gas.molecules);

    const Real ionisation = rates[ionising] + by_cosmic_rays + hydrogen * gas.electrons * gas[collisional_ionisation];
    const Real recombination = hydrogen * (gas.electrons * gas[radiative_recombination] +
                                           gas.grain_recombination(hydrogen_fit(), hydrogen_on_grains, psi));
    const Real on_grains = (around.metallicity * hydrogen) * gas[grain_formation] * atoms;
    const Real by_three_bodies = square(hydrogen) * atoms * gas.atoms *
                                 (gas.atoms * gas[three_atoms] + gas.molecules * gas[two_atoms_and_molecule]);
    const Real by_collisions = by_three_bodies - molecules * collisional_dissociation(gas);
    Gains<Real> gains{
        on_grains + by_collisions - molecules * (around.dissociation + 3.3 * by_cosmic_rays + 2 * by_rays),
        atoms * ionisation + (1 - ions) * by_rays - ions * recombination, none<Real>()};
    if (kelvin_per_erg == 0) return gains;

    // Hollenbach & McKee (1979). For each molecule that light destroys it pumps 8 (Sternberg et al. 2014), by 2 eV.
    const Real quenched = quenched_share(gas), ln_psi = log(50 + psi);
    const Real of_molecules = on_grains * (0.2 + 4.2 * quenched) +
                              around.dissociation * molecules * (0.4 + 16 * quenched) + 4.48 * by_collisions;
    gains.heat = cgs::electron_volt * of_molecules + cosmic_ray_heating(gas) + photoelectric_heating(gas, ln_psi) +
                 heating[ionising] * atoms + heating[from_rays] * through * (1 - ions);
    const bool is_cool = gas.rows.value(cool_share) > 0;
    const Real to_dust = is_cool && around.has_own_dust ? dust_cooling(gas) : none<Real>();
    gains.heat = gains.heat - (radiates ? to_dust : at_most(to_dust, 0));
    if (!radiates) return gains;
    gains.heat = gains.heat - plasma_cooling(gas) - molecular_hydrogen_cooling(gas);
    if (is_cool) gains.heat = gains.heat - metal_line_cooling(gas) - grain_recombination_cooling(gas, ln_psi);
    return gains;
  }
};

}  // namespace natal::chemistry
