#pragma once

#include <span>

#include "exec/programs.hpp"
#include "libs/nbody/settings.hpp"
#include "physics/particles/particles.hpp"
#include "physics/stars/formation.hpp"
#include "physics/stars/members.hpp"
#include "physics/stars/mutual_pull.hpp"
#include "physics/stars/pull.hpp"

namespace natal {

class Multiples;

/// Sinks and star particles. Every rank holds them all, and they step with the finest level. They must come after the
/// particles and before Gravity in the order of physics. All ranks make each call together.
class Stars final : public Physics, public StarList {
 public:
  explicit Stars(const Setup& setup);

  std::span<const Star> all() const override { return stars_; }
  std::span<const Member> members_of(const Star& host) const override { return members_.of(host); }

  void set_initial_state() override { finish_regrid(0); }
  void start(double time) override;
  double step_limit(int level) const override;
  double next_event(double time) const override;
  void commit_step(const Step& step) override;
  void synchronise(int level) override;
  void flag_for_refinement(int level, double time, RefinementFlags& flags) override;
  void finish_regrid(int) override { index_.update(mesh_); }
  void report(Report& report) const override;
  void save(SavedData& saved) const override;

 private:
  void start_evolution();
  void offer_places();
  void evolve(const Step& step);
  bool is_idle(const Star& star) const;
  std::vector<Double3> places_to_refine(int level);
  double wind_step_limit(int level) const;
  void drift(const Step& step);
  void kick(const Step& step);
  void trade_mass(const Step& step, const Multiples& multiples);
  void warn_of_low_alfven_limit(const std::vector<Star*>& sinks, double time);
  void bring_all_inside();
  double longest_edge(int level) const;
  nbody::Settings orbit_settings() const;

  const Mesh& mesh_;
  const PhysicsList& others_;
  Fluid& fluid_;
  exec::StarPlaces& places_;
  Particles* particles_;
  const Gravity* gravity_ = nullptr;
  const StarSettings settings_;
  const int top_level_;
  TreeIndex index_;
  Zones zones_, survey_zones_;
  Pull pull_;
  MutualPull mutual_pull_;
  Formation formation_;
  std::vector<Step> steps_;  // each level's last

  std::vector<Star> stars_;
  Members members_;
  double time_;
  double next_id_ = 0;
  double most_mass_ = 0;  // far above all that the mesh holds
  bool has_warned_ = false;
};

}  // namespace natal
