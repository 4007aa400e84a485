#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "physics/chemistry/integrator.hpp"
#include "physics/chemistry/interstellar/passes.hpp"
#include "physics/chemistry/interstellar/zone.hpp"
#include "physics/chemistry/reaction_loop.hpp"

namespace natal::chemistry::interstellar {

using CellZone = Zone<Network::interstellar>;

/// One cell, taken out of the gas.
struct Sample {
  Primitive<double> w;
  CellZone zone;
  CellZone::Vector y;

  template <class T>
  NATAL_INLINE Sample(const Cells<T>& cells, const Conditions& common, int slot, int cell) : zone{common, {}} {
    const Place place = cells.fluid.place(slot, cell);
    w = cells.fluid.primitive(place);
    cells.fluid.recall_pressure(place, w);
    w = cells.fluid.gas().usable(w);
    zone.hydrogen = cells.hydrogen_per_density * w.density;
    zone.around = surroundings_of(cells.environment, cells.exposures[cells.index(slot, cell)], zone.hydrogen);
    const auto nuclei = [&](int species) { return larger(cells.nuclei(species, slot, cell), 0.0); };
    const double per_nucleus = inverse(nuclei(HI) + nuclei(HII) + nuclei(interstellar_molecules));
    y[CellZone::molecular] = 0.5 * per_nucleus * nuclei(interstellar_molecules);
    y[CellZone::ionic] = per_nucleus * nuclei(HII);
    y[CellZone::warmth] = cells.warmth_per_heat * ratio(w.pressure, w.density);
  }

  NATAL_INLINE void hold_temperature() { zone.neutral = zone.ionised = ratio(y[CellZone::warmth], zone.particles(y)); }
};

/// As ReactCell does for the other networks.
template <class T>
struct React {
  Cells<T> cells;
  Conditions common;
  bool holds_temperature;
  Illumination light;
  double time;

  NATAL_INLINE Reacted operator()(int slot, int cell) const {
    const FluidView<T>& fluid = cells.fluid;
    const auto index = std::int64_t(cells.index(slot, cell));
    Sample gas(cells, common, slot, cell);
    if (holds_temperature) gas.hold_temperature();
    if (light.values != nullptr) illuminate<1>(light, index, fluid.units, time, gas.zone, gas.w);

    if (integrate(gas.zone, gas.y, time) == 0) return {0, index};

    const Place place = fluid.place(slot, cell);
    const auto store = [&](int species, double share) {
      fluid.variable(fluid.first_scalar() + species, place) = T(gas.w.density * share);
    };
    store(HI, larger(1 + CellZone::remainder(gas.y), 0.0));
    store(HII, gas.y[CellZone::ionic]);
    store(interstellar_molecules, 2 * gas.y[CellZone::molecular]);
    gas.w.pressure =
        ratio(gas.zone.temperature(gas.y) * gas.zone.particles(gas.y) * gas.w.density, cells.warmth_per_heat);
    return put_back(fluid, place, gas.w, light.pushes);
  }
};

template <class T>
Reacted react(const FluidState<T>& state, const Cells<T>& cells, const Conditions& common, bool holds_temperature,
              const Illumination& light, double time) {
  const double bytes = (state.layout().variables + 5) * sizeof(T) + sizeof(Exposure);  // read, and written
  // One run of this network fills a multiprocessor, and all of it waits for the slowest cell. That is much of a small
  // level's time.
  const bool by_warps = state.device() == Device::gpu && double(cells.slots.count) * state.block_cells() < 4e6;
  return react_each(state, cells.slots, React<T>{cells, common, holds_temperature, light, time}, bytes,
                    by_warps ? 32 : usual_run);
}

template <class T>
void note_warmth(Device device, const Cells<T>& cells, ThermalResponse* responses) {
  exec::for_each(
      device, cells.slots.count, cells.block_cells(), NATAL_LAMBDA(int group, int cell) {
        const Place place = cells.fluid.place(cells.slots.list[group], cell);
        Primitive<double> w = cells.fluid.primitive(place);
        cells.fluid.recall_pressure(place, w);
        w = cells.fluid.gas().usable(w);
        responses[cells.index(place.slot, cell)].change = float(cells.warmth_per_heat * ratio(w.pressure, w.density));
      });
}

template <class T>
struct FindResponse {
  Cells<T> cells;
  Conditions common;
  double time;
  ThermalResponse* responses;

