// Problems as researchers run them, and what their output costs.

#include <fmt/format.h>

#include "bench/bench_run.hpp"
#include "comm/world.hpp"
#include "core/timer.hpp"
#include "simulation/recorder.hpp"

namespace natal::bench {
namespace {

constexpr const char* upright_field = "initial.magnetic_field=[0,0,0.5]";

Overrides with_scalars(int count) {
  Overrides overrides{"fluid.scalars=["};
  for (int n = 0; n < count; ++n) {
    overrides[0] += fmt::format("\"s{}\"{}", n, n + 1 < count ? ',' : ']');
    overrides.push_back(fmt::format("initial.s{}=0.5 + 0.4 * sin(2 * pi * x + {})", n, n));
  }
  return overrides;
}

/// Two-phase gas with a field, self-gravity and a dye. The cooling is that of Koyama & Inutsuka (2002).
Overrides interstellar_gas() {
  constexpr const char* cooling =
      "fluid.cooling=2e-26 * (density / mH)^2 * (1e7 * exp(-1.184e5 / (temperature + 1000)) + "
      "0.014 * sqrt(temperature) * exp(-92 / temperature))";
  return {"mesh.upper=[100*pc,100*pc,100*pc]",
          "initial.density=3 * mH",
          "initial.temperature=1000",
          "initial.magnetic_field=[0,0,2e-6*gauss]",
          "turbulence.mach=3",
          "gravity.G=G",
          "fluid.dual_energy=true",
          "fluid.scalars=[dye]",
          "initial.dye=x < 50 * pc",
          "fluid.heating=2e-26 * density / mH",
          cooling};
}

void workloads(Bench& bench) {
  const int cells = bench.sized(256, 64, 16), steps = bench.sized(40, 4, 1);
  const std::string plane = fmt::format("mesh.cells=[{0},{0}]", bench.sized(4096, 512, 32));
  Overrides reacting = interstellar_gas();
  reacting.emplace_back("chemistry.network=molecular");
  const std::vector<std::pair<std::string, Overrides>> cases{
      {"gas", {}},
      {"MHD", {upright_field}},
      {"gas with 1 scalar", with_scalars(1)},
      {"gas with 8 scalars", with_scalars(8)},
      {"gas with dual energy", {"fluid.dual_energy=true"}},
      {"gas with cooling", {"fluid.cooling=0.1 * density^2 * sqrt(pressure / density)"}},
      {"gas with gravity", {"gravity.G=1"}},
      {"2-D gas", {plane}},
      {"2-D MHD", {plane, upright_field}},
      {"interstellar gas", interstellar_gas()},
      {"interstellar gas with chemistry", reacting}};
  for (const auto& [name, overrides] : cases) {
    Simulation simulation(stirred_problem(bench, cells, overrides), bench.device);
    bench.report(name, update_rate(simulation, steps), "updates/s");
    profile_steps(bench, name, simulation, 1);
  }
}

void answers(Bench& bench) {
  const int cells = bench.sized(256, 64, 16), steps = bench.sized(400, 20, 2);
  Overrides columns, images{"images.name=column", "images.project=z", "images.every_steps=10"};
  for (int n = 1; n <= 10; ++n)
    columns.push_back(fmt::format("history.above_{0}=sum(density > {0} / 8 ? density : 0)", n));
  const auto rate = [&](const Overrides& overrides) {
    Simulation simulation(stirred_problem(bench, cells, overrides), bench.device);
    return update_rate(simulation, steps);
  };
  const double plain = rate({});
  bench.report("ten columns of the history", 100 * (plain / rate(columns) - 1), "% more");
  bench.report("an image every ten steps", 100 * (plain / rate(images) - 1), "% more");
  columns.insert(columns.end(), images.begin(), images.end());
  bench.report("both", 100 * (plain / rate(columns) - 1), "% more");
  columns[0] = "history.fastest=max(speed / sound_speed)";
  bench.report("both, with a column that reads all variables", 100 * (plain / rate(columns) - 1), "% more");

  const int more_cells = bench.sized(512, 128, 16);
  const Simulation simulation(stirred_problem(bench, more_cells), bench.device);
  const ScratchFolder folder;
  std::string path = folder.path;
  comm::broadcast(path);
  output::BackgroundWriter writer;
  const Timer timer;
  write_snapshot_of(simulation, "", {}, std::filesystem::path(path) / "snapshot.h5", writer);
  bench.report(fmt::format("wait for a snapshot of {}^3", more_cells), timer.seconds(), "s");
  writer.wait();
}

const AddBenchmark workloads_bench("workloads",
                                   "Stirred gas with scalars, cooling or gravity, in 2-D, and interstellar", workloads);
const AddBenchmark answers_bench("answers", "What columns of the history, images and a snapshot cost a run", answers);

}  // namespace
}  // namespace natal::bench
