#include "view/history_tail.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace natal::view {

void HistoryTail::add_line(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  if (names_.empty()) {
    names_ = cells;
    return;
  }
  if (cells.size() != names_.size()) return;
  latest_.resize(cells.size());
  std::ranges::transform(cells, latest_.begin(),
                         [](const std::string& cell) { return std::strtod(cell.c_str(), nullptr); });
  if (rows_++ % stride_ == 0) kept_.push_back(latest_);
  if (kept_.size() < 512) return;
  for (std::size_t n = 1; n < 256; ++n) kept_[n] = kept_[2 * n];
  kept_.resize(256);
  stride_ *= 2;
}

std::vector<Curve> HistoryTail::curves() {
  std::ifstream file(path_);
  file.seekg(read_);
  for (std::string line; std::getline(file, line) && !file.eof(); read_ += std::ssize(line) + 1) add_line(line);

  std::vector<Curve> result;
  for (const char* name : {"time", "kinetic_energy", "magnetic_energy", "energy", "mass", "star_mass", "cells", "dt"}) {
    const std::size_t column = std::ranges::find(names_, name) - names_.begin();
    if (column >= latest_.size()) continue;
    Curve curve{name, {}};
    for (const auto& row : kept_) curve.values.push_back(row[column]);
    curve.values.push_back(latest_[column]);
    if (result.empty() || std::ranges::any_of(curve.values, [](double value) { return value != 0; }))
      result.push_back(curve);
  }
  return result;
}

}  // namespace natal::view
