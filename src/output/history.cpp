#include "output/history.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include "core/csv_writer.hpp"
#include "core/run_folder.hpp"

namespace natal::output {
namespace {

[[noreturn]] void cannot_write(const std::filesystem::path& path) {
  throw RunError(path.string() + ": cannot write: " + std::strerror(errno));
}

/// Calls `use` with each whole row up to `step`, and the number of bytes up to its end. Returns the last one's step, or
/// -1.
template <class Use>
std::int64_t for_each_row(std::istream& rows, std::int64_t step, const Use& use) {
  std::int64_t last = -1;
  std::uintmax_t bytes = 0;
  for (std::string line; std::getline(rows, line) && !rows.eof();) {
    bytes += line.size() + 1;
    std::int64_t number = 0;
    if (std::from_chars(line.data(), line.data() + line.size(), number).ec != std::errc{} || number > step) continue;
    use(line, bytes);
    last = number;
  }
  return last;
}

}  // namespace

void write_text_file(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(partial_path(path), std::ios::binary);
  file << text;
  file.close();
  if (!file) cannot_write(path);
  std::filesystem::rename(partial_path(path), path);
}

StepTable::StepTable(const std::filesystem::path& path, const std::filesystem::path& earlier, std::int64_t step,
                     const Report& columns) {
  std::string text = "step";
  std::ifstream rows(earlier);
  std::string header;
  if (std::getline(rows, header) && header.starts_with("step,")) {
    std::istringstream names(header.substr(text.size() + 1, header.find('\r') - text.size() - 1));
    for (std::string name; std::getline(names, name, ',');) columns_.push_back(name);
  }
  std::string padding;
  for (const auto& [name, value] : columns) {
    if (std::ranges::count(columns_, name) > 0) continue;
    columns_.push_back(name);
    padding += ",0";
  }
  for (const auto& name : columns_) text += ',' + name;
  // The table may be larger than the memory, and the disk may have no room for a second one.
  if (std::error_code error; text == header && !rows.eof() && std::filesystem::equivalent(earlier, path, error)) {
    std::uintmax_t kept = 0;
    last_step_ = for_each_row(rows, step, [&](const std::string&, std::uintmax_t bytes) { kept = bytes; });
    std::filesystem::resize_file(path, header.size() + 1 + kept);
  } else {
    std::ofstream copy(partial_path(path), std::ios::binary);
    copy << text << '\n';
    last_step_ =
        for_each_row(rows, step, [&](const std::string& row, std::uintmax_t) { copy << row << padding << '\n'; });
    copy.close();
    if (!copy) cannot_write(path);
    std::filesystem::rename(partial_path(path), path);
  }
  file_.reset(std::fopen(path.c_str(), "a"));
  if (!file_) cannot_write(path);
}

void StepTable::sync() {
  if (fdatasync(fileno(file_.get())) != 0)
    throw RunError(std::string("cannot write the table: ") + std::strerror(errno));
}

void StepTable::append(std::int64_t step, const Report& row) {
  std::vector<double> values(row.size());
  std::ranges::transform(row, values.begin(), &Report::value_type::second);
  append(step, row, values);
}

void StepTable::append(std::int64_t step, const Report& columns, std::span<const double> values) {
  if (step <= last_step_) return;
  last_step_ = step;
  std::vector<std::size_t> places(columns_.size());
  std::ranges::transform(columns_, places.begin(), [&](const std::string& name) {
    return std::ranges::find(columns, name, &Report::value_type::first) - columns.begin();
  });
  // Finding the digits of many stars would take one thread longer than a GPU takes for a step.
  constexpr std::size_t rows_in_part = 128;
  const std::size_t rows = values.empty() ? 0 : values.size() / columns.size();
  std::vector<CsvWriter> parts((rows + rows_in_part - 1) / rows_in_part);
#pragma omp parallel for if (parts.size() > 2)
  for (std::size_t part = 0; part < parts.size(); ++part) {
    CsvWriter csv;  // the threads' own, or they would share cache lines
    for (std::size_t row = part * rows_in_part; row < std::min((part + 1) * rows_in_part, rows); ++row) {
      csv << step;
      for (const std::size_t place : places) {
        const double value = place < columns.size() ? values[row * columns.size() + place] : 0;
        value == std::floor(value) && std::abs(value) < 1e15 ? csv << std::int64_t(value) : csv << value;
      }
      csv.end_row();
    }
    parts[part] = std::move(csv);
  }
  for (CsvWriter& csv : parts) csv.flush(file_.get());
}

}  // namespace natal::output
