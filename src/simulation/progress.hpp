#pragma once

#include "core/progress_bar.hpp"
#include "simulation/simulation.hpp"

namespace natal {

/// By time or by steps, whichever is nearer its end.
double fraction_done(const Simulation& simulation);

/// Tells standard error how a run is going.
class Progress {
 public:
  explicit Progress(const Simulation& simulation) : simulation_(simulation), bar_(fraction_done(simulation)) {}

  void update();

 private:
  const Simulation& simulation_;
  ProgressBar bar_;
};

}  // namespace natal
