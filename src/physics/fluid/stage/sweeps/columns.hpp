#pragma once

// The columns of the sweeps; see tile.hpp. A thread block takes a cube, and each thread marches up one column of it,
// with the stencil in a part of shared memory that is its own. In step k it
//
//   reconstructs cell k, and solves its lower face
//   gathers cell k + Reach + 1, and with that loads what it needs of cell k - 1, so that it waits for memory once
//   with a field, and between two barriers, finds the edges at one corner under plane k
//   finishes cell k - 1
//
// With a field, two more warps take the columns around the cube, since its edges need them. All faces are solved by the
// same instructions, so that two blocks agree to the bit on a face that they share.

#include "exec/atomic.hpp"
#include "exec/opaque.hpp"
#include "exec/prefetch.hpp"
#include "physics/fluid/stage/sweeps/edges.hpp"

namespace natal::sweeps {

/// `Reach` is 3 for PPM, and 2 for the other reconstructions.
template <class Gas, int Reach>
struct SweepColumns {
  using T = typename Gas::Number;
  static constexpr int owners = tile_edge * tile_edge, threads = owners + 4 * tile_edge * Gas::magnetised;
  /// More would spill registers, which costs far more than they gain.
  static constexpr int blocks_per_processor = (Gas::magnetised ? 1 : 2) + (sizeof(T) == 4);
  static constexpr int depth = 2 * Reach, padded_edge = tile_edge + 2;

  struct Stencils {
    T stencils[depth][Gas::magnetised ? state_size - 1 : Gas::variables][threads];  // turned, without the normal field

    NATAL_INLINE T& cell(int k, int member, int thread) {
      return stencils[unsigned(k + 2 * depth) % depth][member - (member > field_index)][thread];
    }
  };
  struct WithFields : Stencils {
    T on_faces[3][padded_edge * padded_edge];
    Edges<T> edges;

    NATAL_INLINE T& on_face(int member, Int3 at) {
      return on_faces[member - first_field][(at.y + 1) * padded_edge + at.x + 1];
    }
  };
  using Shared = std::conditional_t<Gas::magnetised, WithFields, Stencils>;

  Stage<T> stage;
  const int* slots;
  ElectricFields<T> fields;
  double* speeds;  ///< by block
  Riemann riemann;
  int blocks, planes_of_job;

  /// A job is a run of planes and a block.
  Int3 jobs() const { return {tile_edge / planes_of_job, blocks, 1}; }

  template <class Team>
  NATAL_INLINE void operator()(const Team& team, Shared& shared, Int3 job) const {
    SweepColumns known = *this;
    known.stage = with_known_layout<Gas, Known::cubes>(stage);
    known.fields = fields.shaped_for(known.layout());
    known.run(team, shared, job, stage);
  }

 private:
  /// What a thread carries from step to step.
  struct Column {
    Primitive<T> newest;  ///< the turned cell at the top of the stencil
    T normal_field;       ///< on the next face
    Primitive<T> upper;   ///< the turned state on the upper face of the last cell
    Conserved<T> flux;    ///< through that cell's lower face
  };
  /// And from the start of a step to its end.
  struct Unfinished {
    Conserved<T> change, partial;  ///< the first is what the fluxes along z do
    FaceSource<T> faces;
  };

  struct Job {
    int block, slot, first, end;
    bool records;
  };

