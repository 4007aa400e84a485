#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expression/expression.hpp"

namespace natal::radiation {

/// Dust absorbs in every band, and emits in the first alone. A run has the first few.
enum BandName : int { infrared, ultraviolet, most_bands };

/// A point that shines alike in all directions.
struct PointSource {
  Double3 position;
  double luminosity[most_bands];  ///< erg/s
};

/// In cm^2/g, of place, time and the gas's output fields. Without a formula it is the dust's.
struct Opacity {
  std::string key;
  std::optional<Expression> formula;
};

struct Band {
  std::string name;  ///< NAME_energy is its field and its column of the history
  Opacity extinction, absorption;
  /// E and G / E beyond an inflow wall, and E beyond an open one, where time stands at 0.
  Expression inflow_energy, outside_energy;
  Vec3<Expression> reduced_flux;
  /// E at the start. Without a formula it is in equilibrium with the gas.
  std::optional<Expression> initial_energy;
};

struct Settings {
  std::vector<Band> bands;
  std::vector<PointSource> sources;
  bool starlight = true;
  double light_speed = 0;  ///< the reduced one
  bool light_speed_is_given = false;
  int most_substeps = 0;
  double dust_to_gas = 1;  ///< in solar units
  /// That of the infrared's temperature beyond inflow walls, or empty if there are none.
  std::string inflow_key;

  /// Otherwise the gas itself absorbs, and the dust's temperature is the gas's.
  bool has_dust() const { return !bands[infrared].extinction.formula; }
};

}  // namespace natal::radiation
