#include <charconv>
#include <cmath>
#include <memory>

#include "cli/command.hpp"
#include "comm/world.hpp"
#include "core/error.hpp"
#include "io/plot.hpp"

namespace natal::cli {
namespace {

struct Options {
  std::string snapshot, output, slice, project, centre, scale = "auto";
  bool no_particles = false;
  io::PlotRequest request;
};

std::vector<double> read_centre(const std::string& text, int dimensions) {
  std::vector<double> centre(dimensions);
  const char *next = text.data(), *end = next + text.size();
  for (int axis = 0; axis < dimensions; ++axis) {
    const auto [stop, error] = std::from_chars(next, end, centre[axis]);
    if (error != std::errc() || (axis + 1 < dimensions ? *stop != ',' : stop != end)) {
      throw InputError("--centre must be \"peak\" or " + std::string("x,y,z", 2 * dimensions - 1) + ", not " + text);
    }
    next = stop + 1;
  }
  return centre;
}

void check(const Options& options) {
  const io::PlotRequest& request = options.request;
  const bool project = !options.project.empty();
  if (project && (!options.slice.empty() || request.at)) throw InputError("--project cannot go with --slice or --at");
  if (!project && !request.weight.empty()) throw InputError("--weight needs --project");
  if (request.pixels < 64 || request.pixels > 8192) throw InputError("--pixels must be from 64 to 8192");
  if (!std::isfinite(request.scale.upper.value_or(0) - request.scale.lower.value_or(0))) {
    throw InputError("--min and --max must be finite");
  }
  const std::string extension = std::filesystem::path(options.output).extension();
  if (!extension.empty() && extension != ".png" && extension != ".PNG") {
    throw InputError(options.output + ": the picture is a PNG; give it a name that ends in .png");
  }
}

void run(const Options& options) {
  if (!comm::is_root()) return;
  check(options);
  const io::SnapshotReader snapshot(options.snapshot);
  io::PlotRequest request = options.request;
  request.project = !options.project.empty();
  request.particles = !options.no_particles;
  if (const std::string axis = options.slice + options.project; !axis.empty()) request.axis = axis[0] - 'x';
  if (options.scale != "auto") request.scale.logarithmic = options.scale == "log";
  if (options.centre == "peak") {
    request.centre = io::peak_of(snapshot, request.field);
  } else if (!options.centre.empty()) {
    request.centre = read_centre(options.centre, snapshot.dimensions());
  }
  io::plot(snapshot, request).write_png(options.output);
}

const AddCommand command("plot", "Draw a slice or projection of a snapshot", [](Command& command) {
  auto options = std::make_shared<Options>();
  io::PlotRequest& request = options->request;
  command.required("snapshot", options->snapshot, "A snapshot or checkpoint, or a run's folder for its last snapshot");
  command.required("-o,--output", options->output, "The PNG file to write");
  command.option("--field", request.field,
                 "A field of natal export, or speed, kinetic_energy, magnetic_strength, plasma_beta or level");
  command.choice("--slice", options->slice, {"x", "y", "z"}, "Cut across this axis; z by default");
  command.option("--at", request.at, "Where the slice cuts its axis; through the centre by default");
  command.choice("--project", options->project, {"x", "y", "z"}, "Integrate along this axis");
  command.option("--weight", request.weight, "Make the projection a mean, weighted by this field");
  command.option("--centre,--center", options->centre, "x,y,z, or \"peak\" for where the field is greatest");
  command.option("--width", request.width, "The width of the region to show about the centre");
  command.choice("--scale", options->scale, {"auto", "linear", "log"}, "The scale of the field's values");
  command.option("--min", request.scale.lower, "The lower end of the scale");
  command.option("--max", request.scale.upper, "The upper end of the scale");
  command.flag("--blocks", request.blocks, "Outline the leaf blocks");
  command.flag("--no-particles", options->no_particles, "Leave the particles out");
  command.option("--pixels", request.pixels, "Pixels along the longer side of the data");
  command.action([options] { run(*options); });
});

}  // namespace
}  // namespace natal::cli
