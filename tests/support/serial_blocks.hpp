#pragma once

// Runs the kernels of exec/team.cuh on the CPU, one thread after another.

#include <cstring>
#include <memory>
#include <vector>

#include "core/vec3.hpp"

namespace natal {

/// A result that changes with the order of the threads or jobs shows a race. Shared memory starts as NaN, so that a
/// read of what no thread has written shows too.
struct SerialBlocks {
  static inline bool backwards = false;
  static int in_order(int n, int count) { return backwards ? count - 1 - n : n; }

  template <int Threads>
  struct Team {
    template <class T>
    struct Own {
      std::vector<T> values = std::vector<T>(Threads);
      T& operator[](int thread) { return values[thread]; }
    };

    template <class Phase>
    void in_step(const Phase& phase) const {
      for (int n = 0; n < Threads; ++n) phase(in_order(n, Threads));
    }
    template <class Phase>
    void without_barrier(const Phase& phase) const {
      in_step(phase);
    }
  };

  template <class Body>
  static void run(Int3 jobs, const Body& body) {
    const auto shared = std::make_unique<typename Body::Shared>();
    for (int n = 0; n < volume(jobs); ++n) {
      std::memset(static_cast<void*>(shared.get()), 0xff, sizeof *shared);
      body(Team<Body::threads>{}, *shared, unflatten(in_order(n, volume(jobs)), jobs));
    }
  }
};

}  // namespace natal
