#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "expression/expression.hpp"
#include "physics/fluid/quantities.hpp"
#include "physics/fluid/stage/stage.hpp"

namespace natal {
namespace config {
class Document;
}

/// The gas at the start, and beyond an inflow boundary at any time.
struct InitialState {
  Expression density, pressure;
  Vec3<Expression> velocity, magnetic_field, vector_potential;
  std::vector<Expression> scalars;
};

/// A start from the gas of an earlier run; see fluid/earlier/start.hpp.
struct EarlierStart {
  std::string file;
  std::vector<std::string> fields;
  InitialState initial;  ///< with those fields as variables
};

/// Zero switches a floor off.
struct Floors {
  double density = 0, pressure = 0;
  double alfven_speed = 0;  ///< mass is added where the Alfven speed would be higher

  bool any() const { return density > 0 || pressure > 0 || alfven_speed > 0; }
};

/// Some scalars that follow one another.
struct ScalarRun {
  int first = 0, end = 0;
};

struct FluidSettings {
  Scheme scheme;
  double gamma = 1, sound_speed = 0;
  double stiffening_density = 0, stiff_gamma = 1;  ///< of barotropic gas; a density of zero leaves it isothermal
  double gravitational_constant = 0;               ///< zero without self-gravity
  double temperature_factor = 0;                   ///< temperature over p / rho; zero if the problem has no temperature
  double cfl = 0.3;
  double axis_cfl = 0;  ///< zero if `cfl` holds along each axis
  bool frozen = false;
  Floors floors;
  std::vector<std::string> scalars;
  Species species;
  ScalarRun parts;  ///< other scalars that may add up to 1
  std::vector<double>
      inverse_weights;       ///< for each species, its part in 1 / (mean molecular weight) at a fraction of 1
  bool dual_energy = false;  ///< an entropy rides behind the scalars; see fluid/entropy.hpp
  InitialState initial;      ///< with the means of the earlier gas's fields, if there is one
  std::optional<EarlierStart> earlier;
  Vec3<Expression> acceleration;

  /// The names of the variables at cell centres, in the order in which they are stored.
  std::vector<std::string> variable_names() const;
  int first_scalar() const { return scheme.ideal ? 5 : 4; }
  int advected() const { return int(scalars.size()) + dual_energy; }
  Layout layout(const Geometry& geometry) const {
    return Layout::of(geometry, first_scalar() + advected(), scheme.magnetised);
  }
  /// Scalars need the mass flux of the current stage, and the work of gravity that of both.
  int kept_mass_fluxes() const { return gravitational_constant > 0 && scheme.ideal ? 2 : advected() > 0; }
  bool accelerated() const { return !is_zero(acceleration); }
};

/// The scalar that marks what stars have thrown out.
inline constexpr const char* ejecta_name = "ejecta";

/// A quantity that snapshots store and `refine.when` may read.
struct OutputField {
  std::string name, stored_name;
  int quantity;  ///< see Quantity
};

std::vector<OutputField> output_fields(const FluidSettings& settings);

/// Those, and then the ones that expressions alone have, so that a scalar of the same name hides them.
std::vector<OutputField> expression_fields(const FluidSettings& settings);

/// For an expression of place, time, the stars if there are any, and those fields.
Scope scope_of_cells(const config::Document& document, const FluidSettings& settings);

/// The device memory that one block needs.
double bytes_per_block(const FluidSettings& settings, const Geometry& geometry, Precision precision, bool refined);

}  // namespace natal
