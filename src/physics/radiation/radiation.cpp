#include "physics/radiation/radiation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "comm/totals.hpp"
#include "mesh/movement.hpp"
#include "physics/chemistry/interstellar/ultraviolet_band.hpp"
#include "physics/fluid/fluid.hpp"
#include "physics/radiation/light_speed.hpp"
#include "physics/radiation/passes.hpp"
#include "physics/stars/star.hpp"

namespace natal::radiation {
namespace {

/// The first component of G, which a mirror turns round.
constexpr int flux_index = 1;

template <class T>
struct BandOnLevel {
  BandOnLevel(const Mesh& mesh, int level, const Layout& layout)
      : now(mesh.device(), layout), before(mesh.device(), layout), fluxes(mesh, level, layout) {}

  Field<T> now;
  Field<T> before;  ///< the step's start, for the level above to interpolate from
  FluxRegister<T> fluxes;
};

template <class T>
struct RadiationLevel {
  explicit RadiationLevel(Field<float> medium) : medium(std::move(medium)) {}

  std::deque<BandOnLevel<T>> bands;
  Field<float> medium;  ///< set anew in each step
  double time_before = 0, time_now = 0;
};

struct Fault {
  CellAddress cell;
  int kind;  ///< as Findings::fault
};

template <class T>
class Radiation final : public Physics, public chemistry::UltravioletBand {
 public:
  Radiation(FluidState<T>& gas, const Setup& setup)
      : gas_(gas),
        mesh_(gas.mesh),
        others_(setup.others),
        settings_(setup.problem.get<Settings>()),
        light_speed_(settings_.light_speed_is_given ? settings_.light_speed
                                                    : setup.saved.number_or("light_speed", settings_.light_speed)),
        layout_(Layout::of(mesh_.geometry(), Moments::size)),
        dust_temperature_(cell_fields().emplace_back("dust_temperature", mesh_, setup.checkpoint)),
        push_speeds_(setup.saved.has("push_speeds") ? setup.saved.numbers("push_speeds") : SavedData::Numbers{}),
        owed_heat_(gas.device()),
        inflow_faults_(exec::host_memory_for(gas.device()), 1),
        held_(gas.device()),
        quantities_(gas.device()),
        sources_(gas.device()),
        first_source_(gas.device()) {
    *inflow_faults_.data() = {};
    std::vector<int> quantities;
    for (const OutputField& field : output_fields(gas.settings)) quantities.push_back(field.quantity);
    quantities_.assign(quantities);
    for (const Band& band : settings_.bands) {
      programs_.push_back(compile(band));
      first_stage_.emplace_back(gas.device(), layout_);
    }
    for (int level = 0; level < mesh_.levels(); ++level) begin(level, setup);
  }

  /// The force of a source is not known until its light has spread, so the steps start short.
  void start(double /*time*/) override {
    if (push_speeds_.empty()) push_speeds_.push_back(point_sources().empty() ? 0 : light_speed_ / 2);
  }

  double step_limit(int level) const override {
    // A flux correction puts a whole step's error into one layer of cells, which the finer level then interpolates
    // from. That is unstable once light crosses four cells in a step.
    constexpr int most_under_finer = 6;
    const int most =
        mesh_.has(level + 1) ? std::min(settings_.most_substeps, most_under_finer) : settings_.most_substeps;
    const double by_force = gas_.settings.frozen ? HUGE_VAL : light_speed_ / push_speed(level);
    return std::min<double>(most, by_force) * longest_substep(level);
  }

