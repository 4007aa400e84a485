#pragma once

// The fused stage on the CPU.
//
// A thread marches through a tile along z, and makes a few passes over each plane, a pack of cells at a time: load,
// reconstruct, solve, find the edge fields, finish. The planes between the passes stay in the core's second cache,
// whose traffic bounds them, so reconstruction hands the solver a few rows at a time through the first. A pass may run
// on into the padding, where what it computes is never read.
//
// Every face is solved by the same instructions, so two blocks agree on a shared face to the bit.

#include <algorithm>
#include <array>
#include <memory>

#include "exec/denormals.hpp"
#include "exec/simd.hpp"
#include "fluid/stage/cell.hpp"
#include "fluid/stage/families.hpp"

namespace natal::cpu {

template <class T>
struct Planes {
  using Plane = T[Tiling::padded_plane + 32];
  using States = Plane[state_size];

  alignas(64) States cells[3];        // by plane, in turn
  Plane normal_fields[3][3];          // by plane, and axis
  States lower_states, upper_states;  // of one strip
  States upper_z_states[2];
  Plane fluxes[3][2][field_index];  // by axis, and parity
  Plane face_fields[3][2][3];       // by axis, and parity: first field, second field, lower share
  Plane cell_fields[2][3], edges[2][3];
  Plane slow_waves, fast_waves;  // of one strip
};

template <class Gas, class Solver, class Real>
class March {
  using T = typename Gas::Number;
  using Plane = typename Planes<T>::Plane;
  static constexpr int width = width_of<Real>, plane_size = sizeof(Plane) / sizeof(T);
  static constexpr bool magnetised = Gas::magnetised;
  static constexpr int margin = 14;  // puts the first cell of the tile on a vector's boundary
  static constexpr int strip_cells = 120;

 public:
  March(const Stage<T>& stage, int slot, int tile, Planes<T>& planes)
      : stage_(stage),
        layout_(stage.input.layout),
        planes_(planes),
        slot_(slot),
        tile_(stage.tiling.tile(tile, layout_.size)),
        pitch_(tile_.size.x + 2 * rim),
        recording_(stage.records.any(slot)) {}

  /// Returns the tile's entry in Stage::speeds.
  T run() {
    const int first = tile_.first.z, end = first + tile_.size.z, z = layout_.active.z, beyond = magnetised ? z : 0;
    for (int k = first - 2 * z; k < first; ++k) load_plane(k);
    for (int k = first - z; k < end + z; ++k) {
      load_plane(k + z);
      if (z) find_fluxes(2, k);
      for (int axis = 0; axis < 2 && k >= first - beyond && k < end + beyond; ++axis) {
        if (layout_.active[axis]) find_fluxes(axis, k);
      }
      if (magnetised) find_edges(k);
      if (k - z >= first) finish_plane(k - z);
    }
    return speed_;
  }

 private:
  /// Cells from `first` to before `end`, counted from the tile's corner.
  struct Range {
    Int3 first, end;
  };

  int index(Int3 at) const { return margin + (at.y + rim * layout_.active.y) * pitch_ + at.x + rim; }
  int step(int axis) const { return axis == 0 ? 1 : axis == 1 ? pitch_ : 0; }
  static int turn(int k) { return (k + 3) % 3; }
  Place place(Int3 at, int k) const { return {slot_, {tile_.first.x + at.x, tile_.first.y + at.y, k}}; }
  bool in_tile(int k) const { return k >= tile_.first.z && k < tile_.first.z + tile_.size.z; }

  /// The tile, grown by `across` on the other axes, and by `below` and `above` on `axis`.
  Range range(int axis, int below, int above, int across) const {
    const Int3 along = unit(axis) * layout_.active, others = across * (layout_.active - along);
    return {-1 * (others + below * along), tile_.size + others + above * along};
  }

  /// Calls visit(index) for each pack: row by row if packs fill the rows, else straight through the padding.
  template <class Visit>
  NATAL_INLINE void sweep(const Range& r, const Visit& visit) const {
    const int length = r.end.x - r.first.x, height = r.end.y - r.first.y;
    const bool by_rows = length % width == 0;
    const int rows = by_rows ? height : std::min(height, 1), run = by_rows ? length : (height - 1) * pitch_ + length,
              pitch = pitch_;
    for (int row = 0, start = index(r.first); row < rows; ++row, start += pitch) {
      for (std::ptrdiff_t n = start; n < start + run; n += width) visit(n);
    }
  }

  template <class Visit>
  void for_each_cell(const Range& r, const Visit& visit) const {
    for (int j = r.first.y; j < r.end.y; ++j) {
      for (int i = r.first.x; i < r.end.x; ++i) visit(Int3{i, j, 0});
    }
  }

