#pragma once

#include "exec/host_results.hpp"
#include "physics/gravity/stencil.hpp"
#include "physics/stars/scene.hpp"
#include "physics/stars/star_tree.hpp"

namespace natal {

/// Finds where stars are born. The new ones have no ids yet.
class Formation {
 public:
  explicit Formation(Device device) : found_(device), count_(device, 1), results_(device), tree_(device) {}

  /// Sinks without mass, which accretion then gives them. `potential` times `potential_unit` is that of all but the
  /// stars.
  std::vector<Star> sinks(const Scene& scene, const Potential& potential, double potential_unit, const PointLaw& law,
                          const StarTree& stars);
  /// Star particles, whose mass has been taken from the gas.
  std::vector<Star> star_particles(const Scene& scene);

  /// A cell, and a number that belongs to it.
  struct Spot {
    Double3 position;
    double value;
    Double3 pull;  ///< of the stars
  };

 private:
  template <class Test>
  std::vector<Spot> search(const Scene& scene, const Test& test);

  exec::Buffer<Spot> found_;
  exec::Buffer<int> count_;
  exec::HostResults results_;
  DeviceTree tree_;
};

}  // namespace natal
