#pragma once

#include "core/body_file.hpp"
#include "exec/host_results.hpp"
#include "physics/stars/star_tree.hpp"

namespace natal {

/// The stars' pull on one another, less that within each cluster.
class MutualPull {
 public:
  /// Among more the sum goes through a tree. Among so many, a tree would save half of the pairs at best.
  static constexpr std::size_t most_summed_in_pairs = 2048;

  /// `images` is PointLaw::table in the device's memory.
  explicit MutualPull(Device device = Device::cpu, const Double3* images = nullptr)
      : device_(device), images_(images), tree_(device), pulls_(device) {}

  /// Each body's acceleration over G. `law` is the host's. The periodic images of a body's own cluster do count.
  std::vector<Double3> operator()(std::span<const Body> bodies, std::span<const int> clusters, const PointLaw& law,
                                  double softening);

 private:
  std::vector<Double3> sum(const TreeView& stars, double softening);

  Device device_;
  const Double3* images_;
  DeviceTree tree_;
  exec::HostResults pulls_;
};

}  // namespace natal
