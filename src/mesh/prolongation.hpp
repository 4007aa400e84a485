// From a coarse cell or face to its children.
#pragma once

#include <limits>

#include "mesh/interpolation.hpp"

namespace natal {

/// A coarse cell or face with limited slopes. Minmod keeps the children within the range of the neighbours.
template <class T>
struct Profile {
  T mean;
  Vec3<T> quarter_slope;

  NATAL_INLINE T child(Int3 octant) const {
    return mean + (((octant.x ? quarter_slope.x : -quarter_slope.x) + (octant.y ? quarter_slope.y : -quarter_slope.y)) +
                   (octant.z ? quarter_slope.z : -quarter_slope.z));
  }
};

/// Finds the values beside a cell or face of one of this rank's blocks, as offsets into the pool. A face has no
/// neighbours along its own normal. This is FieldView::look_up() with less arithmetic, which bounds a GPU's
/// prolongation.
class Vicinity {
 public:
  template <class T>
  NATAL_INLINE Vicinity(const FieldView<T>& field, int slot, int component, Int3 at)
      : table_(field.neighbours + (slot * directions + no_direction)),
        at_(at),
        across_(field.layout.active - field.layout.stagger(component)),
        extent_(field.layout.size + field.layout.stagger(component)),
        index_(field.layout.index(component, at)),
        values_(field.layout.values()) {}

  /// `sign` is -1, 0 or 1.
  NATAL_INLINE std::size_t beside(int axis, int sign) const {
    const int moved = sign * across_[axis];
    const bool crosses = unsigned(at_[axis] + moved) >= unsigned(extent_[axis]);
    const int slot = table_[crosses ? sign * (direction_of(unit(axis)) - no_direction) : 0];
    const int step = (crosses ? moved - sign * extent_[axis] : moved) * flatten(unit(axis), extent_);
    return std::size_t(slot) * values_ + (index_ + step);
  }

 private:
  const int* table_;
  Int3 at_, across_, extent_;
  int index_, values_;
};

/// A coarse value and its six neighbours, as offsets into the pool.
template <class T>
struct Stencil {
  std::size_t centre, lower[3], upper[3];

  static constexpr bool high_order = false;

  NATAL_INLINE Stencil(const FieldView<T>& field, int slot, int component, Int3 at) {
    const Vicinity around(field, slot, component, at);
    centre = around.beside(0, 0);
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      lower[axis] = around.beside(axis, -1);
      upper[axis] = around.beside(axis, 1);
    }
  }

  NATAL_INLINE Profile<T> profile(const Coarser<T>& coarse, int shift) const {
    Profile<T> result{coarse(centre + shift), {}};
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const T down = result.mean - coarse(lower[axis] + shift), up = coarse(upper[axis] + shift) - result.mean;
      result.quarter_slope[axis] = T(0.25) * minmod(down, up);
    }
    return result;
  }
};

/// A profile with the products of two slopes as well. Each goes by the axis that it leaves out.
template <class T>
struct CurvedProfile : Profile<T> {
  Vec3<T> twist;

  NATAL_INLINE T child(Int3 octant) const {
    return Profile<T>::child(octant) +
           (((octant.y == octant.z ? twist.x : -twist.x) + (octant.z == octant.x ? twist.y : -twist.y)) +
            (octant.x == octant.y ? twist.z : -twist.z));
  }
};

/// Where the coarse values are smooth, this gives the children to fifth order along each axis and to third across them.
/// Elsewhere it gives minmod slopes. So it does for all of a cell's variables where the first, the density, is steep:
/// unlimited slopes would there leave the thinnest child hotter than any gas around, at every stage anew.
template <class T>
struct WideStencil : Stencil<T> {
  using Stencil<T>::centre, Stencil<T>::lower, Stencil<T>::upper;
  static constexpr bool high_order = true;
  std::size_t far_lower[3], far_upper[3], diagonal[3][2][2];  // only along the axes that the mesh has

