#include <algorithm>
#include <unordered_map>

#include "mesh/plans.hpp"

namespace natal {
namespace {

/// Walks over every block of a level and each neighbour that is not a block of the same rank.
class HaloPlanner {
 public:
  HaloPlanner(const Distribution& mesh, int level)
      : mesh_(mesh),
        level_(level),
        geometry_(mesh.tree.geometry()),
        tree_level_(mesh.tree[level]),
        partition_(mesh.partitions[level]),
        blocks_(geometry_.cells_on(level) / geometry_.block) {}

  HaloPlan plan() && {
    const int count = partition_.count(mesh_.rank);
    plan_.slots = count;
    plan_.transfer = TransferPlan(mesh_.rank);
    plan_.neighbours.resize(std::size_t(count) * directions);
    const auto around = directions_up_to(mesh_.stencil_order(), geometry_);
    const bool unshared = count == tree_level_.size() && !mesh_.loopback;  // then nothing is gained by an interior
    std::vector<int> outer;
    for (int block = 0; block < tree_level_.size(); ++block) {
      const bool mine = partition_.owner(block) == mesh_.rank;
      const int slot = partition_.slot(block);
      int* table = mine ? &plan_.neighbours[std::size_t(slot) * directions] : nullptr;
      if (mine) std::fill_n(table, directions, slot);
      bool reads_halo = false;
      for (const int direction : around) {
        const bool halo = !is_direct(block, direction);
        if (mine) table[direction] = slot_of(block, direction);
        if (halo && !is_covered(block, offset_of(direction))) fill(block, direction);
        reads_halo = reads_halo || halo;
      }
      if (mine) (reads_halo || unshared ? outer : plan_.order).push_back(slot);
    }
    plan_.transfer.close();
    list_seams();
    plan_.interior = int(plan_.order.size());
    if (mesh_.faces) {
      plan_.order = in_stacks(plan_.order);
      outer = in_stacks(outer);
    }
    plan_.order.insert(plan_.order.end(), outer.begin(), outer.end());
    return std::move(plan_);
  }

 private:
  /// The same slots, each followed by the one that stands on it, if that is among them. The GPU's MHD stage
  /// marches through such stacks without a break.
  std::vector<int> in_stacks(const std::vector<int>& slots) const {
    std::vector<char> waiting(plan_.slots, false);
    for (const int slot : slots) waiting[slot] = true;
    std::vector<int> stacked;
    stacked.reserve(slots.size());
    for (int slot : slots) {  // the curve reaches the bottom of a stack first
      for (; waiting[slot]; slot = plan_.neighbours[std::size_t(slot) * directions + direction_of({0, 0, 1})]) {
        waiting[slot] = false;
        stacked.push_back(slot);
      }
    }
    return stacked;
  }

  /// The ends of the domain, periodic or not, that lie between a block and its neighbour.
  Int3 ends_crossed(int block, Int3 offset) const {
    const Int3 at = tree_level_.coordinates[block] + offset;
    return {(at.x >= blocks_.x) - (at.x < 0), (at.y >= blocks_.y) - (at.y < 0), (at.z >= blocks_.z) - (at.z < 0)};
  }

  Int3 boundaries_crossed(int block, Int3 offset) const {
    return ends_crossed(block, offset) * Int3{!geometry_.periodic(0), !geometry_.periodic(1), !geometry_.periodic(2)};
  }

  bool loops_back(int block, int direction) const {
    return mesh_.loopback && order_of(ends_crossed(block, offset_of(direction))) > 0;
  }

  bool is_direct(int block, int direction) const {
    const int other = tree_level_.neighbours[block][direction];
    return other >= 0 && partition_.owner(other) == partition_.owner(block) && !loops_back(block, direction);
  }

  /// Whether another block of the same rank asks the same halo block for a box that holds this one.
  bool is_covered(int block, Int3 offset) const {
    if (order_of(offset) == 1) return false;
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step = unit(axis) * offset;
      if (offset[axis] != 0 && is_direct(block, direction_of(step)) && order_of(ends_crossed(block, step)) == 0)
        return true;
    }
    return false;
  }

