#include <memory>

#include "cli/command.hpp"
#include "comm/world.hpp"
#include "io/export.hpp"

namespace natal::cli {
namespace {

struct Options {
  std::string snapshot;
  bool particles = false;
};

void run(const Options& options) {
  if (!comm::is_root()) return;
  const io::SnapshotReader snapshot(options.snapshot);
  if (options.particles) return io::export_particles(snapshot, stdout);
  io::export_cells(snapshot, stdout);
}

const AddCommand command("export", "Print a snapshot's leaf cells or particles as CSV", [](Command& command) {
  auto options = std::make_shared<Options>();
  command.required("snapshot", options->snapshot, "A snapshot or checkpoint, or a run's folder for its last snapshot");
  command.flag("--particles", options->particles, "Print the particles instead of the cells");
  command.action([options] { run(*options); });
});

}  // namespace
}  // namespace natal::cli
