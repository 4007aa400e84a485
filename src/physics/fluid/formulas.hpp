#pragma once

// A loop body that evaluates formulas in the gas takes their means of evaluation as a type. This is the one that is
// built in; specialised.hpp writes one for a problem.

#include "expression/program.hpp"
#include "physics/fluid/view.hpp"

namespace natal {

struct Interpreted {
  static constexpr int blocks_per_processor = 3;

  /// `program` is the body's formula of that `number`.
  template <class Read>
  NATAL_INLINE static double evaluate(int /*number*/, const Program& program, const Read& read) {
    return program(read);
  }
  /// The Quantity of one of the expression_fields(), which are in a `table`.
  NATAL_INLINE static int quantity(const int* table, int field) { return table[field]; }
  /// The view, with all that is the same throughout a run as constants.
  template <class T>
  NATAL_INLINE static const FluidView<T>& known(const FluidView<T>& fluid) {
    return fluid;
  }
};

/// The cells of a level, for expressions of place, time and the expression_fields().
template <class T>
struct FormulaCells {
  FluidView<T> gas;
  const int* quantities;
  const Int3* origins;
  Grid grid;
  double time, temperature_factor;

  /// Counted over the whole level.
  NATAL_INLINE Int3 index(Place place) const { return origins[place.slot] + place.at; }

  template <class Formulas = Interpreted>
  NATAL_INLINE double evaluate(int number, const Program& program, Place place) const {
    const FluidView<T>& fluid = Formulas::known(gas);
    return Formulas::evaluate(number, program, [&](int variable, int) {
      if (variable < first_own_variable) return grid.at(index(place), time)(variable);
      const int quantity = Formulas::quantity(quantities, variable - first_own_variable);
      return (quantity == Quantity::temperature ? temperature_factor : 1) * fluid.quantity(quantity, place);
    });
  }
};

}  // namespace natal
