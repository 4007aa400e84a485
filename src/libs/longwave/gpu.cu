// Three kernels for each chunk of columns: prepare the layers, find each band's fluxes, write the results.
//
// The second does nearly all the work. A thread owns four g-points of one band of one column, and carries their
// radiances down and up again in registers. A block keeps to one band, and its columns go through their layers
// together, so most table reads (16 bytes each, through the read-only cache) hit in L1. Those reads bound it. So the
// optics of the lowest layers wait in memory for the way up, and only the rest are worked out anew.

#include <algorithm>
#include <numeric>

#include "exec/cuda.hpp"
#include "exec/kernel_log.hpp"
#include "exec/prefetch.hpp"
#include "libs/longwave/fluxes.hpp"
#include "libs/longwave/kernels.hpp"
#include "libs/longwave/optics.hpp"

namespace natal::longwave {
namespace {

constexpr int threads = 128;

template <class Real>
constexpr int blocks_per_processor = sizeof(Real) == 4 ? 8 : 4;

/// The optics that a thread block has found for one layer, in the pieces that one instruction moves.
template <class Real>
struct KeptOptics {
  using Own = Optics<Several<Real, 4>>;
  static constexpr int pieces = sizeof(Own) / sizeof(int4);
  int4 at[pieces][threads];

  __device__ void store(const Own& optics) {
    int4 words[pieces];
    memcpy(words, &optics, sizeof optics);
    NATAL_UNROLL
    for (int n = 0; n < pieces; ++n) __stcg(&at[n][threadIdx.x], words[n]);
  }
  __device__ Own load() const {
    int4 words[pieces];
    NATAL_UNROLL
    for (int n = 0; n < pieces; ++n) words[n] = __ldcg(&at[n][threadIdx.x]);
    Own optics;
    memcpy(&optics, words, sizeof optics);
    return optics;
  }
  __device__ void prefetch() const {
    for (const auto& piece : at) exec::prefetch_on_gpu(&piece[threadIdx.x]);
  }
};

/// Room for the kept optics of as many thread blocks as the card holds, whichever chunks they belong to.
template <class Real>
struct Lockers {
  static constexpr int most_layers = 32;
  int count, layers;
  int* taken;
  KeptOptics<Real>* kept;  ///< [locker][layer]

  Lockers(void* memory, int all_layers)
      : count(blocks_per_processor<Real> * exec::processors(Device::gpu)),
        layers(std::min(all_layers, most_layers)),
        taken(static_cast<int*>(memory)),
        kept(static_cast<KeptOptics<Real>*>(memory) + (memory != nullptr ? places_of_flags() : 0)) {}

  int places_of_flags() const { return int(count * sizeof(int) / sizeof(KeptOptics<Real>)) + 1; }
  std::size_t bytes() const { return (places_of_flags() + count * layers) * sizeof(KeptOptics<Real>); }

  /// The search starts among those that this multiprocessor used last.
  __device__ int take() const {
    int processor = 0;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(processor));
    int locker = processor * blocks_per_processor<Real> % count;
    while (atomicExch(taken + locker, 1) != 0) locker = (locker + 1) % count;
    return locker;
  }
};

/// A chunk's intermediate results, cut from one allocation.
template <class Real>
struct Workspace {
  int tiles, layers;
  LayerTile<Real>* layer_tiles;  ///< [tile][layer]
  SurfaceTile<Real>* surfaces;
  BandFluxes<Real> fluxes;

  Workspace(void* memory, int columns, int layer_count)
      : tiles(tiles_for(columns)),
        layers(layer_count),
        layer_tiles(static_cast<LayerTile<Real>*>(memory)),
        surfaces(reinterpret_cast<SurfaceTile<Real>*>(layer_tiles + tiles * layers)),
        fluxes{reinterpret_cast<Real*>(surfaces + tiles), layers + 1, tiles * tile_width} {}

