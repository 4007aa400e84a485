#include "gravity/gravity.hpp"

#include <algorithm>
#include <cstring>
#include <numbers>

#include "comm/totals.hpp"
#include "gravity/coupling.hpp"
#include "gravity/poisson.hpp"
#include "mesh/movement.hpp"

namespace natal {
namespace {

struct GravityLevel {
  explicit GravityLevel(Device device)
      : values_before(device), ghosts_before(device), defect(device), boundary_start(device), boundary_end(device) {}

  exec::Buffer<double> values_before, ghosts_before;  // the potential at the start of the last step
  exec::Buffer<double> defect;                        // the source less the joint solution's Laplacian
  exec::Buffer<double> boundary_start, boundary_end;  // the ghosts at the two ends of `parent`
  Step parent{};
  Attraction attraction;
};

void copy(exec::Buffer<double>& to, const exec::Buffer<double>& from) {
  to.resize(from.size());
  exec::copy_within(to.memory(), to.data(), from.data(), from.size() * sizeof(double));
}

template <class T>
class GravityOf final : public Gravity {
 public:
  GravityOf(const Mesh& mesh, FluidState<T>& state, const GravitySettings& settings)
      : mesh_(mesh),
        state_(state),
        settings_(settings),
        source_per_density_(4 * std::numbers::pi * settings.constant * state.units.density() /
                            square(state.units.velocity)),
        poisson_(mesh, settings.isolated) {}

  void start() override { solve_together(0); }

  void restore_level(int level, const double* host_values) override {
    exec::upload(exec::memory_of(mesh_.device()), poisson_[level].values.data(), host_values,
                 stored_level(level).size_bytes());
  }

  void resume(const Notes& notes) override {
    mean_density_ = notes.at("gravity").at(0);
    root_source_ = notes.at("gravity").at(1);
    const auto& series = notes.at("multipoles");
    std::memcpy(static_cast<void*>(&poisson_.multipoles), series.data(),
                std::min(series.size() * sizeof(double), sizeof(Multipoles)));
    poisson_.fill_boundary(0, poisson_[0].ghosts.data());
    poisson_.make_consistent(0, finest());
    adopt_joint_solution(0);
  }

  void save(Notes& notes) const override {
    notes["gravity"] = {mean_density_, root_source_};
    notes["multipoles"].resize(sizeof(Multipoles) / sizeof(double));
    std::memcpy(notes["multipoles"].data(), &poisson_.multipoles, sizeof(Multipoles));
  }

  /// A tenth of a free-fall time, and the time to fall through a Courant number's worth of a cell.
  double step_limit(int level) const override {
    if (state_.settings.frozen) return HUGE_VAL;
    const Attraction& attraction = levels_[level].attraction;
    const double free_fall = std::sqrt(3 * std::numbers::pi /
                                       (32 * settings_.constant * attraction.largest_density * state_.units.density()));
    const double crossing =
        std::sqrt(mesh_.geometry().spacing(level).x / attraction.largest_acceleration) / state_.units.velocity;
    return std::min(0.1 * free_fall, state_.settings.cfl * crossing);
  }

  bool advance(const Step& step) override {
    if (state_.settings.frozen) return true;
    const int level = step.level;
    GravityLevel& own = at(level);
    PoissonGrid& grid = poisson_[level];
    copy(own.values_before, grid.values);
    copy(own.ghosts_before, grid.ghosts);
    if (level > 0) {
      const double fraction = (step.end - own.parent.start) / own.parent.length();
      copy(grid.ghosts, own.boundary_start);
      combine(mesh_.device(), grid.ghosts.size(), grid.ghosts.data(), 1 - fraction, own.boundary_end.data(), fraction);
    }
    set_sources(level, level, mesh_.has(level + 1) ? own.defect.data() : nullptr);
    solve(level, level);
    correct_step(state_, level, step.length(), {grid.shape, own.values_before.data(), own.ghosts_before.data()},
                 grid.potential());
    if (!mesh_.has(level + 1)) return true;

    GravityLevel& finer = at(level + 1);
    finer.parent = step;
    copy(finer.boundary_start, poisson_[level + 1].ghosts);
    copy(finer.boundary_end, finer.boundary_start);
    poisson_.fill_boundary(level + 1, finer.boundary_end.data());
    return true;
  }

  void finish_step(const Step& step) override {
    if (step.level > 0 || !mesh_.has(1))
      at(step.level).attraction = store_acceleration(state_, step.level, poisson_[step.level].potential());
  }

