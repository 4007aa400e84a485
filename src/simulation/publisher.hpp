#pragma once

#include <memory>
#include <string>

#include "simulation/simulation.hpp"

namespace natal {

/// Puts a simulation's fields into a staging space, as docs/staging.md lays them out. A failure of the space ends the
/// staging with a warning, and not the run. All ranks make each call together.
class Publisher {
 public:
  struct Settings {
    std::string contact_file;  ///< none, to publish nothing; if no server runs there, one starts in this process
    std::string fields = "density";
    int every = 10;                        ///< root steps
    std::uint64_t memory = 4'000'000'000;  ///< bytes that a server in this process fills before it drops versions
  };

  Publisher(const Settings& settings, const Simulation& simulation);
  ~Publisher();

  /// Call at the start and after each root step.
  void observe();
  /// Publishes the last state and the mark of the end. A server in this process waits a while for its readers.
  void finish();

 private:
  class Active;
  std::unique_ptr<Active> active_;
};

}  // namespace natal
