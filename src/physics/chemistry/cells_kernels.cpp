#include "physics/chemistry/integrator.hpp"
#include "physics/chemistry/reaction_loop.hpp"

namespace natal::chemistry {

/// A thread takes a cell from the gas, integrates it, and puts it back.
template <class T, Network Net>
struct ReactCell {
  static constexpr int species = Zone<Net>::species, warmth = Zone<Net>::warmth;

  FluidView<T> fluid;
  Conditions common;
  bool holds_temperature;
  double abundances[most_species];  ///< see ChemistrySettings::full_abundance
  double hydrogen_per_density, warmth_per_heat;
  Illumination light;
  double time;

  NATAL_INLINE Reacted operator()(int slot, int cell) const {
    const std::int64_t index = std::int64_t{slot} * fluid.field.layout.cells() + cell;
    const Place place = fluid.place(slot, cell);
    Primitive<double> w = fluid.primitive(place);
    fluid.recall_pressure(place, w);
    w = fluid.gas().usable(w);

    Zone<Net> zone{common};
    zone.hydrogen = hydrogen_per_density * w.density;
    const double per_density = inverse(w.density);
    double y[warmth + 1];
    unrolled<species>(
        [&]<int S>(Index<S>) { y[S] = abundances[S] * per_density * fluid.variable(fluid.first_scalar() + S, place); });
    zone.conserve(y);
    y[warmth] = warmth_per_heat * w.pressure * per_density;
    if (holds_temperature) zone.neutral = zone.ionised = ratio(y[warmth], zone.particles(y));
    if (light.values != nullptr) illuminate<absorbers_in(Net)>(light, index, fluid.units, time, zone, w);

    if (integrate(zone, y, time) == 0) return {0, index};

    unrolled<species>([&]<int S>(Index<S>) {
      fluid.variable(fluid.first_scalar() + S, place) = T(w.density * ratio(y[S], abundances[S]));
    });
    w.pressure = ratio(zone.temperature(y) * zone.particles(y) * w.density, warmth_per_heat);
    return put_back(fluid, place, w, light.pushes);
  }
};

template <Network Net, class T>
Reacted react_in(const FluidState<T>& state, const Step& step, Slots slots, const ChemistrySettings& settings,
                 const TableEntry* table, const Illumination& light) {
  ReactCell<T, Net> body{state.view(step.level),
                         common_conditions(settings, table, state.settings.gamma),
                         settings.thermal == ChemistrySettings::Thermal::held,
                         {},
                         settings.hydrogen_per_gram() * state.units.density(),
                         square(state.units.velocity) / (settings.hydrogen_per_gram() * cgs::boltzmann),
                         light,
                         step.length()};
  for (int n = 0; n < most_species; ++n) body.abundances[n] = settings.full_abundance(n);
  const double numbers = state.layout().variables + state.settings.species.count;  // read, and written
  return react_each(state, slots, body, numbers * sizeof(T));
}

template <class T>
Reacted react_cells(const FluidState<T>& state, const Step& step, Slots slots, const ChemistrySettings& settings,
                    const TableEntry* table, const Illumination& light) {
  const auto in_network = settings.network == Network::hydrogen ? react_in<Network::hydrogen, T>
                          : settings.network == Network::helium ? react_in<Network::helium, T>
                                                                : react_in<Network::molecular, T>;
  return in_network(state, step, slots, settings, table, light);
}

template <class T>
Extremes find_extremes(const FluidState<T>& state, int level, int species) {
  const FluidView<T> fluid = state.view(level);
  const int blocks = state.mesh[level].blocks;
  Extremes* room = state.template room_for<Extremes>(blocks);
  exec::reduce_groups(
      state.device(), blocks, state.block_cells(), room, NATAL_LAMBDA(int slot, int cell) {
        const Place place = fluid.place(slot, cell);
        const auto fraction = [&](int n) { return fluid.quantity(Quantity::first_scalar + n, place); };
        double sum = 0;
        for (int n = 0; n < fluid.species.count; ++n)
          sum += fluid.species.element(n) == fluid.species.element(species) ? fraction(n) : 0;
        return Extremes{-fraction(species), fraction(species), magnitude(sum - 1),
                        fluid.quantity(density_index, place)};
      });
  Extremes all;
  for (const Extremes& block : state.wait_for(room, blocks)) all = all + block;
  return all;
}

template Reacted react_cells(const FluidState<float>&, const Step&, Slots, const ChemistrySettings&, const TableEntry*,
                             const Illumination&);
template Reacted react_cells(const FluidState<double>&, const Step&, Slots, const ChemistrySettings&, const TableEntry*,
                             const Illumination&);
template Extremes find_extremes(const FluidState<float>&, int, int);
template Extremes find_extremes(const FluidState<double>&, int, int);

}  // namespace natal::chemistry
