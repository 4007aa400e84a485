#include "physics/fluid/fluid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "comm/totals.hpp"
#include "module/particle_density.hpp"
#include "physics/fluid/earlier/start.hpp"
#include "physics/fluid/editing.hpp"
#include "physics/fluid/flux_correction.hpp"
#include "physics/fluid/inflow.hpp"
#include "physics/fluid/initial.hpp"
#include "physics/fluid/measure.hpp"
#include "physics/fluid/new_blocks.hpp"
#include "physics/fluid/poynting.hpp"
#include "physics/fluid/resume.hpp"
#include "physics/fluid/scalar_bounds.hpp"
#include "physics/fluid/stepper.hpp"
#include "physics/fluid/totals.hpp"

namespace natal {
namespace {

void check_divergence(const InitialState& initial, double divergence, Precision precision) {
  if (divergence <= (precision == Precision::single ? 1e-5 : 1e-9)) return;
  const std::string size = fmt::format("|div B| dx reaches {:.2g} of the largest |B|", divergence);
  const Vec3<Expression>& field = initial.magnetic_field;
  if (field.x.is_constant() && field.y.is_constant() && field.z.is_constant()) {
    throw KeyError("initial.vector_potential", "must give a field that is periodic where the mesh is, but " + size);
  }
  throw KeyError("initial.magnetic_field", "has divergence on this mesh: " + size +
                                               "; give initial.vector_potential instead, whose curl has none");
}

template <class T>
class FluidOf final : public Fluid {
 public:
  FluidOf(const Setup& setup, const Units& units)
      : mesh_(setup.mesh),
        others_(setup.others),
        state_(mesh_, setup.problem.get<FluidSettings>(), units),
        repairer_(state_),
        stepper_(state_, repairer_, setup.saved),
        bounds_(state_, setup.saved),
        meter_(state_),
        refine_when_(state_.programs.add(setup.problem.refine_when)),
        weighs_particles_(setup.problem.refine_when.uses(variable_particle_mass)) {
    state_.is_new_scalar.assign(settings().scalars.size(), true);
    if (setup.checkpoint == nullptr) return;
    const SavedData& saved = setup.saved;
    added_mass_ = saved.number("added_mass");
    for (int level = 0; level < mesh_.levels(); ++level) {
      fit(level, setup.time);
      gas(level).speed = saved.numbers("signal_speeds", mesh_.levels())[level];
      gas(level).speed_ceiling = saved.numbers("speed_ceilings", mesh_.levels())[level];
    }
    resume_gas(state_, *setup.checkpoint, saved.texts("variables"), setup.time);
    is_new_ = false;
  }

  const FluidSettings& settings() const override { return state_.settings; }
  Precision precision() const override { return precision_of<T>; }
  Units units() const override { return state_.units; }
  CellAddress last_failure() const override { return repairer_.last_failure; }

  void set_initial_state() override {
    for (int level = 0; level < mesh_.levels(); ++level) fit(level, 0);
    if (const auto& from = settings().earlier; from && !earlier_)
      earlier_ = std::make_unique<earlier::Start>(*from, mesh_);
    natal::set_initial_state(state_, earlier_.get());
    if (mesh_.levels() == 1 && !settings().frozen) check_inflow(settings(), mesh_.geometry());
    repairer_.repairs = {};
    for (int level = 0; level < mesh_.levels(); ++level) gas(level).speed = repairer_.settle(level, mesh_[level].all());
    collect_repairs();
    added_mass_ = 0;
  }

  void start(double /*time*/) override {
    earlier_.reset();
    const auto& from = settings().earlier;
    if (std::exchange(is_new_, false))
      check_divergence(from ? from->initial : settings().initial, totals().max_div_b, precision());
  }

  void adopt_edits() override { natal::adopt_edits(*this); }

  double step_limit(int level) const override {
    if (settings().frozen) return std::numeric_limits<double>::infinity();
    const double speed = std::max(state_.levels[level].speed, state_.levels[level].fall_speed);
    return settings().cfl * mesh_.geometry().spacing(level).x / (speed * state_.units.velocity);
  }

  /// The step's start stays in `before`, so that it can be taken back whatever other physics has done since.
  bool try_step(const Step& step) override {
    FluidLevel<T>& own = gas(step.level);
    speed_before_step_ = own.speed;
    if (settings().frozen) {
      finish_deferred_totals();
      const std::size_t bytes = std::size_t(mesh_[step.level].slots) * state_.layout().values() * sizeof(T);
      exec::copy_within(exec::memory_of(mesh_.device()), own.before.data(), own.now.data(), bytes);
      own.time_now = step.end;
      return true;
    }
    const std::optional<double> fastest =
        stepper_.try_step(step, bounds_.watch(), [this] { finish_deferred_totals(); });
    if (!fastest) return false;
    std::swap(own.now, own.before);
    own.time_before = step.start;
    own.time_now = step.end;
    own.speed = *fastest;
    bounds_.enforce(step.level, mesh_[step.level].all(), false, repairer_.repairs);
    return true;
  }

