#include <cmath>

#include "physics/rays/rays.hpp"

namespace natal {
namespace {

using namespace config::key_words;

constexpr auto keys = std::to_array<config::Key>({
    {"sources", "position", number, 3, "",
     "Where a source of [ionising photons](rays.md) or [radiation](radiation.md) is, in the domain. Required."},
    {"sources", "photons_per_second", number, one, "",
     "Above 13.6 eV, into all directions. Required, unless it has a luminosity."},
    {"sources", "energy_ev", number, one, "", "The energy of every photon. Default 13.6, unless `blackbody` is given."},
    {"sources", "blackbody", number, one, "", "The temperature of a blackbody spectrum, in K."},
    {"rays", "per_cell", number, one, "5.1", "A ray splits before fewer than this many cross a cell's face."},
    {"rays", "radiation_pressure", boolean, one, "false", "Absorbed photons push the gas."},
    {"rays", "front_step", number, one, "0.1", "The share of a cell that an ionisation front may cross in a step."},
    {"rays", "periodic", boolean, one, "true", "Rays pass through periodic boundaries. With `false` they leave."},
    {"rays", "length", number, one, "", "Rays end this far from their source. Default the domain's diagonal."},
    {"rays", "cutoff", number, one, "1e-6", "A ray ends when this share of its photons is left."},
    {"rays", "star_mass", number, one, R"("8 * Msun")", "Stars of this mass and more are sources."},
    {"rays", "cluster_lifetime", number, one, R"("4 * Myr")",
     "Star particles, which stand for clusters, shine up to this age, unless they have `stars.imf`."},
});

PhotonSource read_source(config::Document& document, const std::string& section, const Geometry& geometry) {
  const std::string position = section + ".position", energy = section + ".energy_ev", heat = section + ".blackbody";
  PhotonSource source{{}, document.positive(section + ".photons_per_second", true), 0, 0};
  if (source.photons_per_second > 1e100) document.fail(section + ".photons_per_second", "must be below 1e100");
  for (int axis = 0; axis < 3; ++axis)
    source.position[axis] = document.within(position, geometry.lower[axis], geometry.upper[axis], axis);
  document.either(energy, heat);
  if (document.has(heat)) {
    source.blackbody = document.within(heat, 1e3, 1e7);
  } else {
    document.set_default(energy, config::Value::of(13.6));
    source.energy_ev = document.within(energy, 13.598, 5e4);
  }
  return source;
}

/// The sections of the sources, but for those that only feed [radiation].
std::vector<std::string> ionising_sources(const config::Document& document) {
  std::vector<std::string> sections;
  for (int n = 0; n < document.entries("sources"); ++n) {
    const std::string section = config::entry_name("sources", n);
    const auto has = [&](const char* name) { return document.has(section + name); };
    if (has(".photons_per_second") || !(has(".luminosity") || has(".ultraviolet_luminosity"))) {
      sections.push_back(section);
      continue;
    }
    for (const char* name : {".energy_ev", ".blackbody"}) {
      if (has(name)) document.fail(section + name, "is for the rays, and has no effect without photons_per_second");
    }
  }
  return sections;
}

/// There are rays if something can shine: [[sources]], or [stars] with [chemistry].
void read(Problem& problem) {
  config::Document& document = problem.document;
  const Geometry& geometry = problem.geometry;
  const std::vector<std::string> sources = ionising_sources(document);
  const bool reacts = document.has_section("chemistry");
  if (sources.empty() && !(reacts && document.has_section("stars"))) {
    if (document.has_section("rays"))
      document.fail("rays.per_cell", "has no effect without [chemistry], and [stars] or a source's photons_per_second");
    return;
  }
  if (!reacts) document.fail(sources[0] + ".position", "has no gas to ionise without a [chemistry] section");
  if (geometry.dimensions < 3) document.fail("mesh.cells", "must have three entries, since rays need three dimensions");

  document.fill_defaults("rays");
  RaySettings& rays = problem.add(RaySettings{});
  for (const std::string& section : sources) rays.sources.push_back(read_source(document, section, geometry));
  const Double3 size = geometry.upper - geometry.lower;
  const double diagonal = std::sqrt(dot(size, size));
  rays.per_cell = document.within("rays.per_cell", 1, 1000);
  rays.radiation_pressure = document.flag("rays.radiation_pressure");
  if (rays.radiation_pressure && document.flag("fluid.frozen"))
    document.fail("rays.radiation_pressure", "and fluid.frozen exclude each other");
  rays.front_step = document.within("rays.front_step", 1e-4, 1);
  rays.periodic = document.flag("rays.periodic");
  rays.length =
      document.has("rays.length") ? document.within("rays.length", 1e-9 * diagonal, 100 * diagonal) : diagonal;
  rays.cutoff = document.within("rays.cutoff", 0, 0.1);
  rays.star_mass = document.positive("rays.star_mass");
  rays.cluster_lifetime = document.positive("rays.cluster_lifetime", true);
  if (!document.has("rays.length"))
    problem.derived_defaults.push_back({"rays.length", rays.length, "the domain's diagonal"});
  problem.bytes_per_block +=
      rays.bytes_per_cell(absorbers_in(problem.get<ChemistrySettings>().network)) * volume(geometry.block);
}

std::unique_ptr<Physics> create(const Setup& setup) {
  return setup.problem.find<RaySettings>() != nullptr ? trace_rays(setup) : nullptr;
}

}  // namespace

Module rays_module() {
  return {.name = "rays",
          .keys = keys,
          .optional_section = "rays",
          .list_section = "sources",
          .read = read,
          .create = create};
}

}  // namespace natal
