#include <map>

#include "exec/launch.hpp"
#include "simulation/level_boxes.hpp"

namespace natal {
namespace {

template <class T>
void pack_blocks(Device device, int count, Int3 block, const LevelBoxes::Placement* placements, const T* from, T* to) {
  exec::for_each(
      device, count, volume(block), NATAL_LAMBDA(int n, int cell) {
        const Int3 at = unflatten(cell, block);
        const LevelBoxes::Placement place = placements[n];
        to[place.first + at.x + at.y * place.row + at.z * place.plane] = from[std::int64_t{n} * volume(block) + cell];
      });
}

}  // namespace

/// From each block that is left, a box grows along x, then y, then z, while it finds whole slices of blocks.
std::vector<CellBox> merge_blocks(std::span<const Int3> coordinates, Int3 block,
                                  std::vector<std::vector<int>>* members) {
  const auto key = [](Int3 at) { return std::array{at.z, at.y, at.x}; };
  std::map<std::array<int, 3>, int> left;
  for (std::size_t n = 0; n < coordinates.size(); ++n) left[key(coordinates[n])] = int(n);
  const auto all_left = [&](Int3 lower, Int3 size) {
    for (int n = 0; n < volume(size); ++n) {
      if (!left.contains(key(lower + unflatten(n, size)))) return false;
    }
    return true;
  };

  std::vector<CellBox> boxes;
  while (!left.empty()) {
    const Int3 lower = coordinates[left.begin()->second];
    Int3 size{1, 1, 1};
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 slice = size;
      while (all_left(lower + size[axis] * unit(axis), slice)) ++size[axis];
    }
    boxes.push_back({lower * block, (lower + size) * block});
    std::vector<int> blocks(volume(size));
    for (int n = 0; n < volume(size); ++n) blocks[n] = left.extract(key(lower + unflatten(n, size))).mapped();
    if (members != nullptr) members->push_back(std::move(blocks));
  }
  return boxes;
}

LevelBoxes::LevelBoxes(const Mesh& mesh, int level)
    : device_(mesh.device()), tree_(mesh.tree()), level_(level), first_block_(mesh[level].first), placements_(device_) {
  const auto own = std::span(tree_[level].coordinates).subspan(first_block_, mesh[level].blocks);
  const Int3 block = tree_.geometry().block;
  std::vector<std::vector<int>> members;
  boxes_ = merge_blocks(own, block, &members);
  std::vector<Placement> placements(own.size());
  std::int64_t start = 0;
  for (std::size_t n = 0; n < boxes_.size(); ++n) {
    const Int3 size = boxes_[n].upper - boxes_[n].lower;
    const std::int64_t row = size.x, plane = row * size.y;
    for (const int member : members[n]) {
      const Int3 at = own[member] * block - boxes_[n].lower;
      placements[member] = {start + at.x + at.y * row + at.z * plane, row, plane};
    }
    start += plane * size.z;
  }
  placements_.assign(placements);
}

bool LevelBoxes::fits(const Mesh& mesh) const {
  return tree_.shares(level_, mesh.tree()) && first_block_ == mesh[level_].first &&
         int(placements_.size()) == mesh[level_].blocks;
}

void LevelBoxes::pack(const void* blocks, void* boxes, Precision precision) const {
  const auto as = [&]<class T>(T*) {
    pack_blocks(device_, int(placements_.size()), tree_.geometry().block, placements_.data(),
                static_cast<const T*>(blocks), static_cast<T*>(boxes));
  };
  precision == Precision::single ? as(static_cast<float*>(nullptr)) : as(static_cast<double*>(nullptr));
}

}  // namespace natal