  void discard_step(const Step& step) override {
    FluidLevel<T>& own = gas(step.level);
    std::swap(own.now, own.before);
    own.time_now = own.time_before = step.start;
    own.speed = speed_before_step_;
  }

  void commit_step(const Step& step) override {
    if (!settings().frozen) stepper_.commit_step(step);
  }

  void finish_step(const Step& step) override {
    if (only_reacts() && mesh_.has(step.level + 1)) fill_ghost_zones(step.level);
    if (settings().frozen) return;
    const Floors& floors = settings().floors;
    if (std::exchange(gas(step.level).needs_examining, false) || floors.any()) examine(step.level);
    repairer_.slow_outliers(step.level);
    if (mesh_.has(step.level + 1)) stepper_.fill_ghost_zones(step.level, gas(step.level).now, step.end);
  }

  void synchronise(int level) override {
    if (only_reacts()) restrict_level(mesh_, level + 1, field(level + 1), field(level));
    if (settings().frozen) return;
    correct_fluxes(state_, level);
    if (stepper_.poynting() == Poynting::edges) match_corrected_poynting_flux(state_, level);
    restrict_level(mesh_, level + 1, field(level + 1), field(level));
    gas(level).speed = repairer_.settle(level, mesh_[level].all(), &gas(level).before);
    repairer_.slow_outliers(level, &gas(level).before);
    bounds_.enforce(level, mesh_[level].corrected_blocks(), true, repairer_.repairs);
  }

  void finish_root_step(const Step& step) override {
    collect_repairs();
    if (added_mass_ > tolerable_mass_) warn_of_added_mass(step.end);
  }

  void flag_for_refinement(int level, double /*time*/, RefinementFlags& flags) override {
    const double* particles = weighs_particles_ ? others_.find<ParticleDensity>()->density(level) : nullptr;
    finish_deferred_totals();
    fill_ghost_zones(level);
    flag_cells(state_, level, refine_when_, particles, flags);
  }

  void move(int level, const Move& move) override {
    const double time = gas(level - 1).time_now;
    const bool existed = move.fresh.count < mesh_[level].blocks;
    const double old_speed = comm::maximum(existed ? gas(level).speed : 0);
    Field<T>&old = gas(level).now, &moved = gas(level).middle;
    moved.fit(mesh_[level]);
    move_level(mesh_, move, old.on(mesh_[level]), stepper_.coarser(level, time), moved.on(mesh_[level]));
    std::swap(old, moved);
    fit(level, time);
    share_heat_in_new_blocks(state_, level, move.fresh);
    if (old_speed == 0) gas(level).speed_ceiling = 0;
    gas(level).speed = std::max(old_speed, repairer_.settle(level, move.fresh));
    if (mesh_.has(level + 1)) stepper_.fill_ghost_zones(level, gas(level).now, time);
  }

  Totals totals() const override {
    finish_deferred_totals();
    meter_.start(false);
    return with_repairs(meter_.finish());
  }

  std::shared_ptr<DeferredTask> totals_later(std::function<void(const Totals&)> use) const override {
    finish_deferred_totals();
    meter_.start(!settings().frozen);
    auto task = std::make_shared<DeferredTask>([this, use = std::move(use)] { use(with_repairs(meter_.finish())); });
    deferred_totals_ = task;
    return task;
  }

  const void* sample(int level, int quantity, Precision precision) const override {
    void* scratch = state_.levels[level].middle.data();  // idle between steps, and four numbers a cell or more
    if (precision == Precision::single) sample_field(state_, level, quantity, static_cast<float*>(scratch));
    if (precision == Precision::double_) sample_field(state_, level, quantity, static_cast<double*>(scratch));
    return scratch;
  }

  std::vector<SnapshotField> snapshot_fields() const override {
    std::vector<SnapshotField> fields;
    for (const OutputField& field : output_fields(settings())) {
      const auto values = [this, n = field.quantity](int level, Precision wanted) { return sample(level, n, wanted); };
      fields.push_back({field.name, field.stored_name, values});
    }
    return fields;
  }

  std::vector<BlockArray> saved_arrays() const override {
    return {{state_array, precision(), std::size_t(state_.layout().values()),
             [this](int level) { return state_.levels[level].now.data(); }}};
  }

  void save(SavedData& saved) const override {
    saved.set("variables", settings().variable_names());
    saved.set_number("root_of_density_unit", state_.units.root_density);
    saved.set_number("velocity_unit", state_.units.velocity);
    saved.set_number("added_mass", added_mass_);
    SavedData::Numbers speeds, ceilings;
    for (int level = 0; level < mesh_.levels(); ++level) {
      speeds.push_back(state_.levels[level].speed);
      ceilings.push_back(state_.levels[level].speed_ceiling);
    }
    saved.set("signal_speeds", speeds);
    saved.set("speed_ceilings", ceilings);
    stepper_.save(saved);
    bounds_.save(saved);
  }

