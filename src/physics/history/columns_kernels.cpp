#include <algorithm>

#include "comm/totals.hpp"
#include "exec/launch.hpp"
#include "exec/stream.hpp"
#include "physics/fluid/cell_formula.hpp"
#include "physics/fluid/fluid.hpp"
#include "physics/history/columns.hpp"
#include "physics/history/evaluate_columns.hpp"

namespace natal {

/// The cells that a plane cuts, or else the two layers that it lies between. They are counted over a level.
struct PlaneOfCells {
  int axis = -1, first = 0, last = 0;  ///< the axis is -1 if the column takes all cells

  static PlaneOfCells of(const HistoryColumn& column, const Geometry& geometry, int level) {
    if (column.kind != HistoryColumn::Kind::flux) return {};
    const double place = (column.plane - geometry.lower[column.axis]) / geometry.spacing(level)[column.axis];
    const int last = geometry.cells_on(level)[column.axis] - 1;
    return {column.axis, std::clamp(int(std::floor(place - 1e-6)), 0, last), std::clamp(int(place + 1e-6), 0, last)};
  }
};

/// Interprets one column, and gives both its sum and its maximum.
template <class T>
struct EvaluateColumn {
  using Values = ColumnValues<2, 0b10>;
  static constexpr bool is_long = true;
  FormulaCells<T> cells;
  Program formula;
  const int* leaves;
  PlaneOfCells plane;
  bool is_least;

  NATAL_INLINE Values operator()(int leaf, int cell) const {
    const Place place = cells.gas.place(leaves[leaf], cell);
    const Int3 index = cells.index(place);
    Values values;
    if (plane.axis >= 0 && (index[plane.axis] < plane.first || index[plane.axis] > plane.last)) return values;
    double value = cells.evaluate(0, formula, place);
    if (plane.axis >= 0) {
      const double thickness = cells.grid.spacing[plane.axis] * (plane.last - plane.first + 1);
      value *= cells.gas.quantity(motion_index + plane.axis, place) / thickness;
    }
    values.of[0] = value;
    values.of[1] = as_maximum(value, is_least);
    return values;
  }
};

/// One pass over the leaves, which leaves `width` numbers for each.
struct ColumnPass {
  std::vector<int> columns;
  std::optional<exec::CompiledKernel> compiled;
  exec::Buffer<double> results;

  int width() const { return compiled ? int(columns.size()) : 2; }
};

template <class T>
class HistoryColumns final : public Physics {
 public:
  HistoryColumns(FluidState<T>& gas, const Setup& setup, const std::vector<HistoryColumn>& columns)
      : gas_(gas), mesh_(gas.mesh), others_(setup.others), columns_(columns), formulas_(gas), leaves_(gas.device()) {
    if (gas.device() == Device::gpu) evaluated_.emplace();
    std::vector<int> group;
    for (int n = 0; n < int(columns.size()); ++n) {
      formulas_.add(columns[n].formula);
      columns[n].kind == HistoryColumn::Kind::flux ? add_pass({n}, {}) : group.push_back(n);
      if (group.size() == ColumnInputs<T>::most || (n + 1 == int(columns.size()) && !group.empty()))
        add_passes(std::exchange(group, {}), setup.problem.levels > 0);
    }
  }

  void start(double /*time*/) override {
    Report taken = Totals{}.report();
    for (const char* name : {"step", "time", "dt", "cells", "potential_energy"}) taken.emplace_back(name, 0);
    for (const PhysicsList::Part& part : others_.parts) {
      if (part.physics.get() != this) part.physics->report(taken);
    }
    for (const HistoryColumn& column : columns_) {
      if (std::ranges::count(taken, column.name, &Report::value_type::first) > 0)
        throw KeyError("history." + column.name, "has the name of one of natal's own columns");
    }
  }

  void report(Report& report) const override { begin_report(report)(report); }

