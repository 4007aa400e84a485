#include "comm/world.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/error.hpp"
#include "core/timer.hpp"
#if NATAL_MPI
#include "comm/mpi.hpp"
#endif

namespace natal::comm {
namespace {

struct World {
  bool started = false, guest = false;  // a guest found MPI running, and leaves it so
  int rank = 0, size = 1, place_on_node = 0, ranks_on_node = 1;
  std::vector<int> nodes{0};  // for each rank, the lowest in its node
} world;

bool launched_with_others() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return std::atoi(value) > 1;
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

void print(const std::string& message) { std::fprintf(stderr, "%s\n", message.c_str()); }

#if NATAL_MPI
MPI_Comm failures;  // apart from the run's own traffic, which may be stuck

/// Waits briefly for the other ranks to fail too. The lowest failed rank speaks; if some never come, it aborts them.
/// Results go unchecked: there is nothing left to report them to.
void fail_together(const std::string& message, int status) {
  MPI_Request request{};
  for (int higher = world.rank + 1; higher < world.size; ++higher) {
    MPI_Isend(nullptr, 0, MPI_BYTE, higher, 0, failures, &request);
    MPI_Request_free(&request);
  }
  MPI_Ibarrier(failures, &request);
  int all_failed = 0, lower_failed = 0;
  for (const Timer timer; !all_failed && timer.seconds() < (lower_failed ? 20 : 3);) {
    MPI_Test(&request, &all_failed, MPI_STATUS_IGNORE);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, failures, &lower_failed, MPI_STATUS_IGNORE);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (!all_failed) {
    print(message + " (on rank " + std::to_string(world.rank) + ")");
    MPI_Abort(everyone, status);
  }
  if (is_root()) print(message);
  for (int lower = 0; lower < world.rank; ++lower) {
    MPI_Recv(nullptr, 0, MPI_BYTE, lower, 0, failures, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}

template <class T>
void reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) {
  const Waiting waiting;
  const std::size_t most = largest_message / sizeof(T);
  for (std::size_t done = 0; world.started && done < values.size(); done += most) {
    const int count = int(std::min(values.size() - done, most));
    check(MPI_Allreduce(MPI_IN_PLACE, values.data() + done, count, type, operation, everyone));
  }
}
#endif

}  // namespace

void start() {
  if (world.started || !launched_with_others()) return;
#if NATAL_MPI
  int running = 0, ended = 0, provided = 0;
  check(MPI_Finalized(&ended));
  if (ended != 0) throw RunError("MPI has been finalised in this process, and cannot start again");
  check(MPI_Initialized(&running));
  world.guest = running != 0;
  if (!world.guest) {
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    if (provided < MPI_THREAD_FUNNELED) throw RunError("this MPI library does not allow threads, which natal needs");
  }
  check(MPI_Comm_dup(MPI_COMM_WORLD, &everyone));
  check(MPI_Comm_set_errhandler(everyone, MPI_ERRORS_RETURN));
  check(MPI_Comm_rank(everyone, &world.rank));
  check(MPI_Comm_size(everyone, &world.size));
  check(MPI_Comm_dup(everyone, &failures));
  world.started = true;
  if (const char* bytes = std::getenv("NATAL_TEST_LARGEST_MESSAGE"))
    largest_message = std::clamp<std::size_t>(std::atoi(bytes), sizeof(double), largest_message);

  MPI_Comm node{};
  check(MPI_Comm_split_type(everyone, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  check(MPI_Comm_rank(node, &world.place_on_node));
  check(MPI_Comm_size(node, &world.ranks_on_node));
  world.nodes = {world.rank};
  check(MPI_Allreduce(MPI_IN_PLACE, world.nodes.data(), 1, MPI_INT, MPI_MIN, node));
  join(world.nodes);
  check(MPI_Comm_free(&node));
  if (std::getenv("OMP_NUM_THREADS") == nullptr) {
    const int share = int(sysconf(_SC_NPROCESSORS_ONLN)) / world.ranks_on_node;
    omp_set_num_threads(std::clamp(share, 1, omp_get_num_procs()));
  }
#else
  throw InputError("this natal was built without MPI; run it as one process, or rebuild with -DNATAL_MPI=ON");
#endif
}

void finish() {
#if NATAL_MPI
  if (world.started && !world.guest) check(MPI_Finalize());
#endif
  world = {};
}

void fail(const std::string& message, int status) {
  std::fflush(stdout);
#if NATAL_MPI
  if (world.started) fail_together(message, status);
#endif
  if (!world.started) print(message);
  std::_Exit(status);
}

std::string library_name() {
  std::string name;
#if NATAL_MPI
  int length = 0;
  name.resize(MPI_MAX_LIBRARY_VERSION_STRING);
  check(MPI_Get_library_version(name.data(), &length));
  name.resize(std::min<std::size_t>(name.find_first_of(",\n"), length));
#endif
  return name;
}

int rank() { return world.rank; }
int size() { return world.size; }
int place_on_node() { return world.place_on_node; }
int ranks_on_node() { return world.ranks_on_node; }
bool shares_node_with(int rank) { return world.nodes[rank] == world.nodes[world.rank]; }

std::string first_failure(const std::function<void()>& work) {
  std::string failure;
  try {
    work();
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  const int first = size() - int(maximum(failure.empty() ? 0 : size() - rank()));
  if (first < size()) broadcast(failure, first);
  return failure;
}

void on_root(const std::function<void()>& work) {
  std::string outcome;  // empty, or the kind of error and its text
  try {
    if (is_root()) work();
  } catch (const InputError& error) {
    outcome = std::string("I") + error.what();
  } catch (const std::exception& error) {
    outcome = std::string("R") + error.what();
  }
  broadcast(outcome);
  if (outcome.starts_with('I')) throw InputError(outcome.substr(1));
  if (outcome.starts_with('R')) throw RunError(outcome.substr(1));
}

#if NATAL_MPI

double seconds_waited() { return Waiting::seconds; }

void barrier() {
  const Waiting waiting;
  if (world.started) check(MPI_Barrier(everyone));
}

void sum(std::span<std::int64_t> values) { reduce(values, MPI_INT64_T, MPI_SUM); }

void maximum(std::span<double> values) { reduce(values, MPI_DOUBLE, MPI_MAX); }

void broadcast_bytes(void* data, std::size_t bytes, int from) {
  const Waiting waiting;
  for (std::size_t done = 0; world.started && done < bytes; done += largest_message) {
    const int part = int(std::min(bytes - done, largest_message));
    check(MPI_Bcast(static_cast<char*>(data) + done, part, MPI_BYTE, from, everyone));
  }
}

void share_items(void* data, std::size_t item_bytes, std::span<const std::int64_t> starts) {
  if (!world.started) return;
  const auto offset = [&](int rank) { return starts[rank] * item_bytes; };
  if (offset(world.size) > largest_message) {
    for (int from = 0; from < world.size; ++from)
      broadcast_bytes(static_cast<char*>(data) + offset(from), offset(from + 1) - offset(from), from);
    return;
  }
  const Waiting waiting;
  std::vector<int> offsets, counts;
  for (int from = 0; from < world.size; ++from) {
    offsets.push_back(int(offset(from)));
    counts.push_back(int(offset(from + 1) - offset(from)));
  }
  check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, counts.data(), offsets.data(), MPI_BYTE, everyone));
}

std::vector<std::int64_t> swap_with_all(std::vector<std::int64_t> values) {
  const Waiting waiting;
  if (world.started) check(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, everyone));
  return values;
}

#else

std::vector<std::int64_t> swap_with_all(std::vector<std::int64_t> values) { return values; }
double seconds_waited() { return 0; }
void barrier() {}
void sum(std::span<std::int64_t>) {}
void maximum(std::span<double>) {}
void broadcast_bytes(void*, std::size_t, int) {}
void share_items(void*, std::size_t, std::span<const std::int64_t>) {}

#endif

}  // namespace natal::comm
