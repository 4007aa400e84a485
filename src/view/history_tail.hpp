#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "view/frames.hpp"

namespace natal::view {

/// Follows a run's history.csv as it grows, so that the page's curves cost the run nothing.
class HistoryTail {
 public:
  explicit HistoryTail(std::filesystem::path path) : path_(std::move(path)) {}

  /// The time, and then the columns that are worth watching, thinned to a few hundred points.
  std::vector<Curve> curves();

 private:
  void add_line(const std::string& line);

  std::filesystem::path path_;
  std::streamoff read_ = 0;
  std::vector<std::string> names_;
  std::vector<std::vector<double>> kept_;  ///< every `stride_`th row
  std::vector<double> latest_;
  std::size_t rows_ = 0, stride_ = 1;
};

}  // namespace natal::view
