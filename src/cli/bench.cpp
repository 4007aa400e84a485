#include "cli/bench.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "comm/world.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace natal::cli {
namespace {

struct Entry {
  const char* help;
  void (*run)(Bench&);
};

std::map<std::string, Entry>& benchmarks() {
  static std::map<std::string, Entry> all;
  return all;
}

struct Options {
  std::vector<std::string> names;
  ComputeOptions compute;
  bool json = false, quick = false, list = false;
};

std::vector<std::string> chosen(const std::vector<std::string>& names) {
  std::vector<std::string> all;
  for (const auto& entry : benchmarks()) all.push_back(entry.first);
  for (const auto& name : names) {
    if (!benchmarks().contains(name)) throw InputError("unknown benchmark \"" + name + '"' + suggestion(name, all));
  }
  return names.empty() ? all : names;
}

void print_json(const Bench& bench, const char* precision) {
  nlohmann::ordered_json figures = nlohmann::ordered_json::array();
  for (const auto& f : bench.figures) {
    figures.push_back({{"benchmark", f.benchmark}, {"name", f.name}, {"value", f.value}, {"unit", f.unit}});
  }
  const nlohmann::ordered_json result{{"version", NATAL_VERSION}, {"device", exec::device_name(bench.device)},
                                      {"ranks", comm::size()},    {"threads", exec::processors(Device::cpu)},
                                      {"precision", precision},   {"figures", figures}};
  fmt::print("{}\n", result.dump(2));
}

void run(const Options& options) {
  const auto names = chosen(options.names);
  if (options.list) {
    for (const auto& name : names) fmt::print("{:<16}{}\n", name, benchmarks()[name].help);
    return;
  }
  Bench bench;
  bench.device = options.compute.device();
  bench.precision = options.compute.precision();
  bench.quick = options.quick;
  bench.print_figures = !options.json && comm::is_root();
  const char* precision = bench.precision == Precision::single ? "single" : "double";
  if (bench.print_figures) {
    fmt::print("{}; {} rank(s) of {} CPU thread(s); {} precision unless stated\n", exec::device_name(bench.device),
               comm::size(), exec::processors(Device::cpu), precision);
  }
  for (const auto& name : names) {
    bench.running = name;
    benchmarks()[name].run(bench);
  }
  if (options.json && comm::is_root()) print_json(bench, precision);
}

const AddCommand command("bench", "Measure speed on this machine", [](Command& bench) {
  auto options = std::make_shared<Options>();
  bench.option("names", options->names, "Benchmarks to run; all by default");
  bench.flag("--list", options->list, "Describe the benchmarks and stop");
  bench.flag("--json", options->json, "Print the figures as JSON");
  bench.flag("--quick", options->quick, "Use tiny sizes, to see that the benchmarks work");
  options->compute.declare(bench);
  bench.action([options] { run(*options); });
});

}  // namespace

void Bench::report(const std::string& name, double value, const std::string& unit) {
  figures.push_back({running, name, value, unit});
  if (!print_figures) return;
  fmt::print("{:<14}{:<56}{:>11.4g} {}\n", running, name, value, unit);
  std::fflush(stdout);
}

AddBenchmark::AddBenchmark(const char* name, const char* help, void (*run)(Bench&)) {
  benchmarks()[name] = {help, run};
}

}  // namespace natal::cli
