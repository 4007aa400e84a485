#pragma once

#include "mesh/layout.hpp"
#include "physics/fluid/quantities.hpp"
#include "physics/fluid/units.hpp"

namespace natal {

/// One copy of a level's gas for the kernels outside the stage, which are compiled once for all kinds of gas.
/// States are in the solver's units and in double precision; a missing field is zero.
template <class T>
struct FluidView {
  FieldView<T> field;
  GasConstants<double> constants;  ///< gamma is 1 for isothermal gas
  bool ideal;
  Units units;
  Double3 aspect;
  int entropy;  ///< the variable that holds p^(1/gamma), or 0 without dual energy
  Species species;
  const double* inverse_weights;  ///< see FluidSettings

  NATAL_INLINE Gas<double, true, true> gas() const { return {constants}; }
  NATAL_INLINE int first_scalar() const { return ideal ? 5 : 4; }
  NATAL_INLINE Place place(int slot, int cell) const { return {slot, unflatten(cell, field.layout.size)}; }

  NATAL_INLINE double face(int axis, Place cell, bool upper) const {
    return field.block(cell.slot)[upper ? field.layout.upper_face(axis, cell.at) : field.layout.face(axis, cell.at)];
  }

  NATAL_INLINE double mean_of_faces(int axis, Place cell) const {
    return 0.5 * (face(axis, cell, false) + face(axis, cell, true));
  }
  NATAL_INLINE Double3 magnetic_field(Place cell) const {
    if (!field.layout.faces) return {0, 0, 0};
    return {mean_of_faces(0, cell), mean_of_faces(1, cell), mean_of_faces(2, cell)};
  }

  NATAL_INLINE T& variable(int n, Place cell) const { return field.block(cell.slot)[field.layout.cell(n, cell.at)]; }

  NATAL_INLINE Conserved<double> conserved(Place cell, bool with_field = true) const {
    return {variable(density_index, cell),
            {variable(motion_index, cell), variable(motion_index + 1, cell), variable(motion_index + 2, cell)},
            ideal ? double(variable(heat_index, cell)) : 0,
            with_field ? magnetic_field(cell) : Double3{0, 0, 0}};
  }

  NATAL_INLINE Primitive<double> primitive(const Conserved<double>& u) const {
    const Primitive<double> w = gas().primitive(u);
    return ideal ? w : Gas<double, false, true>{constants}.with_pressure(w);
  }
  NATAL_INLINE Primitive<double> primitive(Place cell) const { return primitive(conserved(cell)); }

  /// Whether the heat is lost in the total energy, beside the flow's, the field's and an `error` of the same kind.
  NATAL_INLINE bool is_cold(const Primitive<double>& w, double error = 0) const {
    constexpr double least_share = 0.01;
    const double ordered = 0.5 * (w.density * dot(w.velocity, w.velocity) + dot(w.field, w.field));
    return constants.heat_per_pressure * w.pressure <= least_share * ordered + error;
  }
  /// With dual energy, gives a cold cell the pressure that its entropy has kept. Returns whether it did.
  NATAL_INLINE bool recall_pressure(Place cell, Primitive<double>& w, double error = 0) const {
    if (entropy == 0 || !is_cold(w, error) || !(variable(entropy, cell) > 0)) return false;
    w.pressure = power(double(variable(entropy, cell)), constants.gamma);
    return true;
  }
  /// Physics that heats or cools a cell must call this, or a cold cell forgets the change.
  NATAL_INLINE void remember_pressure(Place cell, double pressure) const {
    if (entropy != 0) variable(entropy, cell) = T(power(pressure, 1 / constants.gamma));
  }

  /// 1 without chemistry.
  NATAL_INLINE double molecular_weight(Place cell) const {
    double sum = 0;
    for (int n = 0; n < species.count; ++n) sum += inverse_weights[n] * variable(first_scalar() + n, cell);
    return species.count == 0 ? 1 : variable(density_index, cell) / sum;
  }

  /// Leaves the faces and the scalars alone.
  NATAL_INLINE void set(Place cell, const Conserved<double>& u) const {
    NATAL_UNROLL
    for (int n = 0; n < field_index; ++n) {
      if (n < first_scalar()) variable(n, cell) = T(u[n]);
    }
  }
  NATAL_INLINE Conserved<double> conserved(const Primitive<double>& w) const {
    return {w.density, w.density * w.velocity, ideal ? gas().energy(w) : 0, w.field};
  }

  /// Changes the velocity, and keeps the heat. `u` is the cell's state.
  NATAL_INLINE void push(Place cell, const Conserved<double>& u, Double3 change) const {
    const Double3 gain = u.density * change;
    if (ideal) variable(heat_index, cell) = T(u.energy + dot(u.momentum + 0.5 * gain, change));
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) variable(motion_index + axis, cell) = T(u.momentum[axis] + gain[axis]);
  }
  NATAL_INLINE void push(Place cell, Double3 change) const { push(cell, conserved(cell), change); }

  NATAL_INLINE double stiffness(const Primitive<double>& w) const {
    return ideal ? gas().stiffness(w) : Gas<double, false, true>{constants}.stiffness(w);
  }

  /// As Stage::speeds has it.
  NATAL_INLINE double signal_speed(Primitive<double> w) const {
    if (!ideal) w.pressure = stiffness(w);  // an ideal gas of gamma 1 with this pressure has the same waves
    const double sound = field.layout.faces ? 0 : Gas<double, true, false>{constants}.wave_speed(w);
    const Double3 waves = field.layout.faces
                              ? Double3{gas().wave_speed(w, 0), gas().wave_speed(w, 1), gas().wave_speed(w, 2)}
                              : Double3{sound, sound, sound};
    const Double3 flow{magnitude(w.velocity.x), magnitude(w.velocity.y), magnitude(w.velocity.z)};
    return constants.limiting_speed(aspect * (flow + waves));
  }

  /// A Quantity, in the problem's units. Temperature lacks its constant factor.
  NATAL_INLINE double quantity(int n, Place cell) const {
    if (n == density_index) return variable(n, cell) * units.density();
    if (n >= Quantity::first_scalar) {
      return double(variable(n - Quantity::first_scalar + first_scalar(), cell)) / variable(density_index, cell);
    }
    Primitive<double> w = primitive(cell);
    if (n == heat_index || n == Quantity::temperature || n == Quantity::sound_speed) recall_pressure(cell, w);
    return quantity(n, cell, w);
  }

  /// The same for a cell whose state is `w`. It must not be a scalar.
  NATAL_INLINE double quantity(int n, Place cell, const Primitive<double>& w) const {
    if (n == Quantity::b_squared) return dot(w.field, w.field) * units.pressure();
    if (n < 0) {
      const double squared = n == Quantity::speed ? dot(w.velocity, w.velocity) : stiffness(w) / w.density;
      return std::sqrt(larger(squared, 0.0)) * units.velocity;
    }
    if (n != Quantity::temperature) return w[n] * units.of(n);
    return molecular_weight(cell) * w.pressure / w.density * square(units.velocity);
  }
};

}  // namespace natal
