#include <numbers>

#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "exec/phases.hpp"
#include "exec/prefetch.hpp"
#include "physics/radiation/passes.hpp"

namespace natal::radiation {

/// A thread owns a line of cells through a block. It marches along that with the last few cells in registers, and so
/// finds each slope and flux once. The sweep along x begins the output, and those along y and z add to it.
template <class T, int axis>
struct SweepLine {
  TransportStage<T> stage;
  Grid grid;
  const Int3* origins;
  int dimensions;
  double courant;        ///< along x
  double aspect;         ///< see Geometry
  double depth_factor;   ///< from the medium's coefficient to the optical depth of a cell along the axis
  double drift_factor;   ///< from v / c to FaceSide::drift
  double source_factor;  ///< from a cell's luminosity to its gain of E

  NATAL_INLINE Light light(Place place) const {
    return Light::of(read_moments(&stage.input(0, place), stage.input.layout.cells()));
  }

  NATAL_INLINE double optical_depth(Place place) const {
    return depth_factor * stage.medium(Medium::extinction(stage.band), place);
  }
  NATAL_INLINE double drift(Place place) const { return drift_factor * stage.medium(axis, place); }

  NATAL_INLINE FaceSide side(Place place, const Profile& profile, double toward) const {
    return {profile.mean, profile.at_face(toward), optical_depth(place), drift(place)};
  }

  /// Adds a face's flux to the step's integral, if the face is at a coarse-fine edge.
  NATAL_INLINE void record(int slot, Int3 face, const Moments& flux) const {
    T* integral = stage.records.flux(slot, axis, face);
    if (integral == nullptr) return;
    const int stride = stage.records.plane();
    const Moments gain = (0.5 * courant) * flux;
    write_moments(integral, stride, stage.starts_records ? gain : gain + read_moments(integral, stride));
  }

  NATAL_INLINE double luminosity(Place place) const {
    double sum = 0;
    for (int n = stage.first_source[place.slot]; n < stage.first_source[place.slot + 1]; ++n) {
      const Int3 cell = origins[place.slot] + place.at;
      const Event lower = grid.at(cell, 0, {0, 0, 0}), upper = grid.at(cell, 0, {1, 1, 1});
      sum += stage.sources[n].source.luminosity[stage.band] *
             stage.sources[n].share_in({lower.x, lower.y, lower.z}, {upper.x, upper.y, upper.z}, dimensions);
    }
    return sum;
  }

  NATAL_INLINE void update(Place place, const Moments& inflow) const {
    const int cells = stage.input.layout.cells();
    const T* input = &stage.input(0, place);
    T* output = stage.output + (input - stage.input.data);
    Moments change = (courant * aspect) * inflow;
    if (axis > 0)
      return write_moments(output, cells, read_moments(output, cells) + (stage.is_second ? 0.5 : 1) * change);
    change.energy += source_factor * luminosity(place);
    const Moments next = read_moments(input, cells) + change;
    write_moments(output, cells, stage.is_second ? 0.5 * (next + read_moments(output, cells)) : next);
  }

  /// Neighbouring lines share cache lines, so each asks for one variable of the input, the output or the medium.
  NATAL_INLINE void prefetch(int member, Place place) const {
    const T* input = &stage.input(member % Moments::size, place);
    const void* wanted = input;
    if (member >= Moments::size) wanted = stage.output + (input - stage.input.data);
    if (member >= 2 * Moments::size) wanted = &stage.medium(member % 2 ? axis : Medium::extinction(stage.band), place);
    exec::prefetch_on_gpu(wanted);
  }

  NATAL_INLINE void operator()(int slot, int line) const {
    const Int3 size = stage.input.layout.size, forward = unit(axis);
    const int length = size[axis];
    const Int3 first = unflatten(line, size - (length - 1) * forward);
    const auto place = [&](int n) {
      const Int3 at = first + n * forward;
      return n >= 0 && n < length ? Place{slot, at} : stage.input.locate(slot, at);
    };
    Light ahead = light(place(0));
    Profile profile(light(place(-2)), light(place(-1)), ahead);
    FaceSide left = side(place(-1), profile, 1);
    Moments behind{};
    for (int n = 0; n <= length; ++n) {  // the lower face of cell n
      const int member = first.x % 16, wanted = n + (member < Moments::size ? 3 : 1);
      if (axis > 0 && wanted < length) prefetch(member, place(wanted));
      const Light own = ahead;
      ahead = light(place(n + 1));
      profile = Profile(profile.mean, own, ahead);
      const Moments flux = face_flux(left, side(place(n), profile, -1), axis);
      if (n == 0 || n == length) record(slot, first + n * forward, flux);
      if (n > 0) update(place(n - 1), behind - flux);
      left = side(place(n), profile, 1);
      behind = flux;
    }
  }
};

/// The same along x for a GPU, whose neighbouring threads must read neighbouring cells. A thread takes one cell of a
/// row, or one of the four beyond its ends. See exec/team.cuh.
template <class T>
struct SweepRows {
  static constexpr int threads = 320, blocks_per_processor = 3;
  struct Shared {
    double lights[4][threads], uppers[4][threads], media[2][threads], fluxes[4][threads];
  };

