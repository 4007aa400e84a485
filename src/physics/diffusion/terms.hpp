#pragma once

#include "core/portable.hpp"

namespace natal {

/// The diffusivities, each a length squared over a time.
enum Diffusivity : int { viscosity, thermal, thermal_along_field, ohmic, ambipolar, diffusivities };

namespace diffusion {

/// What a problem has, with a bit for each Diffusivity. One that is absent is constant.
struct Terms {
  unsigned present, varying, tabulated;
  bool heats;  ///< whether the gas has an energy
  bool saturates;

  NATAL_INLINE constexpr bool has(int term) const { return (present >> term & 1) != 0; }
  NATAL_INLINE constexpr bool varies(int term) const { return (varying >> term & 1) != 0; }
  NATAL_INLINE constexpr bool is_tabulated(int term) const { return (tabulated >> term & 1) != 0; }
  NATAL_INLINE constexpr bool conducts() const { return has(thermal) || has(thermal_along_field); }
  NATAL_INLINE constexpr bool has_gas_fluxes() const { return conducts() || has(viscosity); }
  NATAL_INLINE constexpr bool is_resistive() const { return has(ohmic) || has(ambipolar); }
  NATAL_INLINE constexpr bool has_fluxes() const { return heats || has(viscosity); }
};

}  // namespace diffusion
}  // namespace natal
