#include "io/snapshot_writer.hpp"

#include <cmath>

#include "comm/world.hpp"
#include "io/checkpoint.hpp"
#include "io/flash_layout.hpp"
#include "io/run_folder.hpp"

namespace natal::io {
namespace {

hdf5::Type type_of(Precision precision) {
  return precision == Precision::single ? hdf5::Type::float32 : hdf5::Type::float64;
}
std::size_t bytes_of(Precision precision) { return precision == Precision::single ? 4 : 8; }

/// Returns where each field starts in the file, and then each level's state.
std::vector<std::uint64_t> lay_out(const Snapshot& snapshot, const std::vector<OutputField>& fields,
                                   const std::filesystem::path& path) {
  const Tree& tree = snapshot.mesh.tree();
  const FluidSettings& settings = snapshot.fluid.settings();
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const auto& field : fields) names.push_back(field.stored_name);

  auto file = hdf5::File::create(path);
  write_flash_layout(file, tree, names, snapshot.time, settings.gamma);
  file.write("natal/format version", std::vector{format_version});
  file.write_text("natal/problem", snapshot.problem_text);
  if (snapshot.notes != nullptr) write_checkpoint_header(file, snapshot.mesh, *snapshot.notes);

  const auto block = tree.geometry().block.as<std::size_t>();
  std::size_t blocks = 0;
  for (int level = 0; level < tree.levels(); ++level) blocks += tree[level].size();
  std::vector<std::uint64_t> starts;
  starts.reserve(names.size() + tree.levels());
  for (const auto& name : names)
    starts.push_back(file.reserve(name, {blocks, block.z, block.y, block.x}, type_of(field_precision(snapshot.fluid))));
  for (int level = 0; snapshot.notes != nullptr && level < tree.levels(); ++level) {
    const hdf5::Shape shape{std::size_t(tree[level].size()), std::size_t(settings.layout(tree.geometry()).values())};
    starts.push_back(file.reserve(state_name(level), shape, type_of(snapshot.fluid.precision())));
  }
  file.close();
  return starts;
}

}  // namespace

Precision field_precision(const Fluid& fluid) {
  for (int n = 0; n < state_size; ++n) {
    if (std::abs(std::log10(fluid.units().of(n))) > 28) return Precision::double_;
  }
  return fluid.precision();
}

void write_snapshot(const Snapshot& snapshot, const std::filesystem::path& path, BackgroundWriter& writer) {
  const Mesh& mesh = snapshot.mesh;
  const Fluid& fluid = snapshot.fluid;
  const auto fields = output_fields(fluid.settings());
  writer.make_room();
  std::vector<std::uint64_t> starts;
  comm::on_root([&] { starts = lay_out(snapshot, fields, partial_path(path)); });
  comm::broadcast(starts);

  std::vector<Slice> slices;
  const auto take = [&](const void* from, std::size_t bytes, std::uint64_t offset) {
    slices.push_back({offset, exec::Buffer<std::byte>(exec::Memory::host, bytes)});
    exec::download(exec::memory_of(mesh.device()), slices.back().bytes.data(), from, bytes);
  };
  const Precision precision = field_precision(fluid);
  const std::size_t field_bytes = volume(mesh.geometry().block) * bytes_of(precision);
  const std::size_t state_bytes = fluid.settings().layout(mesh.geometry()).values() * bytes_of(fluid.precision());
  std::size_t before = 0;  // blocks on the levels below
  for (int level = 0; level < mesh.levels(); before += mesh.tree()[level++].size()) {
    const std::size_t first = mesh[level].first, count = mesh[level].blocks;
    if (count == 0) continue;
    for (std::size_t n = 0; n < fields.size(); ++n) {
      take(fluid.sample(level, fields[n].quantity, precision), count * field_bytes,
           starts[n] + (before + first) * field_bytes);
    }
    if (snapshot.notes != nullptr)
      take(fluid.stored_level(level).data(), count * state_bytes, starts[fields.size() + level] + first * state_bytes);
  }
  writer.add(path, std::move(slices), snapshot.notes != nullptr);
}

}  // namespace natal::io
