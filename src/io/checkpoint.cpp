#include "io/checkpoint.hpp"

#include <fmt/format.h>

#include "core/error.hpp"

namespace natal::io {
namespace {

std::string level_name(int level, const char* dataset) { return fmt::format("natal/level_{}/{}", level, dataset); }

}  // namespace

std::string state_name(int level) { return level_name(level, "state"); }

void write_checkpoint_header(hdf5::File& file, const Mesh& mesh, const Notes& notes) {
  std::vector<std::string> names;
  for (const auto& [name, values] : notes) {
    names.push_back(name);
    file.write("natal/notes/" + name, values);
  }
  file.write_strings("natal/note names", names);
  for (int level = 0; level < mesh.levels(); ++level) {
    file.write(level_name(level, "refined"), mesh.tree().refined(level));
    file.write(level_name(level, "idle"), mesh.idle()[level]);
  }
}

Checkpoint::Checkpoint(const std::filesystem::path& path) : file_(hdf5::File::open(path)) {
  if (!file_.has("natal/note names")) {
    throw InputError(path.string() +
                     ": not a checkpoint; a run continues from natal_hdf5_chk_NNNN.h5, or from its folder");
  }
  if (const int version = file_.read<int>("natal/format version").at(0); version > format_version) {
    throw InputError(fmt::format("{}: has format version {}, which needs a newer natal", path.string(), version));
  }
  for (const auto& name : file_.read_strings("natal/note names"))
    notes_[name] = file_.read<double>("natal/notes/" + name);
}

Tree Checkpoint::tree(const Geometry& geometry) const {
  Tree tree(geometry);
  for (int level = 0; level < tree.levels(); ++level) {
    const Flags refined = file_.read<std::uint8_t>(level_name(level, "refined"));
    if (int(refined.size()) != tree[level].size())
      throw InputError(path().string() + ": its tree of blocks is damaged");
    tree.refine(level, refined);
  }
  return tree;
}

template <class T>
void Checkpoint::restore_level(const Mesh& mesh, Fluid& fluid, int level, double time) const {
  const std::size_t values = fluid.settings().layout(mesh.geometry()).values();
  const std::size_t blocks = mesh.tree()[level].size();
  if (file_.shape(state_name(level)) != hdf5::Shape{blocks, values} ||
      file_.size(level_name(level, "idle")) != blocks) {
    throw InputError(path().string() + ": its state does not fit its problem");
  }
  const exec::Buffer<T> state(exec::Memory::host, values * mesh[level].blocks);
  if (mesh[level].blocks > 0) file_.read_rows(state_name(level), mesh[level].first, mesh[level].blocks, state.data());
  fluid.restore_level(level, state.data(), time);
}

void Checkpoint::restore(Mesh& mesh, Fluid& fluid, double time) const {
  for (int level = 0; level < mesh.levels(); ++level) {
    fluid.precision() == Precision::single ? restore_level<float>(mesh, fluid, level, time)
                                           : restore_level<double>(mesh, fluid, level, time);
    mesh.idle()[level] = file_.read<std::uint8_t>(level_name(level, "idle"));
  }
}

}  // namespace natal::io
