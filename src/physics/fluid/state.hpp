#pragma once

#include <deque>
#include <span>

#include "comm/world.hpp"
#include "exec/host_results.hpp"
#include "exec/programs.hpp"
#include "mesh/field.hpp"
#include "mesh/flux_register.hpp"
#include "physics/fluid/settings.hpp"
#include "physics/fluid/view.hpp"

namespace natal {

/// The gas on one level. Three copies serve the stages, interpolation in time, and a stage or step that is redone.
template <class T>
struct FluidLevel {
  FluidLevel(const Mesh& mesh, int level, const Layout& layout)
      : now(mesh.device(), layout),
        before(mesh.device(), layout),
        middle(mesh.device(), layout),
        acceleration(mesh.device(), Layout::of(mesh.geometry(), 3)),
        gravity(mesh.device(), Layout::of(mesh.geometry(), 3)),
        fluxes(mesh, level, layout),
        edge_integrals(mesh, level, Layout::of(mesh.geometry(), 0, true)) {}

  Field<T> now, before, middle;
  double time_now = 0, time_before = 0;
  /// Physics that changes the gas calls one of these three, alike on all ranks. The first is for one that has found all
  /// cells sound, and the second for one that has changed only some. After the third the gas examines them itself.
  void report_fastest_signal(double fastest) { speed = fastest; }
  void report_faster_signal(double fastest) { speed = larger(speed, fastest); }
  void report_unexamined_change() { needs_examining = true; }

  bool needs_examining = false;
  double speed = 0;                  ///< the fastest signal on any rank, as Stage::speeds has it
  double speed_ceiling = 0;          ///< above this, the fastest cells may be outliers
  std::int64_t outlier_mixings = 0;  ///< how often outliers have been mixed, which moves mass

  Field<T> acceleration, gravity;  ///< external, and the gas's own, times dx along x; without data if there is none
  double fall_speed = 0;           ///< the speed that the largest external acceleration gives over a cell
  FluxRegister<T> fluxes;
  FluxRegister<T> edge_integrals;  ///< with a magnetic field; see flux_correction.hpp
};

/// Two states whose mean is that of the stages of the last step, weighted as their fluxes were; the first is the step's
/// start. Likewise two sets of mass fluxes, if FluidSettings::kept_mass_fluxes() is 2. They last until the step is
/// finished.
template <class T>
struct StageAverages {
  FieldView<T> states[2], mass_fluxes[2];
};

template <class T>
class StageTerm;

/// InitialState on the device.
struct InitialPrograms {
  Program density, pressure;
  Vec3<Program> velocity, magnetic_field, vector_potential;
  const Program* scalars;
};

/// For reductions that find a maximum of numbers that are not negative.
struct Largest {
  double value = 0;
  NATAL_INLINE Largest operator+(Largest other) const { return {larger(value, other.value)}; }
};

/// Everything that the gas kernels share.
template <class T>
struct FluidState : exec::HostResults {
  FluidState(const Mesh& mesh, const FluidSettings& settings, const Units& units)
      : HostResults(mesh.device()),
        mesh(mesh),
        settings(settings),
        units(units),
        stars(mesh.device()),
        programs(mesh.device(), &stars),
        scalar_programs(mesh.device()),
        inverse_weights(mesh.device(), settings.inverse_weights) {
    const InitialState& start = settings.earlier ? settings.earlier->initial : settings.initial;
    std::vector<Program> scalars;
    scalars.reserve(start.scalars.size());
    for (const auto& scalar : start.scalars) scalars.push_back(programs.add(scalar));
    scalar_programs.assign(scalars);
    initial = {programs.add(start.density),        programs.add(start.pressure),         programs.add(start.velocity),
               programs.add(start.magnetic_field), programs.add(start.vector_potential), scalar_programs.data()};
    acceleration = programs.add(settings.acceleration);
  }

  Device device() const { return mesh.device(); }
  Layout layout() const { return settings.layout(mesh.geometry()); }
  int entropy() const { return settings.dual_energy ? layout().variables - 1 : 0; }
  int block_cells() const { return volume(mesh.geometry().block); }

  template <class Real>
  GasConstants<Real> constants() const {
    const double gamma = settings.gamma, sound_speed = settings.sound_speed / units.velocity;
    const bool shares_axes = settings.axis_cfl > 0;
    return {Real(gamma),
            Real(gamma - 1),
            Real(gamma > 1 ? 1 / (gamma - 1) : 0),
            Real(sound_speed),
            Real(square(sound_speed)),
            Real(settings.stiffening_density > 0 ? units.density() / settings.stiffening_density : 0),
            Real(settings.stiff_gamma),
            0,
            Real(shares_axes ? settings.cfl / settings.axis_cfl : 1),
            Real(shares_axes ? 1.0 / mesh.geometry().dimensions : 0)};
  }

  FluidView<T> view(int level, const Field<T>& copy) const {
    return {copy.on(mesh[level]),     constants<double>(), settings.scheme.ideal, units,
            mesh.geometry().aspect(), entropy(),           settings.species,      inverse_weights.data()};
  }
  FluidView<T> view(int level) const { return view(level, levels[level].now); }

  /// Waits for a kernel's results, and returns the largest on any rank.
  double largest(const Largest* room, std::size_t count) const {
    Largest all;
    for (const Largest& one : wait_for(room, count)) all = all + one;
    return comm::maximum(all.value);
  }

  const Mesh& mesh;
  const FluidSettings settings;
  const Units units;
  std::deque<FluidLevel<T>> levels;  ///< a level that vanishes keeps its buffers
  StageAverages<T> stage_averages{};
  std::vector<const StageTerm<T>*> stage_terms;  ///< other physics may add its own; see stage/general.hpp
  std::vector<bool> is_new_scalar;               ///< whether each was set from the problem, and not from a checkpoint

  exec::StarPlaces stars;
  exec::Programs programs;
  exec::Buffer<Program> scalar_programs;
  exec::Buffer<double> inverse_weights;
  InitialPrograms initial;
  Vec3<Program> acceleration;
};

}  // namespace natal
