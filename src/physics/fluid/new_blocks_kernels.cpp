#include "exec/launch.hpp"
#include "physics/fluid/new_blocks.hpp"

namespace natal {

template <class T>
struct ShareHeat {
  FluidView<T> fluid;
  const int* slots;
  Int3 scale, parents;

  NATAL_INLINE void operator()(int block, int parent) const {
    const int children = volume(scale);
    const auto child = [&](int c) { return Place{slots[block], scale * unflatten(parent, parents) + octant_of(c)}; };
    const auto remembered = [&](int c) {
      const double entropy = fluid.entropy != 0 ? fluid.variable(fluid.entropy, child(c)) : 0;
      return entropy > 0 ? power(entropy, fluid.constants.gamma) : 0;
    };
    Conserved<double> sum{};
    double magnetic_energy = 0, pressures = 0, remembered_pressures = 0;
    bool positive = true, all_remember = true;
    for (int c = 0; c < children; ++c) {
      const Conserved<double> u = fluid.conserved(child(c));
      const double pressure = fluid.primitive(u).pressure, by_entropy = remembered(c);
      sum = sum + u;
      magnetic_energy += 0.5 * dot(u.field, u.field);
      pressures += pressure;
      remembered_pressures += by_entropy;
      positive = positive && pressure > 0;
      all_remember = all_remember && by_entropy > 0;
    }
    const bool follows_entropy = all_remember && pressures > 0;
    if (positive && !follows_entropy) return;
    const Double3 velocity = (1 / sum.density) * sum.momentum;
    const double heat = (sum.energy - magnetic_energy - 0.5 * dot(sum.momentum, velocity)) / children;
    for (int c = 0; c < children; ++c) {
      Primitive<double> w = fluid.primitive(child(c));
      if (follows_entropy) {
        w.pressure = pressures * (remembered(c) / remembered_pressures);
        fluid.variable(heat_index, child(c)) = T(fluid.gas().energy(w));
      } else {
        fluid.set(child(c), fluid.conserved({w.density, velocity, fluid.constants.pressure_per_heat * heat, w.field}));
      }
    }
  }
};

template <class T>
void share_heat_in_new_blocks(const FluidState<T>& state, int level, Slots fresh) {
  if (!state.settings.scheme.ideal) return;
  const Int3 scale = state.layout().active + Int3{1, 1, 1}, parents = state.layout().size / scale;
  exec::for_each(state.device(), fresh.count, volume(parents),
                 ShareHeat<T>{state.view(level), fresh.list, scale, parents});
}

template void share_heat_in_new_blocks(const FluidState<float>&, int, Slots);
template void share_heat_in_new_blocks(const FluidState<double>&, int, Slots);

}  // namespace natal
