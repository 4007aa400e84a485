#pragma once

// The stage for scalars, species and the entropy on the GPU, for blocks of 16^3 cells, where no face is of first order.
//
// A thread block takes a few variables of one block, and marches along z. A thread has one column, whose stencil along
// z is in its registers. Shared memory holds the plane that is being updated, and the next one, so each plane takes one
// barrier. The thread blocks of one block run side by side, and so find its density and mass fluxes in the cache. The
// wait for memory bounds it, so planes are fetched to the L2 cache ahead, and a turn's loads are made together.

#include <algorithm>
#include <vector>

#include "exec/opaque.hpp"
#include "exec/prefetch.hpp"
#include "physics/fluid/scalar_faces.hpp"
#include "physics/fluid/scalars.hpp"
#include "physics/fluid/stage/cell.hpp"

namespace natal {

/// An element's species are mass fractions whose fluxes add up to the mass flux.
enum class Carried { fractions, element, entropy };

/// A job takes so many variables `Together`, which share the density, the mass fluxes and the arithmetic on addresses.
template <class T, int Reach, Carried Kind, int Together = 1>
struct ScalarMarch {
  static constexpr int edge = 16, ghosts = Reach + 1, padded_edge = edge + 2 * ghosts, cube = edge * edge * edge;
  static constexpr int threads = edge * edge, blocks_per_processor = Reach > 1 || Together > 1 ? 2 : 3;
  static constexpr int ring_cells = 4 * ghosts * edge;
  static_assert(ring_cells <= threads);

  /// Mass fractions; or the entropy, and then the density.
  static constexpr int members = Kind == Carried::entropy ? 2 : Together;
  struct Cell {
    T values[members];
  };
  struct Amounts {
    T of[Together], density;
  };
  struct Fluxes {
    T of[Together];
  };
  struct Shared {
    T planes[2][members][padded_edge * padded_edge];  // by parity
  };

  Stage<T> stage;
  ScalarWatch watch;  ///< its ranges are numbered from the variable `first`
  int first, groups;
  int planes_of_job;
  int species = Together;      ///< of an element. The last of them fills any places that are left.
  int offsets[Together] = {};  ///< from `first` to each of those

  Int3 jobs(int blocks) const { return {groups * (edge / planes_of_job) * blocks, 1, 1}; }

  template <class Team>
  NATAL_INLINE void operator()(const Team& team, Shared& shared, Int3 job) const {
    ScalarMarch known = *this;
    known.stage.input.layout.size = known.stage.records.layout.size = {edge, edge, edge};
    known.stage.input.layout.active = known.stage.records.layout.active = {1, 1, 1};
    known.run(team, shared, unflatten(job.x, {groups, edge / planes_of_job, 1}));
  }

 private:
  /// What a thread carries up to plane k.
  struct Column {
    Cell cells[2 * ghosts];  ///< from plane k - Reach
    Fluxes flux;             ///< under plane k
    const T* ring;           ///< the density in its ghost cell of plane 0
    const T* ahead;          ///< the row of plane 0 that it prefetches, or null
  };

  /// What the update of a cell reads from the pools.
  struct Sources {
    T mass_fluxes[4], input[Together], start[Together], new_density;
  };

  NATAL_INLINE int variable(int group, int n) const {
    return first + (Kind == Carried::element ? offsets[n] : Together * group + n);
  }
  NATAL_INLINE bool is_used(int n) const { return Kind != Carried::element || n < species; }
  NATAL_INLINE bool watches() const { return Kind != Carried::entropy && watch.safe != nullptr; }

