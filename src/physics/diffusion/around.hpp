#pragma once

// The arrays between the passes of a stage, over a block and one more cell all round. All is in the solver's units,
// with lengths in dx along x. A face or edge goes by the cell at whose lower side or corner it lies.

#include "physics/diffusion/terms.hpp"
#include "physics/fluid/gas.hpp"

namespace natal::diffusion {

/// The first arrays are those of a primitive state, with the specific internal energy in place of the pressure.
inline constexpr int face_index = state_size;  ///< the field on the faces
inline constexpr int diffusivity_index = face_index + 3;
inline constexpr int current_index = diffusivity_index + diffusivities,
                     electric_index = current_index + 3;           ///< on edges
inline constexpr int flux_index = electric_index + 3, fluxes = 4;  ///< by axis: of momentum and energy
inline constexpr int array_count = flux_index + 3 * fluxes;

NATAL_INLINE constexpr int flux_array(int axis, int member) {
  return flux_index + axis * fluxes + member - motion_index;
}

/// One cell of the arrays, and those around it. A `Store` has get(array, offset) and set(array, offset, value), and
/// ignores an offset along a missing axis.
template <class T, class Store>
struct Around {
  Store store;
  Int3 shift{0, 0, 0};

  NATAL_INLINE T operator()(int array, Int3 offset = {0, 0, 0}) const { return store.get(array, shift + offset); }
  NATAL_INLINE void set(int array, T value) const { store.set(array, shift, value); }
  NATAL_INLINE Around moved(Int3 offset) const { return {store, shift + offset}; }

  /// The mean of this cell and the one below it along an axis.
  NATAL_INLINE T on_face(int array, int axis) const {
    return T(0.5) * ((*this)(array, -1 * unit(axis)) + (*this)(array));
  }
  NATAL_INLINE Vec3<T> vector_on_face(int array, int axis) const {
    return {on_face(array, axis), on_face(array + 1, axis), on_face(array + 2, axis)};
  }
  /// From this cell to the next along an axis.
  NATAL_INLINE T rise(int array, int axis) const { return (*this)(array, unit(axis)) - (*this)(array); }

  /// The mean of the four values that are reached by neither, either or both of two offsets.
  NATAL_INLINE T mean_of_four(int array, Int3 first, Int3 second) const {
    return T(0.25) *
           (((*this)(array) + (*this)(array, first + second)) + ((*this)(array, first) + (*this)(array, second)));
  }

  /// By this a diffusivity becomes a conductivity or a dynamic viscosity. The harmonic mean keeps a dense cell from
  /// making its thin neighbour stiff.
  NATAL_INLINE T density_on_face(int axis) const {
    const T below = (*this)(density_index, -1 * unit(axis)), above = (*this)(density_index);
    return 2 * below * ratio(above, below + above);
  }
};

}  // namespace natal::diffusion
