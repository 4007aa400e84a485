#pragma once

// The planes of the sweeps; see tile.hpp. The phases of a thread block are:
//
//   gather        the primitive variables of the tile and its ghost zones
//   reconstruct   along one side of the tile, a cell for each thread, with one more at each end of a line
//   solve         that cell's lower face; and then both phases again along the other side
//   finish        a cell for each thread: hand on its lower faces, and update it
//
// All faces are solved by the same instructions, so that two blocks agree to the bit on a face that they share.

#include "exec/atomic.hpp"
#include "exec/prefetch.hpp"
#include "physics/fluid/stage/sweeps/tile.hpp"

namespace natal::sweeps {

/// In cubes, the columns follow.
template <class Gas, Known Shape>
struct SweepPlane {
  static constexpr bool in_cubes = Shape == Known::cubes;
  using T = typename Gas::Number;
  using Shared = PlaneMemory<Gas>;
  static constexpr int ring = Shared::ring, lines = Shared::lines;
  static constexpr int threads = ((tile_edge + 2) * lines + 31) / 32 * 32;
  static constexpr int blocks_per_processor = (Gas::magnetised ? 2 : 3) + (sizeof(T) == 4);

  Stage<T> stage;
  const int* slots;
  ElectricFields<T> fields;
  double* speeds;  ///< by block
  Riemann riemann;
  int second;  ///< see Tile
  int blocks;

  /// A job is a tile, a plane and a block.
  Int3 jobs() const {
    const Int3 size = layout().size;
    return {tiles_along(size.x) * tiles_along(size[second]), size[3 - second] + 2 * outer_planes(), blocks};
  }

  template <class Team>
  NATAL_INLINE void operator()(const Team& team, Shared& shared, Int3 job) const {
    const Stage<T> known = with_known_layout<Gas, Shape>(stage);
    const SweepPlane body{known,  slots,   fields.shaped_for(known.input.layout),
                          speeds, riemann, Shape != Known::nothing ? 1 : second,
                          blocks};
    body.run(team, shared, job, stage);
  }

 private:
  /// The `original` stage is the one that has an address, and so can be handed out of line.
  template <class Team>
  NATAL_INLINE void run(const Team& team, Shared& shared, Int3 job, const Stage<T>& original) const {
    const int block = job.z, plane = job.y - outer_planes();
    const Tile tile(slots[block], layout().size, second, job.x, plane);
    const bool in_block = unsigned(plane) < unsigned(layout().size[3 - second]);
    team.in_step([&](int thread) {
      const int later_slot = slots[smaller(block + blocks_ahead(), blocks - 1)];
      gather(shared, tile, block, thread);
      if (in_block) prefetch_rows(tile, later_slot, thread);
    });
    NATAL_KEEP_ROLLED
    for (int side = first_side(); side < 2; ++side) {
      typename Team::template Own<Primitive<T>> lower;
      team.in_step([&](int thread) {
        const Site site(side, thread);
        if (has_line(tile, side, site.line, in_block) && site.n <= tile.length(side))
          lower[thread] = reconstruct(shared, tile.axis(side), site);
      });
      team.without_barrier([&](int thread) {  // the next side has faces of its own
        const Site site(side, thread);
        if (!has_line(tile, side, site.line, in_block) || unsigned(site.n) > unsigned(tile.length(side))) return;
        solve(shared, tile.axis(side), site, lower[thread]);
        if (stage.marks == nullptr) return;
        redo_if_marked<Gas>(original, tile.cell(site.i(), site.j()), tile.axis(side),
                            &shared.face(side, 0, site.n, site.line), Shared::face_places);
      });
    }
    team.in_step([](int) {});
    if constexpr (Gas::magnetised) {
      if (!layout().active.z) team.in_step([&](int thread) { find_edges(shared, tile, thread); });
    }
    team.without_barrier([&](int thread) {
      if (leaves_fields()) leave_fields(shared, tile, block, thread);
      if (in_block && records_faces(stage, tile.slot)) record(shared, tile, thread);
      if (in_block) update(shared, tile, block, thread);
    });
  }

  NATAL_INLINE const Layout& layout() const { return stage.input.layout; }
  NATAL_INLINE int outer_planes() const { return ring * layout().active.z; }
  /// A card works on about so many blocks at once.
  NATAL_INLINE int blocks_ahead() const { return layout().active.z ? 24 : Shape == Known::squares ? 512 : 64; }
  NATAL_INLINE int first_side() const { return second == 2; }
  NATAL_INLINE bool follows_a_launch() const { return !in_cubes && second == 1 && layout().active.z; }
  NATAL_INLINE bool leaves_fields() const { return Gas::magnetised && layout().active.z; }

  /// A line that lies beside the block along two axes touches none of its edges.
  NATAL_INLINE bool has_line(const Tile& tile, int side, int line, bool in_block) const {
    const int place = line + (side == 0 ? tile.first.y : tile.first.x);
    return line < tile.length(1 - side) + ring &&
           (ring == 0 || in_block || unsigned(place) < unsigned(side == 0 ? layout().size.y : layout().size.x));
  }

