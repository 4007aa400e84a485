#include "physics/chemistry/interstellar/medium.hpp"

namespace natal::chemistry::interstellar {

template <class T>
Medium<T>::Medium(const FluidState<T>& state, const Setup& setup, const TableEntry* table,
                  std::deque<CellField>& fields)
    : state_(state),
      chemistry_(setup.problem.get<ChemistrySettings>()),
      settings_(setup.problem.get<Settings>()),
      common_(common_conditions(chemistry_, table, state.settings.gamma)),
      carbon_(fields.emplace_back("CI", setup.mesh, setup.checkpoint)),
      ionised_carbon_(fields.emplace_back("CII", setup.mesh, setup.checkpoint)),
      monoxide_(fields.emplace_back("CO", setup.mesh, setup.checkpoint)),
      ultraviolet_(fields.emplace_back("ultraviolet", setup.mesh, setup.checkpoint)),
      dust_temperature_(settings_.has_own_dust ? &fields.emplace_back("dust_temperature", setup.mesh, setup.checkpoint)
                                               : nullptr),
      is_described_(setup.checkpoint != nullptr && setup.checkpoint->has_array(carbon_.name())),
      exposures_(state.device()),
      responses_(state.device()) {
  for (int axis = 0; axis < 3; ++axis) {
    if (settings_.shielding == Shielding::columns && is_lit(setup.mesh.geometry(), axis))
      axes_.emplace_back(setup.mesh, axis);
  }
}

template <class T>
void Medium<T>::start(const PhysicsList& others) {
  band_ = others.find<UltravioletBand>();
  if (std::exchange(is_described_, true)) return;
  for (int level = 0; level < state_.mesh.levels(); ++level) {
    expose(level, state_.mesh[level].all());
    describe(level, state_.mesh[level].all());
  }
}

/// The shielding is held through a step, and must keep up with the molecules that form.
template <class T>
double Medium<T>::step_limit(double time) const {
  constexpr double shortest = 100 * cgs::year, share_of_age = 0.1;
  if (!state_.settings.frozen || settings_.shielding == Shielding::none) return HUGE_VAL;
  return std::max(shortest, share_of_age * time);
}

template <class T>
Reacted Medium<T>::react(const Step& step, Slots slots, const Illumination& light) {
  expose(step.level, slots);
  const Cells<T> gas = cells(step.level, slots);
  const bool shares_heat = !settings_.has_own_dust && common_.kelvin_per_erg > 0;
  if (shares_heat) {
    responses_.resize(exposures_.size());
    responses_.zero();
    note_warmth(state_.device(), gas, responses_.data());
  }
  const Reacted reacted = interstellar::react(
      state_, gas, common_, chemistry_.thermal == ChemistrySettings::Thermal::held, light, step.length());
  if (shares_heat) find_responses(state_.device(), gas, common_, step.length(), responses_.data());
  return reacted;
}

template <class T>
void Medium<T>::describe(int level, Slots slots) {
  interstellar::describe(state_.device(), cells(level, slots), common_);
}

template <class T>
void Medium<T>::finish_regrid(int base) {
  for (WallColumns& axis : axes_) axis.plan_above(base);
}

template <class T>
Cells<T> Medium<T>::cells(int level, Slots slots) {
  const auto values = [level](const CellField* field) { return field != nullptr ? field->on(level).data : nullptr; };
  return {.fluid = state_.view(level),
          .slots = slots,
          .hydrogen_per_density = chemistry_.hydrogen_per_gram() * state_.units.density(),
          .warmth_per_heat = square(state_.units.velocity) / (chemistry_.hydrogen_per_gram() * cgs::boltzmann),
          .environment = {chemistry_.metallicity, settings_.cosmic_rays, settings_.velocity_gradient,
                          settings_.has_own_dust},
          .fields = {values(&carbon_), values(&ionised_carbon_), values(&monoxide_), values(&ultraviolet_),
                     values(dust_temperature_)},
          .exposures = exposures_.data()};
}

template <class T>
void Medium<T>::expose(int level, Slots slots) {
  exposures_.resize(std::size_t(state_.mesh[level].blocks) * state_.block_cells());
  const Cells<T> gas = cells(level, slots);
  const auto sky = [&](double share) {
    return Sky{float(share), float(settings_.ultraviolet), float(chemistry_.metallicity),
               float(settings_.cosmic_ray_column)};
  };
  shine_locally(state_.device(), gas, sky(axes_.empty() ? 1 : 0),
                settings_.shielding == Shielding::none ? 0 : settings_.shielding_length,
                band_ != nullptr ? band_->ultraviolet_energy(level) : BandEnergy{});
  for (WallColumns& axis : axes_) axis.shine(level, gas, sky(0.5 / double(axes_.size())));
}

template class Medium<float>;
template class Medium<double>;

}  // namespace natal::chemistry::interstellar