  void finish_root_step(const Step&) override {
    if (mesh_.has(1)) solve_together(0);
  }

  /// New blocks start from their parents' potential.
  void move(int level, const Move& move) override {
    const Layout layout = Layout::of(mesh_.geometry(), 1);
    const FieldView<double> coarse{poisson_[level - 1].values.data(), layout, mesh_[level - 1].neighbours.data()};
    HaloFill<double>(mesh_, level - 1, coarse, {}, -1).finish();
    exec::Buffer<double>& old = at(level).values_before;
    if (level < planned_) std::swap(old, poisson_[level].values);
    poisson_.plan(level);
    planned_ = std::max(planned_, level + 1);
    move_level<double>(mesh_, move, {old.data(), layout, nullptr}, {coarse},
                       {poisson_[level].values.data(), layout, nullptr});
  }

  void finish_regrid(int base) override {
    for (int level = base; level < mesh_.levels(); ++level) poisson_.note_covered(level);
    solve_together(base);
  }

  double potential_energy() const override {
    ExactSum sum;
    for (int level = 0; level < mesh_.levels(); ++level) sum.merge(levels_[level].attraction.density_times_potential);
    return 0.5 * state_.units.pressure() * comm::totals<1>({sum})[0];
  }

  const void* sample(int level, Precision precision) const override {
    void* scratch = state_.levels[level].middle.data();
    const auto scale = [&](auto* to) {
      scale_values(mesh_.device(), mesh_[level].blocks, state_.block_cells(), poisson_[level].values.data(),
                   square(state_.units.velocity), to);
    };
    precision == Precision::single ? scale(static_cast<float*>(scratch)) : scale(static_cast<double*>(scratch));
    return scratch;
  }

  std::span<const double> stored_level(int level) const override {
    return {poisson_[level].values.data(), poisson_[level].cells()};
  }

 private:
  int finest() const { return mesh_.levels() - 1; }

  GravityLevel& at(int level) {
    while (level >= int(levels_.size())) levels_.emplace_back(mesh_.device());
    return levels_[level];
  }

  /// Under periodic gravity the source is the density less its mean.
  double offset(int base, int top) const {
    return poisson_.is_periodic(base) ? mean_density(state_, base, top) : mean_density_;
  }

  void set_sources(int base, int top, const double* defect) {
    const double mean = offset(base, top);
    if (base == 0) mean_density_ = mean;
    const bool walls = base == 0 && settings_.isolated;
    for (int level = base; level <= top; ++level)
      set_source(state_, level, source_per_density_, mean, defect, poisson_[level].source.data());
    if (!walls) return;
    poisson_.multipoles = Multipoles::of(mesh_, poisson_[0].source.data());
    poisson_.fill_boundary(0, poisson_[0].ghosts.data());
  }

  /// A level in a void is held to the root grid's source, and any source to the rounding of the mean density.
  void solve(int base, int top) {
    const double rounding = 1e-15 * source_per_density_ * mean_density_ / settings_.tolerance;
    poisson_.solve(base, top, settings_.tolerance, base == 0 ? rounding : std::max(rounding, root_source_));
    if (base == 0) root_source_ = poisson_.last_source;
  }

  void solve_together(int base) {
    set_sources(base, finest(), nullptr);
    solve(base, finest());
    adopt_joint_solution(base);
  }

  void adopt_joint_solution(int base) {
    for (int level = base; level < mesh_.levels(); ++level) {
      const PoissonGrid& grid = poisson_[level];
      at(level).attraction = store_acceleration(state_, level, grid.potential());
      if (level == finest()) break;
      at(level).defect.resize(grid.cells());
      set_source(state_, level, source_per_density_, offset(level, level), nullptr, grid.source.data());
      find_residual(mesh_.device(), grid.potential(), grid.source.data(), at(level).defect.data());
    }
  }

  const Mesh& mesh_;
  FluidState<T>& state_;
  const GravitySettings settings_;
  const double source_per_density_;
  Poisson poisson_;
  int planned_ = mesh_.levels();  // levels that the solver has had
  std::deque<GravityLevel> levels_;
  double mean_density_ = 0, root_source_ = 0;
};

}  // namespace

std::unique_ptr<Gravity> Gravity::create(const Mesh& mesh, Fluid& fluid, const GravitySettings& settings) {
  const auto make = [&]<class T>(FluidState<T>* state) -> std::unique_ptr<Gravity> {
    return std::make_unique<GravityOf<T>>(mesh, *state, settings);
  };
  return std::visit(make, fluid.state());
}

}  // namespace natal