  /// The radiation never refuses a step, so it waits until that is certain, and needs no copy to go back to.
  void commit_step(const Step& step) override {
    const int level = step.level;
    RadiationLevel<T>& own = levels_[level];
    const BlockSources sources = sources_by_block(mesh_, level, point_sources());
    sources_.assign(sources.list);
    first_source_.assign(sources.first);
    if (mesh_.has(level + 1)) keep_start(level, step.start);
    const auto* reactions = settings_.has_dust() ? others_.find<chemistry::ThermalResponses>() : nullptr;
    if (const chemistry::ThermalResponse* responses = reactions != nullptr ? reactions->thermal_responses() : nullptr) {
      owed_heat_.resize(std::size_t(mesh_[level].blocks) * layout_.cells());
      balance_with_chemistry(mesh_, level, matter(level), responses, step.length());
    }

    const int count = std::max(1, int(std::ceil(step.length() / longest_substep(level) - 1e-6)));
    const auto time = [&](int n) { return n == count ? step.end : step.start + step.length() * n / count; };
    for (int n = 0; n < count; ++n) take_substep({level, time(n), time(n + 1)}, n == 0);
    own.time_before = step.start;
    own.time_now = step.end;
    for (BandOnLevel<T>& band : own.bands) band.fluxes.close_step(1, 1, 0);
    if (mesh_.has(level + 1)) fill_ghost_zones(level, step.end);

    const auto [found, fault] = gather(level, update_medium(level, step.end, true));
    refuse_bad_inflow(step.end);
    if (fault) {
      throw StepError(fmt::format("{} {}, at t = {:g}", key_of(*fault), complaint(*fault), step.end), fault->cell,
                      fault->kind == 0 ? "lower time.cfl" : "bound the opacity with min() or max()");
    }
    gas_.levels[level].report_fastest_signal(found.signal_speed);
    if (level >= int(push_speeds_.size())) push_speeds_.resize(level + 1, push_speed(level));
    push_speeds_[level] = std::max(found.push_speed, push_speeds_[level] / 2);
    warn_if_too_slow(found.speed_to_exceed, step.end);
  }

  void synchronise(int level) override {
    for (int band = 0; band < bands(); ++band) {
      levels_[level].bands[band].fluxes.correct(levels_[level + 1].bands[band].fluxes, now(level, band));
      restrict_level(mesh_, level + 1, now(level + 1, band), now(level, band));
    }
    if (gas_.settings.frozen)  // moving gas is restricted anyway
      restrict_level(mesh_, level + 1, gas_.view(level + 1).field, gas_.view(level).field);
  }

  void move(int level, const Move& move) override {
    // Levels that have been synchronised since their last step have stale ghost zones.
    const double time = levels_[level - 1].time_now;
    for (int below = 0; below < level; ++below) {
      if (levels_[below].time_now == time) fill_ghost_zones(below, time);
    }
    RadiationLevel<T>& own = level_at(level, time);
    for (int band = 0; band < bands(); ++band) {
      Field<T>& moved = first_stage_[band];
      moved.fit(mesh_[level]);
      move_level(mesh_, move, now(level, band), coarser(level, band, time), moved.on(mesh_[level]));
      own.bands[band].now.assign(moved, mesh_[level]);
    }
  }

  void report(Report& report) const override {
    for (int band = 0; band < bands(); ++band) {
      ExactSum total;
      for (int level = 0; level < mesh_.levels(); ++level) {
        const int blocks = mesh_[level].blocks;
        auto* room = gas_.template room_for<double>(blocks);
        sum_energy(mesh_, level, now(level, band).data, room);
        for (int slot = 0; const double sum : gas_.wait_for(room, blocks)) {
          if (mesh_.is_leaf(level, slot++)) total.add(sum * mesh_.geometry().cell_volume(level));
        }
      }
      report.emplace_back(settings_.bands[band].name + "_energy", comm::totals<1>({total})[0]);
    }
  }

  chemistry::BandEnergy ultraviolet_energy(int level) const override {
    return {bands() > ultraviolet ? now(level, ultraviolet).data : nullptr, std::size_t(layout_.values())};
  }

  void save(SavedData& saved) const override {
    saved.set_number("light_speed", light_speed_);
    saved.set("push_speeds", push_speeds_);
  }

  std::vector<BlockArray> saved_arrays() const override {
    std::vector<BlockArray> arrays;
    arrays.reserve(bands());
    for (int band = 0; band < bands(); ++band) arrays.push_back(array_of(band));
    return arrays;
  }

  std::vector<SnapshotField> snapshot_fields() const override {
    std::vector<SnapshotField> fields;
    for (int band = 0; band < bands(); ++band) {
      const std::string name = settings_.bands[band].name + "_energy";
      fields.push_back({name, name, [this, band](int level, Precision precision) -> const void* {
                          Field<T>& scratch = first_stage_[band];
                          scratch.fit(mesh_[level]);
                          sample_energy(mesh_, level, now(level, band).data, precision, scratch.data());
                          return scratch.data();
                        }});
    }
    return fields;
  }

