#pragma once

// The user's own columns of the history.

#include <memory>

#include "module/module.hpp"
#include "physics/fluid/specialised.hpp"

namespace natal {

struct HistoryColumn {
  enum class Kind { sum, mean, min, max, flux };

  std::string name;
  Kind kind = Kind::sum;
  Expression formula;  ///< of place, time and the expression_fields()
  int axis = 0;        ///< across which the plane of a flux lies
  double plane = 0;

  bool is_extreme() const { return kind == Kind::min || kind == Kind::max; }
};

/// For one pass that takes all these columns. None may be a flux.
Specialisation specialisation_of(const std::vector<HistoryColumn>& columns, Precision precision);

std::unique_ptr<Physics> add_history_columns(const Setup& setup, const std::vector<HistoryColumn>& columns);

}  // namespace natal