  /// A number for the place of a neighbour, the same from all sides.
  std::int64_t place_of(int block, int direction) const {
    const int other = tree_level_.neighbours[block][direction];
    if (other >= 0) return std::int64_t{other} * directions + no_direction;
    if (other == TreeLevel::coarser) {
      const Site site = mesh_.tree.site(level_, block, direction);
      return (tree_level_.size() + std::int64_t{site.parent} * 8 + site.child) * directions + no_direction;
    }
    const Int3 outward = boundaries_crossed(block, offset_of(direction));
    return place_of(block, direction_of(offset_of(direction) - outward)) - no_direction + direction_of(outward);
  }

  /// A neighbour's slot, if `block` is this rank's.
  int slot_of(int block, int direction) {
    if (partition_.owner(block) != mesh_.rank) return -1;
    if (is_direct(block, direction)) return partition_.slot(tree_level_.neighbours[block][direction]);
    const auto [entry, fresh] = halo_slots_.try_emplace(place_of(block, direction), plan_.slots);
    if (fresh) ++plan_.slots;
    return entry->second;
  }

  void fill(int block, int direction) {
    const Int3 offset = offset_of(direction);
    const int other = tree_level_.neighbours[block][direction], rank = partition_.owner(block);
    Piece piece = slab(geometry_.block, -1 * offset, geometry_.ghost_cells);
    piece.target = slot_of(block, direction);
    if (other >= 0) {
      piece.source = partition_.slot(other);
      plan_.transfer.add(piece, partition_.owner(other), rank, geometry_.active(), true);
    } else if (other == TreeLevel::coarser) {
      if (mesh_.faces) keep_fine_faces(piece, block, offset);
      const Site site = mesh_.tree.site(level_, block, direction);
      const Partition& below = mesh_.partitions[level_ - 1];
      piece.kind = Piece::Kind::prolong;
      piece.source = below.slot(site.parent);
      piece.from = piece.to + octant_of(site.child) * geometry_.block;
      plan_.transfer.add(piece, below.owner(site.parent), rank, geometry_.active());
    } else if (rank == mesh_.rank) {
      const Int3 outward = boundaries_crossed(block, offset);
      const Int3 wrapped = tree_level_.coordinates[block] + offset - (ends_crossed(block, offset) - outward) * blocks_;
      plan_.boundary.push_back({slot_of(block, direction_of(offset - outward)), piece.target, piece.to, piece.size,
                                outward, wrapped * geometry_.block});
    }
  }

  /// A face between a halo block and a real one has the real one's value, whichever of them a stencil reads.
  void keep_fine_faces(Piece& piece, int block, Int3 offset) {
    for (int axis = 0; axis < geometry_.dimensions; ++axis) {
      for (const int step : {-1, 1}) {
        if (step == offset[axis]) continue;  // the ghost zone ends inside the halo block
        const int other = tree_level_.neighbours[block][direction_of(offset + step * unit(axis))];
        if (other < 0) continue;
        const Piece faces = keep_side(piece, axis, step > 0, geometry_.block, partition_.slot(other));
        plan_.transfer.add(faces, partition_.owner(other), partition_.owner(block), geometry_.active());
      }
    }
    if (partition_.owner(block) != mesh_.rank) return;
    kept_sides_.resize(plan_.slots);
    kept_sides_[piece.target] |= piece.kept_sides;
  }

  void list_seams() {
    for (int slot = 0; slot < std::ssize(kept_sides_); ++slot) {
      for (int side = 0; kept_sides_[slot] >> side != 0; ++side) {
        if (kept_sides_[slot] >> side & 1) plan_.seams.push_back({slot, side, kept_sides_[slot] & ((1 << side) - 1)});
      }
    }
  }

  const Distribution& mesh_;
  int level_;
  const Geometry& geometry_;
  const TreeLevel& tree_level_;
  const Partition& partition_;
  Int3 blocks_;
  HaloPlan plan_;
  std::unordered_map<std::int64_t, int> halo_slots_;
  std::vector<int> kept_sides_;  ///< by slot
};

}  // namespace

Piece keep_side(Piece& piece, int axis, bool upper, Int3 block, int source) {
  Piece faces{Piece::Kind::copy, source, piece.target, piece.to, piece.to, piece.size};
  faces.size[axis] = 0;
  faces.to[axis] = upper ? block[axis] : 0;
  faces.from[axis] = upper ? 0 : block[axis];
  piece.kept_sides |= 1 << (2 * axis + upper);
  return faces;
}

HaloPlan plan_halos(const Distribution& mesh, int level) { return HaloPlanner(mesh, level).plan(); }

}  // namespace natal
