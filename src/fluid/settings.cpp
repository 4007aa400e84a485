#include "fluid/settings.hpp"

namespace natal {

std::vector<OutputField> output_fields(const FluidSettings& settings) {
  std::vector<OutputField> fields{{"density", "dens", 0},
                                  {"velocity_x", "velx", 1},
                                  {"velocity_y", "vely", 2},
                                  {"velocity_z", "velz", 3},
                                  {"pressure", "pres", 4}};
  if (settings.scheme.magnetised) {
    fields.insert(fields.end(), {{"magnetic_x", "magx", 5}, {"magnetic_y", "magy", 6}, {"magnetic_z", "magz", 7}});
  }
  if (settings.temperature_factor > 0) fields.push_back({"temperature", "temp", OutputField::temperature});
  int quantity = OutputField::first_scalar;
  for (const auto& name : settings.scalars) fields.push_back({name, name, quantity++});
  return fields;
}

std::vector<std::string> refinement_variables(const FluidSettings& settings) {
  std::vector<std::string> names{"level", "dx"};
  for (const auto& field : output_fields(settings)) names.push_back(field.name);
  return names;
}

double bytes_per_block(const FluidSettings& settings, const Geometry& geometry, Precision precision, bool driven) {
  double values = 3.0 * settings.layout(geometry).values();
  values += (3.0 * settings.accelerated() + 3.0 * driven) * volume(geometry.block);
  if (!settings.scalars.empty()) values += Layout::of(geometry, 0, true).values();
  return values * (precision == Precision::single ? 4 : 8) + (directions + sides + 4) * sizeof(int);
}

}  // namespace natal
