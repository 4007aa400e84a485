#pragma once

#include "mesh/mesh.hpp"

namespace natal {

/// One copy of some variables on one level: a pool with a slot for each block and halo block.
template <class T>
class Field {
 public:
  Field(Device device, const Layout& layout) : layout_(layout), pool_(device) {}

  /// Makes room for `level` as it is now. The contents are undefined afterwards.
  void fit(const Level& level) { pool_.resize(std::size_t(level.slots) * layout_.values()); }
  /// Fits `level`, and takes the values of its blocks from `other`. A new pool at each regrid would stall a GPU.
  void assign(const Field& other, const Level& level) {
    fit(level);
    exec::copy_within(pool_.memory(), data(), other.data(), sizeof(T) * level.blocks * layout_.values());
  }
  void zero() { pool_.zero(); }
  T* data() const { return pool_.data(); }
  FieldView<T> on(const Level& level) const { return {pool_.data(), layout_, level.neighbours.data()}; }

 private:
  Layout layout_;
  exec::Buffer<T> pool_;
};

}  // namespace natal