  /// Copies `count` conserved cells from a row of one block, starting at `to` in the plane.
  template <class Part>
  NATAL_INLINE void gather(const T* block, const Layout& layout, Int3 at, int count, int k, int to) {
    for (int i = 0; i < count; i += width_of<Part>) {
      const int n = std::min(i, count - width_of<Part>);
      const Int3 from = at + n * unit(0);
      const Conserved<Part> u = load_cell<Gas, Part>(block, layout, from);
      Gas::for_each_member([&](int m) { store(&planes_.cells[turn(k)][m][to + n], u[m]); });
      NATAL_UNROLL
      for (int axis = 0; axis < (magnetised ? 3 : 0); ++axis) {
        store(&planes_.normal_fields[turn(k)][axis][to + n], load<Part>(block + layout.face(axis, from)));
      }
    }
  }

  [[gnu::noinline, gnu::flatten]] void load_plane(int k) {
    const int reach = magnetised || in_tile(k) ? rim : 0;
    const Layout layout = layout_;
    for (int direction = no_direction - 4; direction <= no_direction + 4; ++direction) {
      const Int3 offset = offset_of(direction);
      if ((offset.y != 0 && !layout.active.y) || order_of(offset) > (magnetised ? 2 : reach / rim)) continue;
      const Int3 first{offset.x > 0 ? tile_.size.x : rim * offset.x, offset.y > 0 ? tile_.size.y : rim * offset.y, 0};
      const int count = offset.x != 0 ? rim : tile_.size.x, rows = offset.y != 0 ? rim : tile_.size.y;
      const Place source = stage_.input.locate(slot_, place(first, k).at);
      const T* block = stage_.input.block(source.slot);
      for (int row = 0, to = index(first); row < rows; ++row, to += pitch_) {
        const Int3 at = source.at + row * unit(1);
        // NOLINTNEXTLINE(bugprone-branch-clone): alike in the scalar build alone
        count >= width ? gather<Real>(block, layout, at, count, k, to) : gather<T>(block, layout, at, count, k, to);
      }
    }
    const Gas gas{stage_.gas};
    auto& cells = planes_.cells[turn(k)];
    sweep(range(2, 0, 0, reach), [&](std::ptrdiff_t p) {
      Conserved<Real> u{};
      Gas::for_each_member([&](int n) { u[n] = load<Real>(&cells[n][p]); });
      const Primitive<Real> w = gas.usable(gas.primitive(u));
      Gas::template for_each_member<field_index>([&](int n) { store(&cells[n][p], w[n]); });
    });
  }

  auto& fluxes(int axis, int k) { return planes_.fluxes[axis][k & 1]; }

  /// Some rows of a plane. Cell p has its states at p + shift, so that all strips use the same few lines of cache.
  struct Strip {
    Range cells;
    int shift;
  };

  /// Indexed by cell.
  T* upper_states(int axis, int k, const Strip& strip) {
    return axis == 2 ? planes_.upper_z_states[k & 1][0] : planes_.upper_states[0] + strip.shift;
  }

  /// Starts to fetch a component in part of a plane's rim: below x, above x, or along y.
  void fetch_rim(int part, int k, int member) const {
    const int component = member < field_index ? member : layout_.variables + member - field_index;
    const auto fetch = [&](Int3 first, int count, int stride) {
      const T* cell = &stage_.input(component, stage_.input.locate(slot_, place(first, k).at));
      for (int n = 0; n < count; ++n) prefetch(cell + n * stride);
    };
    constexpr int line = 64 / sizeof(T);
    const int row = layout_.size.x + (member == field_index);
    if (part < 2) return fetch({part == 0 ? -rim : tile_.size.x, 0, 0}, tile_.size.y, row);
    for (const int j : {-rim, tile_.size.y}) fetch({0, j, 0}, layout_.active.y * (rim * row + line - 1) / line, line);
  }

  [[gnu::noinline, gnu::flatten]] void reconstruct(int axis, int k, const Strip& strip) {
    const int z = axis == 2;
    const T *below = planes_.cells[turn(k - z)][0] - step(axis), *middle = planes_.cells[turn(k)][0];
    const T* above = planes_.cells[turn(k + z)][0] + step(axis);
    T *lower = planes_.lower_states[0] + strip.shift, *upper = upper_states(axis, k, strip);
    std::array<std::ptrdiff_t, state_size> from{};
    Gas::for_each_member([&](int n) { from[n] = unturned(n, axis) * plane_size; });
    with_limiter(stage_.limiter, [&](auto limit) {
      sweep(strip.cells, [&](std::ptrdiff_t p) {
        Gas::for_each_member([&](int n) {
          if (n == field_index) return;
          const auto in = [&](const T* plane) { return load<Real>(plane + p + from[n]); };
          const Real w = in(middle), down = w - in(below), up = in(above)-w;
          const Real half_slope = any_positive(down * up) ? limit(down, up) : Real(0);  // still gas spares the divider
          store(lower + p + n * plane_size, w - half_slope);
          store(upper + p + n * plane_size, w + half_slope);
        });
      });
    });
  }

