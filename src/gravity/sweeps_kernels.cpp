#include <algorithm>

#include "exec/launch.hpp"
#include "gravity/sweeps.hpp"
#include "mesh/interpolation.hpp"

namespace natal {

/// Runs Body{...}(slot, cell) over `extent` in each block. Small blocks share a thread block.
template <class Body>
struct OverBlocks {
  Body body;
  Int3 extent;
  int blocks, blocks_per_group;

  NATAL_INLINE void operator()(int group, int item) const {
    const int within = blocks_per_group > 1 ? item / volume(extent) : 0, slot = group * blocks_per_group + within;
    if (slot < blocks) body(slot, unflatten(item - within * volume(extent), extent));
  }
};

template <class Body>
void over_blocks(Device device, int blocks, Int3 extent, const Body& body) {
  const int per_group = device == Device::gpu ? std::max(1, 256 / volume(extent)) : 1;
  exec::for_each(device, (blocks + per_group - 1) / per_group, per_group * volume(extent),
                 OverBlocks<Body>{body, extent, blocks, per_group});
}

// The passes of every cycle are objects, not lambdas, because nvcc calls those through a pointer on the CPU.

struct Relax {
  Potential potential;
  const double* source;
  int colour;
  double over_relaxation;

  NATAL_INLINE void operator()(int slot, Int3 pair) const {
    const Int3 at{2 * pair.x + ((pair.y + pair.z + colour) & 1), pair.y, pair.z};
    const double wanted = source[potential.shape.index(slot, at)];
    const auto [laplacian, diagonal] = potential.row(slot, at);
    potential(slot, at) += over_relaxation * ratio(laplacian - wanted, diagonal);
  }
};

void relax(Device device, const Potential& potential, const double* source, int colour, double over_relaxation) {
  over_blocks(device, potential.shape.blocks, potential.shape.size / Int3{2, 1, 1},
              Relax{potential, source, colour, over_relaxation});
}

struct ChebyshevStep {
  Potential now;
  double* next;
  const double* source;
  double momentum, step;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    const std::size_t n = now.shape.index(slot, at);
    const double last_change = momentum != 0 ? now.values[n] - next[n] : 0;
    next[n] = now.values[n] + momentum * last_change + step * (now.row(slot, at).laplacian - source[n]);
  }
};

void chebyshev_step(Device device, const Potential& now, double* next, const double* source, double momentum,
                    double step) {
  over_blocks(device, now.shape.blocks, now.shape.size, ChebyshevStep{now, next, source, momentum, step});
}

struct Residual {
  Potential potential;
  const double* source;

  NATAL_INLINE double operator()(int slot, Int3 at) const {
    return source[potential.shape.index(slot, at)] - potential.row(slot, at).laplacian;
  }
};

struct StoreResidual {
  Residual residual;
  double* to;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    to[residual.potential.shape.index(slot, at)] = residual(slot, at);
  }
};

void find_residual(Device device, const Potential& potential, const double* source, double* residual) {
  over_blocks(device, potential.shape.blocks, potential.shape.size, StoreResidual{{potential, source}, residual});
}

struct RestrictResidual {
  Residual residual;
  Potential coarse;
  double* coarse_source;

  NATAL_INLINE void operator()(int slot, Int3 at) const {
    const int children = volume(coarse.shape.active + Int3{1, 1, 1});
    double sum = 0;
    NATAL_UNROLL
    for (int child = 0; child < 8; ++child) {
      if (child < children) sum += residual(slot, 2 * at + octant_of(child));
    }
    coarse_source[coarse.shape.index(slot, at)] = sum * (children == 8 ? 0.125 : children == 4 ? 0.25 : 0.5);
    coarse(slot, at) = 0;
  }
};

void restrict_residual(Device device, const Potential& fine, const double* source, const Potential& coarse,
                       double* coarse_source) {
  over_blocks(device, coarse.shape.blocks, coarse.shape.size, RestrictResidual{{fine, source}, coarse, coarse_source});
}

struct AddCorrection {
  Potential coarse, fine;

  NATAL_INLINE void operator()(int slot, Int3 pair) const {
    double* cells = &fine(slot, {2 * pair.x, pair.y, pair.z});
    const double left = cells[0] + coarse.in_child(slot, {2 * pair.x, pair.y, pair.z});
    const double right = cells[1] + coarse.in_child(slot, {2 * pair.x + 1, pair.y, pair.z});
    cells[0] = left;
    cells[1] = right;
  }
};

void add_correction(Device device, const Potential& coarse, const Potential& fine) {
  over_blocks(device, fine.shape.blocks, fine.shape.size / Int3{2, 1, 1}, AddCorrection{coarse, fine});
}

void begin_coarse_problem(Device device, const Potential& view, double* source, double* saved,
                          const std::uint8_t* covered) {
  const Potential potential = view;
  over_blocks(
      device, potential.shape.blocks, potential.shape.size, NATAL_LAMBDA(int slot, Int3 at) {
        const std::size_t n = potential.shape.index(slot, at);
        saved[n] = potential.values[n];
        if (covered[slot]) source[n] += potential.row(slot, at).laplacian;
      });
}

