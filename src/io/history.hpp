#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "fluid/fluid.hpp"

namespace natal::io {

struct HistoryRow {
  std::int64_t step;
  double time, dt;
  std::int64_t cells;
  Totals totals;
  double potential_energy;
};

/// A run's history.csv.
class History {
 public:
  /// Starts with the whole rows of `earlier`, if there is such a file, up to `step`. It may be `path` itself.
  History(const std::filesystem::path& path, const std::filesystem::path& earlier, std::int64_t step);

  /// Does nothing if the row's step is there already.
  void append(const HistoryRow& row);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }  // every row has been flushed and checked
  };
  std::unique_ptr<std::FILE, Close> file_;
  std::int64_t last_step_ = -1;
};

/// Writes a small file whole or not at all.
void write_text_file(const std::filesystem::path& path, const std::string& text);

}  // namespace natal::io
