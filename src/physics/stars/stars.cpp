#include "physics/stars/stars.hpp"

#include <fmt/format.h>

#include "mesh/walls.hpp"
#include "physics/fluid/state.hpp"
#include "physics/stars/accretion.hpp"
#include "physics/stars/feedback.hpp"
#include "physics/stars/merging.hpp"
#include "physics/stars/multiples.hpp"
#include "physics/stars/orbits.hpp"
#include "physics/stars/properties.hpp"
#include "physics/stars/protostar.hpp"
#include "physics/stars/threshold.hpp"
#include "physics/stars/wind.hpp"

namespace natal {

Stars::Stars(const Setup& setup)
    : mesh_(setup.mesh),
      others_(setup.others),
      fluid_(*setup.others.find<Fluid>()),
      places_(std::visit([](auto* gas) -> exec::StarPlaces& { return gas->stars; }, fluid_.state())),
      particles_(setup.others.find<Particles>()),
      settings_(setup.problem.get<StarSettings>()),
      top_level_(setup.problem.levels),
      index_(Device::cpu),
      zones_(mesh_, index_),
      survey_zones_(mesh_, index_),
      pull_(mesh_, fluid_.settings().gravitational_constant, setup.problem.get<GravitySettings>().boundary),
      mutual_pull_(mesh_.device(), pull_.law(mesh_.device()).table),
      formation_(mesh_.device()),
      steps_(top_level_ + 1),
      members_(settings_),
      time_(setup.time) {
  index_.update(mesh_);
  if (particles_ != nullptr)
    particles_->more_gravity = [this](int level, const FieldView<double>& field) {
      pull_.add_to(level, stars_, field);
    };
  if (!setup.saved.empty()) {
    next_id_ = double(setup.saved.integer("next_id"));
    most_mass_ = setup.saved.number("mass_bound");
    stars_ = load_stars(setup.saved);
    members_.load(setup.saved, stars_);
    start_evolution();
    offer_places();
    return;
  }
  next_id_ = particles_ != nullptr ? double(particles_->id_limit()) : 0;
  for (const Body& body : settings_.listed.read(mesh_.geometry(), "stars")) {
    if (body.mass == 0)
      throw KeyError(settings_.listed.file.empty() ? "stars.bodies" : "stars.file",
                     fmt::format("gives a star without mass, as number {} of its list", stars_.size() + 1));
    stars_.push_back({.id = next_id_++,
                      .mass = body.mass,
                      .position = body.position,
                      .velocity = body.velocity,
                      .birth_time = setup.time,
                      .accretes = double(settings_.efficiency == 0)});
  }
  start_evolution();
  offer_places();
}

void Stars::offer_places() {
  const Geometry& geometry = mesh_.geometry();
  Double3 period = geometry.upper - geometry.lower;
  for (int axis = 0; axis < 3; ++axis) period[axis] *= geometry.periodic(axis);
  places_.take_from([this] { return StarTree::of(stars_)->boxes(); }, period);
}

/// For listed stars, and for those of a run that continues with other keys.
void Stars::start_evolution() {
  for (Star& star : stars_) {
    if (star.exploded != 0 || star.sampled_mass > 0) continue;
    if (!settings_.protostars) star.phase = star.radius = star.luminosity = 0;
    if (settings_.protostars && star.accretes != 0 && phase_of(star) == ProtostarPhase::before_collapse)
      start_protostar(star);
    if (settings_.samples_imf && star.accretes == 0) members_.draw(star, time_);
  }
}

void Stars::evolve(const Step& step) {
  time_ = step.end;
  // A sink's gain is not in proportion to a step that is cut short, and its light lasts through the next, longer one.
  const double weight = fluid_.settings().frozen ? 1 : 2 * step.length() / fluid_.step_limit(step.level);
  for (Star& star : stars_) {
    if (fluid_.settings().frozen) star.accretion_rate = 0;
    if (star.exploded != 0) star.radius = star.luminosity = 0;
    if (!settings_.protostars || star.accretes == 0) continue;
    const double before = star.luminosity;
    evolve_protostar(star, step.length());
    if (weight < 1) star.luminosity = std::lerp(before, star.luminosity, weight);
  }
}

void Stars::start(double /*time*/) {
  gravity_ = others_.find<Gravity>();
  if (most_mass_ > 0) return;
  most_mass_ = fluid_.totals().mass + (particles_ != nullptr ? particles_->mass() : 0);
  for (const Star& star : stars_) most_mass_ += settings_.returns_mass() ? star.mass : 0;
  most_mass_ *= 1e6;  // for what may flow in
}

void Stars::save(SavedData& saved) const {
  saved.set_integer("next_id", std::int64_t(next_id_));
  saved.set_number("mass_bound", most_mass_);
  save_stars(stars_, saved);
  if (settings_.samples_imf) members_.save(saved);
}

void Stars::report(Report& report) const {
  Gain all;
  for (const Star& star : stars_) all = all + Gain::at({0, 0, 0}, star.mass, star.mass * star.velocity);
  report.insert(report.end(), {{"stars", stars_.size()},
                               {"star_mass", all.mass},
                               {"star_momentum_x", all.momentum.x},
                               {"star_momentum_y", all.momentum.y},
                               {"star_momentum_z", all.momentum.z}});
}

double Stars::longest_edge(int level) const {
  const Double3 dx = mesh_.geometry().spacing(level);
  return std::max({dx.x, dx.y, dx.z});
}

nbody::Settings Stars::orbit_settings() const {
  return {.G = fluid_.settings().gravitational_constant,
          .softening = settings_.softening * longest_edge(top_level_),
          .accuracy = 1e-3,
          .rung = nbody::best_rung(mesh_.device())};
}

/// Whether it did so little in the last step that it needs no refinement.
bool Stars::is_idle(const Star& star) const {
  return settings_.refine_rate > 0 && star.accretion_rate < settings_.refine_rate &&
         !(settings_.winds && wind_of(settings_, star, members_.of(star)).rate > 0);
}

/// An idle sink counts again where the level's gas would feed it.
std::vector<Double3> Stars::places_to_refine(int level) {
  std::vector<Double3> points;
  for (const Star& star : stars_) {
    if (!is_idle(star)) points.push_back(star.position);
  }
  const std::vector<Star*> idle = choose(stars_, [&](const Star& star) { return is_idle(star); });
  survey_zones_.move_to(level);
  const std::vector<double> rates = bondi_hoyle_rates(
      {mesh_, settings_, fluid_.settings(), GasCells(fluid_, level), {}, survey_zones_, steps_[level]}, idle);
  for (std::size_t n = 0; n < idle.size(); ++n) {
    if (rates[n] >= settings_.refine_rate) points.push_back(idle[n]->position);
  }
  return points;
}

void Stars::flag_for_refinement(int level, double /*time*/, RefinementFlags& flags) {
  const std::vector<Double3> points = places_to_refine(level);
  const double radius = settings_.reach() * longest_edge(top_level_) + longest_edge(level);
  std::vector<Zone> zones;
  find_zones(mesh_, index_, level, points, radius, zones);
  for (const Zone& zone : zones) {
    if (zone.rank == comm::rank()) flags[zone.slot] |= 1U << no_direction;
  }
}

/// No star outruns the margin of refinement, and no gas falls far towards one in a step.
double Stars::step_limit(int level) const {
  const double dx = longest_edge(level);
  double squared_speed = 0;
  const auto allow_for = [&](Double3 velocity, double mass) {
    squared_speed =
        std::max({squared_speed, dot(velocity, velocity), fluid_.settings().gravitational_constant * mass / (2 * dx)});
  };
  const Multiples multiples(stars_, pull_.law(Device::cpu), orbit_settings());
  for (int n = 0; n < int(stars_.size()); ++n) allow_for(multiples.velocity(n), stars_[n].mass);
  for (const std::vector<int>& group : multiples.groups()) {
    double mass = 0;
    for (const int n : group) mass += stars_[n].mass;
    allow_for(multiples.velocity(group[0]), mass);
  }
  return std::min(std::min(fluid_.settings().cfl, 0.4) * dx / std::sqrt(squared_speed), wind_step_limit(level));
}

/// Quiet gas allows a step in which a wind would act as one blast. So the steps start at the time in which the first
/// wind crosses a cell, and grow with its age until the gas that it has stirred limits them.
double Stars::wind_step_limit(int level) const {
  if (!settings_.winds || fluid_.settings().frozen) return HUGE_VAL;
  for (const Star& star : stars_) {
    const Wind wind = wind_of(settings_, star, members_.of(star));
    if (wind.rate > 0)
      return std::max(fluid_.settings().cfl * longest_edge(level) / wind.speed, 0.25 * star.wind_mass / wind.rate);
  }
  return HUGE_VAL;
}

/// A star that has outlived its age through a step is waiting for something else, such as refinement, and is no event.
double Stars::next_event(double time) const {
  double first = HUGE_VAL;
  if (fluid_.settings().frozen) return first;
  if (settings_.samples_imf) return members_.next_death(time);
  if (!settings_.supernovae) return first;
  const auto& code = settings_.supernova_energy.code();
  const Program energy{code.data(), int(code.size())};  // it need not be valid before the star is due
  for (const Star& star : stars_) {
    if (star.exploded != 0) continue;
    const double due = star.birth_time + amount(settings_.supernova_age, star.mass, "supernova_age");
    if ((due > time || star.birth_time == time) && energy([&](int, int) { return star.mass; }) > 0)
      first = std::min(first, due);
  }
  return first;
}

void Stars::commit_step(const Step& step) {
  steps_[step.level] = step;
  if (mesh_.has(step.level + 1)) return;
  drift(step);
  Multiples multiples(stars_, pull_.law(Device::cpu), orbit_settings());
  multiples.hold(stars_);
  kick(step);
  if (fluid_.settings().frozen) {
    multiples.release(stars_);
  } else {
    trade_mass(step, multiples);
  }
  evolve(step);
  places_.refresh();
}

/// A level's leaves trade their impulse with the stars when those have caught up with it.
void Stars::synchronise(int level) {
  Multiples multiples(stars_, pull_.law(Device::cpu), orbit_settings());
  multiples.hold(stars_);
  kick(steps_[level]);
  multiples.release(stars_);
}

void Stars::bring_all_inside() {
  const Geometry& geometry = mesh_.geometry();
  const auto has_met_wall = [&](const Star& star) {
    Double3 position = star.position;
    for (int axis = 0; axis < 3; ++axis)
      position[axis] = geometry.periodic(axis) ? geometry.lower[axis] : position[axis];
    return !is_inside(geometry, position);
  };
  if (std::ranges::any_of(stars_, has_met_wall))
    Multiples(stars_, pull_.law(Device::cpu), orbit_settings()).meet_walls(stars_, geometry);
  for (Star& star : stars_) {
    if (!bring_inside(geometry, star.position, star.velocity)) star.mass = 0;
  }
  if (std::erase_if(stars_, [](const Star& star) { return !(star.mass > 0); }) > 0) members_.forget_all_but(stars_);
}

void Stars::drift(const Step& step) {
  const auto half_kick = [&](double time) {
    for (Star& star : stars_) {
      for (int axis = 0; axis < 3; ++axis) {
        star.velocity[axis] +=
            0.5 * step.length() *
            fluid_.settings().acceleration[axis]({star.position.x, star.position.y, star.position.z, time});
      }
    }
  };
  if (fluid_.settings().accelerated()) half_kick(step.start);
  try {
    advance_orbits(stars_, step.length(), pull_.law(Device::cpu), orbit_settings(), mutual_pull_);
  } catch (const std::runtime_error& error) {
    if (settings_.softening > 0) throw;
    throw StepError(std::string("the stars' orbits failed: ") + error.what(), {}, "set stars.softening above 0");
  }
  bring_all_inside();
  if (fluid_.settings().accelerated()) half_kick(step.end);
}

void Stars::kick(const Step& step) {
  if (stars_.empty()) return;
  pull_.kick(step.level, step.length(), GasCells(fluid_, step.level), fluid_.settings().frozen,
             particles_ != nullptr ? particles_->density(step.level) : nullptr, most_mass_, stars_);
}

/// A field at the limit cannot hold up gas that falls about as fast, so the sink eats what the limit adds.
void Stars::warn_of_low_alfven_limit(const std::vector<Star*>& sinks, double time) {
  constexpr double safe_share = 0.8;
  const FluidSettings& fluid = fluid_.settings();
  if (has_warned_ || !comm::is_root() || !fluid.scheme.magnetised || fluid.floors.alfven_speed == 0) return;
  const double radius = settings_.accretion_radius * longest_edge(top_level_);
  for (const Star* sink : sinks) {
    const double escape_speed = std::sqrt(2 * fluid.gravitational_constant * sink->mass / radius);
    if (escape_speed <= safe_share * fluid.floors.alfven_speed) continue;
    fmt::print(
        stderr,
        "warning: at t = {:g}, gas falls into sink {:.0f} at {:.3g}, so the mass that the Alfven limit of {:.3g} "
        "adds can feed it; see added_mass in the history, and raise fluid.alfven_limit\n",
        time, sink->id, escape_speed, fluid.floors.alfven_speed);
    has_warned_ = true;
    return;
  }
}

/// The multiples come held, and are released.
void Stars::trade_mass(const Step& step, const Multiples& multiples) {
  const FluidSettings& fluid = fluid_.settings();
  const double per_squared_sound = jeans_density(1, fluid.gravitational_constant, longest_edge(top_level_));
  const bool isothermal = !fluid.scheme.ideal && fluid.stiffening_density == 0;
  const double fixed =
      settings_.density > 0 || !isothermal ? settings_.density : per_squared_sound * square(fluid.sound_speed);
  const Scene scene{mesh_, settings_, fluid, GasCells(fluid_, step.level), {fixed, per_squared_sound}, zones_, step};

  if (step.level == top_level_) {
    for (Star& star : settings_.efficiency > 0
                          ? formation_.star_particles(scene)
                          : formation_.sinks(scene, gravity_->potential(step.level), square(fluid_.units().velocity),
                                             pull_.law(mesh_.device()), *StarTree::of(stars_))) {
      star.id = next_id_++;
      if (settings_.samples_imf) members_.draw(star, step.end);
      stars_.push_back(star);
    }
  }
  const std::vector<Star*> sinks = choose(stars_, [](const Star& star) { return star.accretes != 0; });
  if (step.level == top_level_ || settings_.refine_rate == 0) {
    launch_outflows(scene, sinks, accrete(scene, sinks));
    warn_of_low_alfven_limit(sinks, step.end);
  } else {  // all are idle, or the finest level would be there
    for (Star* sink : sinks) sink->accretion_rate = 0;
  }
  blow_winds(scene, stars_, members_);
  multiples.release(stars_);
  explode_supernovae(scene, stars_, members_);
  if (settings_.merge_radius > 0)
    merge_close_pairs(stars_, settings_.merge_radius * longest_edge(top_level_), pull_.law(Device::cpu),
                      fluid.gravitational_constant, settings_.merge_mass);
  bring_all_inside();
}

}  // namespace natal
