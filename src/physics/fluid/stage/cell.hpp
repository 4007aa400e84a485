#pragma once

// What a stage does for one cell or face, on either back end. A pack stands for a run of cells along x.

#include <limits>

#include "physics/fluid/edge_fields.hpp"
#include "physics/fluid/riemann/shock_fix.hpp"
#include "physics/fluid/stage/stage.hpp"

namespace natal {

template <class Gas, class Real, class T>
NATAL_INLINE Conserved<Real> load_cell(const T* block, const Layout& layout, Int3 at) {
  Conserved<Real> u{};
  Gas::template for_each_member<field_index>([&](int n) { u[n] = load<Real>(block + layout.cell(n, at)); });
  if constexpr (Gas::magnetised) {
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      u.field[axis] =
          Real(0.5) * (load<Real>(block + layout.face(axis, at)) + load<Real>(block + layout.upper_face(axis, at)));
    }
  }
  return u;
}

/// The solution on a face, with the face's normal turned onto x.
template <class Real>
struct Face {
  Conserved<Real> flux;
  Real lower_share;

  /// The electric field along the first and the second axis after the normal.
  NATAL_INLINE Real first_field() const { return flux.field.z; }
  NATAL_INLINE Real second_field() const { return -flux.field.y; }
};

/// `known` points to the states' wave_bounds(), if the caller has found them already.
template <class Solver, class Gas, class Real>
NATAL_INLINE Face<Real> solve_face(const Gas& gas, Primitive<Real> left, Primitive<Real> right, Real normal_field,
                                   Real courant, const WaveBounds<Real>* known = nullptr, bool high_order = false) {
  left.field.x = right.field.x = normal_field;
  left = gas.with_pressure(left);
  right = gas.with_pressure(right);
  const WaveBounds<Real> waves = known ? *known : wave_bounds(gas, left, right);
  Conserved<Real> flux = Solver::flux(gas, left, right, waves);
  if (!Solver::damps_shear && is_positive(gas.shock_damping)) damp_shear_in_shocks(gas, left, right, waves, flux);
  if (Gas::magnetised && high_order)
    return {flux, gradual_lower_share(flux.density, left.density, right.density, waves.fast - waves.slow)};
  return {flux, Gas::magnetised ? lower_share(flux.density, left.density, right.density, courant) : Real(0)};
}

/// Whether a marked cell touches the lower face of `cell`.
template <class T>
NATAL_INLINE bool is_marked(const Stage<T>& stage, const Layout& layout, Place cell, int axis) {
  const FieldView<const T> marks{stage.marks, {layout.size, layout.active, 1, false}, stage.input.neighbours};
  return marks(0, marks.locate(cell.slot, cell.at)) != 0 ||
         marks(0, marks.locate(cell.slot, cell.at - unit(axis))) != 0;
}

/// The first-order fallback for the lower face of `cell`.
template <class Gas, class T>
NATAL_INLINE Face<T> first_order_face(const Stage<T>& stage, const Layout& layout, Place cell, int axis) {
  const Gas gas{stage.gas};
  const FieldView<T> input{stage.input.data, layout, stage.input.neighbours};
  const auto state = [&](Place p) {
    return turned(gas.usable(gas.primitive(load_cell<Gas, T>(input.block(p.slot), layout, p.at))), axis);
  };
  const Place above = input.locate(cell.slot, cell.at), below = input.locate(cell.slot, cell.at - unit(axis));
  const T normal = Gas::magnetised ? input(layout.variables + axis, above) : T(0);
  return solve_face<Rusanov>(gas, state(below), state(above), normal, stage.courant[axis]);
}

/// Gives the flux register the flux through the lower face of `cell`, if it wants it. flux(n) is that of unturned
/// member n.
template <class Gas, class T, class Flux>
NATAL_INLINE void record_flux(const Stage<T>& stage, const Layout& layout, Place cell, int axis, const Flux& flux) {
  const SideRecords<T> records{stage.records.data, stage.records.numbers, layout};
  if (T* record = records.flux(cell.slot, axis, cell.at)) {
    Gas::template for_each_member<field_index>([&](int n) { record[n * records.plane()] = flux(n); });
  }
}

