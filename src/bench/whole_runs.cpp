// Adaptive runs from start to end, in which small levels and waiting count as much as the stages.

#include <fmt/format.h>

#include "bench/bench_run.hpp"

namespace natal::embedded {
extern const std::string_view cluster_example;
}

namespace natal::bench {
namespace {

// A turning, magnetised core of one solar mass, after Tomida & Stone (2023). The sound speed and 4 pi G are 1. A drag
// holds the gas around it still.
constexpr const char* collapsing_core = R"toml(
mesh = {lower = [-16, -16, -16], upper = [16, 16, 16], boundary = "outflow"}
refine = {when = "2 * pi / sqrt(density) < 16 * dx"}
gravity = {G = "1 / (4 * pi)", boundary = "isolated", tolerance = 1e-4}
time = {end = 3.06}
[constants]
edge = 6.45
spin = "r < edge ? 0.03 * sqrt(3.2) / pi : 0"
drag = "r > edge ? -100 : 0"
bar = "r < edge ? 0.1 * (r / edge)^2 * cos(2 * atan2(y, x)) : 0"
[fluid]
sound_speed = 1
stiffening_density = 8.8e4
acceleration = ["drag * velocity_x", "drag * velocity_y", "drag * velocity_z"]
[initial]
density = "1.2 * (1 + bar) / (1 + 3 * min(r / edge, 1)^2)^1.5"
velocity = ["spin * y", "-spin * x", 0]
magnetic_field = [0, 0, 0.3826]
)toml";

// Its levels have a few blocks each, so a GPU's time is all latency.
constexpr const char* refined_tube = R"toml(
mesh = {cells = [100], boundary = "outflow"}
refine = {when = "gradient(density) > 0.2 || gradient(pressure) > 0.2 || gradient(5 * pressure / density + velocity_x^2) > 0.2"}
fluid = {gamma = 1.4, reconstruction = "ppm", limiter = "mc"}
initial = {density = "x < 0.5 ? 1 : 0.125", pressure = "x < 0.5 ? 1 : 0.1"}
time = {end = 0.25, cfl = 0.6}
)toml";

void time_whole_run(Bench& bench, const std::string& name, const std::string& text, Overrides overrides, double end) {
  overrides.insert(overrides.end(),
                   {"output.snapshots=false", "output.checkpoints=false",
                    bench.precision == Precision::single ? "run.precision=single" : "run.precision=double"});
  Simulation simulation({text, "the benchmark of " + name, overrides}, bench.device);
  const RunSummary summary = timed_run(simulation, bench.quick ? 1 : Schedule::never, end);
  bench.report(name, summary.seconds, "s");
  bench.report(name + ", rate", double(summary.updates) / summary.seconds, "updates/s");
  bench.report(name + ", at the end", double(simulation.leaf_cells()), "leaf cells");
}

Overrides cube(int cells, int levels) {
  return {fmt::format("mesh.cells=[{0},{0},{0}]", cells), fmt::format("refine.levels={}", levels)};
}

void collapse(Bench& bench) {
  const int cells = bench.sized(64, 32, 16), levels = bench.sized(9, 1, 1);
  const double end = bench.device == Device::gpu ? 3.06 : 2;
  time_whole_run(bench, fmt::format("{}^3 and {} level(s) to t = {}", cells, levels, end), collapsing_core,
                 cube(cells, levels), end);
}

void cluster(Bench& bench) {
  constexpr double megayear = 3.15576e13;
  const int cells = bench.sized(128, 32, 32), levels = bench.sized(4, 1, 0);
  const double end = bench.device == Device::gpu ? 0.375 : 0.1;
  time_whole_run(bench, fmt::format("{}^3 and {} level(s) to {} Myr", cells, levels, end),
                 std::string(embedded::cluster_example), cube(cells, levels), end * megayear);
}

void latency(Bench& bench) {
  time_whole_run(bench, "Sod's tube, 100 cells and 4 levels", refined_tube, {"refine.levels=4"}, 0.25);
}

const AddBenchmark collapse_bench("collapse", "A magnetised core that collapses through ten levels", collapse);
const AddBenchmark cluster_bench("cluster", "The star cluster, with its field and outflows, at four levels", cluster);
const AddBenchmark latency_bench("latency", "A refined shock tube, whose levels are tiny", latency);

}  // namespace
}  // namespace natal::bench
