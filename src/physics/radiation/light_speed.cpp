#include "physics/radiation/light_speed.hpp"

#include <algorithm>

#include "physics/fluid/settings.hpp"
#include "physics/radiation/dust.hpp"
#include "physics/radiation/exchange.hpp"

namespace natal::radiation {
namespace {

/// The initial gas at one point.
struct Sample {
  double density, pressure, temperature, speed, extinction;
};

Sample sample_at(Event event, const FluidSettings& fluid, const Settings& settings) {
  const InitialState& initial = fluid.initial;
  const double density = initial.density(event), pressure = initial.pressure(event);
  const double temperature = fluid.temperature_factor * pressure / density;
  const Double3 velocity{initial.velocity.x(event), initial.velocity.y(event), initial.velocity.z(event)};
  const double speed = std::sqrt(dot(velocity, velocity)) + std::sqrt(fluid.gamma * pressure / density);
  const std::optional<Expression>& formula = settings.bands[infrared].extinction.formula;
  if (!formula) {
    return {density, pressure, temperature, speed,
            density * settings.dust_to_gas * dust_at(density, temperature).rosseland};
  }
  const std::vector<OutputField> fields = output_fields(fluid);
  const Program opacity{formula->code().data(), int(formula->code().size())};
  const auto read = [&](int variable, int) {
    if (variable < first_own_variable) return event(variable);
    const int n = fields[variable - first_own_variable].quantity;
    if (n >= Quantity::first_scalar) return initial.scalars[n - Quantity::first_scalar](event);
    if (n == Quantity::temperature) return temperature;
    if (n >= field_index) return initial.magnetic_field[n - field_index](event);
    return n == density_index ? density : n == heat_index ? pressure : velocity[n - motion_index];
  };
  return {density, pressure, temperature, speed, density * opacity(read)};
}

Geometry sampling_mesh(const Problem& problem) {
  Geometry geometry = problem.geometry;
  geometry.cells = 32 * geometry.active() + Int3{1, 1, 1};  // odd, to take in the centre
  return geometry;
}

/// The rms Mach number of the random motion that the start's velocity does not show.
double stirred_mach(const config::Document& document) {
  const auto given = [&](const char* key) { return document.has(key) ? document.number(key) : 0; };
  return std::max(given("turbulence.mach"), given("driving.mach"));
}

}  // namespace

std::pair<double, double> initial_temperatures(const Problem& problem, const Settings& settings) {
  const Geometry geometry = sampling_mesh(problem);
  const Grid grid(geometry, 0);
  std::vector<double> found(volume(geometry.cells));
  for (int n = 0; n < int(found.size()); ++n)
    found[n] = sample_at(grid.at(unflatten(n, geometry.cells), 0), problem.get<FluidSettings>(), settings).temperature;
  return {std::ranges::min(found), std::ranges::max(found)};
}

double choose_light_speed(const Problem& problem, const Settings& settings) {
  // Collapse and starlight bring speeds and depths that the start does not show.
  constexpr double least_when_evolving = 1e-4 * speed_of_light;
  const auto& fluid = problem.get<FluidSettings>();
  const Geometry geometry = sampling_mesh(problem);
  const Grid grid(geometry, 0);
  const std::optional<Expression>& radiation = settings.bands[infrared].initial_energy;

  double speed = 0, mass = 0, stiffness = 0, radiation_per_heat = 0;
  std::vector<double> depths[3];  // of the lines along each axis, from wall to wall
  for (auto& lines : depths) lines.resize(volume(geometry.cells));
  for (int n = 0; n < volume(geometry.cells); ++n) {
    const Int3 cell = unflatten(n, geometry.cells);
    const Event event = grid.at(cell, 0);
    const Sample gas = sample_at(event, fluid, settings);
    const double energy = radiation ? (*radiation)(event) : blackbody_energy(gas.temperature);
    speed = std::max(speed, gas.speed);
    mass += gas.density * geometry.cell_volume(0);
    stiffness += fluid.gamma * gas.pressure * geometry.cell_volume(0);
    radiation_per_heat = std::max(radiation_per_heat, energy * (fluid.gamma - 1) / gas.pressure);
    for (int axis = 0; axis < geometry.dimensions; ++axis)
      depths[axis][flatten(cell - cell * unit(axis), geometry.cells)] += gas.extinction * grid.spacing[axis];
  }
  speed += 2 * stirred_mach(problem.document) * std::sqrt(stiffness / mass);  // the fastest has about twice the rms
  double depth = HUGE_VAL;                                                    // radiation takes the easiest way out
  for (int axis = 0; axis < geometry.dimensions; ++axis) depth = std::min(depth, std::ranges::max(depths[axis]) / 2);
  if (geometry.dimensions == 3) {
    const double radius = std::cbrt(geometry.cell_volume(0) * volume(geometry.cells)) / 2;
    speed = std::max(speed, std::sqrt(2 * fluid.gravitational_constant * mass / radius));
  }
  const bool evolves = fluid.gravitational_constant > 0 || !settings.sources.empty();
  const double chosen = default_margin * speed_to_exceed(speed, depth, radiation_per_heat, 1);
  return std::min(speed_of_light, std::max(evolves ? least_when_evolving : 0, chosen));
}

}  // namespace natal::radiation
