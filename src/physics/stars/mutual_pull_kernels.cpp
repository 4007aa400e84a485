#include "exec/launch.hpp"
#include "physics/stars/mutual_pull.hpp"

namespace natal {

/// A team takes some stars that are neighbours in the tree, and so walk it alike. Without nodes, each meets all points.
struct WalkForPull {
  static constexpr int per_team = 128;
  TreeView tree;
  double core;
  Double3* pulls;  ///< in the order of the tree's points

  NATAL_INLINE Double3 plummer(Double3 d) const {
    const double near = inverse_root(dot(d, d) + core);
    return near * near * near * d;
  }

  /// Of the points from `first` to `end`. A distant node counts where its first point does.
  NATAL_INLINE Double3 pull_on(int number, int first, int end) const {
    const TreePoint own = tree.points[number];
    const bool periodic = tree.law.table != nullptr;
    Double3 sum{0, 0, 0};
    const auto add = [&](Double3 position, double mass, int cluster) {
      const Double3 d = position - own.position, shortest = tree.law.nearest(d), wrapped = d - shortest;
      Double3 pull = tree.law.of_images(shortest);
      if (cluster != own.cluster) pull = pull + plummer(shortest);
      if (cluster == own.cluster && dot(wrapped, wrapped) > 0) pull = pull + (plummer(shortest) - plummer(d));
      sum = sum + mass * pull;
    };
    const auto add_point = [&](int n) { add(tree.points[n].position, tree.points[n].mass, tree.points[n].cluster); };
    for (int n = first; n < smaller(end, tree.point_count) && tree.node_count == 0; ++n) add_point(n);
    tree.walk(
        [&](const TreeNode& node) {
          if (node.first >= end || node.end <= first || (node.cluster == own.cluster && !periodic)) return false;
          if ((number >= node.first && number < node.end) || !tree.is_distant(node, own.position)) return true;
          if (node.first >= first) add(node.centre, node.mass, node.cluster);
          return false;
        },
        [&](int n) {
          if (n >= first && n < end) add_point(n);
        });
    return sum;
  }

  NATAL_INLINE void operator()(int team, int member, int members) const {
    for (int n = team * per_team + member; n < smaller((team + 1) * per_team, tree.point_count); n += members)
      pulls[n] = pull_on(n, 0, tree.point_count);
  }
};

/// A few thousand stars do not fill a GPU, so many threads share each, and take a slice of the others.
struct WalkInSlices {
  static constexpr bool is_long = true;
  static constexpr int slices = 256, most_stars = 8192;
  WalkForPull walk;

  NATAL_INLINE Double3 operator()(int number, int slice) const {
    const int length = (walk.tree.point_count + slices - 1) / slices;
    return walk.pull_on(number, slice * length, (slice + 1) * length);
  }
};

static std::vector<Double3> in_order_of_bodies(const TreeView& stars, std::span<const Double3> pulls) {
  std::vector<Double3> ordered(pulls.size());
  for (int n = 0; n < stars.point_count; ++n) ordered[stars.points[n].index] = pulls[n];
  return ordered;
}

std::vector<Double3> MutualPull::operator()(std::span<const Body> bodies, std::span<const int> clusters,
                                            const PointLaw& law, double softening) {
  if (bodies.size() > most_summed_in_pairs) return sum(StarTree(bodies, clusters).view(law), softening);
  const std::vector<TreePoint> points = points_of(bodies, clusters);
  return sum({nullptr, points.data(), 0, int(points.size()), law}, softening);
}

std::vector<Double3> MutualPull::sum(const TreeView& stars, double softening) {
  constexpr int worth_a_gpu = 64;
  const int count = stars.point_count, teams = (count + WalkForPull::per_team - 1) / WalkForPull::per_team;
  if (device_ == Device::cpu || count < worth_a_gpu) {
    std::vector<Double3> pulls(count);
    exec::for_each_team(Device::cpu, teams, WalkForPull{stars, square(softening), pulls.data()});
    return in_order_of_bodies(stars, pulls);
  }
  PointLaw on_device = stars.law;
  if (on_device.table != nullptr) on_device.table = images_;
  auto* room = pulls_.room_for<Double3>(count);
  const WalkForPull walk{tree_.hold(stars, on_device), square(softening), room};
  if (count > WalkInSlices::most_stars) {
    exec::for_each_team(device_, teams, walk);
  } else {
    exec::reduce_groups(device_, count, WalkInSlices::slices, room, WalkInSlices{walk});
  }
  return in_order_of_bodies(stars, pulls_.wait_for(room, count));
}

}  // namespace natal