  LateValues begin_report(Report& report) const override {
    std::vector<int> leaves, starts{0};  // the second is by level
    for (int level = 0; level < mesh_.levels(); ++level) {
      for (int slot = 0; slot < mesh_[level].blocks; ++slot) {
        if (mesh_.is_leaf(level, slot)) leaves.push_back(slot);
      }
      starts.push_back(int(leaves.size()));
    }
    if (leaves != listed_) leaves_.assign(listed_ = leaves);
    for (ColumnPass& pass : passes_) {
      pass.results.resize(pass.width() * leaves.size());
      for (int level = 0; level < mesh_.levels(); ++level) launch(pass, level, starts[level], starts[level + 1]);
    }
    if (evaluated_) evaluated_->place(nullptr);
    for (const HistoryColumn& column : columns_) report.emplace_back(column.name, 0);
    return [this, starts](Report& row) {
      if (evaluated_) evaluated_->wait();
      for (const ColumnPass& pass : passes_) {
        for (int n = 0; n < int(pass.columns.size()); ++n) {
          const HistoryColumn& column = columns_[pass.columns[n]];
          const double* first = pass.results.data() + (pass.compiled ? n : int(column.is_extreme()));
          std::ranges::find(row, column.name, &Report::value_type::first)->second =
              total(column, first, pass.width(), starts);
        }
      }
    };
  }

 private:
  void add_pass(std::vector<int> columns, std::optional<exec::CompiledKernel> compiled) {
    passes_.push_back(
        {std::move(columns), std::move(compiled), exec::Buffer<double>(exec::host_memory_for(gas_.device()))});
  }

  void add_passes(const std::vector<int>& group, bool is_refined) {
    std::vector<HistoryColumn> chosen;
    chosen.reserve(group.size());
    for (const int n : group) chosen.push_back(columns_[n]);
    if (auto compiled = specialise(specialisation_of(chosen, precision_of<T>), gas_.settings, mesh_, is_refined))
      return add_pass(group, std::move(compiled));
    for (const int n : group) add_pass({n}, {});
  }

  /// For the leaves from `first` to `end`.
  void launch(const ColumnPass& pass, int level, int first, int end) const {
    double* results = pass.results.data() + std::size_t(first) * pass.width();
    if (pass.compiled) {
      ColumnInputs<T> inputs{formulas_.on(level), leaves_.data() + first, {}};
      for (int n = 0; const int column : pass.columns) inputs.formulas[n++] = formulas_[column];
      return pass.compiled->reduce_groups(end - first, gas_.block_cells(), results, &inputs);
    }
    const HistoryColumn& column = columns_[pass.columns[0]];
    exec::reduce_groups(
        mesh_.device(), end - first, gas_.block_cells(), reinterpret_cast<typename EvaluateColumn<T>::Values*>(results),
        EvaluateColumn<T>{formulas_.on(level), formulas_[pass.columns[0]], leaves_.data() + first,
                          PlaneOfCells::of(column, mesh_.geometry(), level), column.kind == HistoryColumn::Kind::min});
  }

  /// The leaves' values lie `stride` apart. It is not a number if that of any cell is not finite.
  double total(const HistoryColumn& column, const double* values, std::size_t stride,
               const std::vector<int>& starts) const {
    using enum HistoryColumn::Kind;
    const Geometry& geometry = mesh_.geometry();
    ExactSum integral;
    std::array found{-HUGE_VAL, 0.0};  // the largest value, and 1 if any is not finite
    for (int level = 0; level + 1 < int(starts.size()); ++level) {
      const double cell_volume = geometry.cell_volume(level);
      for (int leaf = starts[level]; leaf < starts[level + 1]; ++leaf) {
        const double value = values[leaf * stride];
        found = {std::max(found[0], value), std::isfinite(value) ? found[1] : 1};
        if (std::isfinite(value)) integral.add(value * cell_volume);
      }
    }
    comm::maximum(found);
    if (found[1] > 0) return NAN;
    if (column.is_extreme()) return column.kind == min ? -found[0] : found[0];
    const Double3 size = geometry.upper - geometry.lower;
    return comm::totals<1>({integral})[0] / (column.kind == mean ? size.x * size.y * size.z : 1);
  }

  const FluidState<T>& gas_;
  const Mesh& mesh_;
  const PhysicsList& others_;
  const std::vector<HistoryColumn> columns_;
  CellFormulas<T> formulas_;
  mutable std::vector<ColumnPass> passes_;
  mutable std::vector<int> listed_;  // the leaves, as the device has them
  mutable exec::Buffer<int> leaves_;
  mutable std::optional<exec::Marker> evaluated_;  // on a GPU
};

std::unique_ptr<Physics> add_history_columns(const Setup& setup, const std::vector<HistoryColumn>& columns) {
  return create_on_gas<HistoryColumns>(setup, setup, columns);
}

}  // namespace natal