  /// The job is a group of variables, a run of planes and a slot.
  template <class Team>
  NATAL_INLINE void run(const Team& team, Shared& shared, Int3 job) const {
    const int group = job.x, begin = job.y * planes_of_job, end = begin + planes_of_job, slot = job.z;
    const bool records = stage.records.any(slot);
    const T *own = stage.input.block(slot), *upper = density_at(slot, edge * unit(2)) - cube;
    typename Team::template Own<Column> columns{};
    team.in_step([&](int thread) {
      Column& column = columns[thread];
      column.ring = density_at(slot, ring_cell(thread % ring_cells, 0));
      column.ahead = row_to_prefetch(group, slot, thread);
      prefetch(column, thread, begin);
      NATAL_UNROLL
      for (int n = 0; n < 2 * ghosts; ++n)
        column.cells[n] = cell_of(load(group, density_at(slot, {thread % edge, thread / edge, begin - ghosts + n})));
    });
    NATAL_KEEP_ROLLED
    for (int k = begin - 1; k < end; ++k) {
      team.in_step([&](int thread) {
        Column& column = columns[thread];
        const Place cell{slot, {thread % edge, thread / edge, k}};
        const bool goes_on = k + 1 < end, has_ring = goes_on && thread < ring_cells;
        if (k + 2 < end) prefetch(column, thread, k + 2);
        Amounts next{}, beside{};
        const auto load_next = [&] {
          const int plane = k + ghosts + 1;
          next = load(group, (plane < edge ? own : upper) + (plane * threads + thread), goes_on);
          beside = load(group, column.ring + (k + 1) * threads, has_ring);
        };
        const T mass_flux = *kept_mass_flux(stage, stage.input.layout, {slot, cell.at + unit(2)}, 2);
        const Sources sources = sources_of(group, cell, k >= begin);
        if (Together == 1) load_next();  // more variables leave no registers for it

        const auto step = [&](auto limiter) {
          const Fluxes above = flux(limiter, mass_flux, [&](int n, int member) {
            const T from_below = column.cells[Reach + n].values[member],
                    from_above = column.cells[ghosts - n].values[member];
            return mass_flux > 0 ? from_below : from_above;
          });
          if (k >= begin) update(limiter, shared, group, cell, sources, column.flux, above, records);
          column.flux = above;
        };
        if constexpr (Reach == 1) {
          with_limiter(stage.limiter, step);
        } else {
          step(stage.limiter);
        }

        if (Together > 1) load_next();
        NATAL_UNROLL
        for (int n = 0; n < 2 * ghosts; ++n) column.cells[n] = n + 1 < 2 * ghosts ? column.cells[n + 1] : cell_of(next);
        share(shared, cell.at + unit(2), column.cells[Reach]);
        if (has_ring) share(shared, ring_cell(thread, k + 1), cell_of(beside));
      });
    }
  }

  /// Each 17 threads take the rows of one array, as far along z as the turn for plane 0 reads it: first the three mass
  /// fluxes, then the input, then the start, and last the new density.
  NATAL_INLINE const T* row_to_prefetch(int group, int slot, int thread) const {
    const int array = thread / (edge + 1), row = thread % (edge + 1) * edge;
    if (array < 3) return kept_mass_flux(stage, stage.input.layout, {slot, {0, 0, array == 2}}, array) + row;
    const std::size_t in_pool = std::size_t(slot) * stage.input.layout.values() + row;
    const int ahead = (ghosts + 1) * threads;
    const T* found = array == 3 ? stage.input.data + in_pool + ahead : nullptr;
    NATAL_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (array == 4 + n) found = stage.input.data + in_pool + variable(group, n) * cube + ahead;
      if (array == 4 + Together + n && stage.start != nullptr)
        found = stage.start + in_pool + variable(group, n) * cube;
    }
    if (array == 4 + 2 * Together && watches()) found = stage.output + in_pool;
    return row < threads ? found : nullptr;
  }

  NATAL_INLINE static void prefetch(const Column& column, int thread, int k) {
    const int array = thread / (edge + 1);
    const bool has_left_block = array >= 3 && array < 4 + Together && k + ghosts + 1 >= edge;
    if (column.ahead != nullptr && !has_left_block)
      exec::prefetch_on_gpu(column.ahead + k * (array < 2 ? threads + edge : threads));
  }

  NATAL_INLINE static T* in_plane(Shared& shared, int member, Int3 at) {
    return &shared.planes[at.z & 1][member][(at.y + ghosts) * padded_edge + at.x + ghosts];
  }
  NATAL_INLINE static void share(Shared& shared, Int3 at, const Cell& cell) {
    NATAL_UNROLL
    for (int member = 0; member < members; ++member) *in_plane(shared, member, at) = cell.values[member];
  }