  NATAL_OUTLINE WideStencil(const FieldView<T>& field, int slot, int component, Int3 at)
      : Stencil<T>(field, slot, component, at), is_density_(component == 0) {
    const Int3 active = field.layout.active, stagger = field.layout.stagger(component);
    const auto offset = [&](Int3 step) {
      const Place place = field.look_up(slot, at + step * (active - stagger), stagger);
      return std::size_t(place.slot) * field.layout.values() + field.layout.index(component, place.at);
    };
    for (int axis = 0; axis < 3; ++axis) {
      const int a = next_axis(axis), b = next_axis(axis, 2);
      for (int n = 0; n < 4 && active[a] && active[b]; ++n)
        diagonal[axis][n / 2][n % 2] = offset((n / 2 * 2 - 1) * unit(a) + (n % 2 * 2 - 1) * unit(b));
      if (!active[axis]) continue;
      far_lower[axis] = offset(-2 * unit(axis));
      far_upper[axis] = offset(2 * unit(axis));
      const auto is_step = [&](std::size_t from, std::size_t to) {
        return 4 * magnitude(field.data[from] - field.data[to]) > field.data[centre];
      };
      if (!is_density_) continue;
      is_steep_ |= is_step(far_lower[axis], lower[axis]);  // without a branch, so that the loads go together
      is_steep_ |= is_step(lower[axis], centre);
      is_steep_ |= is_step(centre, upper[axis]);
      is_steep_ |= is_step(upper[axis], far_upper[axis]);
    }
  }

  NATAL_OUTLINE CurvedProfile<T> profile(const Coarser<T>& coarse, int shift) const {
    const auto value = [&](std::size_t offset) { return coarse.on_parabola(offset + shift); };
    const T mean = value(centre);
    CurvedProfile<T> curved{{mean, {}}, {}}, flat = curved;
    T beside[3][2], steepest = 0, roughest = 0;
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      beside[axis][0] = beside[axis][1] = mean;
      if (!coarse.now.layout.active[axis]) continue;
      const T below = beside[axis][0] = value(lower[axis]), above = beside[axis][1] = value(upper[axis]);
      const T far_down = below - value(far_lower[axis]), down = mean - below, up = above - mean,
              far_up = value(far_upper[axis]) - above;
      steepest = larger(larger(steepest, larger(magnitude(down), magnitude(up))),
                        larger(magnitude(far_down), magnitude(far_up)));
      roughest = larger(roughest, larger(magnitude((far_down + up) - 2 * down), magnitude((far_up + down) - 2 * up)));
      curved.quarter_slope[axis] = fused(T(19.0 / 128), down + up, T(-3.0 / 128) * (far_down + far_up));
      flat.quarter_slope[axis] = T(0.25) * minmod(down, up);
    }
    // A jump has a third difference as large as itself. A sine passes with nine cells or more to a wavelength.
    if (is_steep_ || 2 * roughest > steepest) return flat;
    T spread = 0;
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 active = coarse.now.layout.active;
      const auto mixed = [&](int i, int j) {
        const T sum =
            (value(diagonal[axis][i][j]) + mean) - (beside[next_axis(axis)][i] + beside[next_axis(axis, 2)][j]);
        return i == j ? sum : -sum;
      };
      if (active[next_axis(axis)] && active[next_axis(axis, 2)]) {
        const T a = mixed(0, 0), b = mixed(1, 1), c = mixed(0, 1), d = mixed(1, 0);
        curved.twist[axis] = minmod(T(1.0 / 64) * ((a + b) + (c + d)), T(0.25) * minmod(minmod(a, b), minmod(c, d)));
      }
      spread += magnitude(curved.quarter_slope[axis]) + magnitude(curved.twist[axis]);
    }
    return is_density_ && shift == 0 && 2 * spread > mean ? flat : curved;
  }

 private:
  bool is_density_, is_steep_ = false;
};

