#pragma once

// Point masses, and the CSV files that list them.

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/vec3.hpp"

namespace natal {

struct Body {
  double mass;
  Double3 position, velocity;
};

/// Reads a table of m,x,y,z,vx,vy,vz as people and spreadsheets save it; docs/nbody.md lists the forms. What cannot be
/// read for certain is an InputError that names its line.
std::vector<Body> read_bodies(const std::filesystem::path& path);
/// The same for the `text` of a file called `name`.
std::vector<Body> parse_bodies(std::string_view text, const std::string& name);

/// The file appears whole or not at all, and reads back to the same bits.
void write_bodies(const std::filesystem::path& path, std::span<const Body> bodies);

}  // namespace natal
