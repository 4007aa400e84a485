#pragma once

// A stage of diffusion in plain passes over a batch of leaves, for any device and any blocks. Each pass is the body of
// a loop over those blocks and a box.

#include "physics/diffusion/stage.hpp"

namespace natal::diffusion {

template <class T>
struct Batch {
  struct Store {
    T* own;
    int array_size;
    Int3 step;  ///< to the next cell along each axis; 0 along a missing one

    NATAL_INLINE T get(int array, Int3 offset) const { return own[array * array_size + dot(offset, step)]; }
    NATAL_INLINE void set(int array, Int3 offset, T value) const {
      own[array * array_size + dot(offset, step)] = value;
    }
  };

  LevelStage<T> stage;
  const int* slots;
  T* data;

  NATAL_INLINE Int3 padded() const { return stage.layout().size + 2 * stage.layout().active; }
  /// The box of a block's faces and edges.
  NATAL_INLINE Int3 corners() const { return stage.layout().size + stage.layout().active; }
  NATAL_INLINE Int3 in_padded(int item) const { return unflatten(item, padded()) - stage.layout().active; }

  NATAL_INLINE Around<T, Store> around(int block, Int3 at) const {
    const Int3 size = padded(), active = stage.layout().active;
    return {{data + block * array_count * volume(size) + flatten(at + active, size), volume(size),
             Int3{1, size.x, size.x * size.y} * active}};
  }
};

template <class T>
struct Gather {
  Batch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Int3 at = batch.in_padded(item);
    batch.stage.template gather<Interpreted>(batch.around(block, at), batch.slots[block], at);
  }
};

template <class T>
struct FindRate {
  Batch<T> batch;

  NATAL_INLINE BlockRate operator()(int block, int item) const {
    return batch.stage.rate(batch.around(block, unflatten(item, batch.stage.layout().size)), item);
  }
};

template <class T>
struct FindCurrents {
  Batch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Int3 at = batch.in_padded(item);
    batch.stage.find_currents(batch.around(block, at), at);
  }
};

template <class T>
struct FindEdgeFields {
  Batch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Int3 at = unflatten(item, batch.corners());
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      batch.stage.find_edge_field(batch.around(block, at), batch.slots[block], true, axis, at);
  }
};

template <class T>
struct FindFluxes {
  Batch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Int3 at = unflatten(item, batch.corners());
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      batch.stage.find_fluxes(batch.around(block, at), batch.slots[block], true, axis, at);
  }
};

template <class T>
struct Update {
  Batch<T> batch;

  NATAL_INLINE void operator()(int block, int item) const {
    const Int3 at = unflatten(item, batch.corners());
    batch.stage.update(batch.around(block, at), batch.slots[block], at);
  }
};

}  // namespace natal::diffusion
