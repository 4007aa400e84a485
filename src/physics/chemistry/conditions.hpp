#pragma once

#include "physics/chemistry/process.hpp"
#include "physics/chemistry/rate_table.hpp"

namespace natal::chemistry {

/// What stays the same in a cell while it reacts.
struct Conditions {
  const TableEntry* table;
  double hydrogen;                                        ///< nuclei in a cm^3
  double helium;                                          ///< nuclei for each of hydrogen, in the network or not
  double kelvin_per_erg;                                  ///< (gamma - 1) / k; zero where the temperature is prescribed
  double neutral, ionised;                                ///< that temperature, without and with all HII
  double rates[kinds_of_light], heating[kinds_of_light];  ///< for each particle: 1/s and erg/s
  double depths[most_absorbers];                          ///< that shield the rays, for each unit of abundance
  double tolerance;
  double floor;    ///< K
  bool has_curve;  ///< whether the table has a cooling curve
};

/// All but what differs from cell to cell.
inline Conditions common_conditions(const ChemistrySettings& settings, const TableEntry* table, double gamma) {
  Conditions common{};
  common.table = table;
  common.helium = settings.helium_per_hydrogen();
  if (settings.thermal == ChemistrySettings::Thermal::heating_and_cooling)
    common.kelvin_per_erg = (gamma - 1) / cgs::boltzmann;
  common.neutral = settings.neutral_temperature;
  common.ionised = settings.ionised_temperature;
  for (int n = 0; n < 3; ++n) {
    common.rates[ionising + n] = settings.photoionisation[n];
    common.heating[ionising + n] = settings.photoheating[n];
    common.rates[dissociating + n] = settings.photodissociation[n];
  }
  common.tolerance = settings.tolerance;
  common.floor = settings.temperature_floor;
  common.has_curve = settings.has_curve();
  return common;
}

}  // namespace natal::chemistry
