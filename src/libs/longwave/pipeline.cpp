#include "libs/longwave/pipeline.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace natal::longwave {
namespace {

/// A chunk has at most this many layers in all its columns: enough to fill the card a few times over.
constexpr int layers_in_chunk = 1 << 18;

bool on_host(const Field& field) {
  if (field.data == nullptr) return false;
  const int gpu = exec::gpu_holding(field.data);
  if (gpu >= 0 && gpu != exec::current_gpu()) {
    throw InputError(fmt::format("an array is on GPU {}, but the solver is on GPU {}", gpu, exec::current_gpu()));
  }
  return gpu < 0;
}

/// How a chunk of a host array is packed: without its repeats, and with the axis that was the closer kept so.
struct Packing {
  int columns, length;
  bool layers_adjacent;

  Packing(const Field& host, int full_length, Chunk chunk)
      : columns(host.column == 0 && host.row == 0 ? 1 : chunk.size),
        length(host.layer == 0 ? 1 : full_length),
        layers_adjacent(length > 1 && std::abs(host.layer) < std::abs(host.column)) {}

  std::size_t size() const { return std::size_t(columns) * length; }

  Field view(Field field, void* data, std::size_t place, Chunk chunk, int width) const {
    field.data = data;
    field.column = columns == 1 ? 0 : layers_adjacent ? length : 1;
    field.layer = length == 1 ? 0 : layers_adjacent ? 1 : columns;
    field.row = field.column * width;
    field.offset = std::int64_t(place) - chunk.first * field.column;
    return field;
  }
};

template <class Real>
void copy_run(Real* host, std::int64_t stride, Real* packed, int count, bool packing) {
  if (stride == 1) {
    std::memcpy(packing ? packed : host, packing ? host : packed, count * sizeof(Real));
  } else if (packing) {
    for (int n = 0; n < count; ++n) packed[n] = host[n * stride];
  } else {
    for (int n = 0; n < count; ++n) host[n * stride] = packed[n];
  }
}

/// Copies columns `first` to `last` of a chunk between a host array and its packed form.
template <class Real>
void copy_columns(const Field& host, const Packing& layout, Real* packed, const Columns& columns, Chunk chunk,
                  int first, int last, bool packing) {
  auto* values = static_cast<Real*>(host.data);
  for (int n = first; n < last;) {
    const Spot spot = columns.spot(chunk.first + n);
    const int run = std::min(last - n, columns.width - spot.column);
    for (int c = 0; layout.layers_adjacent && c < run; ++c) {
      copy_run(values + host.index({spot.column + c, spot.row}, 0), host.layer, packed + (n + c) * layout.length,
               layout.length, packing);
    }
    for (int k = 0; !layout.layers_adjacent && k < layout.length; ++k) {
      copy_run(values + host.index(spot, k), host.column, packed + k * layout.columns + n, run, packing);
    }
    n += run;
  }
}

}  // namespace

void Pipeline::move(const std::vector<Parcel>& parcels, bool packing, Slot& slot, const Method& method,
                    const Columns& columns) {
  constexpr int piece = 512;  // columns
  const int pieces = (slot.chunk.size + piece - 1) / piece, tasks = int(parcels.size()) * pieces;
  const int team = std::min(8, omp_get_max_threads());  // more gain nothing on the memory bus
#pragma omp parallel for num_threads(team) schedule(dynamic) if (tasks > 1 && slot.chunk.size >= piece)
  for (int task = 0; task < tasks; ++task) {
    const Parcel& parcel = parcels[task / pieces];
    const Packing layout(parcel.host, parcel.length, slot.chunk);
    const int first = task % pieces * piece, last = std::min(first + piece, layout.columns);
    with_types(method, [&](auto real, auto) {
      auto* packed = reinterpret_cast<decltype(real)*>(slot.pinned.data()) + parcel.place;
      copy_columns(parcel.host, layout, packed, columns, slot.chunk, first, last, packing);
    });
  }
}