  /// Where the solutions on the lower faces of a plane go.
  struct FaceStore {
    T* flux[field_index];  // by turned member
    Plane* fields;

    template <class Part>
    NATAL_INLINE void operator()(std::ptrdiff_t p, const Face<Part>& face) const {
      Gas::template for_each_member<field_index>([&](int n) { store(flux[n] + p, face.flux[n]); });
      if constexpr (magnetised) {
        store(&fields[0][p], face.first_field());
        store(&fields[1][p], face.second_field());
        store(&fields[2][p], face.lower_share);
      }
    }
  };

  /// Solving is bound by arithmetic, so each axis meanwhile fetches a plane that a later pass would wait for. This is
  /// where each member of that plane starts, less `index`.
  std::array<const T*, state_size> needed_soon(int axis, int k, int index) const {
    const T* pool = axis == 0 ? stage_.input.data : axis == 1 || stage_.start == nullptr ? stage_.output : stage_.start;
    const int plane = axis == 0 ? k + 2 * layout_.active.z : std::clamp(k, 0, layout_.size.z - 1);
    const Place first = stage_.input.locate(slot_, place({0, 0, 0}, plane).at);
    const T* block = pool + std::size_t(first.slot) * layout_.values() - index;
    std::array<const T*, state_size> members{};
    Gas::for_each_member([&](int n) {
      members[n] =
          block + (n < field_index ? layout_.cell(n, first.at) : layout_.upper_face(n - field_index, first.at));
    });
    return members;
  }

  [[gnu::noinline, gnu::flatten]] void solve(int axis, int k, const Strip& strip, const Range& faces,
                                             const FaceStore& to, const std::array<const T*, state_size>& soon) {
    const Gas gas{stage_.gas};
    const FaceStore keep = to;
    const T *left = upper_states(axis, k - 1, strip) - step(axis), *right = planes_.lower_states[0] + strip.shift;
    const T *normal = planes_.normal_fields[turn(k)][axis], courant = stage_.courant[axis];
    T *slow = planes_.slow_waves + strip.shift, *fast = planes_.fast_waves + strip.shift;
    const auto state = [normal](const T* states, std::ptrdiff_t p) {
      Primitive<Real> w{};
      Gas::for_each_member(
          [&](int n) { w[n] = load<Real>(n == field_index ? normal + p : states + n * plane_size + p); });
      return w;
    };
    // HLLD is too long a chain for the core to overlap two packs, unless the fast waves have a pass of their own.
    constexpr bool waves_first = magnetised && Gas::ideal;
    if constexpr (waves_first) {
      sweep(faces, [&](std::ptrdiff_t p) {
        const WaveBounds<Real> waves = wave_bounds(gas, state(left, p), state(right, p));
        store(slow + p, waves.slow);
        store(fast + p, waves.fast);
      });
    }
    sweep(faces, [&](std::ptrdiff_t p) {
      Gas::for_each_member([&](int n) { prefetch(soon[n] + p); });
      const WaveBounds<Real> waves{load<Real>(slow + p), load<Real>(fast + p)};
      keep(p, solve_face<Solver>(gas, state(left, p), state(right, p), load<Real>(normal + p), Real(courant),
                                 waves_first ? &waves : nullptr));
    });
  }