 private:
  /// All that shines in the coming step, the same on all ranks.
  std::vector<PointSource> point_sources() const {
    std::vector<PointSource> sources = settings_.sources;
    const auto* stars = settings_.starlight ? others_.find<StarList>() : nullptr;
    for (const Star& star : stars != nullptr ? stars->all() : std::span<const Star>{}) {
      if (star.luminosity > 0) sources.push_back({star.position, {star.luminosity}});
    }
    return sources;
  }

  double push_speed(std::size_t level) const { return push_speeds_[std::min(level, push_speeds_.size() - 1)]; }
  int bands() const { return int(settings_.bands.size()); }
  FieldView<T> now(int level, int band) const { return levels_[level].bands[band].now.on(mesh_[level]); }

  BlockArray array_of(int band) const {
    return {settings_.bands[band].name + "_moments", precision_of<T>, std::size_t(layout_.values()),
            [this, band](int level) { return now(level, band).data; }};
  }

  double longest_substep(int level) const {
    const Double3 aspect = mesh_.geometry().aspect();
    const double cfl = std::min(gas_.settings.cfl, mesh_.geometry().dimensions == 3 ? 0.3 : 0.4);
    return cfl * mesh_.geometry().spacing(level).x / (std::max({aspect.x, aspect.y, aspect.z}) * light_speed_);
  }

  BandPrograms compile(const Band& band) {
    const auto add = [&](const std::optional<Expression>& formula) {
      return formula ? held_.add(*formula) : Program{};
    };
    const Program extinction = add(band.extinction.formula);
    return {.extinction = extinction,
            .absorption = band.absorption.key == band.extinction.key ? extinction : add(band.absorption.formula),
            .inflow_energy = held_.add(band.inflow_energy),
            .outside_energy = held_.add(band.outside_energy),
            .initial_energy = add(band.initial_energy),
            .reduced_flux = held_.add(band.reduced_flux)};
  }

  Matter<T> matter(int level) const {
    Matter<T> matter{.gas = gas_.view(level),
                     .medium = levels_[level].medium.on(mesh_[level]),
                     .dust_temperature = dust_temperature_.on(level),
                     .owed_heat = owed_heat_.size() > 0 ? owed_heat_.data() : nullptr,
                     .quantities = quantities_.data(),
                     .grid = Grid(mesh_.geometry(), level),
                     .origins = mesh_[level].origins.data(),
                     .temperature_factor = gas_.settings.temperature_factor,
                     .root_spacing = mesh_.geometry().spacing(0).x,
                     .light_speed = light_speed_,
                     .dust_to_gas = settings_.dust_to_gas,
                     .has_dust = settings_.has_dust(),
                     .frozen = gas_.settings.frozen,
                     .bands = bands(),
                     .programs = {}};
    std::ranges::copy(programs_, matter.programs);
    return matter;
  }

  /// Makes the level if it is new, and sets its clock.
  RadiationLevel<T>& level_at(int level, double time) {
    if (level == int(levels_.size())) {
      levels_.emplace_back(Field<float>(mesh_.device(), Layout::of(mesh_.geometry(), Medium::variables(bands()))));
      for (int band = 0; band < bands(); ++band) levels_.back().bands.emplace_back(mesh_, level, layout_);
    }
    levels_[level].time_before = levels_[level].time_now = time;
    return levels_[level];
  }

