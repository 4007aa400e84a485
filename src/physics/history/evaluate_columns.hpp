#pragma once

// The body that takes several columns of the history in one pass over the cells. It is compiled at run time.

#include "physics/fluid/formulas.hpp"

namespace natal {

/// A least value is kept as the largest of its negatives. One that is not finite makes that infinite.
NATAL_INLINE double as_maximum(double value, bool is_least) {
  return !std::isfinite(value) ? HUGE_VAL : is_least ? -value : value;
}

/// Of so many columns, those whose bits are set in `Extremes` are maxima, and the others are sums.
template <int Count, unsigned Extremes>
struct ColumnValues {
  double of[Count];

  NATAL_INLINE ColumnValues() {
    NATAL_UNROLL
    for (int n = 0; n < Count; ++n) of[n] = Extremes >> n & 1 ? -HUGE_VAL : 0;
  }
  NATAL_INLINE ColumnValues operator+(ColumnValues other) const {
    NATAL_UNROLL
    for (int n = 0; n < Count; ++n) other.of[n] = Extremes >> n & 1 ? larger(of[n], other.of[n]) : of[n] + other.of[n];
    return other;
  }
};

template <class T>
struct ColumnInputs {
  static constexpr int most = 16;  ///< more would not stay in registers
  FormulaCells<T> cells;
  const int* leaves;
  Program formulas[most];
};

template <class T, int Count, unsigned Extremes, unsigned Least, class Formulas>
struct EvaluateColumns : ColumnInputs<T> {
  static constexpr bool is_long = true;

  NATAL_INLINE ColumnValues<Count, Extremes> operator()(int leaf, int cell) const {
    const Place place = Formulas::known(this->cells.gas).place(this->leaves[leaf], cell);
    ColumnValues<Count, Extremes> values;
    evaluate_from<0>(place, values.of);
    return values;
  }

  template <int N>
  NATAL_INLINE void evaluate_from(Place place, double* values) const {
    const double value = this->cells.template evaluate<Formulas>(N, this->formulas[N], place);
    values[N] = Extremes >> N & 1 ? as_maximum(value, Least >> N & 1) : value;
    if constexpr (N + 1 < Count) evaluate_from<N + 1>(place, values);
  }
};

}  // namespace natal
