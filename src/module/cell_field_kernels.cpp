#include "exec/launch.hpp"
#include "mesh/movement.hpp"
#include "module/cell_field.hpp"

namespace natal {

void convert_values(const Mesh& mesh, int level, const double* values, double factor, Precision precision, void* to) {
  const int cells = volume(mesh.geometry().block);
  exec::for_each(
      mesh.device(), mesh[level].blocks, cells, NATAL_LAMBDA(int slot, int cell) {
        const std::size_t n = std::size_t(slot) * cells + cell;
        if (precision == Precision::single) {
          static_cast<float*>(to)[n] = float(factor * values[n]);
        } else {
          static_cast<double*>(to)[n] = factor * values[n];
        }
      });
}

CellField::CellField(std::string name, const Mesh& mesh, const SavedState* checkpoint)
    : name_(std::move(name)), mesh_(mesh) {
  for (int level = 0; level < mesh.levels(); ++level) {
    Field<double>& field = levels_.emplace_back(mesh.device(), Layout::of(mesh.geometry(), 1));
    field.fit(mesh[level]);
    field.zero();
    if (checkpoint != nullptr && checkpoint->has_array(name_))
      checkpoint->read_array(array(), mesh, level, field.data());
  }
}

void CellField::move(int level, const Move& move, Field<double>& scratch) {
  // The slopes on the level below read its ghost zones, which come from the level below that, and so on.
  for (int below = 0; below < level; ++below)
    HaloFill<double>(mesh_, below, on(below), {below > 0 ? on(below - 1) : FieldView<double>{}}, -1).finish();
  if (level == int(levels_.size())) levels_.emplace_back(mesh_.device(), Layout::of(mesh_.geometry(), 1));
  scratch.fit(mesh_[level]);
  move_level<double>(mesh_, move, on(level), {on(level - 1)}, scratch.on(mesh_[level]));
  levels_[level].assign(scratch, mesh_[level]);
}

void CellField::synchronise(int level) { restrict_level(mesh_, level + 1, on(level + 1), on(level)); }

BlockArray CellField::array() const {
  return {name_, Precision::double_, std::size_t(volume(mesh_.geometry().block)),
          [this](int level) { return levels_[level].data(); }};
}

const void* CellField::sample(int level, Precision precision, Field<double>& scratch) const {
  if (precision == Precision::double_) return levels_[level].data();
  scratch.fit(mesh_[level]);
  convert_values(mesh_, level, levels_[level].data(), 1, precision, scratch.data());
  return scratch.data();
}

}  // namespace natal
