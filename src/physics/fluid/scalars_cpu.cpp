// The stage for scalars on the CPU's vector unit, for linear reconstruction. A thread gathers one block with its ghost
// zones, and then takes the faces across each axis in packs along x.

#include <algorithm>
#include <vector>

#include "exec/simd.hpp"
#include "physics/fluid/scalar_faces.hpp"
#include "physics/fluid/scalars.hpp"
#include "physics/fluid/stage/cell.hpp"

namespace natal {
namespace {

template <class T>
class PackedAdvection {
 public:
  using Real = Pack<T>;

  PackedAdvection(const Stage<T>& stage, const ScalarPlan& plan)
      : stage_(stage),
        plan_(plan),
        layout_(stage.input.layout),
        advected_(layout_.variables - plan.first),
        padded_(layout_.size + 2 * ghosts * layout_.active),
        faces_(volume(layout_.size + layout_.active)),
        cells_(std::size_t(advected_ + 1) * volume(padded_)),
        fluxes_(std::size_t(advected_) * faces_) {}

  [[gnu::flatten]] void take(int slot) {
    gather(slot);
    for (int axis = 0; axis < order_of(layout_.active); ++axis) {
      with_limiter(stage_.limiter, [&](auto limit) { find_fluxes(limit, slot, axis); });
      record(slot, axis);
      update(slot, axis);
    }
  }

 private:
  static constexpr int ghosts = 2;

  /// The mass fractions, or the entropy; and last the density.
  T* gathered(int n, Int3 at) { return &cells_[n * volume(padded_) + flatten(at + ghosts * layout_.active, padded_)]; }
  T* flux(int n, int axis, Int3 at) { return &fluxes_[n * faces_ + flatten(at, layout_.face_extent(axis))]; }
  bool is_entropy(int n) const { return plan_.first + n == plan_.entropy; }

  template <class Run>
  void gather_run(int slot, Int3 at) {
    const T* stored = &stage_.input(density_index, stage_.input.look_up(slot, at));
    const Run density = load<Run>(stored), per_density = inverse(density);
    store(gathered(advected_, at), density);
    for (int n = 0; n < advected_; ++n) {
      const Run amount = load<Run>(stored + (plan_.first + n) * layout_.cells());
      store(gathered(n, at), is_entropy(n) ? amount : amount * per_density);
    }
  }

  void gather(int slot) {
    const Int3 size = layout_.size, rim = ghosts * layout_.active;
    for (int z = -rim.z; z < size.z + rim.z; ++z) {
      for (int y = -rim.y; y < size.y + rim.y; ++y) {
        const int outside = int(y < 0 || y >= size.y) + int(z < 0 || z >= size.z);
        for (int x = 0; x < size.x && outside < 2; x += Real::width) gather_run<Real>(slot, {x, y, z});
        if (outside > 0) continue;
        for (const int x : {-2, -1, size.x, size.x + 1}) gather_run<T>(slot, {x, y, z});
      }
    }
  }

  template <class Limit>
  void find_fluxes(Limit limit, int slot, int axis, Int3 at) {
    const Real mass_flux = load<Real>(kept_mass_flux(stage_, layout_, {slot, at}, axis));
    const int stride = flatten(unit(axis), padded_);
    const auto upwind = [&](int n) {
      return [&, above = gathered(n, at)](int ahead) {
        return select(mass_flux > Real(0), load<Real>(above + (ahead - 1) * stride),
                      load<Real>(above - ahead * stride));
      };
    };
    Real wholes[Species::elements] = {Real(0), Real(0)};
    for (int n = 0; n < advected_; ++n) {
      const auto amount = [&](int of) { return amount_on_face<Real, 1>(limit, Reconstruction::linear, upwind(of)); };
      const Real per_mass = is_entropy(n) ? entropy_per_mass<T>(amount(n), amount(advected_), upwind(advected_)(0))
                                          : upwind(n)(0) + rise_of_fraction<Real, 1>(limit, upwind(n));
      if (n < plan_.species.count) wholes[plan_.species.element(n)] += per_mass;
      store(flux(n, axis, at), mass_flux * per_mass);
    }
    for (int n = 0; n < plan_.species.count; ++n)
      store(flux(n, axis, at), ratio(load<Real>(flux(n, axis, at)), wholes[plan_.species.element(n)]));
  }

  /// A row of faces across x ends with a pack that overlaps the one before.
  template <class Limit>
  void find_fluxes(Limit limit, int slot, int axis) {
    const Int3 extent = layout_.face_extent(axis);
    for (int z = 0; z < extent.z; ++z) {
      for (int y = 0; y < extent.y; ++y) {
        for (int x = 0; x < extent.x; x += Real::width)
          find_fluxes(limit, slot, axis, {std::min(x, extent.x - Real::width), y, z});
      }
    }
  }

  void record(int slot, int axis) {
    const Int3 side = layout_.size - (layout_.size[axis] - 1) * unit(axis);
    for (const Int3 first : {Int3{0, 0, 0}, layout_.size * unit(axis)}) {
      if (stage_.records.flux(slot, axis, first) == nullptr) continue;
      for (int face = 0; face < volume(side); ++face) {
        const Int3 at = first + unflatten(face, side);
        T* record = stage_.records.flux(slot, axis, at);
        for (int n = 0; n < advected_; ++n) record[(plan_.first + n) * stage_.records.plane()] = *flux(n, axis, at);
      }
    }
  }

  void update(int slot, int axis) {
    const bool is_last = axis + 1 == order_of(layout_.active);
    const T* so_far = axis == 0 ? stage_.input.data : stage_.output;
    const int stride = flatten(unit(axis), layout_.face_extent(axis));
    const Real courant(stage_.courant[axis]);
    for (int n = 0; n < advected_; ++n) {
      std::size_t index = std::size_t(slot) * layout_.values() + layout_.cell(plan_.first + n, {0, 0, 0});
      for (int z = 0; z < layout_.size.z; ++z) {
        for (int y = 0; y < layout_.size.y; ++y) {
          const T* lower = flux(n, axis, {0, y, z});
          for (int x = 0; x < layout_.size.x; x += Real::width, index += Real::width) {
            const Real stepped =
                load<Real>(so_far + index) + courant * (load<Real>(lower + x) - load<Real>(lower + x + stride));
            store(stage_.output + index, is_last ? advanced(stage_, stage_.start, index, stepped) : stepped);
          }
        }
      }
    }
  }

  const Stage<T> stage_;
  const ScalarPlan plan_;
  const Layout layout_;
  const int advected_;
  const Int3 padded_;
  const int faces_;
  std::vector<T> cells_, fluxes_;
};

}  // namespace

template <class T>
bool advect_scalars_in_packs(const Stage<T>& stage, const ScalarPlan& plan, int blocks) {
  const Layout& layout = stage.input.layout;
  if (stage.reconstruction != Reconstruction::linear || stage.marks != nullptr || plan.first_part < plan.end_part ||
      layout.size.x % Pack<T>::width != 0)
    return false;
#pragma omp parallel if (std::int64_t{blocks} * layout.cells() > 4096)
  {
    PackedAdvection<T> advection(stage, plan);
#pragma omp for
    for (int slot = 0; slot < blocks; ++slot) advection.take(slot);
  }
  return true;
}

template bool advect_scalars_in_packs(const Stage<float>&, const ScalarPlan&, int);
template bool advect_scalars_in_packs(const Stage<double>&, const ScalarPlan&, int);

}  // namespace natal