/// Prolongs the shares of a density. Limiting each product by itself would let a share leave its neighbours' range.
/// All shares take the same part of their central slopes, the least that minmod allows any, so their sums hold too.
template <class T, class AnyStencil>
class Fractions {
 public:
  NATAL_INLINE Fractions(const AnyStencil& stencil, const Coarser<T>& coarse)
      : stencil_(stencil), coarse_(coarse), density_(stencil.profile(coarse, 0)) {
    constexpr T rounding = 64 * std::numeric_limits<T>::epsilon();
    for (int n = coarse.first_fraction; n < coarse.end_fraction; ++n) {
      const T mean = fraction(stencil.centre, n);
      NATAL_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const T down = mean - fraction(stencil.lower[axis], n), up = fraction(stencil.upper[axis], n) - mean;
        if (magnitude(down + up) > rounding * magnitude(mean) + 4 * std::numeric_limits<T>::min())
          allowed_[axis] = smaller(allowed_[axis], 2 * minmod(down, up) / (down + up));
      }
    }
  }

  /// The share's profile. Its mean is that at the cell's centre, which is not the centre of mass.
  NATAL_INLINE Profile<T> profile(int n) const {
    Profile<T> result{fraction(stencil_.centre, n), {}};
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      result.quarter_slope[axis] =
          T(0.125) * allowed_[axis] * (fraction(stencil_.upper[axis], n) - fraction(stencil_.lower[axis], n));
    }
    result.mean -= dot(result.quarter_slope, density_.quarter_slope) / density_.mean;
    return result;
  }

  NATAL_INLINE T density(Int3 octant) const { return density_.child(octant); }

 private:
  NATAL_INLINE T fraction(std::size_t cell, int n) const {
    return ratio(coarse_(cell + n * coarse_.now.layout.cells()), coarse_(cell));
  }

  const Stencil<T>& stencil_;
  const Coarser<T>& coarse_;
  std::conditional_t<AnyStencil::high_order, CurvedProfile<T>, Profile<T>> density_;
  Vec3<T> allowed_{1, 1, 1};
};

/// The field halfway between a coarse cell's two faces across an axis, less their mean.
template <class T>
NATAL_OUTLINE T bulge_between_faces(const Coarser<T>& coarse, int slot, int axis, Int3 cell) {
  const Int3 stagger = unit(axis) * coarse.now.layout.active;
  const auto face = [&](int n) {
    const Place place = coarse.now.locate(slot, cell + n * stagger, stagger);
    return coarse.on_parabola(std::size_t(&coarse.now(coarse.now.layout.variables + axis, place) - coarse.now.data));
  };
  const T below = (face(-1) + face(1)) - 2 * face(0), above = (face(0) + face(2)) - 2 * face(1);
  return T(-0.125) * minmod(T(0.5) * (below + above), 2 * minmod(below, above));
}