  /// Through the lower faces of plane k across an axis. Below the tile, z has only its states to find.
  [[gnu::noinline]] void find_fluxes(int axis, int k) {
    const Range cells = range(axis, 1, 1, magnetised), faces = range(axis, 0, 1, magnetised);
    const bool solving = axis < 2 || k >= tile_.first.z;
    FaceStore keep{{}, planes_.face_fields[axis][k & 1]};
    for (int n = 0; n < field_index; ++n) keep.flux[n] = fluxes(axis, k)[unturned(n, axis)];
    const auto soon = needed_soon(axis, k, index(faces.first));
    const int rows = std::max(strip_cells / pitch_, 1), room_below = (step(axis) + 15) / 16 * 16;
    const int strips = (cells.end.y - cells.first.y + rows - 1) / rows;
    for (int number = 0, j = cells.first.y; number < strips; ++number, j += rows) {
      const auto within = [&](Range r) {
        r.first.y = std::max(r.first.y, j);
        r.end.y = std::min(r.end.y, j + rows);
        return r;
      };
      const Strip strip{within(cells), room_below - index(within(cells).first)};
      for (int n = number; n < state_size && in_tile(k + 2); n += strips) {
        if (n < Gas::variables || (n >= field_index && magnetised)) fetch_rim(axis, k + 2, n);
      }
      reconstruct(axis, k, strip);
      if (solving) solve(axis, k, strip, within(faces), keep, soon);
      if (axis != 1 || number + 1 == strips) continue;
      Gas::for_each_member([&](int n) {  // the next strip's first faces need this one's last row
        T* first = planes_.upper_states[n] + room_below;
        std::copy_n(first + (rows - 1) * pitch_, pitch_, first - pitch_);
      });
    }
    if (!solving) return;
    if (stage_.marks != nullptr) fall_back(axis, k, faces, keep);
    if (axis < 2 && !in_tile(k)) return;
    if (recording_) record_fluxes(axis, k);
    const Int3 end = range(axis, 0, 1, 0).end;
    for (int j = 0; stage_.mass_flux != nullptr && j < end.y; ++j) {
      std::copy_n(&fluxes(axis, k)[density_index][index({0, j, 0})], end.x,
                  kept_mass_flux(stage_, layout_, place({0, j, 0}, k), axis));
    }
  }

  [[gnu::noinline]] void fall_back(int axis, int k, const Range& faces, const FaceStore& keep) {
    for_each_cell(faces, [&](Int3 at) {
      if (is_marked(stage_, layout_, place(at, k), axis))
        keep(index(at), first_order_face<Gas>(stage_, layout_, place(at, k), axis));
    });
  }

  [[gnu::noinline, gnu::flatten]] void record_fluxes(int axis, int k) {
    const auto record = [&](Int3 at) {
      record_flux<Gas>(stage_, layout_, place(at, k), axis, [&](int n) { return fluxes(axis, k)[n][index(at)]; });
    };
    Range faces = range(axis, 0, 1, 0);

    for (const int side : {0, tile_.size[axis]}) {
      faces.first[axis] = side;
      faces.end[axis] = side + 1;
      if (axis < 2 || k == tile_.first.z + side) for_each_cell(faces, record);
    }
  }

  /// The edges at the lower corners of the cells in plane k.
  [[gnu::noinline, gnu::flatten]] void find_edges(int k) {
    sweep(range(2, 0, 0, 1), [&](std::ptrdiff_t p) {
      Primitive<Real> w{};
      Gas::for_each_member([&](int n) { w[n] = load<Real>(&planes_.cells[turn(k)][n][p]); });
      const Vec3<Real> field = electric_field(w);
      for (int axis = 0; axis < 3; ++axis) store(&planes_.cell_fields[k & 1][axis][p], field[axis]);
    });
    if (k < tile_.first.z) return;
    for (int axis = 0; axis < (in_tile(k) ? 3 : 2); ++axis) {
      const Range edges{{0, 0, 0}, tile_.size + layout_.active - unit(axis) * layout_.active};
      find_edges(axis, k, edges);
      if (!recording_) continue;
      const bool whole_plane = axis < 2 && stage_.records.on_side(2, {0, 0, k});
      for_each_cell(edges, [&](Int3 at) {
        if (!whole_plane && at.x != 0 && at.x != tile_.size.x && at.y != 0 && at.y != tile_.size.y) return;
        if (T* record = stage_.records.edge(slot_, axis, place(at, k).at))
          *record = planes_.edges[k & 1][axis][index(at)];
      });
    }
  }

