#pragma once

#include "core/timer.hpp"
#include "simulation/simulation.hpp"

namespace natal {

/// Tells standard error how a run is going: a bar on a terminal, a line now and then in a log.
class Progress {
 public:
  explicit Progress(const Simulation& simulation);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update();

 private:
  double fraction_done() const;

  const Simulation& simulation_;
  const bool terminal_;
  const double start_fraction_;
  Timer timer_;
  double last_shown_ = 0;
};

}  // namespace natal
