#pragma once

// The passes of the Poisson solver over one grid. Each needs the ghosts of the potentials that it reads.

#include <cstdint>

#include "gravity/stencil.hpp"
#include "mesh/mesh.hpp"

namespace natal {

/// Over-relaxed Gauss-Seidel on the cells of one colour. Block edges must be even.
void relax(Device device, const Potential& potential, const double* source, int colour, double over_relaxation);

/// next = now + momentum (now - next) + step (L now - source)
void chebyshev_step(Device device, const Potential& now, double* next, const double* source, double momentum,
                    double step);

/// residual = source - L potential
void find_residual(Device device, const Potential& potential, const double* source, double* residual);

/// Makes the mean residual of each 2^d cells the source of the grid with halved blocks, and clears its correction.
void restrict_residual(Device device, const Potential& fine, const double* source, const Potential& coarse,
                       double* coarse_source);
void add_correction(Device device, const Potential& coarse, const Potential& fine);

/// Adds L potential to the source in covered blocks, and copies the potential to `saved`.
void begin_coarse_problem(Device device, const Potential& potential, double* source, double* saved,
                          const std::uint8_t* covered);

/// to = keep to + take from + shift
void combine(Device device, std::size_t count, double* to, double keep, const double* from, double take,
             double shift = 0);

/// Sums over one block.
struct Norms {
  double residual = 0, source = 0, rounding = 0;  ///< of squares; the last is the size of the Laplacian's terms
  double potential = 0;

  NATAL_INLINE Norms operator+(const Norms& o) const {
    return {residual + o.residual, source + o.source, rounding + o.rounding, potential + o.potential};
  }
};
void measure_norms(Device device, const Potential& potential, const double* source, Norms* by_block);

// These also talk to the other ranks.

void fill_remote_ghosts(const Mesh& mesh, const Transfer& transfer, const Potential& potential);
/// Fills those of `ghosts` that lie beside the level below.
void fill_coarser_ghosts(const Mesh& mesh, const Transfer& transfer, const Potential& coarse, const GridShape& fine,
                         double* ghosts);
void add_parents_correction(const Mesh& mesh, const Transfer& transfer, const Potential& coarse, const Potential& fine);

}  // namespace natal