  NATAL_INLINE void find_edges(int axis, int k, const Range& edges) {
    const int a = next_axis(axis), b = next_axis(axis, 2);
    // Arrays as seen from side 0 (below) or 1 of an axis.
    const auto parity = [&](Int3 back) { return (k - back.z) & 1; };
    const auto shift = [&](Int3 back) { return back.x + back.y * pitch_; };
    const auto face = [&](int across, int field, Int3 back) {
      return planes_.face_fields[across][parity(back)][field] - shift(back);
    };
    T* out = planes_.edges[k & 1][axis];
    if (!layout_.active[a] || !layout_.active[b]) {
      if (!layout_.active[a] && !layout_.active[b])
        return sweep(edges, [=](std::ptrdiff_t p) { store(out + p, Real(0)); });
      const T* only = layout_.active[a] ? face(a, 1, {}) : face(b, 0, {});
      return sweep(edges, [=](std::ptrdiff_t p) { store(out + p, load<Real>(only + p)); });
    }
    const auto centre = [&](Int3 back) { return planes_.cell_fields[parity(back)][axis] - shift(back); };
    const T *a_below = face(a, 1, unit(b)), *a_above = face(a, 1, {}), *b_below = face(b, 0, unit(a)),
            *b_above = face(b, 0, {});
    const T *c00 = centre(unit(a) + unit(b)), *c01 = centre(unit(a)), *c10 = centre(unit(b)), *c11 = centre({});
    sweep(edges, [=](std::ptrdiff_t p) {
      const auto value = [p](const T* array) { return load<Real>(array + p); };
      const auto with_share = [&](const T* field, int planes_on) {
        return FaceField<Real>{value(field), value(field + planes_on * plane_size)};
      };
      store(out + p, edge_field<Real>({with_share(a_below, 1), with_share(a_above, 1)},
                                      {with_share(b_below, 2), with_share(b_above, 2)},
                                      {{value(c00), value(c01)}, {value(c10), value(c11)}}));
    });
  }

  void finish_plane(int k) {
    // All tiles of a mesh must take the same branch.
    // NOLINTNEXTLINE(bugprone-branch-clone): alike in the scalar build alone
    layout_.size.x / stage_.tiling.tiles.x >= width ? finish_plane<Real>(k) : finish_plane<T>(k);
  }

  /// The last pack of a row overlaps the one before it, if need be.
  template <class Part>
  [[gnu::noinline, gnu::flatten]] void finish_plane(int k) {
    const Stage<T> stage = stage_;
    const Layout layout = layout_;
    Part speed(speed_);
    for (int j = 0; j < tile_.size.y; ++j) {
      for (int i = 0; i < tile_.size.x; i += width_of<Part>) {
        const Int3 at{std::min(i, tile_.size.x - width_of<Part>), j, 0};
        const int p = index(at);
        const auto source = CellSource<T>::in_pools(stage, layout, place(at, k));
        Conserved<Part> u = stepped_cell<Gas>(stage, layout, place(at, k), source, change<Part>(k, p));
        if constexpr (magnetised) {
          u.field = finish_faces<Part>(stage, layout, place(at, k), [&](int axis, Int3 offset) {
            return load<Part>(&planes_.edges[(k + offset.z) & 1][axis][p + offset.x + offset.y * pitch_]);
          });
        }
        speed = larger(speed, finish_cell<Gas>(stage, layout, place(at, k), u));
      }
    }
    for (int lane = 0; lane < width_of<Part>; ++lane) speed_ = std::max(speed_, lane_of(speed, lane));
  }

  template <class Part>
  NATAL_INLINE Conserved<Part> change(int k, int p) {
    Conserved<Part> sum{};
    NATAL_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      if (!layout_.active[axis]) continue;
      const auto &lower = fluxes(axis, k), &upper = fluxes(axis, k + (axis == 2));
      Gas::template for_each_member<field_index>([&](int n) {
        sum[n] += stage_.courant[axis] * (load<Part>(&lower[n][p]) - load<Part>(&upper[n][p + step(axis)]));
      });
    }
    return sum;
  }

  const Stage<T>& stage_;
  const Layout& layout_;
  Planes<T>& planes_;
  const int slot_;
  const Tiling::Tile tile_;
  const int pitch_;
  const bool recording_;
  T speed_ = 0;
};

template <class Gas, class Solver, class Real, class T>
void launch(const Stage<T>& stage, Slots slots) {
  const int tiles = stage.tiling.count();
#pragma omp parallel if (std::int64_t{slots.count} * stage.input.layout.cells() > 1024)
  {
    const exec::FlushDenormals flush;
    thread_local const auto planes = std::make_unique<Planes<T>>();
#pragma omp for schedule(guided)
    for (int job = 0; job < slots.count * tiles; ++job) {
      const int slot = slots.list[job / tiles], tile = job % tiles;
      stage.speeds[std::size_t(slot) * tiles + tile] = March<Gas, Solver, Real>(stage, slot, tile, *planes).run();
    }
  }
}

}  // namespace natal::cpu

namespace natal {

template <class T, bool Magnetised>
void run_stage_on_cpu(const Scheme& scheme, const Stage<T>& stage, Slots slots) {
  with_scheme<T, Magnetised>(
      scheme, [&]<class Gas, class Solver>(Gas, Solver) { cpu::launch<Gas, Solver, Pack<T>>(stage, slots); });
}

}  // namespace natal
