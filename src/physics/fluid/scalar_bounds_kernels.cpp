#include <limits>
#include <utility>

#include "exec/launch.hpp"
#include "physics/fluid/cubes.hpp"
#include "physics/fluid/scalar_bounds.hpp"

namespace natal {

/// `bounds`, widened by `roundings` times the error that a step's rounding makes.
template <class T>
NATAL_INLINE Range with_slack(const Range& bounds, double roundings) {
  const double size = larger(magnitude(bounds.least), magnitude(bounds.most));
  const double slack = bounds.least <= bounds.most ? roundings * 16 * std::numeric_limits<T>::epsilon() * size : 0;
  return {bounds.least - slack, bounds.most + slack};
}

template <class T>
NATAL_INLINE bool is_within(const Range& range, const Range& bounds, double roundings = 1) {
  const Range allowed = with_slack<T>(bounds, roundings);
  return range.least >= allowed.least && range.most <= allowed.most;
}

template <class T>
struct MeasureRange {
  FluidView<T> fluid;
  const int* slots;
  int scalars;
  Int3 margin;

  NATAL_INLINE Range operator()(int group, int item) const {
    const Int3 size = fluid.field.layout.size, at = unflatten(item, size + 2 * margin) - margin;
    int outside = 0;
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) outside += at[axis] < 0 || at[axis] >= size[axis];
    if (outside > 1) return {};  // only the ghost zones across faces are sure to be filled
    const Place cell = fluid.field.locate(slots[group / scalars], at);
    const double fraction = ratio<double>(fluid.variable(fluid.first_scalar() + group % scalars, cell),
                                          fluid.variable(density_index, cell));
    return {fraction, fraction};
  }
};

template <class T>
struct MixScalars {
  static constexpr bool is_long = true;
  FluidView<T> fluid;
  const int* slots;
  const Range* bounds;
  int scalars, edge;

  /// Calls visit(amount, density) for each cell. Plain rows let a GPU's lone thread overlap their loads.
  template <class Visit>
  NATAL_INLINE void for_each_cell(const Cube& cube, int scalar, const Visit& visit) const {
    const Int3 block = fluid.field.layout.size;
    const T* densities = &fluid.variable(density_index, cube[0]);
    T* amounts = &fluid.variable(fluid.first_scalar() + scalar, cube[0]);
    for (int z = 0; z < cube.size.z; ++z) {
      for (int y = 0; y < cube.size.y; ++y) {
        const int row = flatten({0, y, z}, block);
        for (int n = row; n < row + cube.size.x; ++n) visit(amounts[n], double(densities[n]));
      }
    }
  }

  NATAL_INLINE double mean_fraction(const Cube& cube, int scalar) const {
    double total = 0, mass = 0;
    for_each_cell(cube, scalar, [&](T amount, double density) {
      total += amount;
      mass += density;
    });
    return total / mass;
  }

  NATAL_INLINE int operator()(int block, int number) const {
    const Cube cube = Cube::of(slots[block], fluid.field.layout.size, edge, number);
    double share = 0;  // of the way to the mean, the same for all scalars
    int strays = 0;
    for (int scalar = 0; scalar < scalars; ++scalar) {
      const Range range = bounds[scalar], allowed = with_slack<T>(range, 1);
      Range found;
      int outside = 0;
      for_each_cell(cube, scalar, [&](T amount, double density) {
        const double own = ratio<double>(amount, density);
        found = found + Range{own, own};
        outside += !(own >= allowed.least && own <= allowed.most);
      });
      if (outside == 0) continue;
      const double mean = mean_fraction(cube, scalar);
      if (!is_within<T>({mean, mean}, range)) continue;
      if (found.most > allowed.most) share = larger(share, (found.most - range.most) / (found.most - mean));
      if (found.least < allowed.least) share = larger(share, (found.least - range.least) / (found.least - mean));
      strays += outside;
    }
    share = smaller(share, 1.0);
    for (int scalar = 0; scalar < scalars && strays > 0; ++scalar) {
      const double mean = mean_fraction(cube, scalar);
      for_each_cell(cube, scalar,
                    [&](T& amount, double density) { amount = T((1 - share) * amount + share * mean * density); });
    }
    return strays;
  }
};

