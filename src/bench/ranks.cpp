// What many ranks cost: messages, and the tree that every rank keeps.

#include <fmt/format.h>

#include "bench/bench_run.hpp"
#include "core/timer.hpp"

namespace natal::bench {
namespace {

void messages(Bench& bench) {
  const bool gpu = bench.device == Device::gpu;
  const int cells = bench.quick ? 32 : gpu ? 256 : 128, steps = bench.quick ? 1 : gpu ? 40 : 4;
  for (const bool magnetised : {false, true}) {
    const std::string name = fmt::format("{} {}^3", magnetised ? "MHD" : "gas", cells);
    double bytes = 0;
    const auto step_time = [&](MeshOptions options) {
      Simulation simulation(blast_problem(bench, cells, 0, magnetised), bench.device, nullptr, options);
      const double rate = update_rate(simulation, steps);
      bytes = double(simulation.mesh().exchange().bytes_sent()) / double(2 * simulation.steps());
      return double(simulation.leaf_cells()) / rate;
    };
    const double direct = step_time({}), packed = step_time({.loopback = true});
    bench.report(name + ", direct", 1e3 * direct, "ms/step");
    bench.report(name + ", periodic faces as messages", 1e-6 * bytes, "MB/stage");
    bench.report(name + ", messages in the device's memory", 100 * (packed / direct - 1), "% more");
    if (!gpu || comm::size() > 1) continue;
    const auto report = [&](const char* how, comm::Way way) {
      const double seconds = step_time({.loopback = true, .loopback_way = way});
      bench.report(name + ", messages " + how, 100 * (seconds / direct - 1), "% more");
    };
    report("through the host", comm::Way::host);
    if (comm::try_nccl(false).empty()) report("by NCCL", comm::Way::nccl);
  }
}

/// RefinementFlags for the root blocks within a sphere about `centre`.
RefinementFlags sphere(const Tree& tree, double centre) {
  const double side = double(tree.geometry().cells.x) / tree.geometry().block.x;
  RefinementFlags refinement_flags;
  for (const Int3 block : tree[0].coordinates) {
    const Double3 offset = (1 / side) * block.as<double>() - Double3{centre, 0.5, 0.5};
    refinement_flags.push_back(dot(offset, offset) < 0.16 ? 1U << no_direction : 0);
  }
  return refinement_flags;
}

/// All that one of `ranks` ranks does on the host when a refined sphere moves. Returns the seconds and the blocks.
std::pair<double, int> time_regrid(int side, int ranks) {
  const Tree root({.cells = (16 * side) * Int3{1, 1, 1}});
  std::vector<Flags> idle{Flags(root[0].size(), patience)};
  const Tree old = adapt(root, 0, {sphere(root, 0.48)}, idle).tree;
  const Partition old_partition(old[1].size(), ranks);
  const std::vector<RefinementFlags> refinement_flags{sphere(old, 0.52)};

  const Timer timer;
  const Adaptation next = adapt(old, 0, refinement_flags, idle);
  const std::vector<Partition> partitions{{root[0].size(), ranks}, old_partition.following(next.former[1])};
  const Distribution mesh{next.tree, partitions, ranks / 2, false};
  plan_sides(mesh, 0);
  plan_sides(mesh, 1);
  plan_halos(mesh, 1);
  plan_restriction(mesh, 1);
  plan_correction(mesh, 1);
  plan_move(mesh, 1, next.former[1], old_partition);
  return {timer.seconds(), next.tree[0].size() + next.tree[1].size()};
}

void regrid(Bench& bench) {
  for (const int side : {8, 17, 34, 68}) {
    if (bench.quick && side > 8) break;
    for (const int ranks : {1, 64}) {
      const auto [seconds, blocks] = time_regrid(side, ranks);
      bench.report(fmt::format("{} blocks on {} rank(s)", blocks, ranks), seconds, "s");
    }
  }
}

const AddBenchmark messages_bench("messages", "Periodic faces sent through the message path, against direct reads",
                                  messages);
const AddBenchmark regrid_bench("regrid", "Regridding and partitioning up to a million blocks on the host", regrid);

}  // namespace
}  // namespace natal::bench
