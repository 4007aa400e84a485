#include "physics/chemistry/interstellar/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "physics/chemistry/interstellar/surroundings.hpp"
#include "physics/chemistry/interstellar/thermal_response.hpp"
#include "physics/fluid/settings.hpp"

namespace natal::chemistry::interstellar {
namespace {

void refuse(const config::Document& document, std::initializer_list<const char*> keys, const char* reason) {
  for (const char* key : keys) {
    if (document.has(key)) document.fail(key, reason);
  }
}

void read_if_given(const config::Document& document, const char* key, double least, double most, double& value) {
  if (document.has(key)) value = document.within(key, least, most);
}

void read_shielding(const config::Document& document, const Geometry& geometry, Settings& settings) {
  const char *key = "chemistry.shielding", *length = "chemistry.shielding_length",
             *column = "chemistry.cosmic_ray_column";
  const bool has_wall = is_lit(geometry, 0) || is_lit(geometry, 1) || is_lit(geometry, 2);
  settings.shielding = document.has(key) ? Shielding(document.choice(key, {"columns", "local", "none"}))
                       : has_wall        ? Shielding::columns
                                         : Shielding::local;
  if (settings.shielding == Shielding::columns && !has_wall)
    document.fail(key, R"(cannot be "columns" without an outflow, diode or inflow wall for the light; try "local")");
  if (settings.shielding != Shielding::local) refuse(document, {length}, R"(needs chemistry.shielding = "local")");
  if (settings.shielding == Shielding::none) refuse(document, {column}, R"(has no effect with shielding = "none")");
  read_if_given(document, length, 1e10, 1e24, settings.shielding_length);
  read_if_given(document, column, 1e15, 1e35, settings.cosmic_ray_column);
}

/// The outside's field comes in by the columns or by [radiation], but not by both.
void read_ultraviolet(const config::Document& document, Settings& settings) {
  const char *key = "chemistry.ultraviolet", *of_band = "radiation.ultraviolet";
  const bool band_has_it = document.has(of_band) && document.number(of_band) > 0;
  if (band_has_it) settings.ultraviolet = 0;
  read_if_given(document, key, 0, 1e8, settings.ultraviolet);
  if (band_has_it && settings.ultraviolet > 0)
    document.fail(key, "and radiation.ultraviolet would count the same light twice; give one of them");
}

void check_others(const Problem& problem, const ChemistrySettings& chemistry) {
  const config::Document& document = problem.document;
  const auto is_zero_from = [](Double3 rates, int first) {
    return rates.y + rates.z + (first == 0 ? rates.x : 0) == 0;
  };
  const char* only_atoms = "acts on HI alone in the interstellar network, so its other two entries must be 0";
  if (!is_zero_from(chemistry.photoionisation, 1)) document.fail("chemistry.photoionisation", only_atoms);
  if (!is_zero_from(chemistry.photoheating, 1)) document.fail("chemistry.photoheating", only_atoms);
  if (!is_zero_from(chemistry.photodissociation, 0))
    document.fail("chemistry.photodissociation",
                  "has no effect in the interstellar network; give chemistry.ultraviolet");
  if (chemistry.thermal != ChemistrySettings::Thermal::heating_and_cooling)
    refuse(document, {"chemistry.velocity_gradient"}, "has no effect unless the gas heats and cools");
  for (const char* name : {"CI", "CII", "CO", "ultraviolet", "dust_temperature"}) {
    if (std::ranges::count(problem.get<FluidSettings>().scalars, name) > 0)
      document.fail("fluid.scalars", fmt::format("has \"{}\", the name of a field of the interstellar network", name));
  }
}

/// The fields, their scratch and the exposure, and for the columns each block's sums and what reaches its sides.
double bytes_per_block(const Geometry& geometry, const Settings& settings) {
  const int cells = volume(geometry.block);
  double bytes = double(cells) * ((5 + settings.has_own_dust) * sizeof(double) + sizeof(Exposure));
  if (!settings.has_own_dust)
    bytes += double(cells) * (sizeof(ThermalResponse) + sizeof(double));  // with the heat that is owed
  for (int axis = 0; axis < 3; ++axis) {
    if (settings.shielding == Shielding::columns && is_lit(geometry, axis))
      bytes += 3.0 * sizeof(Columns) * cells / geometry.block[axis];
  }
  return bytes;
}

}  // namespace

void read_settings(Problem& problem, const ChemistrySettings& chemistry) {
  const config::Document& document = problem.document;
  if (!chemistry.is_interstellar()) {
    return refuse(document,
                  {"chemistry.cosmic_rays", "chemistry.ultraviolet", "chemistry.shielding",
                   "chemistry.shielding_length", "chemistry.cosmic_ray_column", "chemistry.velocity_gradient"},
                  R"(needs chemistry.network = "interstellar")");
  }
  check_others(problem, chemistry);
  Settings settings;
  read_if_given(document, "chemistry.cosmic_rays", 0, 1e-10, settings.cosmic_rays);
  read_if_given(document, "chemistry.velocity_gradient", 1e-18, 1e-6, settings.velocity_gradient);
  read_ultraviolet(document, settings);
  read_shielding(document, problem.geometry, settings);
  settings.has_own_dust = !document.has_section("radiation");
  problem.bytes_per_block += bytes_per_block(problem.geometry, settings);
  problem.add(settings);
}

}  // namespace natal::chemistry::interstellar