/// Where the mass flux through the lower face of `cell` is kept, if the stage keeps any.
template <class T>
NATAL_INLINE T* kept_mass_flux(const Stage<T>& stage, const Layout& layout, Place cell, int axis) {
  const Layout faces{layout.size, layout.active, 0, true};
  return stage.mass_flux + std::size_t(cell.slot) * faces.values() + faces.face(axis, cell.at);
}

/// Likewise for the first (0) or second (1) electric field on that face, and for the field on the edge along `axis` at
/// the cell's lower corner.
template <class T>
NATAL_INLINE T* kept_face_field(const Stage<T>& stage, const Layout& layout, Place cell, int axis, int which) {
  const Layout kept = layout_of_electric_fields(layout);
  return stage.electric + std::size_t(cell.slot) * kept.values() + kept.cell(3 * axis + which, cell.at);
}
template <class T>
NATAL_INLINE T* kept_edge_field(const Stage<T>& stage, const Layout& layout, Place cell, int axis) {
  return kept_face_field(stage, layout, cell, axis, 2);
}

/// The stage's result for a number that has been stepped from the input. `start` is read only if the stage has one.
template <class Real, class T>
NATAL_INLINE Real advanced(const Stage<T>& stage, const T* start, std::size_t index, Real stepped) {
  return stage.start == nullptr ? stepped : stage.average(load<Real>(start + index), stepped);
}

/// From a cell's lower face across `axis` to its upper one.
NATAL_INLINE int face_stride(const Layout& layout, int axis) {
  return layout.upper_face(axis, {}) - layout.face(axis, {});
}

/// The lower and upper faces of a cell across each axis, in the stage's input and start.
template <class Real>
struct FaceSource {
  Real input[3][2], start[3][2];

  template <class T>
  NATAL_INLINE static FaceSource load_from(const Stage<T>& stage, const Layout& layout, Place cell) {
    FaceSource faces{};
    const auto load_faces = [&](const T* pool, Real(&into)[3][2]) {
      NATAL_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const T* lower = pool + std::size_t(cell.slot) * layout.values() + layout.face(axis, cell.at);
        into[axis][0] = load<Real>(lower);
        into[axis][1] = load<Real>(lower + face_stride(layout, axis));
      }
    };
    load_faces(stage.input.data, faces.input);
    if (stage.start != nullptr) load_faces(stage.start, faces.start);
    return faces;
  }
};

/// Steps the faces of a cell by Faraday's law, and returns the field at its centre. edge(axis, offset) is the electric
/// field along `axis` at the lower corner of the cell at `offset`. A face is stepped by the cells on both its sides,
/// so the rounding is pinned.
template <class Real, class T, class Edge>
NATAL_INLINE Vec3<Real> finish_faces(const Stage<T>& stage, const Layout& layout, Place cell,
                                     const FaceSource<Real>& source, const Edge& edge) {
  Vec3<Real> centre{};
  NATAL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int a = next_axis(axis), b = next_axis(axis, 2);
    Real faces[2];
    NATAL_UNROLL
    for (int upper = 0; upper < 2; ++upper) {
      const Int3 side = upper * unit(axis) * layout.active;
      const Real along_a = edge(b, side + unit(a) * layout.active) - edge(b, side);
      const Real along_b = edge(a, side + unit(b) * layout.active) - edge(a, side);
      const Real curl = fused(Real(stage.aspect[a]), along_a, -(stage.aspect[b] * along_b));
      const Real stepped = fused(Real(-stage.courant.x), curl, source.input[axis][upper]);
      faces[upper] = stage.start == nullptr ? stepped : stage.average(source.start[axis][upper], stepped);
    }
    centre[axis] = Real(0.5) * (faces[0] + faces[1]);
    T* lower = stage.output + std::size_t(cell.slot) * layout.values() + layout.face(axis, cell.at);
    store(lower, faces[0]);
    const int run = axis == 0 ? int(sizeof(Real) / sizeof(T)) : 1;  // NOLINT(bugprone-sizeof-expression): the lanes
    if (layout.active[axis] && cell.at[axis] + run == layout.size[axis])
      store(lower + face_stride(layout, axis), faces[1]);
  }
  return centre;
}

/// A cell's variables in the stage's input and start, `stride` apart: in the pools, or in a copy that is nearer.
template <class T>
struct CellSource {
  const T *input, *start;
  std::size_t first;
  int stride;

