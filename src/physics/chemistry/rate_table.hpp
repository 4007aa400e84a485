#pragma once

// The coefficients of a network's processes against temperature. A row is found from the bits of the temperature, so
// that a look-up needs no logarithm.

#include <cstdint>
#include <cstring>
#include <vector>

#include "exec/math.hpp"
#include "physics/chemistry/settings.hpp"

namespace natal::chemistry {

/// From 1 K to 2^30 K, in 256 equal steps for each doubling.
inline constexpr int step_bits = 8, doublings = 30, table_rows = (doublings << step_bits) + 1;

/// A row starts with the user's cooling curve, and the temperatures of the curve's nearest corners at or below the row
/// and above it. In a primordial network the curve includes the metals, and each process then has its
/// Process::columns(). The interstellar network goes on as interstellar/table.hpp says.
enum Column : int { curve_column, corner_below_column, corner_above_column, first_process_column };

/// One load gives both. Neighbouring cells seldom share a row, so each load costs a GPU as much as 32.
struct alignas(16) TableEntry {
  double value, rise;  ///< the second is to the next row
};

std::vector<TableEntry> tabulate(const ChemistrySettings& settings);

/// The coefficients at one temperature. Beyond the table the coefficients are constant.
class Coefficients {
 public:
  NATAL_INLINE Coefficients(const TableEntry* table, int columns, double temperature) {
    constexpr double highest = (1 << doublings) - 1;
    constexpr int spare_bits = 52 - step_bits;
    constexpr std::uint64_t first_row = std::uint64_t{1023} << step_bits;
    const double held = smaller(larger(temperature, 1.0), highest);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &held, sizeof bits);
    const std::uint64_t row = bits >> spare_bits, edges[] = {row << spare_bits, (row + 1) << spare_bits};
    double temperatures[2];
    std::memcpy(temperatures, edges, sizeof edges);
    below_ = table + (row - first_row) * columns;
    per_kelvin_ = inverse(temperatures[1] - temperatures[0]);
    fraction_ = (held - temperatures[0]) * per_kelvin_;
    if (held != temperature) per_kelvin_ = 0;
  }

  NATAL_INLINE double value(int column) const {
    const TableEntry at = below_[column];
    return at.value + fraction_ * at.rise;
  }
  NATAL_INLINE double of_row_below(int column) const { return below_[column].value; }
  NATAL_INLINE double slope(int column) const { return per_kelvin_ * below_[column].rise; }

 private:
  const TableEntry* below_;
  double fraction_, per_kelvin_;
};

}  // namespace natal::chemistry