  void finish_deferred_totals() const override {
    if (const auto task = deferred_totals_.lock()) task->finish();
  }

  void fill_ghost_zones(int level) override { stepper_.fill_ghost_zones(level, gas(level).now, ghost_time(level)); }

  void examine(int level) override { gas(level).speed = repairer_.settle(level, mesh_[level].all()); }

  std::variant<FluidState<float>*, FluidState<double>*> state() override { return &state_; }

 private:
  FluidLevel<T>& gas(int level) {
    while (level >= int(state_.levels.size()))
      state_.levels.emplace_back(mesh_, int(state_.levels.size()), state_.layout());
    return state_.levels[level];
  }

  FieldView<T> field(int level) const { return state_.view(level).field; }

  bool only_reacts() const { return settings().frozen && settings().species.count > 0; }

  /// Frozen gas has one state for all times.
  double ghost_time(int level) { return gas(settings().frozen && level > 0 ? level - 1 : level).time_now; }

  /// Sizes a level's copies. One that has the right size keeps its values.
  void fit(int level, double time) {
    for (Field<T>* copy : {&gas(level).now, &gas(level).before, &gas(level).middle}) copy->fit(mesh_[level]);
    gas(level).time_now = gas(level).time_before = time;
    if (!settings().accelerated()) return;
    gas(level).acceleration.fit(mesh_[level]);
    set_acceleration(state_, level, time);
  }

  Totals with_repairs(Totals totals) const {
    totals.repaired_cells = mended_ + floored_;
    totals.floored_cells = floored_;
    totals.added_mass = added_mass_;
    return totals;
  }

  void collect_repairs() {
    const Repairs repairs = std::exchange(repairer_.repairs, {});
    std::array counts{repairs.conservative, repairs.floored};
    comm::sum(counts);
    mended_ = counts[0];
    floored_ = counts[1];
    if (floored_ > 0) added_mass_ += comm::totals<1>({repairs.added_mass})[0];
  }

  /// Gas that a floor adds can fall away and be replaced without end, as beside a sink.
  void warn_of_added_mass(double time) {
    constexpr double tolerable_share = 0.05;
    const double mass = totals().mass;
    tolerable_mass_ = tolerable_share * mass;
    if (added_mass_ <= tolerable_mass_) return;
    tolerable_mass_ = HUGE_VAL;
    if (!comm::is_root()) return;
    fmt::print(stderr,
               "warning: by t = {:g}, floors have added {:.0f}% as much mass as the gas has; see added_mass in the "
               "history, and {}\n",
               time, 100 * added_mass_ / mass,
               settings().floors.alfven_speed > 0 ? "raise fluid.alfven_limit" : "lower fluid.density_floor");
  }

  const Mesh& mesh_;
  const PhysicsList& others_;
  FluidState<T> state_;
  Repairer<T> repairer_;
  Stepper<T> stepper_;
  ScalarBounds<T> bounds_;
  mutable TotalsMeter<T> meter_;
  mutable std::weak_ptr<DeferredTask> deferred_totals_;
  std::unique_ptr<earlier::Start> earlier_;  // until the first mesh is made
  Program refine_when_;
  bool weighs_particles_, is_new_ = true;
  double speed_before_step_ = 0;
  std::int64_t mended_ = 0, floored_ = 0;
  double added_mass_ = 0;
  double tolerable_mass_ = 0;  // the gas is weighed again when floors have added more
};

}  // namespace

std::unique_ptr<Fluid> Fluid::create(const Setup& setup) {
  const Units units = setup.checkpoint == nullptr
                          ? Units::choose(setup.problem.get<FluidSettings>(), setup.mesh.geometry())
                          : Units{setup.saved.number("root_of_density_unit"), setup.saved.number("velocity_unit")};
  if (setup.problem.precision == Precision::single) return std::make_unique<FluidOf<float>>(setup, units);
  return std::make_unique<FluidOf<double>>(setup, units);
}

Report Totals::report() const {
  return {{"mass", mass},
          {"momentum_x", momentum.x},
          {"momentum_y", momentum.y},
          {"momentum_z", momentum.z},
          {"energy", energy},
          {"kinetic_energy", kinetic_energy},
          {"magnetic_energy", magnetic_energy},
          {"max_div_b", max_div_b},
          {"repaired_cells", repaired_cells},
          {"floored_cells", floored_cells},
          {"added_mass", added_mass}};
}

Report Totals::last_columns() const {
  return {{"angular_momentum_x", angular_momentum.x},
          {"angular_momentum_y", angular_momentum.y},
          {"angular_momentum_z", angular_momentum.z},
          {"max_density", max_density},
          {"mach", mach}};
}

}  // namespace natal