  SweepLine<T, 0> line;
  int rows_in_job, jobs_in_block;

  NATAL_INLINE static void put(double (&arrays)[4][threads], int thread, double first, Double3 rest) {
    write_moments(&arrays[0][thread], threads, {first, rest});
  }
  template <class Four>
  NATAL_INLINE static Four get(const double (&arrays)[4][threads], int thread) {
    return {arrays[0][thread], {arrays[1][thread], arrays[2][thread], arrays[3][thread]}};
  }

  template <class Team>
  NATAL_INLINE void operator()(const Team& team, Shared& shared, Int3 job) const {
    struct Cell {
      Int3 at;  ///< x is far outside the block if there is none
      Light on_lower_face;
    };
    typename Team::template Own<Cell> cells{};
    const Int3 size = line.stage.input.layout.size;
    const int slot = job.x / jobs_in_block;
    const auto is_from = [&](int thread, int first, int last) {
      return cells[thread].at.x >= first && cells[thread].at.x <= last;
    };
    team.in_step([&](int thread) {
      const int in_job = thread / (size.x + 4), row = job.x % jobs_in_block * rows_in_job + in_job;
      Int3& at = cells[thread].at = {thread - in_job * (size.x + 4) - 2, row % size.y, row / size.y};
      if (in_job >= rows_in_job || at.z >= size.z) at.x = -threads;
      if (!is_from(thread, -2, size.x + 1)) return;
      const Place place = line.stage.input.look_up(slot, at);
      const Light light = line.light(place);
      put(shared.lights, thread, light.energy, light.f);
      shared.media[0][thread] = line.optical_depth(place);
      shared.media[1][thread] = line.drift(place);
      if (line.stage.is_second && is_from(thread, 0, size.x - 1))
        exec::prefetch_on_gpu(line.stage.output +
                              (&line.stage.input(thread % Moments::size, place) - line.stage.input.data));
    });
    team.in_step([&](int thread) {
      if (!is_from(thread, -1, size.x)) return;
      const auto light = [&](int offset) { return get<Light>(shared.lights, thread + offset); };
      const Profile profile(light(-1), light(0), light(1));
      const Light upper = profile.at_face(1);
      put(shared.uppers, thread, upper.energy, upper.f);
      cells[thread].on_lower_face = profile.at_face(-1);
    });
    team.in_step([&](int thread) {
      if (!is_from(thread, 0, size.x)) return;
      const auto side = [&](int cell, const Light& at_face) {
        return FaceSide{get<Light>(shared.lights, cell), at_face, shared.media[0][cell], shared.media[1][cell]};
      };
      const Moments flux = face_flux(side(thread - 1, get<Light>(shared.uppers, thread - 1)),
                                     side(thread, cells[thread].on_lower_face), 0);
      put(shared.fluxes, thread, flux.energy, flux.flux);
      line.record(slot, cells[thread].at, flux);
    });
    team.without_barrier([&](int thread) {
      if (is_from(thread, 0, size.x - 1))
        line.update({slot, cells[thread].at},
                    get<Moments>(shared.fluxes, thread) - get<Moments>(shared.fluxes, thread + 1));
    });
  }
};

template <int axis, class T>
void sweep(const Mesh& mesh, int level, const TransportStage<T>& stage) {
  const Geometry& geometry = mesh.geometry();
  const Double3 spacing = geometry.spacing(level);
  const int blocks = mesh[level].blocks, cells = volume(geometry.block);
  const double reduction = stage.light_speed / speed_of_light;
  // Trapped energy moves at v itself. The flux of work, P v, is reduced as the exchange with the gas is.
  const double drift_factor = 1 / reduction + 1.0 / 3;
  const exec::Timed timed("radiation transport", {(3.0 * Moments::size * sizeof(T) + 8) * blocks * cells});
  const SweepLine<T, axis> line{.stage = stage,
                                .grid = Grid(geometry, level),
                                .origins = mesh[level].origins.data(),
                                .dimensions = geometry.dimensions,
                                .courant = stage.light_speed * stage.dt / spacing.x,
                                .aspect = geometry.aspect()[axis],
                                .depth_factor = spacing[axis] / geometry.spacing(0).x,
                                .drift_factor = drift_factor,
                                .source_factor = reduction * stage.dt / geometry.cell_volume(level)};
  const int lines = cells / geometry.block[axis];
  if constexpr (axis == 0 && exec::has_cuda) {
    if (const int rows = SweepRows<T>::threads / (geometry.block.x + 4); mesh.device() == Device::gpu && rows > 0) {
      const int jobs = (lines + rows - 1) / rows;
      return exec::run_in_phases(mesh.device(), blocks * jobs, SweepRows<T>{line, rows, jobs});
    }
  }
  exec::for_each(mesh.device(), blocks, lines, line);
}

template <class T>
void transport(const Mesh& mesh, int level, const TransportStage<T>& stage) {
  sweep<0>(mesh, level, stage);
  if (mesh.geometry().dimensions > 1) sweep<1>(mesh, level, stage);
  if (mesh.geometry().dimensions > 2) sweep<2>(mesh, level, stage);
}

/// The ghost state that stands for radiation outside a wall. Its isotropic part moves with the gas.
///
/// The flux at the face would by itself hold E + sqrt(3) G at the outside's E, where G points inward. Marshak's
/// condition, which lets in c E / 4, has 2 for sqrt(3), and the ghost's energy makes up the difference.
NATAL_INLINE Moments beyond_wall(double energy, Double3 reduced_flux, const Moments& inside, Double3 inward,
                                 Double3 beta) {
  const double isotropy = larger(1 - std::sqrt(dot(reduced_flux, reduced_flux)), 0.0);
  const double entering = dot(inside.flux - (4.0 / 3 * inside.energy) * beta, inward);
  return {energy - isotropy * (2 - std::numbers::sqrt3) * at_most_as_large(entering, 0.25 * energy),
          energy * (reduced_flux + (4.0 / 3 * isotropy) * beta)};
}

template <class T>
struct SetWall {
  Matter<T> matter;
  BandPrograms programs;
  FieldView<T> field;
  const BoundaryPiece* pieces;
  Geometry geometry;
  int blocks;
  double time;
  InflowFaults* faults;