struct Combine {
  static constexpr int run = 4096;
  std::size_t count;
  double* to;
  const double* from;
  double keep, take, shift;

  NATAL_INLINE void operator()(int group, int item) const {
    const std::size_t n = std::size_t(group) * run + item;
    if (n < count) to[n] = (keep != 0 ? keep * to[n] : 0) + (take != 0 ? take * from[n] : 0) + shift;
  }
};

void combine(Device device, std::size_t count, double* to, double keep, const double* from, double take, double shift) {
  exec::for_each(device, int((count + Combine::run - 1) / Combine::run), Combine::run,
                 Combine{count, to, from, keep, take, shift});
}

struct CellNorms {
  Potential potential;
  const double* source;

  NATAL_INLINE Norms operator()(int slot, int cell) const {
    const Int3 at = unflatten(cell, potential.shape.size);
    const double wanted = source[potential.shape.index(slot, at)], value = potential(slot, at);
    const auto [laplacian, diagonal] = potential.row(slot, at);
    return {square(wanted - laplacian), square(wanted), square(diagonal * value), value};
  }
};

void measure_norms(Device device, const Potential& potential, const double* source, Norms* by_block) {
  exec::reduce_groups(device, potential.shape.blocks, potential.shape.cells(), by_block, CellNorms{potential, source});
}

/// Calls put(piece, at, value(piece, at)) for each cell of each piece, on the rank of its target.
template <class Value, class Put>
void transfer_cells(const Mesh& mesh, const Transfer& transfer, Value value, Put put) {
  double* outbox = transfer.prepare<double>(mesh.exchange(), Layout{{}, {}, 1, false});
  const Piece* pieces = transfer.outgoing.data();
  exec::for_each_team(
      mesh.device(), int(transfer.outgoing.size()), NATAL_LAMBDA(int job, int member, int members) {
        const Piece piece = pieces[job];
        for_each_point(piece.size, {member, members}, [&](Int3 at) {
          const double result = value(piece, at);
          if (!piece.packed) return put(piece, at, result);
          outbox[piece.offset.cells + flatten(at, piece.size)] = result;
        });
      });
  mesh.exchange().start();
  const double* inbox = static_cast<const double*>(mesh.exchange().finish());
  pieces = transfer.incoming.data();
  exec::for_each_team(
      mesh.device(), int(transfer.incoming.size()), NATAL_LAMBDA(int job, int member, int members) {
        const Piece piece = pieces[job];
        for_each_point(piece.size, {member, members},
                       [&](Int3 at) { put(piece, at, inbox[piece.offset.cells + flatten(at, piece.size)]); });
      });
}

struct PutGhost {
  GridShape shape;
  double* ghosts;
  NATAL_INLINE void operator()(const Piece& piece, Int3 at, double value) const {
    ghosts[shape.ghost_index(piece.target, piece.to.x, at)] = value;
  }
};

struct SameLevel {
  Potential potential;
  NATAL_INLINE double operator()(const Piece& piece, Int3 at) const { return potential(piece.source, piece.from + at); }
};

void fill_remote_ghosts(const Mesh& mesh, const Transfer& transfer, const Potential& potential) {
  if (transfer.has_messages())
    transfer_cells(mesh, transfer, SameLevel{potential}, PutGhost{potential.shape, potential.ghosts});
}

/// Half the coarse value, moved along the side by central slopes. With 3/4 and -1/4 of the two cells inside, it makes
/// the mean fine flux equal the coarse flux into the restricted cell (Teunissen & Keppens 2019).
struct HalfCoarseValue {
  Potential coarse;

  NATAL_INLINE double operator()(const Piece& piece, Int3 offset) const {
    const Int3 fine = piece.from + offset, at{fine.x >> 1, fine.y >> 1, fine.z >> 1};
    double value = coarse(piece.source, at);
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == piece.to.x || !coarse.shape.active[axis]) continue;
      value += (fine[axis] & 1 ? 0.125 : -0.125) *
               (coarse.rise(piece.source, at, axis, 1) - coarse.rise(piece.source, at, axis, -1));
    }
    return 0.5 * value;
  }
};

void fill_coarser_ghosts(const Mesh& mesh, const Transfer& transfer, const Potential& coarse, const GridShape& fine,
                         double* ghosts) {
  transfer_cells(mesh, transfer, HalfCoarseValue{coarse}, PutGhost{fine, ghosts});
}

struct FromParent {
  Potential coarse;
  NATAL_INLINE double operator()(const Piece& piece, Int3 at) const {
    return coarse.in_child(piece.source, piece.from + at);
  }
};

struct AddToCell {
  Potential fine;
  NATAL_INLINE void operator()(const Piece& piece, Int3 at, double value) const { fine(piece.target, at) += value; }
};

void add_parents_correction(const Mesh& mesh, const Transfer& transfer, const Potential& coarse,
                            const Potential& fine) {
  transfer_cells(mesh, transfer, FromParent{coarse}, AddToCell{fine});
}

}  // namespace natal