  /// The `original` stage is the one that has an address, and so can be handed out of line.
  template <class Team>
  NATAL_INLINE void run(const Team& team, Shared& shared, Int3 number, const Stage<T>& original) const {
    const int slot = slots[number.y], first = number.x * planes_of_job;
    const Job job{number.y, slot, first, first + planes_of_job, records_faces(stage, slot)};
    typename Team::template Own<Column> columns;
    team.without_barrier([&](int thread) {
      columns[thread] = {};
      NATAL_UNROLL
      for (int k = -1 - Reach; k < Reach - 1; ++k) keep(shared, first + k, thread, gather(job, first + k, thread));
      columns[thread].newest = gather(job, first + Reach - 1, thread);
    });
    NATAL_KEEP_ROLLED
    for (int k = first - 1; k <= job.end; ++k) {
      typename Team::template Own<Unfinished> cells;
      team.without_barrier([&](int thread) {
        cells[thread] = {climb(shared, job, k, exec::opaque(thread), columns[thread], original), {}, {}};
        load_ahead(job, k, exec::opaque(thread), columns[thread], cells[thread]);
      });
      if constexpr (Gas::magnetised) {
        if (k < first) continue;
        team.in_step([](int) {});
        team.in_step([&](int thread) { find_edges(shared, job, k, exec::opaque(thread)); });
      }
      if (k > first)
        team.without_barrier([&](int thread) { finish(shared, job, k - 1, exec::opaque(thread), cells[thread]); });
    }
  }

  NATAL_INLINE const Layout& layout() const { return stage.input.layout; }

  NATAL_INLINE static Int3 place_of(int thread, int k) {
    const int along = int(unsigned(thread) % tile_edge), row = int(unsigned(thread) / tile_edge);
    if (!Gas::magnetised || thread < owners) return {along, row, k};
    const int beside = row % 2 == 0 ? -1 : tile_edge;
    return row < tile_edge + 2 ? Int3{along, beside, k} : Int3{beside, along, k};
  }

  /// The linear method has fewer ghost cells, so its outermost are taken twice, and not used.
  NATAL_INLINE Primitive<T> gather(const Job& job, int k, int thread) const {
    const int ghosts = reach_of(stage.reconstruction) + 1;
    const int plane = k + (k < -ghosts) - (k >= tile_edge + ghosts);  // CUDA 13.0 never finishes compiling a clamp here
    return turned(state_to_reconstruct<Gas>(stage, StoredCell<T>(stage.input, {job.slot, place_of(thread, plane)})), 2);
  }

  NATAL_INLINE static void keep(Shared& shared, int k, int thread, const Primitive<T>& w) {
    Gas::for_each_member([&](int member) {
      if (member != field_index) shared.cell(k, member, thread) = w[member];
    });
  }

  /// Asks for what step k will read at its end. A thread takes a row.
  NATAL_INLINE void prefetch_rows(const Job& job, int k, int thread) const {
    const int j = int(unsigned(thread) % tile_edge), member = int(unsigned(thread) / tile_edge);
    if constexpr (Gas::magnetised) {
      constexpr int line = 128 / sizeof(T), lines = padded_edge * padded_edge / line + 1;
      const int array = thread / lines;
      const T *on_faces = &fields.on_faces(job.block, array, {-1, -1, k}),
              *in_cells = &fields.in_cells(job.block, array - 6, {-1, -1, k});
      if (array < 9) exec::prefetch_on_gpu((array < 6 ? on_faces : in_cells) + thread % lines * line);
    }
    if (member >= Gas::variables + 3 * Gas::magnetised) return;
    const auto row = [&](Int3 at) {
      return member < Gas::variables ? layout().cell(member, at) : layout().face(member - Gas::variables, at);
    };
    const StoredCell<T> ahead(stage.input, {job.slot, {0, j, k + Reach + 1}});
    if (k < job.end) exec::prefetch_on_gpu(ahead.block + row(ahead.at));
    if (k <= job.first) return;
    const std::size_t own = std::size_t(job.slot) * layout().values() + row({0, j, k - 1});
    const T* pool = member < Gas::variables ? stage.output : stage.start;
    if (pool != nullptr) exec::prefetch_on_gpu(pool + own);
    if (member >= Gas::variables) exec::prefetch_on_gpu(stage.input.data + own);
  }

