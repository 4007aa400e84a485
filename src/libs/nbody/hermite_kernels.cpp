// Hermite's scheme with a step for each body. The host keeps the timetable; the bodies stay on the device.

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/error.hpp"
#include "exec/launch.hpp"
#include "libs/nbody/block_steps.hpp"
#include "libs/nbody/hermite.hpp"
#include "libs/nbody/integrator.hpp"
#include "libs/nbody/pair_sums.hpp"
#include "libs/nbody/units.hpp"

namespace natal::nbody {
namespace {

struct TimedBody {
  Body body;
  Pull pull;
  std::int64_t ticks;  ///< its time within the leg
};

/// A time within a leg.
struct Moment {
  std::int64_t ticks;
  double tick, leg_start;

  NATAL_INLINE double since(std::int64_t earlier) const { return double(ticks - earlier) * tick; }
};

template <class Law>
void predict(Device device, const exec::Buffer<TimedBody>& all, Inputs<Law> sources, const Units& units, Moment now) {
  using Real = typename Law::Real;
  const TimedBody* bodies = all.data();
  exec::for_each(
      device, 1, int(all.size()), NATAL_LAMBDA(int, int n) {
        const Body body = predicted(bodies[n].body, bodies[n].pull, now.since(bodies[n].ticks));
        const Double3 place = units.scaled_position(body.position, now.leg_start + now.since(0));
        const Double3 velocity = units.scaled_velocity(body.velocity);
        Row<Real, Law::inputs> row;
        row.at[mass] = Real(body.mass * units.per_mass);
        for (int axis = 0; axis < 3; ++axis) {
          row.at[position + axis] = Real(place[axis]);
          row.at[Law::velocity + axis] = Real(velocity[axis]);
          if constexpr (Law::has_remainder) row.at[Law::remainder + axis] = Real(place[axis] - Real(place[axis]));
        }
        sources.set(n, row);
      });
}

/// Ends the steps of `targets` at `now`, and says how long each wants its next. A trial leaves the bodies as they were.
template <class Law>
void correct(Device device, TimedBody* bodies, Targets targets, Outputs<Law> sums, const Units& units, Moment now,
             double accuracy, bool trial, double* wanted) {
  constexpr double epsilon = std::numeric_limits<typename Law::Real>::epsilon();
  exec::for_each(
      device, 1, targets.count, NATAL_LAMBDA(int, int n) {
        const auto sum = sums.total(n);
        const Pull pull{units.acceleration * sum.vector(Law::acceleration), units.jerk * sum.vector(Law::jerk)};
        TimedBody& timed = bodies[targets[n]];
        const double dt = now.since(timed.ticks);
        wanted[n] = wanted_step(timed.pull, pull, dt, accuracy, epsilon * units.acceleration * sum.at[Law::gross_pull]);
        // The end of a leg is the start of the next.
        if (!trial) timed = {corrected(timed.body, timed.pull, pull, dt), pull, now.ticks % BlockSteps::leg_ticks};
      });
}

/// Softened bodies never need a shorter step. Those that coincide but for their rounding would ask for one.
double shortest_step(std::span<const Body> bodies, const Settings& settings, double accuracy) {
  if (settings.softening == 0) return 0;
  double mass = 0, squared_speed = 0;
  for (const Body& body : bodies) {
    const Double3 v = body.velocity - bodies[0].velocity;
    mass += body.mass;
    squared_speed = std::max(squared_speed, dot(v, v));
  }
  return 0.05 * settings.softening * std::sqrt(accuracy / (squared_speed + 2 * settings.G * mass / settings.softening));
}

template <class Real>
class Hermite : public Integrator {
  using Law = AccelerationAndJerk<Real>;

 public:
  Hermite(std::span<const Body> bodies, const Settings& settings)
      : device_(device_of(settings.rung)),
        count_(int(bodies.size())),
        longest_(settings.dt > 0 ? settings.dt : HUGE_VAL),
        accuracy_(settings.accuracy > 0 ? settings.accuracy : default_accuracy(settings.precision)),
        shortest_(shortest_step(bodies, settings, accuracy_)),
        units_(bodies, settings),
        bodies_(device_),
        due_on_device_(device_),
        answers_(exec::host_memory_for(device_), bodies.size()),
        sources_(device_, count_),
        sums_(device_, settings.across_ranks),
        due_(count_) {
    std::vector<TimedBody> timed(count_);
    for (int n = 0; n < count_; ++n) timed[n] = {bodies[n], {}, 0};
    bodies_.assign(timed);
    std::iota(due_.begin(), due_.end(), 0);
    step_due_bodies(0, false);  // a step of no length finds the first pulls
  }

