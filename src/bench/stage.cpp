// The server runs in a thread of this process, and is reached through its sockets like any other.

#include <fmt/format.h>
#include <sched.h>

#include "bench/bench_run.hpp"
#include "comm/world.hpp"
#include "core/text.hpp"
#include "libs/staging/client.hpp"
#include "simulation/publisher.hpp"

namespace natal::bench::of_staging {  // so that the names used here stay out of the files that are compiled with it
namespace {

using namespace staging;
using staging::Layout;
using Bytes = exec::Buffer<std::byte>;

Layout run_of(std::size_t bytes) { return {{1, {}, {std::int64_t(bytes), 1, 1, 1, 1}}, Type::uint8}; }

/// The median time of `work` over some rounds. An untimed round comes first, unless the memory is `warm` already.
template <class Work, class After>
double median_seconds(int rounds, Work work, After after, bool warm = false) {
  std::vector<double> times;
  for (int round = warm ? 1 : 0; round <= rounds; ++round) {
    const Timer timer;
    work();
    if (round > 0) times.push_back(timer.seconds());
    after();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Bytes filled(exec::Memory memory, std::size_t bytes) {
  Bytes buffer(memory, bytes);
  buffer.zero();
  return buffer;
}

/// A size of array, and how many go one after another in a round.
struct Load {
  std::size_t bytes;
  int count = int(std::clamp<std::size_t>(256'000'000 / bytes, 1, 16)), rounds = bytes > 1e9 ? 1 : 5;

  double rate(double seconds) const { return double(bytes) * count / seconds / 1e9; }
  std::string name(const std::string& what) const { return format_bytes(double(bytes)) + ", " + what; }
};

std::vector<Load> loads(const Bench& bench) {
  if (bench.quick) return {{100'000}};
  std::vector<Load> all{{1'000'000}, {16'000'000}, {256'000'000}};
  if (std::min(exec::free_memory(bench.device), exec::free_memory(Device::cpu)) > 30e9) all.push_back({4'000'000'000});
  return all;
}

struct Space {
  Server server;
  Client client;

  Space(Mode mode, const std::string& provider = "tcp")
      : server({.memory = 5'000'000'000, .provider = provider}), client({server.contact()}, {mode}) {}

  double put_rate(const Load& load, const Bytes& from, bool one_at_a_time = false, bool warm = false) {
    const auto clear = [&] {
      for (int n = 0; n < load.count; ++n) client.remove("x", n);
    };
    int rounds_left = load.rounds + (warm ? 0 : 1);
    const auto put = [&] {
      for (int n = 0; n < load.count; ++n) {
        client.put("x", n, run_of(load.bytes), from.data());
        if (one_at_a_time) client.flush();
      }
      client.flush();
    };
    clear();
    return load.rate(median_seconds(
        load.rounds, put, [&] { --rounds_left > 0 ? clear() : void(); }, warm));
  }

  /// Of what put_rate() left.
  double get_rate(const Load& load, const Bytes& to) {
    const auto get = [&] {
      for (int n = 0; n < load.count; ++n) client.get("x", n, run_of(load.bytes), to.data(), 0);
    };
    return load.rate(median_seconds(
        load.rounds, get, [] {}, load.rounds == 1));
  }
};

void latencies(Bench& bench, exec::Memory memory, const char* where) {
  Space space(Mode::local);
  const Bytes data = filled(memory, 4096);
  const int calls = bench.quick ? 10 : 1000;
  int version = 0;
  const auto put = [&] {
    space.client.put("x", version++, run_of(4096), data.data());
    space.client.flush();
  };
  const auto get = [&] { space.client.get("x", --version, run_of(4096), data.data(), 0); };
  bench.report(fmt::format("4 kB, put and flush from the {}", where), 1e6 * median_seconds(calls, put, [] {}), "us");
  bench.report(fmt::format("4 kB, get to the {}", where), 1e6 * median_seconds(calls, get, [] {}), "us");
}

void many_boxes(Bench& bench) {
  Space space(Mode::local);
  const Bytes data = filled(exec::Memory::host, 512);
  const std::int64_t count = bench.quick ? 100 : 100'000;
  const auto layout = [](std::int64_t n) {
    const std::int64_t x = n % 50 * 4, y = n / 50 % 50 * 4, z = n / 2500 * 4;
    return Layout{{3, {x, y, z}, {x + 4, y + 4, z + 4, 1, 1}}};
  };
  for (std::int64_t n = 0; n < count; ++n) space.client.put("x", 0, layout(n), data.data());
  std::int64_t n = 0;
  const auto get = [&] { space.client.get("x", 0, layout((n += 7919) % count), data.data(), 0); };
  bench.report(fmt::format("get of one box among {}", count), 1e6 * median_seconds(1000, get, [] {}), "us");
}

void local(Bench& bench) {
  const bool gpu = bench.device == Device::gpu;
  for (const Load& load : loads(bench)) {
    Space space(Mode::local);
    const Bytes data = filled(exec::memory_of(bench.device), load.bytes);
    const Bytes plain = filled(exec::host_memory_for(bench.device), load.bytes * load.count);
    const auto copy = [&] {
      for (int n = 0; n < load.count; ++n)
        exec::download(data.memory(), plain.data() + n * load.bytes, data.data(), load.bytes);
    };
    const double baseline = load.rate(median_seconds(load.rounds, copy, [] {}));
    bench.report(load.name(gpu ? "cudaMemcpy to pinned memory" : "memcpy"), baseline, "GB/s");
    bench.report(load.name("puts in a row, over that"), space.put_rate(load, data) / baseline, "times");
    bench.report(load.name("each put flushed, over that"), space.put_rate(load, data, true) / baseline, "times");
    bench.report(load.name(gpu ? "get to the GPU" : "get"), space.get_rate(load, data), "GB/s");
  }
  latencies(bench, exec::Memory::host, "host");
  if (gpu) latencies(bench, exec::Memory::gpu, "GPU");
  many_boxes(bench);
}

/// RMA writes, and then reads, between two endpoints, with nothing said in between.
std::array<double, 2> bare_rates(const std::string& provider, const Load& load, const Bytes& data) {
  const Segment memory(load.bytes * load.count);
  exec::clear(exec::Memory::host, memory.data(), load.bytes * load.count);
  Fabric near(provider, "127.0.0.1"), far(provider, "127.0.0.1");
  near.connect(far.address());
  far.connect(near.address());
  near.enrol(0, data.data(), load.bytes, -1);
  const RemoteAddress remote = far.expose(0, memory.data(), load.bytes * load.count);
  const std::jthread target([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); sched_yield()) far.progress();
  });
  const auto rate = [&](Fabric::Way way) {
    const auto stream = [&] {
      for (int n = 0; n < load.count; ++n) near.stream(way, 0, data.data(), load.bytes, remote + n * load.bytes);
      near.finish_all();
    };
    return load.rate(median_seconds(
        load.rounds, stream, [] {}, load.rounds == 1));
  };
  return {rate(Fabric::Way::write), rate(Fabric::Way::read)};
}

void remote(Bench& bench, const std::string& provider) {
  if (!has_libfabric) return fmt::print(stderr, "{}: this natal was built without libfabric\n", bench.running);
  for (const Load& load : loads(bench)) {
    const Bytes host = filled(exec::Memory::host, load.bytes);
    const auto [write, read] = bare_rates(provider, load, host);
    bench.report(load.name("bare write"), write, "GB/s");
    bench.report(load.name("bare read"), read, "GB/s");
    Space space(Mode::remote, provider);
    bench.report(load.name("put from the host, over bare"), space.put_rate(load, host) / write, "times");
    bench.report(load.name("get to the host, over bare"), space.get_rate(load, host) / read, "times");
    if (bench.device != Device::gpu) continue;
    const Bytes device = filled(exec::Memory::gpu, load.bytes);
    bench.report(load.name("put from the GPU, over bare"),
                 space.put_rate(load, device, false, load.rounds == 1) / write, "times");
    bench.report(load.name("get to the GPU, over bare"), space.get_rate(load, device) / read, "times");
  }
}

/// The space holds three versions, and drops the oldest; so from the fourth on, its memory is reused.
void staged_run(Bench& bench) {
  const int cells = bench.quick ? 16 : bench.device == Device::gpu ? 256 : 64, steps = bench.quick ? 10 : 100;
  const ScratchFolder folder;
  std::string contact = folder.path + "/contact";
  comm::broadcast(contact);
  std::unique_ptr<Server> server;
  const auto memory = std::uint64_t(3.5 * 8 * cells * cells * cells);
  comm::on_root([&] { server = std::make_unique<Server>(ServerSettings{.memory = memory, .contact_file = contact}); });

  Simulation simulation(blast_problem(bench, cells, 0, true), bench.device);
  Publisher publisher({contact}, simulation);
  const auto seconds = [&](int count, bool staged) {
    RunOptions options{.folder = folder.path, .show_progress = false};
    const std::int64_t start = simulation.steps();
    if (staged)
      options.observers.emplace_back(
          [&](const Simulation& s) { s.steps() < start + count ? publisher.observe() : void(); });
    simulation.stop_at(Schedule::never, double(start + count));
    return run(simulation, options).seconds / count;
  };
  seconds(10, false);
  const double first = seconds(30, true), before = seconds(steps, false), staged = seconds(steps, true);
  const double plain = (before + seconds(steps, false)) / 2;
  publisher.finish();
  bench.report(fmt::format("{}^3 MHD, a step without staging", cells), 1e3 * plain, "ms");
  bench.report("slowing by its density every tenth step", 100 * (staged / plain - 1), "%");
  bench.report("the cost of a version in new memory", 1e4 * (first - plain), "ms");
}

const AddBenchmark local_bench("stage-local", "Staging through shared memory, against a plain copy", local);
const AddBenchmark tcp_bench("stage-tcp", "Remote staging over loopback, against a bare libfabric stream",
                             [](Bench& bench) { remote(bench, "tcp"); });
const AddBenchmark shm_bench("stage-shm", "The same with libfabric's shm provider",
                             [](Bench& bench) { remote(bench, "shm"); });
const AddBenchmark run_bench("stage-run", "What staging costs an MHD run", staged_run);

}  // namespace
}  // namespace natal::bench::of_staging