  /// Returns the change of cell k - 1.
  NATAL_INLINE Conserved<T> climb(Shared& shared, const Job& job, int k, int thread, Column& column,
                                  const Stage<T>& original) const {
    const Primitive<T> newest = column.newest, below = column.upper;
    prefetch_rows(job, k, thread);
    Primitive<T> above{};
    const auto w = [&](int member, int n) { return n == Reach ? newest[member] : shared.cell(k + n, member, thread); };
    const auto on_faces = [&](int member, T lower, T upper) {
      above[member] = lower;
      column.upper[member] = upper;
    };
    using Wide = std::conditional_t<Reach == 3, Ppm<T>, Weno<T>>;
    if (Reach == 2 && stage.reconstruction == Reconstruction::linear) {
      with_limiter(stage.limiter, [&](auto limit) { reconstruct_lines<Gas>(limit, w, on_faces); });
    } else {
      reconstruct_cell<Gas, Wide, T>(stage.limiter, w, on_faces);
    }
    keep(shared, k + Reach, thread, newest);
    if (k < job.first) return {};

    const Place cell{job.slot, place_of(thread, k)};
    T face[state_size] = {};
    for_each_on_face<Gas>(solve_by<Gas>(riemann, stage, 2, below, above, column.normal_field), 2,
                          [&](int member, T value) { face[member] = value; });
    if (stage.marks != nullptr) {
      T redone[state_size];  // this copy has an address, and the other stays in registers
      Gas::for_each_member([&](int n) { redone[n] = face[n]; });
      redo_if_marked<Gas>(original, cell, 2, redone, 1);
      Gas::for_each_member([&](int n) { face[n] = redone[n]; });
    }
    if constexpr (Gas::magnetised) {
      NATAL_UNROLL
      for (int member = first_field; member <= share_of_lower; ++member) shared.on_face(member, cell.at) = face[member];
      if (thread >= owners) return {};
    }
    const auto on_face = [&](int member) { return face[member]; };
    if (job.records && (k < job.end || k == tile_edge)) record_face<Gas>(stage, cell, 2, on_face);
    Conserved<T> change{};
    if (k > job.first) {
      add_change_along<Gas>(
          stage, {job.slot, cell.at - unit(2)}, 2, [&](int member) { return column.flux[member]; }, on_face, change);
    }
    Gas::template for_each_member<field_index>([&](int n) { column.flux[n] = face[n]; });
    return change;
  }

  NATAL_INLINE void load_ahead(const Job& job, int k, int thread, Column& column, Unfinished& below) const {
    if (k > job.first && thread < owners) {
      const Place cell{job.slot, place_of(thread, k - 1)};
      below.partial = load_partial<Gas>(stage, cell);
      if constexpr (Gas::magnetised) below.faces = FaceSource<T>::load_from(stage, layout(), cell);
    }
    if (k == job.end) return;
    if constexpr (Gas::magnetised) {
      const StoredCell<T> next(stage.input, {job.slot, place_of(thread, k + 1)});
      column.normal_field = next.block[layout().face(2, next.at)];
    }
    column.newest = gather(job, k + Reach + 1, thread);
  }

  NATAL_INLINE void find_edges(Shared& shared, const Job& job, int k, int thread) const {
    const auto on_face = [&](int across, int member, Int3 cell) {
      return across == 2 ? shared.on_face(member, cell) : fields.on_face(job.block, across, member, cell);
    };
    shared.edges.find(stage, Tile(job.slot, layout().size, 1, 0, 0), k, k == job.end, thread, on_face,
                      [&](int axis, Int3 cell) { return fields.in_cells(job.block, axis, cell); });
  }

  NATAL_INLINE void finish([[maybe_unused]] const Shared& shared, const Job& job, int k, int thread,
                           const Unfinished& own) const {
    if (thread >= owners) return;
    const Place cell{job.slot, place_of(thread, k)};
    Conserved<T> u{};
    Gas::template for_each_member<field_index>(
        [&](int n) { u[n] = fused(stage.euler_weight, own.change[n], own.partial[n]); });
    if constexpr (Gas::magnetised)
      u.field = finish_faces<T>(stage, layout(), cell, own.faces, shared.edges.around(cell.at.x, cell.at.y, k));
    exec::atomic_raise(speeds + job.block, finish_cell<Gas>(stage, layout(), cell, u));
  }
};

}  // namespace natal::sweeps
