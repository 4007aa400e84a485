#pragma once

// The stars pull the nodes and cells, and are pulled back. A job is one box, and its items are Lattices. Include this
// in `*_kernels.cpp` files alone.

#include "exec/atomic.hpp"
#include "exec/launch.hpp"
#include "physics/particles/fixed_point.hpp"
#include "physics/stars/pull_masses.hpp"

namespace natal {

/// The sums of the stars' pulls on the mesh's mass, which depend on no order. A star has two words for an axis, the
/// second for what the first rounds off.
struct Recoils {
  static constexpr int words = 6;
  static constexpr double low_word = 0x1p32;
  std::int64_t* sums = nullptr;  ///< null if they are not wanted
  FixedPoint unit{};

  NATAL_INLINE void add(int star, Double3 pull) const {
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double scaled = unit.scale * pull[axis], high = std::rint(scaled);
      std::int64_t* pair = sums + std::size_t(star) * words + 2 * axis;
      exec::atomic_add(pair, std::int64_t(high));
      exec::atomic_add(pair + 1, std::int64_t(std::rint((scaled - high) * low_word)));
    }
  }
};

/// Some points of a box, with their masses and the pulls on them so far.
template <class Points>
struct PulledPoints {
  Points points;
  double masses[Points::count] = {};
  Pulls<Points::count> pulls{};

  NATAL_INLINE void meet(const PointLaw& law, const TreePoint& star, const Sighting& seen, const Recoils& recoils) {
    if (seen.part == PullPart::none) return;
    const double mass = star.mass;
    Pulls<Points::width> back;
    for_each_pull(law, seen, points, [&](int n, int i, double x, double y, double z) {
      pulls.add(n, {mass * x, mass * y, mass * z});
      back.add(i, {masses[n] * x, masses[n] * y, masses[n] * z});
    });
    if (recoils.sums == nullptr) return;
    Double3 total = back[0];
    for (int i = 1; i < Points::width; ++i) total = total + back[i];
    exec::with_partial_sum(total, [&](Double3 sum) { recoils.add(star.index, sum); });
  }
};

/// A tier of few boxes takes the stars in slices, so that it has enough threads. Each slice of each box is a job.
struct SlicedTier {
  int first_box, slices, first_job, end_job;
};

/// For the nodes of several tiers at once, since most tiers are too small to fill a GPU.
template <class Points>
struct PullNodes {
  static constexpr int items = Points::parts(Nodes::along);
  PullView view;
  Recoils recoils;
  const SlicedTier* tiers;
  Double3* slice_pulls;

  NATAL_INLINE static int node(Int3 first, int n) {
    return flatten(first + Points::point(n), {Nodes::along, Nodes::along, Nodes::along});
  }

  NATAL_INLINE void operator()(int job, int item) const {
    const SlicedTier* tier = tiers;
    while (job >= tier->end_job) ++tier;
    const int slices = tier->slices, number = tier->first_box + (job - tier->first_job) / slices;
    const PullBox& box = view.boxes[number];
    if (!box.needed) return;
    const Int3 first = Points::first_point(Nodes::along, item);
    PulledPoints<Points> nodes{Points::from(first, [&](int axis, int n) { return box.half[axis] * Nodes::place(n); })};
    const Recoils own = box.own ? recoils : Recoils{};
    for (int n = 0; n < Points::count && own.sums != nullptr; ++n)
      nodes.masses[n] = view.node_masses[std::size_t(number) * Nodes::count + node(first, n)];
    const int length = (view.stars.point_count + slices - 1) / slices,
              first_star = (job - tier->first_job) % slices * length;
    view.for_each_near(
        box.parent < 0 ? nullptr : view.boxes + box.parent, first_star, first_star + length,
        [&](const TreePoint& star) { nodes.meet(view.stars.law, star, view.on_nodes(box, star.position), own); });
    for (int n = 0; n < Points::count; ++n)
      slice_pulls[std::size_t(job) * Nodes::count + node(first, n)] = nodes.pulls[n];
  }
};

/// Adds the slices and the parent's pull.
template <class Points>
struct PassDown {
  static constexpr int items = Points::parts(Nodes::along);
  PullView view;
  SlicedTier tier;
  const Double3* slice_pulls;