  NATAL_INLINE void operator()(int job, int member, int members) const {
    const BoundaryPiece piece = pieces[job];
    if (order_of(piece.outward) > 1 || piece.source >= blocks) return;  // no stencil reads across an edge
    const int axis = piece.outward.x != 0 ? 0 : piece.outward.y != 0 ? 1 : 2;
    const bool upper = piece.outward[axis] > 0;
    if (geometry.boundary[axis][upper] == Boundary::reflecting) return;
    const bool is_inflow = geometry.boundary[axis][upper] == Boundary::inflow;
    const int cells = field.layout.cells();
    for (int n = member; n < volume(piece.size); n += members) {
      const Place ghost{piece.target, piece.to + unflatten(n, piece.size)};
      Place inside{piece.source, ghost.at};
      inside.at[axis] = upper ? field.layout.size[axis] - 1 : 0;
      const Event event = matter.grid.at(piece.origin + ghost.at, is_inflow ? time : 0);
      const double energy = evaluate(is_inflow ? programs.inflow_energy : programs.outside_energy, event);
      Double3 reduced_flux{0, 0, 0};
      for (int k = 0; k < 3; ++k) reduced_flux[k] = evaluate(programs.reduced_flux[k], event);
      if (is_inflow && !is_valid_energy<T>(energy)) faults->energy = true;
      if (is_inflow && !is_valid_reduced_flux(reduced_flux)) {
        faults->flux = true;
        reduced_flux = {0, 0, 0};
      }
      write_moments(&field(0, ghost), cells,
                    beyond_wall(larger(energy, 0.0), reduced_flux, read_moments(&field(0, inside), cells),
                                -1.0 * piece.outward.as<double>(), matter.beta(inside)));
    }
  }
};

template <class T>
void set_walls(const Mesh& mesh, int level, const Matter<T>& matter, int band, const FieldView<T>& field, double time,
               InflowFaults* faults) {
  const Level& own = mesh[level];
  exec::for_each_team(
      mesh.device(), int(own.boundary.size()),
      SetWall<T>{matter, matter.programs[band], field, own.boundary.data(), mesh.geometry(), own.blocks, time, faults});
}

template <class T>
void sample_energy(const Mesh& mesh, int level, const T* pool, Precision precision, void* to) {
  const int cells = volume(mesh.geometry().block);
  exec::for_each(
      mesh.device(), mesh[level].blocks, cells, NATAL_LAMBDA(int slot, int cell) {
        const std::size_t first = std::size_t(slot) * cells;
        const T energy = larger(pool[first * Moments::size + cell], T(0));
        if (precision == Precision::single) {
          static_cast<float*>(to)[first + cell] = float(energy);
        } else {
          static_cast<double*>(to)[first + cell] = energy;
        }
      });
}

template <class T>
void sum_energy(const Mesh& mesh, int level, const T* pool, double* by_block) {
  const int cells = volume(mesh.geometry().block);
  exec::reduce_groups(
      mesh.device(), mesh[level].blocks, cells, by_block,
      NATAL_LAMBDA(int slot, int cell) { return double(pool[std::size_t(slot) * cells * Moments::size + cell]); });
}

template void transport(const Mesh&, int, const TransportStage<float>&);
template void transport(const Mesh&, int, const TransportStage<double>&);
template void set_walls(const Mesh&, int, const Matter<float>&, int, const FieldView<float>&, double, InflowFaults*);
template void set_walls(const Mesh&, int, const Matter<double>&, int, const FieldView<double>&, double, InflowFaults*);
template void sample_energy(const Mesh&, int, const float*, Precision, void*);
template void sample_energy(const Mesh&, int, const double*, Precision, void*);
template void sum_energy(const Mesh&, int, const float*, double*);
template void sum_energy(const Mesh&, int, const double*, double*);

}  // namespace natal::radiation
