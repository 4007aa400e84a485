#include "physics/chemistry/chemistry.hpp"

#include <fmt/format.h>

#include <deque>
#include <optional>

#include "physics/chemistry/cells.hpp"
#include "physics/chemistry/interstellar/medium.hpp"
#include "physics/chemistry/interstellar/thermal_response.hpp"
#include "physics/chemistry/rate_table.hpp"

namespace natal {
namespace {

template <class T>
void check_start(const FluidState<T>& state, int level) {
  constexpr double rounding = 1e-5, densest = 1e-3;
  // The neutral atoms come last, since by default they are what the others leave.
  for (const bool sums : {false, true}) {
    for (int species = state.settings.species.count - 1; species >= 0; --species) {
      if (!state.is_new_scalar[species]) continue;
      const chemistry::Extremes own = chemistry::find_extremes(state, level, species);
      std::array found{own.negative, own.fraction, own.mismatch, own.density};
      comm::maximum(found);
      const auto [negative, fraction, mismatch, density] = found;
      const std::string key = "initial." + state.settings.scalars[species];
      if (density > densest) {
        throw KeyError("initial.density",
                       fmt::format("reaches {:g}, but with [chemistry] it is in g/cm^3, up to {:g}", density, densest));
      }
      if (negative > 0 || fraction > 1 + rounding)
        throw KeyError(key, fmt::format("must be from 0 to 1, but reaches {:g}", negative > 0 ? -negative : fraction));
      if (sums && fraction > 0 && mismatch > rounding) {
        throw KeyError(
            key, fmt::format("and the other species of its element must add up to 1, but miss it by {:g}", mismatch));
      }
    }
  }
}

template <class T>
class Chemistry final : public Physics, public chemistry::ThermalResponses {
 public:
  Chemistry(FluidState<T>& state, const ChemistrySettings& settings, const Setup& setup)
      : state_(state),
        settings_(settings),
        others_(setup.others),
        table_(state.device(), chemistry::tabulate(settings)) {
    for (int level = 0; level < state.mesh.levels(); ++level) check_start(state, level);
    list_leaves();
    if (settings.is_interstellar()) medium_.emplace(state, setup, table_.data(), cell_fields());
  }

  void start(double time) override {
    light_ = others_.find<Illuminator>();
    time_ = time;
    if (medium_) medium_->start(others_);
  }

  double step_limit(int level) const override { return medium_ && level == 0 ? medium_->step_limit(time_) : HUGE_VAL; }

  /// The integrator takes its own substeps, so no step is too long.
  bool try_step(const Step& step) override {
    const Illumination light = light_ != nullptr ? light_->illumination(step.level) : Illumination{};
    const chemistry::Reacted reacted =
        medium_ ? medium_->react(step, leaves(step.level), light)
                : chemistry::react_cells(state_, step, leaves(step.level), settings_, table_.data(), light);
    std::array found{reacted.speed, reacted.failed_cell < 0 ? -1.0 : comm::rank()};
    comm::maximum(found);
    if (found[1] >= 0) fail(step, reacted.failed_cell, int(found[1]));
    state_.levels[step.level].report_faster_signal(found[0]);
    return true;
  }

  void commit_step(const Step& step) override {
    if (medium_) medium_->describe(step.level, leaves(step.level));
  }

  const chemistry::ThermalResponse* thermal_responses() const override {
    return medium_ ? medium_->responses() : nullptr;
  }

  void finish_root_step(const Step& step) override { time_ = step.end; }

  void finish_regrid(int base) override {
    list_leaves();
    if (medium_) medium_->finish_regrid(base);
  }

 private:
  Slots leaves(int level) const { return {leaves_[level].data(), int(leaves_[level].size())}; }

  /// Covered blocks are left alone: no ray reaches them, and their children's means will replace them.
  void list_leaves() {
    const Mesh& mesh = state_.mesh;
    for (int level = 0; level < mesh.levels(); ++level) {
      std::vector<int> slots;
      for (int slot = 0; slot < mesh[level].blocks; ++slot) {
        if (mesh.is_leaf(level, slot)) slots.push_back(slot);
      }
      if (level == int(leaves_.size())) leaves_.emplace_back(mesh.device());
      leaves_[level].assign(slots);
    }
  }

  [[noreturn]] void fail(const Step& step, std::int64_t index, int teller) const {
    const Mesh& mesh = state_.mesh;
    const int cells = state_.block_cells();
    CellAddress cell;
    if (comm::rank() == teller) cell = CellAddress::of(mesh, step.level, int(index / cells), int(index % cells));
    comm::broadcast_bytes(&cell, sizeof cell, teller);
    throw StepError(fmt::format("the chemistry cannot meet chemistry.tolerance at {}, at t = {:g}",
                                cell.text(mesh.geometry()), step.start),
                    cell, "raise chemistry.tolerance, and look for a jump in the heating or cooling at these values");
  }

  FluidState<T>& state_;
  const ChemistrySettings settings_;
  const PhysicsList& others_;
  const Illuminator* light_ = nullptr;
  exec::Buffer<chemistry::TableEntry> table_;
  std::deque<exec::Buffer<int>> leaves_;
  std::optional<chemistry::interstellar::Medium<T>> medium_;
  double time_ = 0;
};

}  // namespace

std::unique_ptr<Physics> react(const Setup& setup, const ChemistrySettings& settings) {
  return create_on_gas<Chemistry>(setup, settings, setup);
}

}  // namespace natal