  NATAL_INLINE void operator()(int job, int item) const {
    constexpr int at_once = 8;  // so that their loads overlap
    const PullBox& box = view.boxes[tier.first_box + job];
    if (!box.needed) return;
    const Int3 first = Points::first_point(Nodes::along, item);
    Pulls<Points::count> sums;
    const Double3* own = slice_pulls + std::size_t(tier.first_job + job * tier.slices) * Nodes::count;
    const auto add_slice = [&](int slice) {
      for (int n = 0; n < Points::count; ++n)
        sums.add(n, own[slice * Nodes::count + PullNodes<Points>::node(first, n)]);
    };
    int slice = 0;
    for (; slice + at_once <= tier.slices; slice += at_once) {
      NATAL_UNROLL
      for (int k = 0; k < at_once; ++k) add_slice(slice + k);
    }
    for (; slice < tier.slices; ++slice) add_slice(slice);
    if (box.parent >= 0) {
      add_interpolated(
          view.node_pulls + std::size_t(box.parent) * Nodes::count, Points{},
          [&](int axis, int n) { return Cubic::of_child(view.boxes[box.parent], box, axis, first[axis] + n); }, sums);
    }
    for (int n = 0; n < Points::count; ++n)
      view.node_pulls[std::size_t(tier.first_box + job) * Nodes::count + PullNodes<Points>::node(first, n)] = sums[n];
  }
};

/// For the cells of tier 0. It hands the accelerations, over G, to `use` by columns along z.
template <class Points, class Use>
struct PullCells {
  static constexpr int items = Points::parts(PullBox::most_cells), columns = Points::count / Points::depth;
  PullView view;
  Recoils recoils;
  int first_box;
  Use use;

  NATAL_INLINE void operator()(int job, int item) const {
    const PullBox& box = view.boxes[first_box + job];
    const Int3 first = Points::first_point(PullBox::most_cells, item), size = box.size;
    if (!box.needed || first.z >= size.z) return;
    PulledPoints<Points> cells{
        Points::from(first, [&](int axis, int n) { return (n + 0.5) * view.spacing[axis] - box.half[axis]; })};
    bool weighed = false;
    view.for_each_near(&box, 0, view.stars.point_count, [&](const TreePoint& star) {
      for (int n = 0; n < columns && !weighed; ++n)
        use.template weigh<Points::depth>(box, first + Points::point(n), cells.masses + n, columns);
      weighed = true;
      cells.meet(view.stars.law, star, view.on_cells(box, star.position), recoils);
    });
    add_interpolated(
        view.node_pulls + std::size_t(first_box + job) * Nodes::count, cells.points,
        [&](int axis, int n) { return Cubic::of_cell(first[axis] + n, size[axis]); }, cells.pulls);
    for (int n = 0; n < columns; ++n) {
      const Int3 at = first + Points::point(n);
      if (at.x >= size.x || at.y >= size.y) continue;
      use.template apply<Points::depth>({box.slot, box.first + at}, size.z - at.z,
                                        [&](int k) { return cells.pulls[n + k * columns]; });
    }
  }
};

struct PushGas {
  CellDensity density;
  double factor;  ///< zero for frozen gas

  template <int count>
  NATAL_INLINE void weigh(const PullBox& box, Int3 first, double* masses, int stride) const {
    density.read_column<count>(box, first, masses, stride);
  }
  /// To at most `count` cells, of the `height` that there are.
  template <int count, class Pull>
  NATAL_INLINE void apply(Place first, int height, const Pull& pull) const {
    if (factor == 0) return;
    density.gas.visit([&](const auto& gas) {
      const auto cell = [&](int k) { return Place{first.slot, first.at + Int3{0, 0, smaller(k, height - 1)}}; };
      Conserved<double> states[count];  // all are read before any is written
      for (int k = 0; k < count; ++k) states[k] = gas.conserved(cell(k));
      const double scale = ratio(factor, gas.units.velocity);
      for (int k = 0; k < count; ++k) {
        if (k < height) gas.push(cell(k), states[k], scale * pull(k));
      }
    });
  }
};

struct AddToField {
  FieldView<double> field;
  double factor;

  template <int count>
  NATAL_INLINE void weigh(const PullBox&, Int3, double*, int) const {}
  template <int count, class Pull>
  NATAL_INLINE void apply(Place first, int height, const Pull& pull) const {
    for (int k = 0; k < count; ++k) {
      for (int axis = 0; axis < 3 && k < height; ++axis)
        field(axis, {first.slot, first.at + Int3{0, 0, k}}) += factor * pull(k)[axis];
    }
  }
};

}  // namespace natal