  /// A thread's cell, in a sweep along one side of the tile.
  struct Site {
    int side, n, line;

    NATAL_INLINE Site(int side, int thread)
        : side(side), n(int(unsigned(thread) / lines) - 1), line(int(unsigned(thread) % lines) - ring) {}
    NATAL_INLINE int i() const { return side == 0 ? n : line; }
    NATAL_INLINE int j() const { return side == 0 ? line : n; }
  };

  /// Asks for what this job's update will read, and for what a later job will gather. A thread takes a row.
  NATAL_INLINE void prefetch_rows(const Tile& tile, int later_slot, int thread) const {
    const int j = int(unsigned(thread) % tile_edge), member = int(unsigned(thread) / tile_edge);
    if (j >= tile.height || member >= Gas::variables + 3 * Gas::magnetised) return;
    const Int3 at = tile.cell(0, j).at;
    const int row = member < Gas::variables ? layout().cell(member, at) : layout().face(member - Gas::variables, at);
    exec::prefetch_on_gpu(stage.input.block(later_slot) + row);
    if (second == 2 || member >= Gas::variables) return;
    const std::size_t own = std::size_t(tile.slot) * layout().values() + row;
    if (follows_a_launch()) exec::prefetch_on_gpu(stage.output + own);
    if (stage.start != nullptr && (in_cubes || !leaves_fields())) exec::prefetch_on_gpu(stage.start + own);
  }

  struct Gathered {
    int i, j;
    bool exists;
  };

  /// First come the lines along the second side, and then the ends that those along x have beyond them.
  NATAL_INLINE Gathered to_gather(const Tile& tile, int item) const {
    constexpr int end_cells = most_ghost_cells - ring;
    const int ghosts = reach_of(stage.reconstruction) + 1, in_lines = lines * (tile.height + 2 * ghosts);
    Gathered cell{int(unsigned(item) % lines) - ring, int(unsigned(item) / lines) - ghosts, true};
    if (item < in_lines) {
      cell.exists = cell.i < tile.width + ring;
    } else {
      const int column = int(unsigned(item - in_lines) % (2 * end_cells));
      cell.i = column < end_cells ? column - most_ghost_cells : tile.width + ring + column - end_cells;
      cell.j = int(unsigned(item - in_lines) / (2 * end_cells)) - ring;
      cell.exists = second == 1 && cell.j < tile.height + ring && cell.i >= -ghosts && cell.i < tile.width + ghosts;
    }
    if (ring > 0 && order_of(beyond(tile.cell(cell.i, cell.j).at, layout().size)) > 2) cell.exists = false;
    return cell;
  }

  /// A thread has two cells at most. Without a field it has the registers to load both at once.
  NATAL_INLINE void gather(Shared& shared, const Tile& tile, int block, int thread) const {
    static_assert(lines * (2 * Shared::padded_edge - lines) <= 2 * threads);
    if constexpr (Gas::magnetised) {
      NATAL_KEEP_ROLLED
      for (int item = thread; item < 2 * threads; item += threads) {
        if (const Gathered cell = to_gather(tile, item); cell.exists)
          gather_magnetised(shared, tile, block, cell.i, cell.j);
      }
    } else {
      const Gathered cells[2] = {to_gather(tile, thread), to_gather(tile, thread + threads)};
      Conserved<T> u[2] = {};
      NATAL_UNROLL
      for (int n = 0; n < 2; ++n) {
        if (!cells[n].exists) continue;
        const StoredCell<T> stored(stage.input, tile.cell(cells[n].i, cells[n].j));
        u[n] = load_cell<Gas, T>(stored.block, layout(), stored.at);
      }
      NATAL_UNROLL
      for (int n = 0; n < 2; ++n) {
        if (cells[n].exists) share(shared, cells[n].i, cells[n].j, usable_state<Gas>(stage, u[n]));
      }
    }
  }

  NATAL_INLINE static void share(Shared& shared, int i, int j, const Primitive<T>& w) {
    Gas::for_each_member([&](int n) { shared.cell(n, i, j) = w[n]; });
  }

  NATAL_INLINE void gather_magnetised(Shared& shared, const Tile& tile, int block, int i, int j) const {
    const Place cell = tile.cell(i, j);
    const StoredCell<T> stored(stage.input, cell);
    const auto on_lower_face = [&](int axis) { return stored.block[layout().face(axis, stored.at)]; };
    const Vec3<T> normals{on_lower_face(0), on_lower_face(1), on_lower_face(2)};
    const Primitive<T> w = state_to_reconstruct<Gas>(stage, stored);
    share(shared, i, j, w);
    if (i < -1 || i > tile.width || j < -1 || j > tile.height) return;
    if (i >= 0) shared.face(0, field_index, i, j) = normals.x;
    if (j >= 0) shared.face(1, field_index, j, i) = second == 1 ? normals.y : normals.z;
    if (!leaves_fields() || second == 2 || !tile.owns(i, j, layout().size)) return;
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      fields.in_cells(block, axis, cell.at) = field_in_cell(axis, [&](int n) { return w[n]; });
  }

