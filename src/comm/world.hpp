#pragma once

// The ranks of a run. Until start() finds a launcher there is one rank, and every call here is a local no-op.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace natal::comm {

/// Joins the other ranks if mpirun or srun started this process, and shares the node's cores among its ranks.
void start();
void finish();

/// Ends the run from any rank, or several, with one copy of `message` on standard error.
[[noreturn]] void fail(const std::string& message, int status);

/// The MPI library and its version; empty in a build without one.
std::string library_name();

int rank();
int size();
int place_on_node();
int ranks_on_node();
bool shares_node_with(int rank);
inline bool is_root() { return rank() == 0; }

/// The time that this rank has spent so far on messages and on waiting for the others.
double seconds_waited();

// All ranks must make the calls below, in the same order.

void barrier();
void sum(std::span<std::int64_t> values);
void maximum(std::span<double> values);
void broadcast_bytes(void* data, std::size_t bytes, int from = 0);
/// Each rank r has filled items starts[r] to starts[r + 1] of `data`; afterwards every rank has all of them.
void share_items(void* data, std::size_t item_bytes, std::span<const std::int64_t> starts);

/// Given a number for each rank, returns the number that each rank has for this one.
std::vector<std::int64_t> swap_with_all(std::vector<std::int64_t> values);

/// Runs `work` on rank 0 alone. If it throws an InputError or a RunError, all ranks throw the same.
void on_root(const std::function<void()>& work);

/// Runs `work` on all ranks. Returns the text of what it threw on the lowest rank where it did, or nothing.
std::string first_failure(const std::function<void()>& work);

inline std::int64_t sum(std::int64_t value) {
  sum({&value, 1});
  return value;
}

inline double maximum(double value) {
  maximum({&value, 1});
  return value;
}

/// Gives every rank the string or vector of rank `from`.
template <class Container>
void broadcast(Container& values, int from = 0) {
  std::size_t count = values.size();
  broadcast_bytes(&count, sizeof count, from);
  values.resize(count);
  broadcast_bytes(values.data(), count * sizeof(typename Container::value_type), from);
}

template <class T>
void share(std::vector<T>& values, std::span<const int> starts) {
  share_items(values.data(), sizeof(T), std::vector<std::int64_t>(starts.begin(), starts.end()));
}

/// Gives every rank the values of all, in the order of the ranks.
template <class T>
void join(std::vector<T>& values) {
  std::vector<std::int64_t> starts{0};
  for (const std::int64_t count : swap_with_all(std::vector<std::int64_t>(size(), std::ssize(values))))
    starts.push_back(starts.back() + count);
  values.insert(values.begin(), starts[rank()], T{});
  values.resize(starts.back());
  share_items(values.data(), sizeof(T), starts);
}

}  // namespace natal::comm
