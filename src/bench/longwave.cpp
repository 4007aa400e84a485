#include <fmt/format.h>
#include <omp.h>

#include <algorithm>

#include "bench/bench.hpp"
#include "core/timer.hpp"
#include "libs/longwave/sample.hpp"
#include "libs/longwave/solver.hpp"

namespace natal::bench::of_longwave {  // so that the names used here stay out of the files that are compiled with it
namespace {

using namespace longwave;

constexpr int layers = 28;

/// The median of several calls, after one to warm up.
double seconds(Solver& solver, const Columns& columns, int calls) {
  std::vector<double> times;
  for (int call = 0; call <= calls; ++call) {
    const Timer timer;
    solver.compute(columns);
    if (call > 0) times.push_back(timer.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

template <class Real>
void on_gpu(Bench& bench, Precision precision, const char* name) {
  const std::size_t before = exec::allocated(exec::Memory::gpu);
  Solver solver({Device::gpu, precision});
  auto mesh = sample_weather<Real>(73, bench.quick ? 2 : 60, layers);
  bench.report(fmt::format("73 x 28 x 60, host arrays, {}", name), 1e3 * seconds(solver, mesh.columns, 51), "ms");
  mesh.columns.wrf = true;
  mesh.columns.in[input::lwp].scale = mesh.columns.in[input::iwp].scale = 3e-6;  // g/m2 to about as much in kg/kg
  bench.report(fmt::format("the same with 10 layers above the top, {}", name), 1e3 * seconds(solver, mesh.columns, 51),
               "ms");

  auto many = sample_weather<Real>(1000, bench.quick ? 2 : 1000, layers);
  const auto rate = [&](Solver& with) { return double(many.columns.size()) / seconds(with, many.columns, 3); };
  bench.report(fmt::format("a million columns, host arrays, {}", name), rate(solver), "columns/s");
  bench.report(fmt::format("GPU memory for that, with tables, {}", name),
               double(exec::allocated(exec::Memory::gpu) - before) / 1e6, "MB");
  many.move_to(exec::Memory::gpu);
  bench.report(fmt::format("a million columns on the device, {}", name), rate(solver), "columns/s");
  bench.profile(fmt::format("a million columns on the device, {}", name), [&] { solver.compute(many.columns); });
  Solver coarse({Device::gpu, precision, 128}), slanted({Device::gpu, precision, 256, 3});
  bench.report(fmt::format("the same with 128 g-points, {}", name), rate(coarse), "columns/s");
  bench.report(fmt::format("the same with 3 angles, {}", name), rate(slanted), "columns/s");
}

template <class Real>
void on_cpu(Bench& bench, Precision precision, const char* name) {
  Solver solver({Device::cpu, precision});
  auto mesh = sample_weather<Real>(73, bench.quick ? 1 : 60, layers);
  const auto rate = [&] { return double(mesh.columns.size()) / seconds(solver, mesh.columns, 5); };
  const int threads = omp_get_max_threads();
  if (threads > 1) bench.report(fmt::format("{} CPU threads, {}", threads, name), rate(), "columns/s");
  omp_set_num_threads(1);
  bench.report(fmt::format("one CPU core, {}", name), rate(), "columns/s");
  for (int gas = input::ccl4; gas < gases; ++gas) mesh.columns.in[gas].absent = 0;
  bench.report(fmt::format("the same without halocarbons, {}", name), rate(), "columns/s");
  omp_set_num_threads(threads);
}

const AddBenchmark longwave_bench("longwave", "Cloudy columns of 28 layers with 256 g-points, in both precisions",
                                  [](Bench& bench) {
                                    if (bench.device == Device::gpu) {
                                      on_gpu<float>(bench, Precision::single, "single");
                                      on_gpu<double>(bench, Precision::double_, "double");
                                    }
                                    on_cpu<float>(bench, Precision::single, "single");
                                    on_cpu<double>(bench, Precision::double_, "double");
                                  });

}  // namespace
}  // namespace natal::bench::of_longwave
