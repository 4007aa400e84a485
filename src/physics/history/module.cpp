#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/plain_text.hpp"
#include "physics/fluid/settings.hpp"
#include "physics/history/columns.hpp"

namespace natal {
namespace {

constexpr std::string_view prefix = "history.";
constexpr const char* forms = "must be sum(f), mean(f), min(f), max(f) or flux(f, z = 0.5), for an expression f";

std::vector<std::string> column_names(const config::Document& document, std::string_view section) {
  std::vector<std::string> names;
  if (section != "history") return names;
  for (const std::string& key : document.keys()) {
    if (key.starts_with(prefix)) names.push_back(key.substr(prefix.size()));
  }
  return names;
}

/// Reads `text` as if it were all of the key's value, so that a fault is told at the key's place.
Expression part_of(config::Document document, const std::string& key, std::string_view text, const Scope& scope) {
  config::Value value = document.value(key);
  value.text = text;
  document.set(key, value);
  return document.formula(key, scope);
}

/// Takes ", z = 0.5" off the end of a flux's arguments.
void read_plane(const Problem& problem, const std::string& key, std::string_view& arguments, HistoryColumn& column) {
  const config::Document& document = problem.document;
  const std::size_t equals = arguments.rfind('='), comma = arguments.rfind(',', equals);
  if (equals == std::string_view::npos || comma == std::string_view::npos) document.fail(key, forms);
  const std::string_view axis = trimmed(arguments.substr(comma + 1, equals - comma - 1));
  column.axis = axis.size() == 1 ? axis[0] - 'x' : -1;
  if (column.axis < 0 || column.axis >= problem.geometry.dimensions)
    document.fail(key, "must have its plane across an axis of the mesh");
  column.plane = part_of(document, key, arguments.substr(equals + 1), document.constants())();
  if (!(column.plane >= problem.geometry.lower[column.axis] && column.plane <= problem.geometry.upper[column.axis]))
    document.fail(key, "has its plane outside the mesh");
  arguments = arguments.substr(0, comma);
}

HistoryColumn read_column(const Problem& problem, const std::string& name, const Scope& scope) {
  constexpr std::array<std::string_view, 5> kinds{"sum", "mean", "min", "max", "flux"};
  const config::Document& document = problem.document;
  const std::string key = std::string(prefix) + name, whole = document.formula_text(key);
  if (!is_name(name)) document.fail(key, "must be named with letters, digits and _, and start with a letter");
  const std::string_view text = trimmed(whole, " \t\r\n");
  const std::size_t open = text.find('(');
  const auto* kind = std::ranges::find(kinds, trimmed(text.substr(0, open)));
  if (kind == kinds.end() || !text.ends_with(')')) document.fail(key, forms);
  std::string_view arguments = text.substr(open + 1, text.size() - open - 2);
  for (int depth = 0; const char letter : arguments) {  // as in sum(a) / sum(b)
    depth += int(letter == '(') - int(letter == ')');
    if (depth < 0) document.fail(key, forms);
  }
  HistoryColumn column{name, HistoryColumn::Kind(kind - kinds.begin()), {}};
  if (column.kind == HistoryColumn::Kind::flux) read_plane(problem, key, arguments, column);
  column.formula = part_of(document, key, arguments, scope);
  return column;
}

/// The columns may use the species, so they are read late.
void complete(Problem& problem) {
  const std::vector<std::string> names = column_names(problem.document, "history");
  if (names.empty()) return;
  const auto* gas = problem.find<FluidSettings>();
  if (gas == nullptr) problem.document.fail(std::string(prefix) + names[0], needs_gas_message);
  const Scope scope = scope_of_cells(problem.document, *gas);
  auto& columns = problem.add(std::vector<HistoryColumn>{});
  for (const std::string& name : names) columns.push_back(read_column(problem, name, scope));
}

std::unique_ptr<Physics> create(const Setup& setup) {
  const auto* columns = setup.problem.find<std::vector<HistoryColumn>>();
  return columns != nullptr ? add_history_columns(setup, *columns) : nullptr;
}

}  // namespace

Specialisation specialisation_of(const std::vector<HistoryColumn>& columns, Precision precision) {
  std::vector<Expression> formulas;
  unsigned extremes = 0, least = 0;
  for (const HistoryColumn& column : columns) {
    extremes |= unsigned(column.is_extreme()) << formulas.size();
    least |= unsigned(column.kind == HistoryColumn::Kind::min) << formulas.size();
    formulas.push_back(column.formula);
  }
  return {"the history's columns", fmt::format("ColumnValues<{}, {}>", columns.size(), extremes),
          fmt::format("EvaluateColumns<{}, {}, {}, {}, Compiled>", precision == Precision::single ? "float" : "double",
                      columns.size(), extremes, least),
          formulas};
}

Module history_module() {
  return {.name = "history",
          .optional_section = "history",
          .more_names = column_names,
          .complete = complete,
          .create = create};
}

}  // namespace natal
