#pragma once

#include <deque>
#include <string>

#include "mesh/field.hpp"
#include "module/saved_state.hpp"

namespace natal {

/// A number in each cell, which stays in its place. The driver looks after it. New blocks get it by conservative,
/// limited interpolation, which keeps it within the range of its neighbours. Covered cells get the mean of their
/// children. Snapshots and checkpoints hold it under its name.
class CellField {
 public:
  /// It has the values of `checkpoint` if there is one that has it, and is zero otherwise.
  CellField(std::string name, const Mesh& mesh, const SavedState* checkpoint);

  const std::string& name() const { return name_; }
  /// Its ghost zones are not filled.
  FieldView<double> on(int level) const { return levels_[level].on(mesh_[level]); }

  // For the driver. One `scratch` of one variable serves all fields, for a level that is moved or rounded.
  void move(int level, const Move& move, Field<double>& scratch);
  void synchronise(int level);
  BlockArray array() const;
  const void* sample(int level, Precision precision, Field<double>& scratch) const;

 private:
  std::string name_;
  const Mesh& mesh_;
  std::deque<Field<double>> levels_;
};

/// to = factor values, for the cells of this rank's blocks on a level.
void convert_values(const Mesh& mesh, int level, const double* values, double factor, Precision precision, void* to);

}  // namespace natal