/// Conservative, limited prolongation. A fine face inside a coarse cell is interpolated between the two beside it,
/// and new blocks and seams go on to `solenoidal_interior`.
template <class AnyStencil, class T>
NATAL_INLINE void prolong_box(const Piece& piece, const Coarser<T>& coarse, const Sink<T>& to, Team team) {
  const Layout& layout = to.layout;
  const Int3 scale = layout.active + Int3{1, 1, 1}, first = piece.from / scale, cells = piece.size / scale;
  const auto for_each_child = [&](const auto& visit) {
    NATAL_UNROLL
    for (int child = 0; child < 8; ++child) {
      if (child < volume(scale)) visit(octant_of(child));
    }
  };
  // A team with members to spare splits into parts, which take the components in turn.
  const int parts = larger(team.members / volume(cells), 1), part = team.member / (team.members / parts);
  if (part >= parts) return;
  team = {team.member % (team.members / parts), team.members / parts};
  const int own_fraction = coarse.first_fraction + (part + parts - coarse.first_fraction % parts) % parts;
  for_each_point(cells, team, [&](Int3 at) {
    if (part >= layout.variables) return;
    const AnyStencil stencil(coarse.now, piece.source, 0, first + at);
    for (int n = part; n < layout.variables; n += parts) {
      if (n >= coarse.first_fraction && n < coarse.end_fraction) continue;
      const auto profile = stencil.profile(coarse, n * coarse.now.layout.cells());
      T* target = to.data + layout.cell(n, to.origin + scale * at);
      for_each_child([&](Int3 octant) { target[flatten(octant, layout.size)] = profile.child(octant); });
    }
  });
  for_each_point(own_fraction < coarse.end_fraction ? cells : Int3{0, 0, 0}, team, [&](Int3 at) {
    const AnyStencil stencil(coarse.now, piece.source, 0, first + at);
    const Fractions<T, AnyStencil> fractions(stencil, coarse);
    for (int n = own_fraction; n < coarse.end_fraction; n += parts) {
      const Profile<T> profile = fractions.profile(n);
      T* target = to.data + layout.cell(n, to.origin + scale * at);
      for_each_child([&](Int3 octant) {
        target[flatten(octant, layout.size)] = fractions.density(octant) * profile.child(octant);
      });
    }
  });
  if (!layout.faces) return;
  NATAL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if ((layout.variables + axis) % parts != part) continue;
    const Int3 stagger = unit(axis) * layout.active;
    for_each_point(cells, team, [&](Int3 at) {
      const auto profile = [&](Int3 face) {
        return AnyStencil(coarse.now, piece.source, layout.variables + axis, face).profile(coarse, 0);
      };
      const auto lower = profile(first + at), upper = profile(first + at + stagger);
      const T bulge = AnyStencil::high_order ? bulge_between_faces(coarse, piece.source, axis, first + at) : T(0);
      const auto write = [&](Int3 face, T value) {
        if (!piece.keeps(stagger, face)) to.data[layout.face(axis, to.origin + face)] = value;
      };
      for_each_child([&](Int3 octant) {
        const Int3 face = scale * at + octant;
        write(face, octant[axis] ? T(0.5) * (lower.child(octant) + upper.child(octant)) + bulge : lower.child(octant));
        if (octant[axis] && at[axis] + 1 == cells[axis]) write(face + stagger, upper.child(octant));
      });
    });
  }
}

/// Sets the 12 faces inside a coarse cell (4 in 2-D) from the fine faces around it, so that each child has the coarse
/// cell's divergence and the change is the smallest that does so. The children are a 2 x 2 x 2 graph, on which the
/// Hadamard transform solves Poisson's equation.
template <class T>
NATAL_INLINE void solenoidal_interior(T* block, const Layout& layout, Int3 first, Double3 aspect) {
  const int children = volume(layout.active + Int3{1, 1, 1});
  const auto face = [&](int axis, Int3 at) -> T& { return block[layout.face(axis, first + at)]; };
  const auto for_each_child_and_axis = [&](const auto& visit) {  // unrolled, so that the arrays stay in registers
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      NATAL_UNROLL
      for (int child = 0; child < 8; ++child) {
        if (child < children && layout.active[axis]) visit(child, axis);
      }
    }
  };
  double potential[8] = {};
  const auto transform = [&] {
    for_each_child_and_axis([&](int child, int axis) {
      if (octant_of(child)[axis]) return;
      const double a = potential[child], b = potential[child | 1 << axis];
      potential[child] = a + b;
      potential[child | 1 << axis] = a - b;
    });
  };
  T lower[8][3] = {};  // all are read before any is written
  for_each_child_and_axis([&](int child, int axis) {
    lower[child][axis] = face(axis, octant_of(child));
    potential[child] += aspect[axis] * (double(face(axis, octant_of(child) + unit(axis))) - lower[child][axis]);
  });
  transform();
  potential[0] = 0;
  NATAL_UNROLL
  for (int mode = 1; mode < 8; ++mode) {
    if (mode < children) potential[mode] /= 2 * children * dot(octant_of(mode).as<double>(), aspect * aspect);
  }
  transform();
  for_each_child_and_axis([&](int child, int axis) {
    if (!octant_of(child)[axis]) return;
    face(axis, octant_of(child)) =
        lower[child][axis] + T(aspect[axis] * (potential[child] - potential[child ^ 1 << axis]));
  });
}

}  // namespace natal