void Pipeline::start(Slot& slot, const Method& method, const Columns& columns) {
  std::vector<Parcel> arguments;
  std::size_t values = 0;
  const auto add = [&](std::vector<Parcel>& parcels, const Field& host, Axis axis) {
    parcels.push_back({host, columns.length(axis), values});
    values += Packing(host, columns.length(axis), slot.chunk).size();
  };
  for (int n = 0; n < input::count; ++n) {
    if (input_on_host_[n]) add(arguments, columns.in[n], axis_of(input::Name(n)));
  }
  const std::size_t bytes_in = values * method.value_bytes();
  for (int n = 0; n < output::count; ++n) {
    if (output_on_host_[n]) add(slot.results, columns.out[n], axis_of(output::Name(n)));
  }
  const std::size_t bytes = values * method.value_bytes();
  slot.pinned.resize(bytes);
  slot.device.resize(bytes);

  Columns on_gpu = columns;
  const auto redirect = [&](auto& fields, const auto& hosted, const std::vector<Parcel>& parcels) {
    auto parcel = parcels.begin();
    for (std::size_t n = 0; n < fields.size(); ++n) {
      if (!hosted[n]) continue;
      const Packing layout(parcel->host, parcel->length, slot.chunk);
      fields[n] = layout.view(parcel->host, slot.device.data(), parcel->place, slot.chunk, columns.width);
      ++parcel;
    }
  };
  redirect(on_gpu.in, input_on_host_, arguments);
  redirect(on_gpu.out, output_on_host_, slot.results);

  move(arguments, true, slot, method, columns);
  exec::copy_on(slot.stream.handle(), slot.device.data(), slot.pinned.data(), bytes_in);
  if constexpr (exec::has_cuda) {
    slot.workspace.resize(gpu_workspace(method, slot.chunk.size, columns.all_layers()));
    launch_on_gpu(method, on_gpu, slot.chunk, slot.workspace.data(), shared_.data(), findings_.data(),
                  slot.stream.handle());
  }
  exec::copy_on(slot.stream.handle(), slot.pinned.data() + bytes_in, slot.device.data() + bytes_in, bytes - bytes_in);
}

void Pipeline::finish(Slot& slot, const Method& method, const Columns& columns) {
  slot.stream.wait();
  move(slot.results, false, slot, method, columns);
  slot.results.clear();
}

Findings Pipeline::compute(const Method& method, const Columns& columns, int largest_chunk) {
  std::ranges::transform(columns.in, input_on_host_.begin(), on_host);
  std::ranges::transform(columns.out, output_on_host_.begin(), on_host);
  for (Slot& slot : slots_) slot.results.clear();  // in case the last call failed
  const Findings nothing;
  findings_.assign({&nothing, 1});
  if constexpr (exec::has_cuda) {
    if (const std::size_t bytes = shared_gpu_workspace(method, columns.all_layers()); bytes > shared_.size()) {
      shared_ = exec::Buffer<std::byte>(exec::Memory::gpu, bytes);
      shared_.zero();
    }
  }

  const std::int64_t size = columns.size(), slots = std::ssize(slots_);
  const int most = largest_chunk > 0 ? largest_chunk : std::max(layers_in_chunk / columns.all_layers() / 32, 1) * 32;
  const int each = int(std::min<std::int64_t>(std::max<std::int64_t>((size / slots + 32) / 32 * 32, 512), most));
  const std::int64_t chunks = (size + each - 1) / each;
  for (std::int64_t n = 0; n < chunks + slots; ++n) {
    Slot& slot = slots_[n % slots];
    if (n >= slots) finish(slot, method, columns);
    if (n >= chunks) continue;
    slot.chunk = {n * each, int(std::min<std::int64_t>(each, size - n * each))};
    start(slot, method, columns);
  }
  return findings_.to_host()[0];
}

}  // namespace natal::longwave