  /// Bands that the checkpoint lacks start from the problem.
  void begin(int level, const Setup& setup) {
    RadiationLevel<T>& own = level_at(level, setup.time);
    BandPools<T> pools{};
    int restored = 0;
    for (int band = 0; band < bands(); ++band) {
      own.bands[band].now.fit(mesh_[level]);
      pools.of[band] = own.bands[band].now.data();
      if (setup.checkpoint == nullptr || !setup.checkpoint->has_array(array_of(band).name)) continue;
      setup.checkpoint->read_array(array_of(band), mesh_, level, pools.of[band]);
      ++restored;
    }
    auto* room = gas_.template room_for<Findings>(mesh_[level].blocks);
    set_start(mesh_, level, matter(level), pools, restored, setup.time, room);
    if (const std::optional<Fault> fault = gather(level, room).second) {
      const std::string place = fault->cell.text(mesh_.geometry());
      if (fault->kind == 0) throw KeyError("initial.radiation_temperature", "is negative or not finite at " + place);
      throw KeyError("initial.reduced_flux", "must have a length of 1 at most, but does not at " + place);
    }
    if (const std::optional<Fault> fault = gather(level, update_medium(level, setup.time, false)).second)
      throw KeyError(key_of(*fault), complaint(*fault));
  }

  Coarser<T> coarser(int level, int band, double time) const {
    if (level == 0) return {};
    const RadiationLevel<T>& below = levels_[level - 1];
    if (time == below.time_now) return {now(level - 1, band)};
    return {now(level - 1, band), below.bands[band].before.data(),
            T((time - below.time_before) / (below.time_now - below.time_before))};
  }

  void fill_ghost_zones(int level, int band, const FieldView<T>& field, double time) const {
    HaloFill<T>(mesh_, level, field, coarser(level, band, time), flux_index).finish();
    set_walls(mesh_, level, matter(level), band, field, time, inflow_faults_.data());
  }

  void fill_ghost_zones(int level, double time) const {
    for (int band = 0; band < bands(); ++band) fill_ghost_zones(level, band, now(level, band), time);
  }

  void keep_start(int level, double time) {
    fill_ghost_zones(level, time);
    for (BandOnLevel<T>& band : levels_[level].bands) {
      band.before.fit(mesh_[level]);
      exec::copy_within(exec::memory_of(mesh_.device()), band.before.data(), band.now.data(),
                        sizeof(T) * mesh_[level].slots * layout_.values());
    }
  }

  /// Returns where the device will put each block's findings.
  const Findings* update_medium(int level, double time, bool finds_speeds) {
    Field<float>& medium = levels_[level].medium;
    medium.fit(mesh_[level]);
    auto* room = gas_.template room_for<Findings>(mesh_[level].blocks);
    BandPools<T> pools{};
    for (int band = 0; band < bands(); ++band) pools.of[band] = now(level, band).data;
    set_medium<T>(mesh_, level, matter(level), time, pools, finds_speeds, room);
    const FieldView<float> below = level > 0 ? levels_[level - 1].medium.on(mesh_[level - 1]) : FieldView<float>{};
    HaloFill<float>(mesh_, level, medium.on(mesh_[level]), {below}, 0).finish();
    return room;
  }

  /// Heun's method with an implicit exchange after each stage: IMEX PD-ARS (He, Wibking & Krumholz
  /// 2024). The second stage starts from the mean of the start and the first, so the gas takes half of the first
  /// change.
  void take_substep(const Step& substep, bool is_first) {
    const int level = substep.level;
    update_medium(level, substep.start, false);
    for (const bool is_second : {false, true}) {
      BandPools<T> results{};
      for (int band = 0; band < bands(); ++band) {
        first_stage_[band].fit(mesh_[level]);
        const FieldView<T> start = now(level, band), first = first_stage_[band].on(mesh_[level]);
        const FieldView<T>& input = is_second ? first : start;
        FluxRegister<T>& fluxes = levels_[level].bands[band].fluxes;
        fluxes.stage(1);  // close_step() needs it to have its size
        results.of[band] = is_second ? start.data : first.data;
        fill_ghost_zones(level, band, input, is_second ? substep.end : substep.start);
        transport<T>(mesh_, level,
                     {.band = band,
                      .input = input,
                      .output = results.of[band],
                      .medium = levels_[level].medium.on(mesh_[level]),
                      .is_second = is_second,
                      .dt = substep.length(),
                      .light_speed = light_speed_,
                      .records = fluxes.stage(0),
                      .starts_records = is_first && !is_second,
                      .sources = sources_.data(),
                      .first_source = first_source_.data()});
      }
      exchange(mesh_, level, matter(level), results, (is_second ? 0.5 : 1) * substep.length(), is_second ? 1 : 0.5);
    }
  }

