#pragma once

#include <type_traits>

#include "core/portable.hpp"

namespace natal {

template <class T>
struct Vec3 {
  T x, y, z;

  // A chain of conditions, where pointer arithmetic would push the vector out of registers.
  NATAL_INLINE constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  NATAL_INLINE constexpr T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  NATAL_INLINE friend constexpr Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  NATAL_INLINE friend constexpr Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  NATAL_INLINE friend constexpr Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  NATAL_INLINE friend constexpr Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
  NATAL_INLINE friend constexpr Vec3 operator*(T s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
  NATAL_INLINE friend constexpr T dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  NATAL_INLINE friend constexpr Vec3 cross(Vec3 a, Vec3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }

  template <class U>
  NATAL_INLINE constexpr Vec3<U> as() const {
    return {U(x), U(y), U(z)};
  }
};

using Int3 = Vec3<int>;
using Double3 = Vec3<double>;

NATAL_INLINE constexpr bool operator==(Int3 a, Int3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
NATAL_INLINE constexpr Int3 unit(int axis) { return {axis == 0, axis == 1, axis == 2}; }
NATAL_INLINE constexpr int volume(Int3 size) { return size.x * size.y * size.z; }

/// The axis `turns` places after `axis` in the cycle x, y, z.
NATAL_INLINE constexpr int next_axis(int axis, int turns = 1) { return (axis + turns) % 3; }

/// Position in an array of the given size whose x index runs fastest, and back.
NATAL_INLINE constexpr int flatten(Int3 at, Int3 size) { return at.x + size.x * (at.y + size.y * at.z); }
NATAL_INLINE constexpr Int3 unflatten(int index, Int3 size) {
  if (size.x == 16 && size.y == 16) return {index & 15, index >> 4 & 15, index >> 8};  // the usual block
  const int row = index / size.x, plane = row / size.y;
  return {index - row * size.x, row - plane * size.y, plane};
}

}  // namespace natal