/// Moves a cell's scalars into their bounds. The parts of a whole keep their sum, each as far as it has room.
template <class T>
struct ClipScalars {
  static constexpr bool is_long = true;
  FluidView<T> fluid;
  const int* slots;
  const Range* bounds;
  int scalars;
  ScalarRun parts;

  /// Returns 1 if the change was more than rounding.
  NATAL_INLINE int operator()(int block, int number) const {
    const Place cell = fluid.place(slots[block], number);
    const auto fraction = [&](int n) { return fluid.quantity(Quantity::first_scalar + n, cell); };
    const auto clipped = [&](int n) { return smaller(larger(fraction(n), bounds[n].least), bounds[n].most); };
    bool stray = false, far = false;
    for (int n = 0; n < scalars; ++n) {
      stray = stray || !is_within<T>({fraction(n), fraction(n)}, bounds[n]);
      far = far || !is_within<T>({fraction(n), fraction(n)}, bounds[n], 16);
    }
    if (!stray) return 0;
    double lacking = 0, room = 0;
    for (int n = parts.first; n < parts.end; ++n) lacking += fraction(n) - clipped(n);
    const auto room_of = [&](int n) { return (lacking > 0 ? bounds[n].most : bounds[n].least) - clipped(n); };
    for (int n = parts.first; n < parts.end; ++n) room += room_of(n);
    const double share = room != 0 ? smaller(lacking / room, 1.0) : 0;
    double sums[Species::elements] = {};
    for (int n = 0; n < fluid.species.count; ++n) sums[fluid.species.element(n)] += clipped(n);
    for (int n = 0; n < scalars; ++n) {
      double value = clipped(n) + (n >= parts.first && n < parts.end ? share * room_of(n) : 0);
      if (n < fluid.species.count && value > 0) value /= sums[fluid.species.element(n)];
      fluid.variable(fluid.first_scalar() + n, cell) = T(value * fluid.variable(density_index, cell));
    }
    return int(far);
  }
};

template <class T>
ScalarBounds<T>::ScalarBounds(const FluidState<T>& state, const SavedData& saved)
    : state_(state),
      bounds_(state.settings.scalars.size()),
      device_bounds_(state.device()),
      safe_(state.device()),
      chosen_(state.device()),
      may_stray_(exec::host_memory_for(state.device()), 1) {
  std::fill_n(bounds_.begin(), state.settings.species.count, Range{0, 1});
  for (std::size_t n = 0; n < bounds_.size(); ++n) {
    const std::string name = "bounds/" + state.settings.scalars[n];
    if (saved.has(name)) bounds_[n] = {saved.numbers(name, 2)[0], saved.numbers(name, 2)[1]};
  }
  upload_bounds();
  *may_stray_.data() = 1;
}

template <class T>
void ScalarBounds<T>::upload_bounds() {
  device_bounds_.assign(bounds_);
  std::vector<Range> safe = bounds_;
  for (Range& range : safe) range = with_slack<T>(range, 0.75);
  safe_.assign(safe);
}

template <class T>
ScalarWatch ScalarBounds<T>::watch() const {
  return {safe_.data(), may_stray_.data()};
}

template <class T>
void ScalarBounds<T>::save(SavedData& saved) const {
  for (std::size_t n = 0; n < bounds_.size(); ++n)
    saved.set("bounds/" + state_.settings.scalars[n], SavedData::Numbers{bounds_[n].least, bounds_[n].most});
}

