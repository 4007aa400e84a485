#include <algorithm>
#include <array>

#include "exec/launch.hpp"
#include "mesh/movement.hpp"
#include "physics/fluid/fluid.hpp"
#include "physics/fluid/specialised.hpp"
#include "physics/fluid/state.hpp"
#include "physics/source_terms/apply_terms.hpp"
#include "physics/source_terms/source_terms.hpp"

namespace natal {

namespace {

template <class T>
class SourceTermsOf final : public Physics {
 public:
  SourceTermsOf(FluidState<T>& state, const SourceTerms& terms, const Setup& setup)
      : state_(state),
        key_(!terms.heats()            ? "fluid.acceleration"
             : terms.cooling.is_zero() ? "fluid.heating"
                                       : "fluid.cooling"),
        pushes_(terms.pushes()),
        held_(state.device(), &state.stars),
        quantities_(state.device()) {
    const Specialisation wanted = specialisation_of(terms, precision_of<T>);
    const auto uses = [&](int variable) {
      return std::ranges::any_of(wanted.formulas, [&](const Expression& term) { return term.uses(variable); });
    };
    std::vector<int> quantities;
    for (const OutputField& field : expression_fields(state.settings)) {
      const int variable = first_own_variable + int(quantities.size()), member = field.quantity - motion_index;
      quantities.push_back(field.quantity);
      programs_.uses_temperature |= field.quantity == Quantity::temperature && uses(variable);
      if (field.quantity == heat_index || field.quantity == Quantity::temperature ||
          field.quantity == Quantity::sound_speed) {
        programs_.feeds_back[Driven::pressure] |= terms.heating.uses(variable) || terms.cooling.uses(variable);
      } else if (member >= 0 && member < Driven::pressure) {
        programs_.feeds_back[member] = terms.acceleration[member].uses(variable);
      } else if (field.quantity == Quantity::speed) {
        for (int axis = 0; axis < 3; ++axis) programs_.feeds_back[axis] |= terms.acceleration[axis].uses(variable);
      }
    }
    quantities_.assign(quantities);
    programs_.is_heated = !terms.heating.is_zero();
    programs_.is_cooled = !terms.cooling.is_zero();
    for (const int variable : {variable_x, variable_y, variable_z, variable_r}) programs_.uses_place |= uses(variable);
    programs_.quantities = quantities_.data();
    for (int n = 0; const Expression& formula : wanted.formulas) programs_.formulas[n++] = held_.add(formula);
    programs_.temperature_factor = state.settings.temperature_factor;
    programs_.pressure_floor = state.settings.floors.pressure;
    compiled_ = specialise(wanted, state.settings, state.mesh, setup.problem.levels > 0);

    try {
      for (int level = 0; level < state.mesh.levels(); ++level) measure(level);
    } catch (const StepError& error) {
      throw KeyError(key_, fault_at(*error.cell));
    }
    if (!setup.saved.empty()) gains_ = setup.saved.numbers("speed_gains", state.mesh.levels());
  }

  double step_limit(int level) const override {
    if (state_.settings.frozen) return HUGE_VAL;
    return state_.settings.cfl * state_.mesh.geometry().spacing(level).x / gains_.at(level);
  }

  bool try_step(const Step& step) override {
    state_.levels[step.level].report_fastest_signal(apply(step));
    return true;
  }

  void synchronise(int level) override {
    if (!state_.settings.frozen) return;  // moving gas is restricted anyway
    restrict_level(state_.mesh, level + 1, state_.view(level + 1).field, state_.view(level).field);
  }

  void move(int level, const Move& /*move*/) override { measure(level); }
  void save(SavedData& saved) const override { saved.set("speed_gains", gains_); }

 private:
  void measure(int level) { apply({level, state_.levels[level].time_now, state_.levels[level].time_now}); }

  std::string fault_at(const CellAddress& cell) const {
    return "or another source term is not finite, or too abrupt to integrate, at " + cell.text(state_.mesh.geometry());
  }

  /// Returns the fastest signal afterwards.
  double apply(const Step& step) {
    const BlockParts parts(state_.mesh, step.level);
    SourceSpeeds* room = state_.template room_for<SourceSpeeds>(parts.count);
    const auto from_member = [&]<int First>() {
      const ApplyTerms<T, First> body{state_.view(step.level),
                                      programs_,
                                      Grid(state_.mesh.geometry(), step.level),
                                      state_.mesh[step.level].origins.data(),
                                      parts,
                                      step.start,
                                      step.end};
      compiled_ ? compiled_->reduce_groups(parts.count, parts.cells, room, &body)
                : exec::reduce_groups(state_.device(), parts.count, parts.cells, room, body);
    };
    pushes_ ? from_member.template operator()<0>() : from_member.template operator()<Driven::pressure>();
    SourceSpeeds all;
    std::optional<CellAddress> failed;
    for (int n = 0; const SourceSpeeds& part : state_.wait_for(room, parts.count)) {
      all = all + part;
      if (!failed && part.failed_cell >= 0)
        failed = CellAddress::of(state_.mesh, step.level, parts.slot(n), part.failed_cell);
      ++n;
    }
    std::array found{all.signal, all.gain, double(failed.has_value())};
    comm::maximum(found);
    if (found[2] > 0) {
      failed = first_on_any_rank(failed);
      throw StepError(key_ + (' ' + fault_at(*failed)), failed,
                      "see what the terms give for these values, and bound them with min() or max()");
    }
    gains_.resize(std::max<std::size_t>(gains_.size(), step.level + 1));
    gains_[step.level] = found[1];
    return found[0];
  }

  FluidState<T>& state_;
  const char* key_;
  bool pushes_;
  exec::Programs held_;
  exec::Buffer<int> quantities_;
  TermPrograms programs_{};
  std::optional<exec::CompiledKernel> compiled_;
  std::vector<double> gains_;  // by level
};

}  // namespace

Specialisation specialisation_of(const SourceTerms& terms, Precision precision) {
  return {"the source terms",
          "SourceSpeeds",
          std::string("ApplyTerms<") + (precision == Precision::single ? "float, " : "double, ") +
              std::to_string(terms.pushes() ? 0 : Driven::pressure) + ", Compiled>",
          {terms.acceleration.x, terms.acceleration.y, terms.acceleration.z, terms.heating, terms.cooling}};
}

std::unique_ptr<Physics> add_source_terms(const Setup& setup, const SourceTerms& terms) {
  return create_on_gas<SourceTermsOf>(setup, terms, setup);
}

}  // namespace natal
