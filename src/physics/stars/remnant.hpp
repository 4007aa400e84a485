#pragma once

// What one supernova does to the gas, whether a star or the module `supernovae` sets it off.

#include <optional>
#include <span>

#include "config/document.hpp"
#include "mesh/geometry.hpp"

namespace natal {

struct FluidSettings;
struct LevelGas;

struct RemnantSettings {
  static constexpr double radius = 4;  ///< of the sphere that is filled, in cells

  /// When a remnant that is not resolved gets the momentum that it would have ended with.
  enum class Terminal { never, if_energy_is_in_ergs, always };

  Terminal terminal = Terminal::never;
  double kinetic = 0;  ///< the share of the energy, in a resolved remnant
  bool heats = true;   ///< false in isothermal gas
};

RemnantSettings read_remnant(config::Document& document, const FluidSettings& fluid, const char* kinetic_key,
                             const char* terminal_key);

/// Refuses a key whose law is in cgs, if the mesh would then be narrower than a star.
void require_cgs(const config::Document& document, const Geometry& geometry, const char* key);

/// Adds the scalar that marks what has been thrown out, unless the problem has it.
void add_ejecta_scalar(config::Document& document);

struct Explosion {
  Double3 position, velocity;
  double mass, energy;
};

/// How an explosion's energy is given. The motion ends at whichever of its two limits comes first.
struct Recipe {
  double kinetic_energy;
  std::optional<double> momentum;  ///< outward; none if the remnant is resolved
  bool heats;                      ///< whether the rest of the energy is heat; if not, it has been radiated
};

/// For a sphere of gas, whose `mass` includes the ejecta.
Recipe choose_recipe(const RemnantSettings& settings, double energy, double mass, double volume);

/// The radius of the sphere, where cells have the edge `dx`. It does not overlap its periodic images.
double remnant_radius(const Geometry& geometry, double dx);

struct Remnant {
  double energy;   ///< that the gas got, in the frame of the mesh and beside that of the ejecta's common motion
  double fastest;  ///< signal in the sphere afterwards, in the solver's units
};

/// Fills the cells of `levels` that are within `radius`. Away from walls, the gas gains no momentum but that of the
/// ejecta. Does nothing, and returns nothing, if there are fewer than two such cells. All ranks call this together.
std::optional<Remnant> explode(const Explosion& explosion, const RemnantSettings& settings, double radius,
                               std::span<const LevelGas> levels);

}  // namespace natal
