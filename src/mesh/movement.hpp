#pragma once

// Moving a field's values between blocks, levels and ranks. All ranks call these together.

#include "exec/math.hpp"
#include "mesh/mesh.hpp"

namespace natal {

/// The level below, with its ghost zones filled, at a moment between two of its states. Without data it is zero.
template <class T>
struct Coarser {
  FieldView<T> now{};
  const T* before = nullptr;  ///< null for the moment of `now`
  T fraction = 1;             ///< of the way from `before` to `now`
  /// These variables are shares of variable 0, which is a density. They are prolonged as such.
  int first_fraction = 0, end_fraction = 0;
  /// Asks for prolongation of high order. Variable 0 must be a density, and ghost zones must reach across corners.
  bool high_order = false;
  /// Optional: the result of an Euler step from `before`, and the whole step's length over that one's. The three states
  /// give a parabola in time, which lies below the straight line by `sag` times its coefficient of fraction^2.
  const T* first_stage = nullptr;
  T per_first_step = 1, sag = 0;

  NATAL_INLINE T operator()(std::size_t index) const {
    return before == nullptr ? now.data[index] : fused(fraction, now.data[index] - before[index], before[index]);
  }

  NATAL_INLINE T on_parabola(std::size_t index) const {
    if (first_stage == nullptr) return (*this)(index);
    const T start = before[index], change = now.data[index] - start;
    return fused(sag, fused(per_first_step, first_stage[index] - start, -change), fused(fraction, change, start));
  }
};

/// Fills the ghost zones of a level's halo blocks. Work on the interior blocks may go between construction and
/// finish().
template <class T>
class HaloFill {
 public:
  /// `first_vector` is the first of the three variables that a reflecting boundary turns round, or -1.
  HaloFill(const Mesh& mesh, int level, const FieldView<T>& field, const Coarser<T>& coarser, int first_vector);
  void finish();

 private:
  const Mesh& mesh_;
  int level_;
  FieldView<T> field_;
  int first_vector_;
  bool prolongs_faces_;
};

/// Replaces the covered cells and faces of `level - 1` by the means of their children.
template <class T>
void restrict_level(const Mesh& mesh, int level, const FieldView<T>& fine, const FieldView<T>& coarse);

/// Fills the regridded level `to` from its old pool and from the level below. Faces stay free of divergence.
template <class T>
void move_level(const Mesh& mesh, const Move& move, const FieldView<T>& old, const Coarser<T>& coarser,
                const FieldView<T>& to);

}  // namespace natal
