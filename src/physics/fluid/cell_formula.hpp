#pragma once

#include "physics/fluid/formulas.hpp"
#include "physics/fluid/state.hpp"

namespace natal {

/// Holds some expressions of place, time and the expression_fields() on the device.
template <class T>
class CellFormulas {
 public:
  explicit CellFormulas(const FluidState<T>& gas)
      : gas_(gas), held_(gas.device(), &gas.stars), quantities_(gas.device()) {
    std::vector<int> quantities;
    for (const OutputField& field : expression_fields(gas.settings)) quantities.push_back(field.quantity);
    quantities_.assign(quantities);
  }

  void add(const Expression& formula) { programs_.push_back(held_.add(formula)); }

  /// The `n`th that was added.
  const Program& operator[](std::size_t n) const { return programs_[n]; }

  /// Between root steps.
  FormulaCells<T> on(int level) const {
    return {gas_.view(level),
            quantities_.data(),
            gas_.mesh[level].origins.data(),
            Grid(gas_.mesh.geometry(), level),
            gas_.levels[0].time_now,
            gas_.settings.temperature_factor};
  }

 private:
  const FluidState<T>& gas_;
  exec::Programs held_;
  std::vector<Program> programs_;
  exec::Buffer<int> quantities_;
};

}  // namespace natal
