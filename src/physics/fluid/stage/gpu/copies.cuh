#pragma once

// Asynchronous copies from the pools to shared memory. They are asked for a turn early, so they cost neither registers
// nor waiting.

#include <cuda_pipeline_primitives.h>

#include "physics/fluid/stage/cell.hpp"
#include "physics/fluid/stage/gpu/site.cuh"

namespace natal::gpu {

/// A pair of doubles bypasses the L1 cache, of which shared memory leaves too little for all the copies in flight.
template <int Count = 1, class T>
__device__ void request(T& to, const T* from) {
  __pipeline_memcpy_async(&to, from, Count * sizeof(T));
}

__device__ inline void prefetch_to_l2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

/// Copies `Count` cells along x, from `place` to index `to` of plane k.
template <int Count, class Site>
__device__ void request_cells(const Site& site, int k, Place place, int to) {
  using T = typename Site::T;
  const Layout& layout = site.layout;
  const T* block = site.input().block(place.slot);
  const T* first = block + layout.cell(0, place.at);
  auto& plane = site.shared.plane(k);
  Site::Gas::template for_each_member<field_index>(
      [&](int n) { request<Count>(plane[n][to], first + n * layout.cells()); });
  NATAL_UNROLL
  for (int axis = 0; axis < 3 * Site::magnetised; ++axis) {
    const auto request_faces = [&](T* into, const T* from) {
      if (axis > 0 || Count == 1) return request<Count>(*into, from);
      request(into[0], from);  // rows of faces across x have an odd length, so their pairs are not aligned
      request(into[1], from + 1);
    };
    const T* lower = block + layout.face(axis, place.at);
    request_faces(&plane[field_index + axis][to], lower);
    if constexpr (Site::Shape::lean) {
      prefetch_to_l2(lower + face_stride(layout, axis));
    } else {
      request_faces(&site.shared.upper_faces[axis][to], lower + face_stride(layout, axis));
    }
  }
}

/// Copies `Count` cells of the stage's input (0) or start (1), for the owners from `to` on to finish. A lean
/// kernel has no room for them, and fetches them as far as the L2 cache.
template <int Count, class Site>
__device__ void request_source(const Site& site, int which, Place cell, int to) {
  const auto source = CellSource<typename Site::T>::in_pools(site.stage, site.layout, cell);
  const auto* pool = which == 0 ? source.input : source.start;
  if (pool == nullptr) return;
  Site::Gas::template for_each_member<field_index>([&](int n) {
    if constexpr (Site::Shape::lean) {
      prefetch_to_l2(pool + source.index(n));
    } else {
      request<Count>(site.shared.sources[which][n][to], pool + source.first + n * source.stride);
    }
  });
}

/// Fetches as far as the L2 cache what else a magnetised cell will need, for which shared memory has no room.
template <class Site>
__device__ void prefetch_rest(const Site& site, Place cell) {
  const Layout& layout = site.layout;
  const auto& stage = site.stage;
  NATAL_UNROLL
  for (int axis = 0; axis < 3 * Site::magnetised; ++axis) {
    if (stage.start != nullptr)
      prefetch_to_l2(stage.start + std::size_t(cell.slot) * layout.values() + layout.upper_face(axis, cell.at));
    for (const auto* acceleration : stage.accelerations) {
      if (acceleration != nullptr)
        prefetch_to_l2(acceleration + std::size_t(cell.slot) * 3 * layout.cells() + layout.cell(axis, cell.at));
    }
  }
}

/// Likewise for the accelerations of a cube without a field. Each of its helpers takes a row.
template <class Site>
__device__ void prefetch_accelerations(const Site& site, int k) {
  const auto& accelerations = site.stage.accelerations;
  if (__builtin_expect(accelerations[0] == nullptr && accelerations[1] == nullptr, 1)) return;
  const int helper = opaque(int(threadIdx.x) - Tiling::most_columns), axis = helper / cube_edge;
  if (axis >= 3 || !site.course.has(k)) return;
  const Place cell = site.course.own_cell(0, helper % cube_edge, k);
  for (const auto* acceleration : accelerations) {
    if (acceleration != nullptr)
      prefetch_to_l2(acceleration + std::size_t(cell.slot) * 3 * site.layout.cells() + site.layout.cell(axis, cell.at));
  }
}

/// Each thread asks for what it will convert of plane k + 2, and finish of plane k. In a cube, the two threads of a
/// pair copy for one another.
template <class Site>
__device__ void request_own(const Site& site, int k) {
  const auto& column = site.column;
  const int odd = column.i & 1;
  if (site.needs_plane(k + 2)) {
    const Place place = site.stored(k + 2);
    if constexpr (Site::cube) {
      // In the rings along y, the odd thread takes the outer row.
      const Int3 offset{-odd, !column.inside(1) && odd ? (column.j < 0 ? -1 : 1) : 0, 0};
      if (!column.owner() || !odd)
        request_cells<2>(site, k + 2, {place.slot, place.at + offset}, site.padded() + site.shift(offset));
    } else {
      site.for_each_converted(k + 2, [&](Int3 offset) {
        request_cells<1>(site, k + 2, {place.slot, place.at + offset}, site.padded() + site.shift(offset));
      });
    }
  }
  if (column.owner() && site.course.has(k)) {
    const Place cell = site.own_cell(k);
    if constexpr (Site::cube) {
      request_source<2>(site, odd, {cell.slot, cell.at - odd * unit(0)}, threadIdx.x - odd);
    } else {
      request_source<1>(site, 0, cell, threadIdx.x);
      request_source<1>(site, 1, cell, threadIdx.x);
      prefetch_rest(site, cell);
    }
  }
  if (Site::cube && !column.owner()) prefetch_accelerations(site, k);
  __pipeline_commit();
}

/// The helpers of a cube ask for the same on behalf of all.
template <class Site>
__device__ void request_for_all(const Site& site, int k) {
  constexpr int helpers = Site::Column::threads - Tiling::most_columns, pitch = cube_edge + 4;
  static_assert(2 * helpers == Tiling::most_columns);
  const unsigned first = 2 * opaque(int(threadIdx.x) - Tiling::most_columns);
  if (site.course.has(k + 2, 2, 2)) {
#pragma unroll 1
    for (unsigned to = first; to < pitch * pitch; to += 2 * helpers)
      request_cells<2>(site, k + 2, site.course.stored(int(to % pitch) - 2, int(to / pitch) - 2, k + 2), int(to));
  }
  if (site.course.has(k)) {
    const Place cell = site.course.own_cell(first % cube_edge, cube_row<typename Site::T>(first / cube_edge), k);
    request_source<2>(site, 0, cell, first);
    request_source<2>(site, 1, cell, first);
    prefetch_rest(site, cell);
  }
  __pipeline_commit();
}

}  // namespace natal::gpu