  static int tiles_for(int columns) { return (columns + tile_width - 1) / tile_width; }
  static std::size_t bytes(int columns, int layers) {
    return tiles_for(columns) * (layers * sizeof(LayerTile<Real>) + sizeof(SurfaceTile<Real>) +
                                 2 * bands * (layers + 1) * sizeof(Tiled<Real>));
  }
};

template <class Real>
__global__ void __launch_bounds__(threads)
    prepare_layers(const __grid_constant__ TableView tables, const __grid_constant__ Columns columns, Chunk chunk,
                   Workspace<Real> work, Findings* findings) {
  const int n = blockIdx.x * threads + threadIdx.x, k = blockIdx.y, tile = n / tile_width;
  if (n >= chunk.size) return;
  const Findings found = prepare_layer(tables, columns, chunk.first + n, k, work.layer_tiles[tile * work.layers + k],
                                       work.surfaces[tile], n % tile_width);
  const auto count = [](std::int64_t& total) { atomicAdd(reinterpret_cast<unsigned long long*>(&total), 1ULL); };
  if (found.fault.bits != Fault::none) atomicMin(&findings->fault.bits, found.fault.bits);
  if (found.beyond.pressure) count(findings->beyond.pressure);
  if (found.beyond.temperature) count(findings->beyond.temperature);
  if (found.beyond.particle_size) count(findings->beyond.particle_size);
}

/// 1, 2 or 4 threads share a column.
__device__ int team_bits_of(const TableView& tables, int band) {
  return tables.g_points[band] > 8 ? 2 : tables.g_points[band] > 4 ? 1 : 0;
}

template <class Real, int Angles>
__device__ void find_fluxes(const TableView& tables, int columns, const Workspace<Real>& work, KeptOptics<Real>* kept,
                            int kept_layers) {
  using Quad = Several<Real, 4>;
  const int band = blockIdx.y, team_bits = team_bits_of(tables, band);
  const int thread = blockIdx.x * threads + threadIdx.x, member = thread & ((1 << team_bits) - 1);
  if ((thread & ~31) >> team_bits >= columns) return;
  const int n = smaller(thread >> team_bits, columns - 1), lane = n % tile_width;  // spare lanes repeat the last column
  const bool writes = member == 0 && thread >> team_bits < columns;
  const LayerTile<Real>* tiles = work.layer_tiles + n / tile_width * work.layers;

  const auto load = [](const float* at) {
    const float4 four = __ldg(reinterpret_cast<const float4*>(at));
    return Quad{{four.x, four.y, four.z, four.w}};
  };
  Real radiance[4][Angles]{};
  const auto record = [&](int way, int level) {
    Real flux = 0;
    NATAL_UNROLL
    for (int angle = 0; angle < Angles; ++angle) {
      flux += ray_of<Real>(Angles, angle).weight *
              ((radiance[0][angle] + radiance[1][angle]) + (radiance[2][angle] + radiance[3][angle]));
    }
    if (team_bits > 0) flux += __shfl_xor_sync(~0U, flux, 1);
    if (team_bits > 1) flux += __shfl_xor_sync(~0U, flux, 2);
    if (writes) work.fluxes.at(way, band, level, n) = flux;
  };

  const auto optics_of = [&](int way, int k) {
    if (way == up && k < kept_layers) return kept[k].load();
    const Optics<Quad> optics = BandLayer<Real>(tables, band, tiles[k], lane).optics(4 * member, load);
    if (way == down && k > 0 && k < kept_layers) kept[k].store(optics);
    return optics;
  };
  Optics<Quad> here = optics_of(down, work.layers - 1);
  const auto cross = [&](int way, int k, int next_layer) {
    const Optics<Quad> next = next_layer >= 0 && next_layer < work.layers ? optics_of(way, next_layer) : here;
    if (way == up && k + 4 < kept_layers) kept[k + 4].prefetch();
    const Real layer_planck = planck(tables, band, tiles[k].temperature[lane]);
    const Real level_planck = planck(tables, band, tiles[k].level_temperature[way][lane]);
    NATAL_UNROLL
    for (int g = 0; g < 4; ++g) {
      const Real root_share = here.root_share.part[g];
      const Real in_layer = root_share * root_share * layer_planck;
      const Real at_level = root_share * next.root_share.part[g] * level_planck;
      NATAL_UNROLL
      for (int angle = 0; angle < Angles; ++angle) {
        const Real depth = here.depth.part[g] * ray_of<Real>(Angles, angle).secant;
        const Passage<Real, Real> passage(depth, Passage<Real, Real>::transmission(depth));
        radiance[g][angle] = passage.leaving(radiance[g][angle], in_layer, at_level);
      }
    }
    record(way, k + way);
    here = next;
  };

  record(down, work.layers);
  for (int k = work.layers - 1; k >= 0; --k) cross(down, k, k - 1);
  const SurfaceTile<Real>& surface = work.surfaces[n / tile_width];
  const Real black_body = planck(tables, band, surface.temperature[lane]), emissivity = surface.emissivity[band][lane];
  NATAL_UNROLL
  for (int g = 0; g < 4; ++g) {
    NATAL_UNROLL
    for (Real& ray : radiance[g]) ray = leaving_surface(ray, emissivity, square(here.root_share.part[g]) * black_body);
  }
  record(up, 0);
  for (int k = 0; k < work.layers; ++k) cross(up, k, k + 1);
}

template <class Real, int Angles>
__global__ void __launch_bounds__(threads, blocks_per_processor<Real>)
    band_fluxes(const __grid_constant__ TableView tables, int columns, const __grid_constant__ Workspace<Real> work,
                const __grid_constant__ Lockers<Real> lockers) {
  if (int(blockIdx.x * threads) >> team_bits_of(tables, blockIdx.y) >= columns) return;
  __shared__ int locker;
  if (threadIdx.x == 0) locker = lockers.take();
  __syncthreads();
  find_fluxes<Real, Angles>(tables, columns, work, lockers.kept + locker * lockers.layers, lockers.layers);
  __syncthreads();  // all that was stored has been read back, so none of it is still on its way
  if (threadIdx.x == 0) atomicExch(lockers.taken + locker, 0);
}

template <class Real>
__global__ void __launch_bounds__(threads)
    write_levels(const __grid_constant__ Columns columns, Chunk chunk, BandFluxes<Real> fluxes) {
  const int n = blockIdx.x * threads + threadIdx.x;
  if (n < chunk.size) write_level(columns, chunk.first + n, int(blockIdx.y), fluxes, n);
}

}  // namespace

