#pragma once

#include <map>
#include <memory>
#include <span>

#include "exec/host_results.hpp"
#include "physics/stars/gas_cells.hpp"
#include "physics/stars/star.hpp"
#include "physics/stars/star_tree.hpp"

namespace natal {

struct PullPlan;
struct PullView;
struct Recoils;
struct SlicedTier;

/// Gravity between the stars and the mesh. Each cell and star pull one another with the same number, so momentum is
/// conserved to rounding. The cost is that of the cells plus that of the stars.
class Pull {
 public:
  Pull(const Mesh& mesh, double gravitational_constant, GravityBoundary boundary);

  /// For use on the host or on the mesh's device.
  PointLaw law(Device device) const;

  /// Gives the gas in a level's leaves, and the stars, the impulse of the time `dt`. The stars also feel `matter`, a
  /// density by block and cell, if there is one. `most_mass` must be above that on the mesh. All ranks call this
  /// together.
  void kick(int level, double dt, const GasCells& gas, bool frozen, const double* matter, double most_mass,
            std::span<Star> stars);
  /// Adds the stars' acceleration to three variables on all of this rank's blocks.
  void add_to(int level, std::span<const Star> stars, const FieldView<double>& field);

 private:
  const PullPlan& plan_for(int level, bool leaves);
  PullView view_of(const PullPlan& plan, int level, const StarTree& tree);
  void pull_nodes(const PullPlan& plan, const PullView& view, const Recoils& recoils);

  const Mesh& mesh_;
  double constant_;
  GravityBoundary boundary_;
  std::vector<Double3> images_;
  std::map<std::pair<int, bool>, std::shared_ptr<PullPlan>> plans_;  // by level, and whether for its leaves alone
  exec::Buffer<TreePoint> points_;
  exec::Buffer<Bundle> bundles_;
  exec::Buffer<Double3> device_images_, node_pulls_, slice_pulls_;
  exec::Buffer<SlicedTier> sliced_tiers_;
  exec::Buffer<double> node_masses_;
  exec::Buffer<std::int64_t> sums_;
  exec::HostResults results_;
};

}  // namespace natal
