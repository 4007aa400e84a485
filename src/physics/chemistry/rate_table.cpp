#include "physics/chemistry/rate_table.hpp"

#include "physics/chemistry/interstellar/table.hpp"
#include "physics/chemistry/metals.hpp"
#include "physics/chemistry/reactions.hpp"

namespace natal::chemistry {
namespace {

/// A power law between rows, or a straight line if one of them is zero. Zero below the curve, and constant above.
double on_curve(const std::vector<std::array<double, 2>>& curve, double temperature) {
  const auto above = std::ranges::upper_bound(curve, temperature, {}, [](const auto& row) { return row[0]; });
  if (above == curve.begin()) return 0;
  const auto [cooler, low] = *(above - 1);
  if (above == curve.end()) return low;
  const auto [hotter, high] = *above;
  if (low == 0 || high == 0) return low + (high - low) * (temperature - cooler) / (hotter - cooler);
  return low * std::pow(high / low, std::log(temperature / cooler) / std::log(hotter / cooler));
}

double temperature_of(int row) {
  constexpr int steps = 1 << step_bits;
  return std::ldexp(1 + double(row % steps) / steps, row / steps);
}

/// The rows at which the curve bends too sharply for an integrator to foresee, between two that are out of reach.
std::vector<double> corners_of(const std::vector<std::array<double, 2>>& curve) {
  constexpr double sharp = 1.2;  // the ratio between the factors by which the curve rises on either side
  std::vector<double> corners{0};
  for (int row = 1; row + 1 < table_rows; ++row) {
    const auto rate = [&](int offset) { return on_curve(curve, temperature_of(row + offset)); };
    const double outer = rate(-1) * rate(1), inner = square(rate(0));
    const bool foot = rate(0) == 0 && rate(-1) + rate(1) > 0;
    if (foot || outer > sharp * inner || inner > sharp * outer) corners.push_back(temperature_of(row));
  }
  corners.push_back(1e300);
  return corners;
}

/// Products of smaller coefficients would be denormal, which is slow.
constexpr double least = 1e-80;

/// What metals add to a row that cools by the same collisions.
double metal_cooling(const Process& process, double temperature) {
  if (process.role != Role::cooling) return 0;
  const int target = process.equation.reactants[0];
  if (target == HI) return metals::thin_line_cooling(metals::Partner::electron, temperature);
  return target == HII && process.fit == fits::free_free ? metals::nebular_cooling(temperature) : 0;
}

/// Both of these complete a row that has its first columns.
void append_primordial(const ChemistrySettings& settings, double temperature, std::vector<double>& table) {
  const double metallicity = settings.metallicity;
  if (metallicity > 0) {
    table[table.size() - first_process_column + curve_column] +=
        metallicity *
        (metals::hot_cooling(temperature) + metals::thin_line_cooling(metals::Partner::atom, temperature));
  }
  // With two temperatures, a cell between them stands for a mixture, whose ions are all in the hot part.
  const double of_ions = std::max(temperature, settings.ionised_temperature);
  for (const Process& process : processes) {
    if (process.equation.species > species_in(settings.network) || process.columns() == 0) continue;
    const bool recombines = process.case_b != nullptr;
    double value = (recombines && settings.case_b ? process.case_b : process.fit)(recombines ? of_ions : temperature);
    if (metallicity > 0) value += metallicity * metal_cooling(process, temperature);
    if (process.dense == nullptr) {
      table.push_back(value < least ? 0 : value);
      continue;
    }
    table.insert(table.end(), {std::log(std::max(value, least)), std::log(std::max(process.dense(temperature), least)),
                               process.critical_density(temperature)});
  }
}

void append_interstellar(const ChemistrySettings& settings, double temperature, std::vector<double>& table) {
  std::array<double, interstellar::column_count> row{};
  interstellar::fill_row(settings, temperature, row.data());
  for (int n = first_process_column; n < interstellar::column_count; ++n)
    table.push_back(std::abs(row[n]) < least ? 0 : row[n]);
}

}  // namespace

std::vector<TableEntry> tabulate(const ChemistrySettings& settings) {
  const std::vector<double> corners = corners_of(settings.cooling_curve);
  std::vector<double> table;
  for (int row = 0; row < table_rows; ++row) {
    const double temperature = temperature_of(row);
    const auto corner_above = std::ranges::upper_bound(corners, temperature);
    table.insert(table.end(), {on_curve(settings.cooling_curve, temperature), corner_above[-1], *corner_above});
    (settings.is_interstellar() ? append_interstellar : append_primordial)(settings, temperature, table);
  }
  const std::size_t columns = table.size() / table_rows;
  std::vector<TableEntry> entries(table.size());
  for (std::size_t n = 0; n < table.size(); ++n)
    entries[n] = {table[n], n + columns < table.size() ? table[n + columns] - table[n] : 0};
  return entries;
}

}  // namespace natal::chemistry