  NATAL_INLINE void operator()(int group, int cell) const {
    const int slot = cells.slots.list[group];
    ThermalResponse& response = responses[cells.index(slot, cell)];
    Sample gas(cells, common, slot, cell);
    const double before = response.change, after = gas.y[CellZone::warmth], nearby = 1.001 * before;
    const double by_dust = time * common.kelvin_per_erg * larger(cells.environment.metallicity, 1.0) *
                           metals::conductance_factor * gas.zone.hydrogen * std::sqrt(before);
    response = {};
    if (by_dust < 1e-3 || before > 1e5) return;

    double at_nearby = 0, at_start = 0, at_end = 0;  // rates times the step, for the species that it has left
    NATAL_KEEP_ROLLED
    for (int n = 0; n < 3; ++n) {
      CellZone::Vector rates;
      CellZone::Matrix unused;
      gas.y[CellZone::warmth] = n == 0 ? nearby : n == 1 ? before : after;
      gas.zone.template evaluate<false>(gas.y, {}, rates, unused);
      at_nearby = at_start;
      at_start = at_end;
      at_end = time * rates[CellZone::warmth];
    }
    const double change = after - before, tangent = (at_start - at_nearby) / (nearby - before);
    // Reactions and rays may have given heat that those rates do not show, so their mean slope bounds the secant.
    const double secant = larger(
        magnitude(change) < 1e-5 * after ? tangent : smaller(at_start / change - 1, (at_start - at_end) / change), 0.0);
    response = {float(change / after), float(secant), float(larger(tangent, secant))};
  }
};

template <class T>
void find_responses(Device device, const Cells<T>& cells, const Conditions& common, double time,
                    ThermalResponse* responses) {
  exec::for_each(device, cells.slots.count, cells.block_cells(), FindResponse<T>{cells, common, time, responses});
}

template <class T>
void describe(Device device, const Cells<T>& cells, const Conditions& common) {
  const exec::Timed timed("carbon and dust",
                          {(9.0 * sizeof(T) + sizeof(Exposure) + 40) * cells.slots.count * cells.block_cells()});
  exec::for_each(
      device, cells.slots.count, cells.block_cells(), NATAL_LAMBDA(int group, int cell) {
        const int slot = cells.slots.list[group];
        Sample sample(cells, common, slot, cell);
        sample.hold_temperature();
        const Mixture<double> gas = sample.zone.mixture(sample.y);
        const double per_carbon = inverse(cells.environment.metallicity * metals::carbon);
        const Description& fields = cells.fields;
        const std::size_t n = cells.index(slot, cell);
        fields.carbon[n] = per_carbon * gas.carbon;
        fields.ionised_carbon[n] = per_carbon * gas.ionised_carbon;
        fields.monoxide[n] = per_carbon * gas.monoxide;
        fields.ultraviolet[n] = gas.around.ultraviolet;
        if (fields.dust_temperature != nullptr) fields.dust_temperature[n] = dust_temperature(gas);
      });
}

template Reacted react(const FluidState<float>&, const Cells<float>&, const Conditions&, bool, const Illumination&,
                       double);
template Reacted react(const FluidState<double>&, const Cells<double>&, const Conditions&, bool, const Illumination&,
                       double);
template void note_warmth(Device, const Cells<float>&, ThermalResponse*);
template void note_warmth(Device, const Cells<double>&, ThermalResponse*);
template void find_responses(Device, const Cells<float>&, const Conditions&, double, ThermalResponse*);
template void find_responses(Device, const Cells<double>&, const Conditions&, double, ThermalResponse*);
template void describe(Device, const Cells<float>&, const Conditions&);
template void describe(Device, const Cells<double>&, const Conditions&);

}  // namespace natal::chemistry::interstellar
