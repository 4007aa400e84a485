#include "mesh/mesh.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "comm/world.hpp"

namespace natal {

Level::Level(Device device)
    : neighbours(device),
      origins(device),
      order(device),
      halos(device),
      seams(device),
      boundary(device),
      restriction(device),
      correction(device),
      side_numbers(device),
      corrected(device),
      sides_near_finer(device),
      nearby_levels(device) {}

Mesh::Mesh(Tree tree, Device device, MeshOptions options)
    : tree_(tree),
      device_(device),
      options_(options),
      move_(device),
      fresh_(device),
      exchange_(device, options.loopback_way) {
  reset(std::move(tree));
}

void Mesh::reset(Tree tree, std::vector<Partition> partitions) {
  tree_ = std::move(tree);
  partitions_ = std::move(partitions);
  levels_.clear();
  idle_.clear();
  for (int level = 0; level < levels(); ++level) {
    if (level == int(partitions_.size())) partitions_.emplace_back(tree_[level].size(), comm::size());
    idle_.emplace_back(tree_[level].size(), patience);
    plan_level(level);
    plan_records(level);
  }
}

Distribution Mesh::distribution() const {
  return {tree_, partitions_, comm::rank(), options_.faces, options_.loopback, options_.corners};
}

void Mesh::plan_level(int index) {
  if (index == int(levels_.size())) levels_.emplace_back(device_);
  Level& level = levels_[index];
  level.first = partitions_[index].first(comm::rank());
  level.blocks = partitions_[index].count(comm::rank());
  std::vector<Int3> origins(level.blocks);
  for (int slot = 0; slot < level.blocks; ++slot)
    origins[slot] = tree_[index].coordinates[level.first + slot] * geometry().block;
  level.origins.assign(origins);

  HaloPlan halos = plan_halos(distribution(), index);
  if (device_ == Device::cpu) {  // in rows along x, where a block's ghost zone is dearest to fetch
    const auto row = [&](int slot) { return std::tuple(origins[slot].z, origins[slot].y, origins[slot].x); };
    std::ranges::sort(halos.order.begin(), halos.order.begin() + halos.interior, {}, row);
    std::ranges::sort(halos.order.begin() + halos.interior, halos.order.end(), {}, row);
  }
  level.slots = halos.slots;
  level.neighbours.assign(halos.neighbours);
  level.order.assign(halos.order);
  level.interior = halos.interior;
  level.halos.assign(halos.transfer);
  level.seams.assign(halos.seams);
  level.boundary.assign(halos.boundary);
  if (index == 0) return;
  level.restriction.assign(plan_restriction(distribution(), index));
  level.correction.assign(plan_correction(distribution(), index));
}

void Mesh::plan_records(int index) {
  const SidePlan plan = plan_sides(distribution(), index);
  Level& level = levels_[index];
  level.side_numbers.assign(plan.records);
  level.corrected.assign(plan.corrected);
  level.sides_near_finer.assign(plan.sides_near_finer);
  level.nearby_levels.assign(plan.nearby_levels);
  level.outer_sides = plan.outer;
  level.recorded_sides = plan.count;
}

bool Mesh::regrid(int base, std::vector<RefinementFlags> refinement_flags,
                  const std::function<void(int, const Move&)>& move) {
  for (int level = base; level < int(refinement_flags.size()); ++level) {
    refinement_flags[level].insert(refinement_flags[level].begin(), levels_[level].first, 0);
    refinement_flags[level].resize(tree_[level].size());
    comm::share(refinement_flags[level], partitions_[level].starts());
  }
  Adaptation next = adapt(tree_, base, refinement_flags, idle_);
  int changed = base + 1;  // the first level that differs, or is gone
  while (next.tree.shares(changed, tree_)) ++changed;
  if (changed == levels() && changed == next.tree.levels()) return false;

  tree_ = std::move(next.tree);
  partitions_.resize(levels(), Partition(0, comm::size()));
  plan_records(changed - 1);
  for (int level = changed; level < levels(); ++level) {
    const Partition old = std::exchange(partitions_[level], partitions_[level].following(next.former[level]));
    plan_level(level);
    plan_records(level);
    const MovePlan plan = plan_move(distribution(), level, next.former[level], old);
    move_.assign(plan.transfer);
    fresh_.assign(plan.fresh);
    move(level, {move_, {fresh_.data(), int(fresh_.size())}});
  }
  return true;
}

}  // namespace natal
