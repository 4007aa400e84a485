// The plans that join two levels.

#include "mesh/interpolation.hpp"
#include "mesh/plans.hpp"
#include "mesh/sides.hpp"

namespace natal {
namespace {

/// Calls visit(piece, fine rank, coarse rank) for each face, and with `order` 2 each edge, where a block of `level`
/// touches a leaf of the level below. The piece is flat, and measured in coarse cells.
template <class Visit>
void for_each_contact(const Distribution& mesh, int level, int order, Visit visit) {
  const Geometry& geometry = mesh.tree.geometry();
  const Partition &fine = mesh.partitions[level], &coarse = mesh.partitions[level - 1];
  const Int3 half = geometry.block / (geometry.active() + Int3{1, 1, 1});
  const auto around = directions_up_to(order, geometry);
  for (int block = 0; block < mesh.tree[level].size(); ++block) {
    const Int3 octant = octant_of(block % geometry.children());
    for (const int direction : around) {
      if (mesh.tree[level].neighbours[block][direction] != TreeLevel::coarser) continue;
      const Int3 offset = offset_of(direction);
      // An edge in the middle of the parent's side belongs to a face contact already.
      if (dot(offset, 2 * octant - Int3{1, 1, 1}) != order_of(offset)) continue;
      const int leaf = mesh.tree.site(level, block, direction).parent;
      Piece piece{Piece::Kind::restrict, fine.slot(block), coarse.slot(leaf)};
      for (int axis = 0; axis < 3; ++axis) {
        piece.from[axis] = offset[axis] > 0 ? geometry.block[axis] : 0;
        piece.to[axis] = offset[axis] == 0 ? octant[axis] * half[axis] : geometry.block[axis] - piece.from[axis];
        piece.size[axis] = offset[axis] == 0 ? half[axis] : 0;
      }
      visit(piece, fine.owner(block), coarse.owner(leaf));
    }
  }
}

}  // namespace

TransferPlan plan_restriction(const Distribution& mesh, int level) {
  const Geometry& geometry = mesh.tree.geometry();
  const Partition &fine = mesh.partitions[level], &coarse = mesh.partitions[level - 1];
  const Int3 half = geometry.block / (geometry.active() + Int3{1, 1, 1});
  TransferPlan plan(mesh.rank);
  plan.outgoing.reserve(fine.count(mesh.rank));
  for (int block = 0; block < mesh.tree[level].size(); ++block) {
    const auto [parent, child] = mesh.tree.site(level, block);
    if (!plan.involves(fine.owner(block), coarse.owner(parent))) continue;
    const Piece piece{Piece::Kind::restrict, fine.slot(block), coarse.slot(parent), {}, octant_of(child) * half, half};
    plan.add(piece, fine.owner(block), coarse.owner(parent), geometry.active());
  }
  if (mesh.faces) {
    for_each_contact(mesh, level, 1,
                     [&](auto& piece, int from, int to) { plan.add(piece, from, to, geometry.active()); });
  }
  plan.close();
  return plan;
}

TransferPlan plan_correction(const Distribution& mesh, int level) {
  const Int3 active = mesh.tree.geometry().active();
  TransferPlan plan(mesh.rank);
  for_each_contact(mesh, level, mesh.stencil_order(), [&](const Piece& piece, int from, int to) {
    const Contact contact{piece.size, active};
    plan.add(piece, from, to, Extent{contact.faces(), contact.edges_before(3)}, true);
  });
  plan.close();
  return plan;
}

SidePlan plan_sides(const Distribution& mesh, int level) {
  const TreeLevel& tree_level = mesh.tree[level];
  const int first = mesh.partitions[level].first(mesh.rank), count = mesh.partitions[level].count(mesh.rank);
  const auto around = directions_up_to(mesh.stencil_order(), mesh.tree.geometry());
  SidePlan plan;
  plan.records.assign(std::size_t(count) * sides, -1);

  // A face needs its own side, and the sides that hold the edges around it.
  const auto record = [&](int slot, Int3 offset) {
    const auto need = [&](int axis, bool upper) {
      int& number = plan.records[std::size_t(slot) * sides + 2 * axis + upper];
      if (number < 0) number = plan.count++;
    };
    const int normal = offset.x != 0 ? 0 : offset.y != 0 ? 1 : 2;
    need(normal, offset[normal] > 0);
    if (!mesh.faces || order_of(offset) > 1) return;
    for (int side = 0; side < 2 * normal; ++side) need(side / 2, side % 2 != 0);
  };
  for (int slot = 0; slot < count && level > 0; ++slot) {
    for (const int direction : around) {
      if (tree_level.neighbours[first + slot][direction] == TreeLevel::coarser) record(slot, offset_of(direction));
    }
  }
  plan.outer = plan.count;
  for (int slot = 0; slot < count && level + 1 < mesh.tree.levels(); ++slot) {
    if (!mesh.tree.is_leaf(level, first + slot)) continue;
    for (const int direction : around) {
      const int other = tree_level.neighbours[first + slot][direction];
      if (other < 0 || mesh.tree.is_leaf(level, other)) continue;
      record(slot, offset_of(direction));
      if (plan.corrected.empty() || plan.corrected.back() != slot) plan.corrected.push_back(slot);
    }
  }
  plan.nearby_levels.resize(count);
  for (int slot = 0; slot < count && mesh.tree.levels() > 1; ++slot) {
    for (int direction = 0; direction < directions; ++direction) {
      const int other = direction == no_direction ? first + slot : tree_level.neighbours[first + slot][direction];
      plan.nearby_levels[slot].covered |= std::uint32_t(other >= 0 && !mesh.tree.is_leaf(level, other)) << direction;
      plan.nearby_levels[slot].coarser |= std::uint32_t(other == TreeLevel::coarser) << direction;
    }
    for (int side = 0; side < 2 * mesh.tree.geometry().dimensions && mesh.faces && plan.nearby_levels[slot].is_leaf();
         ++side) {
      if (plan.nearby_levels[slot].covered & directions_across(side))
        plan.sides_near_finer.push_back(slot * sides + side);
    }
  }
  return plan;
}

MovePlan plan_move(const Distribution& mesh, int level, const std::vector<int>& former, const Partition& old) {
  const Geometry& geometry = mesh.tree.geometry();
  const Partition &now = mesh.partitions[level], &below = mesh.partitions[level - 1];
  MovePlan plan{TransferPlan(mesh.rank), {}};
  for (int block = 0; block < int(former.size()); ++block) {
    const int rank = now.owner(block);
    Piece piece{.target = now.slot(block), .size = geometry.block};
    if (former[block] >= 0) {
      piece.source = old.slot(former[block]);
      plan.transfer.add(piece, old.owner(former[block]), rank, geometry.active());
      continue;
    }
    for (int side = 0; mesh.faces && side < 2 * geometry.dimensions; ++side) {
      const int other = mesh.tree[level].neighbours[block][direction_of_side(side)];
      if (other < 0 || former[other] < 0) continue;
      const Piece faces = keep_side(piece, side / 2, side % 2 != 0, geometry.block, old.slot(former[other]));
      plan.transfer.add(faces, old.owner(former[other]), rank, geometry.active());
    }
    const auto [parent, child] = mesh.tree.site(level, block);
    piece.kind = Piece::Kind::prolong;
    piece.source = below.slot(parent);
    piece.from = octant_of(child) * geometry.block;
    plan.transfer.add(piece, below.owner(parent), rank, geometry.active());
    if (rank == mesh.rank) plan.fresh.push_back(piece.target);
  }
  plan.transfer.close();
  return plan;
}

}  // namespace natal