std::size_t gpu_workspace(const Method& method, int columns, int layers) {
  return method.precision == Precision::single ? Workspace<float>::bytes(columns, layers)
                                               : Workspace<double>::bytes(columns, layers);
}

std::size_t shared_gpu_workspace(const Method& method, int layers) {
  return with_types(method, [&](auto real, auto) { return Lockers<decltype(real)>(nullptr, layers).bytes(); });
}

void launch_on_gpu(const Method& method, const Columns& columns, Chunk chunk, void* workspace, void* shared,
                   Findings* findings, exec::StreamHandle stream) {
  with_types(method, [&](auto real, auto angles) {
    using Real = decltype(real);
    const Workspace<Real> work(workspace, chunk.size, columns.all_layers());
    const auto grid = [](int x, int y) { return dim3((x + threads - 1) / threads, y); };
    const auto queue = cudaStream_t(stream);
    // A g-point takes 12 multiply-adds to interpolate its optics in a layer, and 3 to cross it one way at one angle.
    const double layers = double(chunk.size) * work.layers, band_bytes = 2.0 * bands * sizeof(Real);
    const double points = std::reduce(std::begin(method.tables.g_points), std::end(method.tables.g_points));
    {
      const exec::Timed timed("longwave: prepare layers", {layers * sizeof(LayerTile<Real>) / tile_width}, stream);
      prepare_layers<<<grid(chunk.size, work.layers), threads, 0, queue>>>(method.tables, columns, chunk, work,
                                                                           findings);
    }
    {
      const exec::Timed timed("longwave: band fluxes", {0, layers * points * (12 + 6 * angles), method.precision},
                              stream);
      band_fluxes<Real, decltype(angles)::value><<<grid(4 * chunk.size, bands), threads, 0, queue>>>(
          method.tables, chunk.size, work, Lockers<Real>(shared, work.layers));
    }
    const exec::Timed timed("longwave: write levels", {layers * band_bytes}, stream);
    write_levels<<<grid(chunk.size, columns.layers + 1), threads, 0, queue>>>(columns, chunk, work.fluxes);
    exec::check_launch();
  });
}

}  // namespace natal::longwave