  NATAL_INLINE static CellSource in_pools(const Stage<T>& stage, const Layout& layout, Place cell) {
    return {stage.input.data, stage.start, std::size_t(cell.slot) * layout.values() + layout.cell(0, cell.at),
            layout.cells()};
  }
  NATAL_INLINE std::size_t index(int variable) const { return first + variable * stride; }
};

/// The work that the external acceleration does on the mass fluxes through a cell's two faces across `axis`. Unlike
/// that on the cell's momentum, it is just what the gas loses in potential energy.
template <class Gas, class Real, class T>
NATAL_INLINE void add_external_work(const Stage<T>& stage, const Layout& layout, Place cell, int axis, Real lower_flux,
                                    Real upper_flux, Conserved<Real>& change) {
  if (!Gas::ideal || __builtin_expect(stage.accelerations[0] == nullptr, 1)) return;
  const T* a = stage.accelerations[0] + std::size_t(cell.slot) * 3 * layout.cells() + layout.cell(axis, cell.at);
  change.energy += Real(T(0.5) * stage.courant.x) * load<Real>(a) * (lower_flux + upper_flux);
}

/// The stage's result for a cell, from the `change` that its fluxes make. The field is left to finish_faces().
template <class Gas, class Real, class T>
NATAL_INLINE Conserved<Real> stepped_cell(const Stage<T>& stage, const Layout& layout, Place cell,
                                          const CellSource<T>& source, Conserved<Real> change) {
  Conserved<Real> u{};
  Gas::template for_each_member<field_index>([&](int n) { u[n] = load<Real>(source.input + source.index(n)); });
  NATAL_UNROLL
  for (int n = 0; n < 2; ++n) {
    if (stage.accelerations[n] == nullptr) continue;
    const T* a = stage.accelerations[n] + std::size_t(cell.slot) * 3 * layout.cells() + layout.cell(0, cell.at);
    const Vec3<Real> kick = Real(stage.courant.x) * Vec3<Real>{load<Real>(a), load<Real>(a + layout.cells()),
                                                               load<Real>(a + 2 * layout.cells())};
    change.momentum = change.momentum + u.density * kick;
    // Along the axes that have fluxes, add_external_work() has done the external part.
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (n > 0 || !layout.active[axis]) change.energy += u.momentum[axis] * kick[axis];
    }
  }
  Gas::template for_each_member<field_index>(
      [&](int n) { u[n] = advanced(stage, source.start, source.index(n), u[n] + change[n]); });
  return u;
}

/// A cell's part in Stage::speeds.
template <class Gas, class Real, class T>
NATAL_INLINE Real speed_of_cell(const Stage<T>& stage, const Conserved<Real>& u) {
  const Gas gas{stage.gas};
  const Primitive<Real> w = gas.with_pressure(gas.primitive(u));
  Real speed(0);
  if (stage.is_last) {
    const auto along = [&](int axis) {
      return stage.aspect[axis] * (magnitude(w.velocity[axis]) + gas.wave_speed(w, axis));
    };
    speed = gas.limiting_speed(Vec3<Real>{along(0), along(1), along(2)});
  }
  // Pressure is not a number if any member is not, and is negative if a cell is all but emptied and keeps some
  // momentum. Isothermal gas has to look for both itself.
  constexpr T lost = std::numeric_limits<T>::infinity();
  Real room = w.pressure;
  if constexpr (!Gas::ideal) {
    const Vec3<Real> crossed{stage.courant.x * w.velocity.x, stage.courant.y * w.velocity.y,
                             stage.courant.z * w.velocity.z};
    room = T(most_courant * most_courant) - (dot(crossed, crossed) + T(0) * gas.total_pressure(w));
  }
  return select(w.density > Real(0), select(room > Real(0), speed, Real(lost)), Real(lost));
}

/// Stores a cell, and returns its speed_of_cell().
template <class Gas, class Real, class T>
NATAL_INLINE Real finish_cell(const Stage<T>& stage, const Layout& layout, Place cell, const Conserved<Real>& u) {
  T* first = stage.output + std::size_t(cell.slot) * layout.values() + layout.cell(0, cell.at);
  Gas::template for_each_member<field_index>([&](int n) { store(first + n * layout.cells(), u[n]); });
  return speed_of_cell<Gas>(stage, u);
}

}  // namespace natal
