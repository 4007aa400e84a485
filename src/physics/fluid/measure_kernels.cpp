
#include <numbers>

#include "exec/kernel_log.hpp"
#include "exec/reduce_on.hpp"
#include "module/refinement_condition.hpp"
#include "physics/fluid/measure.hpp"
#include "physics/fluid/totals.hpp"

namespace natal {

/// The totals of `Run` cells, spread evenly over a block, whose loads are all under way at once.
template <class T, bool Magnetised, int Run>
struct CellTotals {
  FluidView<T> fluid;
  Double3 spacing;

  NATAL_INLINE BlockTotals operator()(int slot, int item) const {
    Layout layout = fluid.field.layout;
    layout.faces = Magnetised;
    const auto of = [&](int n) {
      const int cell = item + n * (layout.cells() / Run);
      const T* block = fluid.field.block(slot);
      const Int3 at = unflatten(cell, layout.size);
      return totals_of<double>(fluid, layout, Magnetised ? at : Int3{cell, 0, 0}, at.as<double>() * spacing,
                               [&](int index) { return double(block[index]); });
    };
    BlockTotals totals = of(0);
    NATAL_UNROLL
    for (int n = 1; n < Run; ++n) totals = totals + of(n);
    return totals;
  }
};

template <class T>
void sum_blocks_on_gpu(const FluidView<T>& fluid, Double3 spacing, int blocks, exec::StreamHandle stream,
                       int processors, BlockTotals* results) {
  const int cells = fluid.field.layout.cells();
  const auto sum = [&]<bool Magnetised, int Run>(const CellTotals<T, Magnetised, Run>& body) {
    exec::reduce_groups_on(stream, processors, blocks, cells / Run, results, body);
  };
  constexpr int run = 16 / sizeof(T);
  if (fluid.field.layout.faces) return sum(CellTotals<T, true, 1>{fluid, spacing});
  cells % run == 0 ? sum(CellTotals<T, false, run>{fluid, spacing}) : sum(CellTotals<T, false, 1>{fluid, spacing});
}

/// The gas's variables of `refine.when`.
template <class T>
struct GasVariable {
  FluidView<T> fluid;
  double jeans_factor, temperature_factor;
  int stored_fields;  ///< the output fields

  NATAL_INLINE double operator()(int variable, int slot, Int3 at) const {
    const Place cell = fluid.field.locate(slot, at);
    if (variable == variable_jeans_length) {
      Primitive<double> w = fluid.primitive(cell);
      fluid.recall_pressure(cell, w);
      return jeans_factor * std::sqrt(larger(fluid.stiffness(w), 0.0)) / w.density;
    }
    int quantity = variable - first_field_variable;  // skip the output fields that this gas lacks
    if (quantity >= stored_fields) return fluid.quantity(stored_fields - 1 - quantity, cell);
    if (quantity >= field_index && !fluid.field.layout.faces) quantity += 3;
    if (quantity >= Quantity::temperature && temperature_factor == 0) ++quantity;
    const double value = fluid.quantity(quantity, cell);
    return quantity == Quantity::temperature ? temperature_factor * value : value;
  }
};

template <class T>
void flag_cells(const FluidState<T>& state, int level, Program condition, const double* particle_density,
                RefinementFlags& flags) {
  const double jeans_factor =
      state.units.velocity *
      std::sqrt(std::numbers::pi / (state.settings.gravitational_constant * state.units.density()));
  const exec::Timed timed("refinement condition", {double(state.mesh[level].blocks) * state.block_cells() * sizeof(T)});
  flag_where(state.mesh, level, state.levels[level].time_now, condition, particle_density,
             GasVariable<T>{state.view(level), jeans_factor, state.settings.temperature_factor,
                            int(output_fields(state.settings).size())},
             state, flags);
}

template <class T, class Out>
void sample_field(const FluidState<T>& state, int level, int quantity, Out* to) {
  const FluidView<T> fluid = state.view(level);
  const int cells = state.block_cells();
  const double factor = quantity == Quantity::temperature ? state.settings.temperature_factor : 1;
  exec::for_each(
      state.device(), state.mesh[level].blocks, cells, NATAL_LAMBDA(int slot, int cell) {
        to[std::size_t(slot) * cells + cell] = Out(factor * fluid.quantity(quantity, fluid.place(slot, cell)));
      });
}

template void sum_blocks_on_gpu(const FluidView<float>&, Double3, int, exec::StreamHandle, int, BlockTotals*);
template void sum_blocks_on_gpu(const FluidView<double>&, Double3, int, exec::StreamHandle, int, BlockTotals*);
template void flag_cells(const FluidState<float>&, int, Program, const double*, RefinementFlags&);
template void flag_cells(const FluidState<double>&, int, Program, const double*, RefinementFlags&);
template void sample_field(const FluidState<float>&, int, int, float*);
template void sample_field(const FluidState<float>&, int, int, double*);
template void sample_field(const FluidState<double>&, int, int, float*);
template void sample_field(const FluidState<double>&, int, int, double*);

}  // namespace natal
