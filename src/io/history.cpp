#include "io/history.hpp"

#include <fstream>

#include "core/csv_writer.hpp"
#include "io/run_folder.hpp"

namespace natal::io {
namespace {

[[noreturn]] void cannot_write(const std::filesystem::path& path) {
  throw RunError(path.string() + ": cannot write: " + std::strerror(errno));
}

}  // namespace

void write_text_file(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(partial_path(path), std::ios::binary);
  file << text;
  file.close();
  if (!file) cannot_write(path);
  std::filesystem::rename(partial_path(path), path);
}

History::History(const std::filesystem::path& path, const std::filesystem::path& earlier, std::int64_t step) {
  std::string text =
      "step,time,dt,cells,mass,momentum_x,momentum_y,momentum_z,energy,kinetic_energy,magnetic_energy,max_div_b,"
      "repaired_cells,floored_cells,added_mass,potential_energy\n";
  std::ifstream rows(earlier);
  for (std::string line; std::getline(rows, line) && !rows.eof();) {
    std::int64_t number = 0;
    if (std::from_chars(line.data(), line.data() + line.size(), number).ec != std::errc{} || number > step) continue;
    text.append(line) += '\n';
    last_step_ = number;
  }
  write_text_file(path, text);
  file_.reset(std::fopen(path.c_str(), "a"));
  if (!file_) cannot_write(path);
}

void History::append(const HistoryRow& row) {
  if (row.step <= last_step_) return;
  last_step_ = row.step;
  const Totals& sum = row.totals;
  CsvWriter csv;
  csv << row.step << row.time << row.dt << row.cells << sum.mass << sum.momentum.x << sum.momentum.y << sum.momentum.z
      << sum.energy << sum.kinetic_energy << sum.magnetic_energy << sum.max_div_b << sum.repaired_cells
      << sum.floored_cells << sum.added_mass << row.potential_energy;
  csv.end_row();
  csv.flush(file_.get());
}

}  // namespace natal::io