template <class T>
std::span<const Range> ScalarBounds<T>::measure(int level, const Field<T>& copy, Slots slots, bool with_ghosts) const {
  const Layout layout = state_.layout();
  const int scalars = int(bounds_.size()), groups = slots.count * scalars;
  const Int3 margin = int(with_ghosts) * layout.active;
  Range* ranges = state_.template room_for<Range>(groups);
  exec::reduce_groups(state_.device(), groups, volume(layout.size + 2 * margin), ranges,
                      MeasureRange<T>{state_.view(level, copy), slots.list, scalars, margin});
  return state_.wait_for(ranges, groups);
}

/// The blocks, by their place in the list, that are out of bounds.
template <class T>
std::vector<int> ScalarBounds<T>::strays(std::span<const Range> ranges) const {
  std::vector<int> blocks;
  for (std::size_t n = 0; n < ranges.size(); ++n) {
    const int block = int(n / bounds_.size());
    if (!is_within<T>(ranges[n], bounds_[n % bounds_.size()]) && (blocks.empty() || blocks.back() != block))
      blocks.push_back(block);
  }
  return blocks;
}

/// Takes in what the level's last step began with, and what stood in its ghost zones.
template <class T>
void ScalarBounds<T>::widen(int level) {
  const std::size_t scalars = bounds_.size();
  std::vector<double> extremes(2 * scalars, -HUGE_VAL);
  for (std::size_t n = 0;
       const Range& range : measure(level, state_.levels[level].before, state_.mesh[level].all(), true)) {
    double* pair = &extremes[2 * (n++ % scalars)];
    pair[0] = larger(pair[0], -range.least);
    pair[1] = larger(pair[1], range.most);
  }
  comm::maximum(extremes);
  for (std::size_t n = state_.settings.species.count; n < scalars; ++n) {
    const Range found{-extremes[2 * n], extremes[2 * n + 1]};
    if (!is_within<T>(found, bounds_[n], 2)) bounds_[n] = bounds_[n] + found;
  }
  upload_bounds();
}

template <class T>
void ScalarBounds<T>::enforce(int level, Slots slots, bool may_clip, Repairs& repairs) {
  if (bounds_.empty()) return;
  const bool may_stray = std::exchange(*may_stray_.data(), 1) != 0;
  const auto measured = may_stray ? measure(level, state_.levels[level].now, slots, false) : std::span<const Range>{};
  if (comm::sum(std::ssize(strays(measured))) == 0) return;
  const std::vector<Range> ranges(measured.begin(), measured.end());
  widen(level);
  std::vector<int> blocks = strays(ranges), list(slots.count);
  if (blocks.empty()) return;
  exec::download(chosen_.memory(), list.data(), slots.list, list.size() * sizeof(int));
  for (int& block : blocks) block = list[block];

  for (const int edge : cube_edges) {
    const Slots chosen = slots_in(chosen_, blocks);
    int* room = state_.template room_for<int>(chosen.count);
    exec::reduce_groups(
        state_.device(), chosen.count, volume(Cube::counts(state_.layout().size, edge)), room,
        MixScalars<T>{state_.view(level), chosen.list, device_bounds_.data(), int(bounds_.size()), edge});
    for (const int count : state_.wait_for(room, chosen.count)) repairs.conservative += count;
    // Larger cubes are slow on a GPU, so they are tried only in the blocks that still need them.
    std::vector<int> left = strays(measure(level, state_.levels[level].now, chosen, false));
    if (left.empty()) return;
    for (int& block : left) block = blocks[block];
    blocks = std::move(left);
  }
  if (!may_clip) return;
  const Slots chosen = slots_in(chosen_, blocks);
  int* room = state_.template room_for<int>(chosen.count);
  exec::reduce_groups(state_.device(), chosen.count, state_.block_cells(), room,
                      ClipScalars<T>{state_.view(level), chosen.list, device_bounds_.data(), int(bounds_.size()),
                                     state_.settings.parts});
  for (const int count : state_.wait_for(room, chosen.count)) repairs.floored += count;
}

template class ScalarBounds<float>;
template class ScalarBounds<double>;

}  // namespace natal