  /// The ghost cells across y, and then those across x.
  NATAL_INLINE static Int3 ring_cell(int thread, int k) {
    const auto ghost = [](int n) { return n < ghosts ? n - ghosts : edge + n - ghosts; };
    const int later = thread - ring_cells / 2;
    return later < 0 ? Int3{thread % edge, ghost(thread / edge), k}
                     : Int3{ghost(later % (2 * ghosts)), later / (2 * ghosts), k};
  }

  NATAL_INLINE const T* density_at(int slot, Int3 at) const {
    const Place place = stage.input.look_up(slot, at);
    return stage.input.block(place.slot) + stage.input.layout.cell(0, place.at);
  }

  NATAL_INLINE Amounts load(int group, const T* density, bool is_wanted = true) const {
    Amounts amounts{{}, is_wanted ? *density : 1};
    NATAL_UNROLL
    for (int n = 0; n < Together; ++n) amounts.of[n] = is_wanted ? density[variable(group, n) * cube] : 0;
    return amounts;
  }

  NATAL_INLINE static Cell cell_of(const Amounts& amounts) {
    if constexpr (Kind == Carried::entropy) {
      return {{amounts.of[0], amounts.density}};
    } else {
      Cell cell;
      const T per_density = inverse(amounts.density);
      NATAL_UNROLL
      for (int n = 0; n < Together; ++n) cell.values[n] = amounts.of[n] * per_density;
      return cell;
    }
  }

  NATAL_INLINE std::size_t index_of(Place cell) const {
    return std::size_t(cell.slot) * stage.input.layout.values() + stage.input.layout.cell(0, cell.at);
  }
  NATAL_INLINE static Int3 face_of(Place cell, int side) { return cell.at + side % 2 * unit(side / 2); }

  NATAL_INLINE Sources sources_of(int group, Place cell, bool is_wanted) const {
    Sources sources{};
    if (!is_wanted) return sources;
    NATAL_UNROLL
    for (int side = 0; side < 4; ++side)
      sources.mass_fluxes[side] =
          *kept_mass_flux(stage, stage.input.layout, {cell.slot, face_of(cell, side)}, side / 2);
    NATAL_UNROLL
    for (int n = 0; n < Together; ++n) {
      const std::size_t index = index_of(cell) + variable(group, n) * cube;
      sources.input[n] = stage.input.data[index];
      sources.start[n] = stage.start != nullptr ? stage.start[index] : 0;
    }
    sources.new_density = watches() ? stage.output[index_of(cell)] : 1;
    return sources;
  }

  /// value(n, member) is that of the cell n places beyond the upwind one.
  template <class AnyLimiter, class Value>
  NATAL_INLINE Fluxes flux(AnyLimiter limiter, T mass_flux, const Value& value) const {
    const auto of = [&](int member) { return [&value, member](int n) { return value(n, member); }; };
    if constexpr (Kind == Carried::entropy) {
      const auto amount = [&](int member) {
        return amount_on_face<T, Reach>(limiter, stage.reconstruction, of(member));
      };
      return {{mass_flux * entropy_per_mass<T>(amount(0), amount(1), value(0, 1))}};
    } else {
      Fluxes fluxes;
      T whole = 0;
      NATAL_UNROLL
      for (int n = 0; n < Together; ++n) {
        const T fraction = value(0, n) + rise_of_fraction<T, Reach>(limiter, of(n));
        whole += is_used(n) ? fraction : 0;
        fluxes.of[n] = mass_flux * fraction;
      }
      NATAL_UNROLL
      for (int n = 0; n < Together && Kind == Carried::element; ++n) fluxes.of[n] = ratio(fluxes.of[n], whole);
      return fluxes;
    }
  }

