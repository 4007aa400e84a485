#include "simulation/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace natal {

double fraction_done(const Simulation& simulation) {
  const io::Schedule& schedule = simulation.problem().schedule;
  return std::max(simulation.time() / schedule.end, double(simulation.steps()) / schedule.steps);
}

void Progress::update() {
  if (!bar_.due()) return;
  bar_.show(fraction_done(simulation_),
            fmt::format("step {}  t {:.4g}  {:.3g} updates/s", simulation_.steps(), simulation_.time(),
                        double(simulation_.updates()) / bar_.seconds()),
            fmt::format("{} cells on {} level(s)", simulation_.leaf_cells(), simulation_.mesh().levels()));
}

}  // namespace natal
