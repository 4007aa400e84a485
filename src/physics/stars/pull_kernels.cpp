// A star pulls the nodes of the largest boxes that it is not near, and the cells of the smallest ones that it is near.
// The nodes' pulls are interpolated down from tier to tier, and then to the cells. In return the cells' mass goes up to
// the nodes by the same weights, and the same nodes and cells pull the star. So a star meets some 200 boxes in each
// tier, however many cells there are. This is the half of a multipole method by interpolation (Fong & Darve 2009) that
// lies on the mesh.

#include "comm/world.hpp"
#include "exec/phases.hpp"
#include "physics/stars/pull.hpp"
#include "physics/stars/pull_pairs.hpp"

namespace natal {

/// The boxes of some blocks, which serve until those or their ranks change.
struct PullPlan {
  std::vector<Int3> places;
  std::vector<int> blocks, partition;
  PullBoxes layout;
  exec::Buffer<PullBox> boxes;
};

/// Runs make(points) for each box, where `points` is the device's kind of Lattice. A GPU's thread takes a short column,
/// so that a warp shares one search for stars. The CPU takes whole rows, for its vector unit.
template <class OnGpu, class OnCpu, class Make>
void for_each_box(Device device, int boxes, const Make& make) {
  if constexpr (exec::has_cuda) {
    if (device == Device::gpu) return exec::for_each(device, boxes, decltype(make(OnGpu{}))::items, make(OnGpu{}));
  }
  const auto body = make(OnCpu{});
#pragma omp parallel for schedule(dynamic, 4) if (boxes > 16)
  for (int box = 0; box < boxes; ++box) {
    for (int item = 0; item < body.items; ++item) body(box, item);
  }
}

template <class Use>
void pull_cells(Device device, const PullBoxes& layout, const PullView& view, const Recoils& recoils, const Use& use) {
  const PullBoxes::Tier tier = layout.tiers[0];
  for_each_box<Lattice<1, 1, 4>, Lattice<8, 8, 4>>(device, tier.count, [&]<class Points>(Points) {
    return PullCells<Points, Use>{view, recoils, tier.first, use};
  });
}

Pull::Pull(const Mesh& mesh, double gravitational_constant, GravityBoundary boundary)
    : mesh_(mesh),
      constant_(gravitational_constant),
      boundary_(boundary),
      images_(tabulate_images(mesh.geometry().upper - mesh.geometry().lower, boundary)),
      points_(mesh.device()),
      bundles_(mesh.device()),
      device_images_(mesh.device(), images_),
      node_pulls_(mesh.device()),
      slice_pulls_(mesh.device()),
      sliced_tiers_(mesh.device()),
      node_masses_(mesh.device()),
      sums_(mesh.device()),
      results_(mesh.device()) {}

PointLaw Pull::law(Device device) const {
  const Double3 box = mesh_.geometry().upper - mesh_.geometry().lower,
                dx = mesh_.geometry().spacing(mesh_.levels() - 1);
  const double softening = 2 * std::max({dx.x, dx.y, dx.z});
  if (images_.empty()) return {box, {0, 0, 0}, {0, 0, 0}, nullptr, softening};
  return {box, Double3{1, 1, double(!is_open(boundary_, 2))} / box, Double3{1, 1, 1} / table_reach(box, boundary_),
          device == Device::cpu ? images_.data() : device_images_.data(), softening};
}

const PullPlan& Pull::plan_for(int level, bool leaves) {
  const TreeLevel& all = mesh_.tree()[level];
  const std::vector<int>& partition = mesh_.partition(level).starts();
  std::vector<int> blocks;
  for (int block = 0; block < all.size(); ++block) {
    if (!leaves || mesh_.tree().is_leaf(level, block)) blocks.push_back(block);
  }
  std::shared_ptr<PullPlan>& plan = plans_[{level, leaves}];
  if (!plan || plan->blocks != blocks || plan->partition != partition || plan->places != all.coordinates) {
    PullBoxes layout(mesh_, level, blocks, law(Device::cpu));
    exec::Buffer<PullBox> boxes = plan ? std::move(plan->boxes) : exec::Buffer<PullBox>(mesh_.device());
    boxes.assign(layout.boxes);
    plan =
        std::make_shared<PullPlan>(PullPlan{all.coordinates, blocks, partition, std::move(layout), std::move(boxes)});
  }
  return *plan;
}

PullView Pull::view_of(const PullPlan& plan, int level, const StarTree& tree) {
  node_pulls_.resize(plan.boxes.size() * Nodes::count);
  node_masses_.resize(plan.boxes.size() * Nodes::count);
  points_.assign(tree.points());
  bundles_.assign(tree.bundles());
  TreeView stars{nullptr, points_.data(), 0, int(points_.size()), law(mesh_.device())};
  // A star may lie in coarse cells, which would otherwise get kicks that their long steps cannot follow.
  const Double3 dx = mesh_.geometry().spacing(level);
  stars.law.softening = 2 * std::max({dx.x, dx.y, dx.z});
  return {stars,
          bundles_.data(),
          plan.boxes.data(),
          plan.layout.image_tier,
          mesh_.geometry().spacing(level),
          node_pulls_.data(),
          node_masses_.data()};
}

void Pull::pull_nodes(const PullPlan& plan, const PullView& view, const Recoils& recoils) {
  using Column = Lattice<1, 1, 2>;
  using Cube = Lattice<Nodes::along, Nodes::along, Nodes::along>;
  const Device device = mesh_.device();
  const int most_slices = std::min(view.stars.point_count / (device == Device::gpu ? 4 : 32), 128);
  std::vector<SlicedTier> tiers;  // from the top
  int jobs = 0;
  for (int tier = int(plan.layout.tiers.size()) - 1; tier >= 0; --tier) {
    const auto [first, count] = plan.layout.tiers[tier];
    // Within blocks the count depends on the ranks, and the order of a sum must not.
    const int slices = tier < plan.layout.block_tier ? 1 : std::max(std::min(4096 / count, most_slices), 1);
    tiers.push_back({first, slices, jobs, jobs + count * slices});
    jobs = tiers.back().end_job;
  }
  sliced_tiers_.assign(tiers);
  slice_pulls_.resize(std::size_t(jobs) * Nodes::count);
  for_each_box<Column, Cube>(device, jobs, [&]<class Points>(Points) {
    return PullNodes<Points>{view, recoils, sliced_tiers_.data(), slice_pulls_.data()};
  });
  for (const SlicedTier& tier : tiers) {
    for_each_box<Column, Cube>(device, (tier.end_job - tier.first_job) / tier.slices, [&]<class Points>(Points) {
      return PassDown<Points>{view, tier, slice_pulls_.data()};
    });
  }
}

/// Gives all ranks the node masses of all blocks.
void share_blocks(const PullBoxes& layout, exec::Buffer<double>& masses) {
  if (comm::size() == 1) return;
  const auto [first, count] = layout.tiers[layout.block_tier];
  std::vector<std::array<double, Nodes::count>> blocks(count);
  double* stored = masses.data() + std::size_t(first) * Nodes::count;
  exec::download(masses.memory(), blocks.data(), stored, blocks.size() * sizeof blocks[0]);
  comm::share(blocks, layout.starts);
  exec::upload(masses.memory(), stored, blocks.data(), blocks.size() * sizeof blocks[0]);
}

void Pull::kick(int level, double dt, const GasCells& gas, bool frozen, const double* matter, double most_mass,
                std::span<Star> stars) {
  if (stars.empty() || mesh_.tree().leaves(level) == 0) return;
  const Device device = mesh_.device();
  const PullPlan& plan = plan_for(level, true);
  const PullBoxes& layout = plan.layout;
  const PullView view = view_of(plan, level, *StarTree::of(stars));
  const CellDensity density{gas, matter, mesh_.geometry().block};
  for (int tier = 0; tier < int(layout.tiers.size()); ++tier) {
    exec::run_in_phases(device, layout.tiers[tier].count,
                        WeighNodes{view, density, layout.tiers[tier].first, tier > layout.block_tier});
    if (tier == layout.block_tier) share_blocks(layout, node_masses_);
  }

  sums_.resize(Recoils::words * stars.size());
  sums_.zero();
  const double cell_volume = mesh_.geometry().cell_volume(level);
  const FixedPoint unit = FixedPoint::holding(most_mass / (cell_volume * square(view.stars.law.softening)));
  const Recoils recoils{sums_.data(), unit};
  pull_nodes(plan, view, recoils);
  pull_cells(device, layout, view, recoils, PushGas{density, frozen ? 0 : constant_ * dt});

  const std::span<std::int64_t> sums = results_.fetch(sums_);
  comm::sum(sums);
  const std::int64_t* word = sums.data();
  for (Star& star : stars) {
    for (int axis = 0; axis < 3; ++axis, word += 2)
      star.velocity[axis] -=
          constant_ * dt * cell_volume * (unit.value(word[0]) + unit.value(word[1]) / Recoils::low_word);
  }
}

void Pull::add_to(int level, std::span<const Star> stars, const FieldView<double>& field) {
  if (stars.empty()) return;
  const PullPlan& plan = plan_for(level, false);
  const PullView view = view_of(plan, level, *StarTree::of(stars));
  pull_nodes(plan, view, {});
  pull_cells(mesh_.device(), plan.layout, view, {}, AddToField{field, constant_});
}

}  // namespace natal