  /// Shares the turned state on the cell's upper face, and returns that on its lower one.
  NATAL_INLINE Primitive<T> reconstruct(Shared& shared, int axis, const Site& site) const {
    Primitive<T> lower{};
    const int stride = site.side == 0 ? 1 : Shared::pitch;
    const auto w = [&](int member, int n) {
      return (&shared.cell(unturned(member, axis), site.i(), site.j()))[n * stride];
    };
    const auto keep = [&](int member, T below, T above) {
      lower[member] = below;
      shared.face(site.side, member, site.n + 1, site.line) = above;
    };
    if (stage.reconstruction == Reconstruction::linear) {
      with_limiter(stage.limiter, [&](auto limit) { reconstruct_lines<Gas>(limit, w, keep); });
    } else {
      with_wide_method<T>(stage.reconstruction,
                          [&]<class Method>(Method) { reconstruct_cell<Gas, Method, T>(stage.limiter, w, keep); });
    }
    return lower;
  }

  NATAL_INLINE void solve(Shared& shared, int axis, const Site& site, const Primitive<T>& right) const {
    const auto on_face = [&](int member) -> T& { return shared.face(site.side, member, site.n, site.line); };
    Primitive<T> left{};
    Gas::for_each_member([&](int n) { left[n] = on_face(n); });
    const Face<T> face = solve_by<Gas>(riemann, stage, axis, left, right, left.field.x);
    for_each_on_face<Gas>(face, axis, [&](int member, T value) { on_face(member) = value; });
  }

  /// Lines that were not swept leave numbers that are never read.
  NATAL_INLINE void leave_fields(Shared& shared, const Tile& tile, int block, int thread) const {
    const Site site(1, thread);
    const int i = site.i(), j = site.j();
    if (i > tile.width || j > tile.height || !tile.owns(i, j, layout().size)) return;
    T* first = &fields.on_faces(block, 0, tile.cell(i, j).at);
    const int stride = volume(fields.on_faces.size);
    NATAL_UNROLL
    for (int n = 0; n < 3; ++n) {
      if (second == 1 && i >= 0) first[n * stride] = shared.face(0, first_field + n, i, j);
      if (j >= 0) first[(3 * second + n) * stride] = shared.face(1, first_field + n, j, i);
    }
  }

  NATAL_INLINE void record(Shared& shared, const Tile& tile, int thread) const {
    NATAL_KEEP_ROLLED
    for (int side = first_side(); side < 2; ++side) {
      const int row = tile_edge + 1 - side, i = thread % row, j = thread / row;
      if (i > tile.width - side || j >= tile.height + side || !tile.owns(i, j, layout().size)) continue;
      record_face<Gas>(stage, tile.cell(i, j), tile.axis(side),
                       [&](int member) { return shared.face(side, member, side == 0 ? i : j, side == 0 ? j : i); });
    }
  }

  /// In two dimensions the tile has all that its edges need.
  NATAL_INLINE void find_edges(Shared& shared, const Tile& tile, int thread) const {
    const Int3 at{thread % (tile_edge + 1), thread / (tile_edge + 1), 0};
    if (at.x > tile.width || at.y > tile.height) return;
    const auto on_face = [&](int across, int member, Int3 cell) {
      return shared.face(across, member, cell[across], cell[1 - across]);
    };
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis < 2 && at[axis] == tile.length(axis)) continue;
      const T field = shared.edges[axis][thread] = field_on_edge<T>({1, 1, 0}, axis, at, on_face, [&](Int3 cell) {
        return field_in_cell(axis, [&](int n) { return shared.cell(n, cell.x, cell.y); });
      });
      if (tile.owns(at.x, at.y, layout().size)) record_edge(stage, tile.cell(at.x, at.y), axis, field);
    }
  }

  NATAL_INLINE void update(Shared& shared, const Tile& tile, int block, int thread) const {
    const int i = thread % tile_edge, j = thread / tile_edge;
    if (i >= tile.width || j >= tile.height) return;
    const Place cell = tile.cell(i, j);
    Conserved<T> change = follows_a_launch() ? load_partial<Gas>(stage, cell) : Conserved<T>{};
    NATAL_UNROLL
    for (int side = 0; side < 2; ++side) {
      if (side < first_side()) continue;
      const auto flux = [&](int upper) {
        return [&, upper](int member) {
          return shared.face(side, member, (side == 0 ? i : j) + upper, side == 0 ? j : i);
        };
      };
      add_change_along<Gas>(stage, cell, tile.axis(side), flux(0), flux(1), change);
    }
    // Bandwidth bounds the columns, so the planes read the input and the start for them.
    if (in_cubes) {
      const auto source = CellSource<T>::in_pools(stage, layout(), cell);
      return store_partial<Gas>(stage, cell, stepped_cell<Gas>(stage, layout(), cell, source, change));
    }
    if (second == 2 || leaves_fields()) return store_partial<Gas>(stage, cell, change);
    const auto edge = [&](int axis, Int3 offset) {
      return shared.edges[axis][(j + offset.y) * (tile_edge + 1) + i + offset.x];
    };
    exec::atomic_raise(speeds + block, update_cell<Gas>(stage, cell, change, edge));
  }
};

}  // namespace natal::sweeps
