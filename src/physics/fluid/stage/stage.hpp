#pragma once

// One Runge-Kutta stage on some blocks of a level: from conserved variables to conserved variables. general.hpp takes
// it in plain passes. The fused kernels do the same in one; on the GPU, for linear reconstruction alone. The GPU's
// sweeps take one to three.

#include "exec/device.hpp"
#include "mesh/mesh.hpp"
#include "mesh/sides.hpp"
#include "physics/fluid/gas.hpp"
#include "physics/fluid/limiters.hpp"
#include "physics/fluid/runge_kutta.hpp"

namespace natal {

enum class Riemann { hll, hllc, hlld };

/// Whose electric field carries the energy; see poynting.hpp. `automatic` turns from faces to edges when a cell is
/// lost.
enum class Poynting { automatic, edges, faces };

struct Scheme {
  bool ideal = true, magnetised = false;
  Riemann riemann = Riemann::hllc;
  Reconstruction reconstruction = Reconstruction::linear;
  Limiter limiter = Limiter::van_leer;
  Integrator integrator = Integrator::rk2;
  bool fused = true;  ///< whether a fused kernel may be used
  bool shock_fix = true;
  bool symmetric_stress = false;  ///< see symmetric_stress.hpp
  Poynting poynting = Poynting::faces;
  bool vectorised = true;  ///< false is the baseline of `natal bench simd`, for ideal gas with HLL in double precision
};

/// The code that takes a stage; kernel_choice.hpp picks one. The last three are for the GPU, by falling need of shared
/// memory.
enum class StageKernel { general, fused_cpu, full_tile, lean_tile, sweeps };

/// A block is cut into tiles, and a thread block or a CPU thread marches through one tile along z.
struct Tiling {
  static constexpr int most_columns = 256, most_ring = 64;
  static constexpr int padded_plane = 400;  ///< room for a plane and two cells all round
  static constexpr int wide_plane = 576;    ///< the same with four cells all round
  static constexpr int inner_plane = 360;   ///< the first without its outermost rows

  struct Tile {
    Int3 first, size;
  };

  Int3 tiles;

  /// The fewest tiles that fit the limits above; more along z if `blocks` would otherwise leave processors idle.
  static Tiling choose(const Layout& layout, int ghost_cells, int blocks, Device device, StageKernel kernel);

  NATAL_INLINE int count() const { return volume(tiles); }
  NATAL_INLINE Tile tile(int index, Int3 block) const {
    const Int3 at = unflatten(index, tiles);
    const auto start = [&](Int3 n) {
      return (n.as<std::int64_t>() * block.as<std::int64_t>() / tiles.as<std::int64_t>()).as<int>();
    };
    return {start(at), start(at + Int3{1, 1, 1}) - start(at)};
  }
};

/// A cell whose signals cross more cells than this in the step that made it has run away.
inline constexpr double most_courant = 2;

/// For each axis, two on the faces across it and one on the edges along it.
inline constexpr int kept_electric_fields = 9;
NATAL_INLINE Layout layout_of_electric_fields(const Layout& cells) {
  return {cells.size + cells.active, cells.active, kept_electric_fields, false};
}

/// output = input + dt L(input), or, with `start`, a weighted mean of that and `start`. Lengths are in units of dx
/// along x.
template <class T>
struct Stage {
  GasConstants<T> gas;
  Limiter limiter;
  Reconstruction reconstruction;
  FieldView<T> input;
  const T* start;
  T* output;
  T start_weight, euler_weight;  ///< they add up to 1
  bool is_last;
  Vec3<T> aspect, courant;  ///< dx along x, and dt, over dx along each axis
  Tiling tiling;

  const T* accelerations[2];  ///< each optional: three variables
  const T* marks;  ///< optional: one variable, with ghost zones; the faces of a marked cell get first-order fluxes
  T* mass_flux;    ///< optional output: faces alone
  T* electric;     ///< optional output, with a magnetic field: see layout_of_electric_fields()
  SideRecords<T> records;
  /// Output for each tile of each slot: infinity if a cell lost its density or pressure, or if isothermal gas ran away;
  /// else, in the last stage, the fastest signal.
  T* speeds;

  /// The rounding is pinned, since a face is stepped by the blocks on both its sides.
  template <class Real>
  NATAL_INLINE Real average(Real of_start, Real stepped) const {
    return fused(Real(euler_weight), stepped, Real(start_weight) * of_start);
  }
};

template <class T>
class BatchMemory;

template <class T>
void run_fused_stage(StageKernel kernel, const Scheme& scheme, const Stage<T>& stage, Slots slots,
                     BatchMemory<T>& memory);

}  // namespace natal