  /// `below` and `above` are the fluxes along z.
  template <class AnyLimiter>
  NATAL_INLINE void update(AnyLimiter limiter, Shared& shared, int group, Place cell, Sources sources,
                           const Fluxes& below, const Fluxes& above, bool records) const {
    NATAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      Fluxes fluxes[2] = {below, above};
      NATAL_UNROLL
      for (int upper = 0; upper < 2; ++upper) {
        const int side = 2 * axis + upper, stride = axis == 0 ? 1 : padded_edge;
        if (axis < 2) {
          const T mass_flux = sources.mass_fluxes[side];
          // If nvcc 13.0 can see the choice, it takes two of the addresses to be a constant apart, and reads wrong
          // cells.
          const int step = exec::opaque(mass_flux > 0 ? stride : -stride),
                    upwind = exec::opaque(mass_flux > 0 ? -stride : 0);
          fluxes[upper] = flux(limiter, mass_flux, [&](int n, int member) {
            return in_plane(shared, member, face_of(cell, side))[upwind + n * step];
          });
        }
        T* record = records ? stage.records.flux(cell.slot, axis, face_of(cell, side)) : nullptr;
        NATAL_UNROLL
        for (int n = 0; n < Together; ++n) {
          if (record != nullptr && is_used(n)) record[variable(group, n) * stage.records.plane()] = fluxes[upper].of[n];
        }
      }
      NATAL_UNROLL
      for (int n = 0; n < Together; ++n) sources.input[n] += stage.courant[axis] * (fluxes[0].of[n] - fluxes[1].of[n]);
    }
    NATAL_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (!is_used(n)) continue;
      const T amount = stage.start != nullptr ? stage.average(sources.start[n], sources.input[n]) : sources.input[n];
      stage.output[index_of(cell) + variable(group, n) * cube] = amount;
      if (!watches()) continue;
      const double fraction = ratio<double>(amount, sources.new_density);
      const Range safe = watch.safe[variable(group, n) - first];
      if (!(fraction >= safe.least && fraction <= safe.most)) *watch.may_stray = 1;
    }
  }
};

/// `Blocks` runs thread blocks, as exec::GpuBlocks does, and wants about so many `jobs`. Species need linear
/// reconstruction, and the plan may have no parts of a whole.
template <class Blocks, class T, int Reach = 1>
void march_scalars(const Stage<T>& stage, const ScalarPlan& plan, int blocks, ScalarWatch watch, int jobs) {
  if (Reach == 1 && stage.reconstruction != Reconstruction::linear)
    return march_scalars<Blocks, T, reach_of(Reconstruction::ppm)>(stage, plan, blocks, watch, jobs);
  if (watch.may_stray != nullptr) *watch.may_stray = 0;
  const auto launch = [&]<class March>(March body, int first, int groups) {
    body.stage = stage;
    body.watch = {watch.safe != nullptr ? watch.safe + (first - plan.first) : nullptr, watch.may_stray};
    body.first = first;
    body.groups = groups;
    body.planes_of_job = groups * blocks < jobs ? 4 : 16;
    if (groups * blocks > 0) Blocks::run(body.jobs(blocks), body);
  };
  const int first = plan.first + plan.species.count;
  const int fractions = (plan.entropy != 0 ? plan.entropy : stage.input.layout.variables) - first;
  const int fours = Reach == 1 ? fractions / 4 : 0;
  if constexpr (Reach == 1) {
    const auto take_element = [&](auto body, const std::vector<int>& species) {
      body.species = int(species.size());
      for (int n = 0; int& offset : body.offsets) offset = species.at(std::min(n++, body.species - 1));
      launch(body, plan.first, 1);
    };
    for (int element = 0; element < Species::elements; ++element) {
      std::vector<int> species;
      for (int n = 0; n < plan.species.count; ++n) {
        if (plan.species.element(n) == element) species.push_back(n);
      }
      if (species.empty()) continue;
      species.size() <= 3 ? take_element(ScalarMarch<T, 1, Carried::element, 3>{}, species)
                          : take_element(ScalarMarch<T, 1, Carried::element, Species::most_of_element>{}, species);
    }
    launch(ScalarMarch<T, 1, Carried::fractions, 4>{}, first, fours);
  }
  launch(ScalarMarch<T, Reach, Carried::fractions>{}, first + 4 * fours, fractions - 4 * fours);
  if (plan.entropy != 0) launch(ScalarMarch<T, Reach, Carried::entropy>{}, plan.entropy, 1);
}

}  // namespace natal