  /// The speeds of a level on all ranks, and its first fault.
  std::pair<Findings, std::optional<Fault>> gather(int level, const Findings* room) const {
    Findings all;
    std::optional<Fault> own;
    for (int slot = 0; const Findings& block : gas_.wait_for(room, mesh_[level].blocks)) {
      all = all + block;
      if (!own && block.faulty_cell >= 0) own = {CellAddress::of(mesh_, level, slot, block.faulty_cell), block.fault};
      ++slot;
    }
    std::array most{all.signal_speed, all.speed_to_exceed, all.push_speed, own ? -double(comm::rank()) : -HUGE_VAL};
    comm::maximum(most);
    if (std::isinf(most[3])) return {{most[0], most[1], most[2]}, {}};
    Fault first = own.value_or(Fault{});
    comm::broadcast_bytes(&first, sizeof first, int(-most[3]));
    return {{most[0], most[1], most[2]}, first};
  }

  /// The device must have caught up.
  void refuse_bad_inflow(double time) const {
    if (settings_.inflow_key.empty()) return;
    std::array found{double(inflow_faults_.data()->energy), double(inflow_faults_.data()->flux)};
    comm::maximum(found);
    if (found[0] == 0 && found[1] == 0) return;
    const std::string key = found[0] > 0 ? settings_.inflow_key : "initial.reduced_flux";
    throw StepError(fmt::format("{} {} beyond an inflow wall, by t = {:g}", key,
                                found[0] > 0 ? "is negative or not finite" : "is longer than 1 or not finite", time),
                    {}, fmt::format("bound {} with min() or max()", key));
  }

  /// The next two are for the faults that set_medium() finds.
  std::string key_of(const Fault& fault) const {
    for (int band = 0; band < bands(); ++band) {
      if (fault.kind == Medium::extinction(band)) return settings_.bands[band].extinction.key;
      if (fault.kind == Medium::absorption(band)) return settings_.bands[band].absorption.key;
    }
    return "radiation_energy";
  }

  std::string complaint(const Fault& fault) const {
    return (fault.kind == 0 ? "is not finite at " : "is negative or not finite at ") +
           fault.cell.text(mesh_.geometry());
  }

  void warn_if_too_slow(double speed_to_exceed, double time) {
    const bool suffices = light_speed_ >= std::min(least_margin * speed_to_exceed, 0.999 * speed_of_light);
    if (suffices || gas_.settings.frozen || std::exchange(has_warned_, true) || !comm::is_root()) return;
    fmt::print(stderr,
               "warning: radiation.light_speed = {:.3g} is too low at t = {:g}, where the radiation lags behind the "
               "gas; raise it to {:.3g} or more\n",
               light_speed_, time, std::min(default_margin * speed_to_exceed, speed_of_light));
  }

  FluidState<T>& gas_;
  const Mesh& mesh_;
  const PhysicsList& others_;
  const Settings settings_;
  const double light_speed_;
  const Layout layout_;
  CellField& dust_temperature_;
  SavedData::Numbers push_speeds_;  // by level, as Findings has them; the last is for all finer ones too
  exec::Buffer<double> owed_heat_;  // of the level that is taking a step
  exec::Buffer<InflowFaults> inflow_faults_;
  exec::Programs held_;
  std::vector<BandPrograms> programs_;
  exec::Buffer<int> quantities_;
  exec::Buffer<SpreadSource> sources_;
  exec::Buffer<int> first_source_;
  std::deque<RadiationLevel<T>> levels_;
  mutable std::deque<Field<T>> first_stage_;  // by band, for all levels; samples and regrids borrow it between steps
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<Physics> add_radiation(const Setup& setup) { return create_on_gas<Radiation>(setup, setup); }

double bytes_per_cell(const Settings& settings, const Problem& problem) {
  const int bands = int(settings.bands.size()), copies = problem.levels > 0 ? 3 : 2;
  return double(bytes_of(problem.precision) * bands * copies * Moments::size +
                sizeof(float) * Medium::variables(bands) + sizeof(double));
}

}  // namespace natal::radiation