  void start_leg(double duration) override {
    leg_start_ += std::exchange(duration_, duration);
    timetable_.start(duration, longest_);
    if (wanted_.empty()) find_first_steps();
    for (int body = 0; body < count_; ++body) schedule(body);
  }

  void step(std::int64_t count) override {
    for (; count > 0 && timetable_.now() < BlockSteps::leg_ticks; --count) {
      timetable_.advance(due_);
      step_due_bodies(timetable_.now(), false);
      for (std::size_t n = 0; n < due_.size(); ++n) {
        wanted_[due_[n]] = answers_.data()[n];
        schedule(due_[n]);
      }
      work.steps += 1;
      work.interactions += double(due_.size()) * count_;
    }
  }

  double time_left() const override { return double(BlockSteps::leg_ticks - timetable_.now()) * timetable_.tick(); }

  std::vector<Body> bodies() const override {
    const Moment now = moment(timetable_.now() % BlockSteps::leg_ticks);
    std::vector<Body> result(count_);
    std::ranges::transform(bodies_.to_host(), result.begin(), [&](const TimedBody& timed) {
      return predicted(timed.body, timed.pull, now.since(timed.ticks));
    });
    return result;
  }

  std::vector<Vec3<float>> places(double unit) const override {
    return sources_.places(count_, 1 / (units_.per_length * unit));
  }

 private:
  Moment moment(std::int64_t ticks) const { return {ticks, timetable_.tick(), leg_start_}; }

  void step_due_bodies(std::int64_t ticks, bool trial) {
    due_on_device_.assign(due_);
    const Targets targets{due_on_device_.data(), 0, int(due_.size())};
    predict<Law>(device_, bodies_, sources_.columns(), units_, moment(ticks));
    const auto sums = sums_({sources_.columns(), count_, targets, Real(units_.softening_squared)});
    correct<Law>(device_, bodies_.data(), targets, sums, units_, moment(ticks), accuracy_, trial, answers_.data());
    exec::synchronise(device_);
  }

  /// Tries ever shorter steps until each body has one that it would take again. A rule from the acceleration and jerk
  /// alone would fail where either is zero, as in a cold or symmetric start.
  void find_first_steps() {
    wanted_.resize(count_);
    for (std::int64_t ticks = BlockSteps::leg_ticks; ticks > 0 && !due_.empty(); ticks /= 4) {
      step_due_bodies(ticks, true);
      const double dt = moment(ticks).since(0);
      for (std::size_t n = 0; n < due_.size(); ++n) wanted_[due_[n]] = answers_.data()[n] >= dt ? dt : 0;
      std::erase_if(due_, [&](int body) { return wanted_[body] > 0; });
    }
  }

  void schedule(int body) {
    if (timetable_.schedule(body, std::max(wanted_[body], shortest_))) return;
    throw RunError("body " + std::to_string(body + 1) +
                   " needs a step below 1e-18 of the run, as when bodies collide; " + "give them a softening length");
  }

  Device device_;
  int count_;
  double longest_, accuracy_, shortest_;
  Units units_;
  exec::Buffer<TimedBody> bodies_;
  exec::Buffer<int> due_on_device_;
  exec::Buffer<double> answers_;  ///< the step that each due body wants next
  Sources<Law> sources_;
  PairSums<Law> sums_;
  BlockSteps timetable_;
  std::vector<int> due_;
  std::vector<double> wanted_;
  double leg_start_ = 0, duration_ = 0;
};

}  // namespace

std::unique_ptr<Integrator> make_hermite(std::span<const Body> bodies, const Settings& settings) {
  if (settings.precision == Precision::single) return std::make_unique<Hermite<float>>(bodies, settings);
  return std::make_unique<Hermite<double>>(bodies, settings);
}

}  // namespace natal::nbody
