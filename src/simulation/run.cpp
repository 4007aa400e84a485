#include "simulation/run.hpp"

#include "comm/world.hpp"
#include "core/error.hpp"
#include "simulation/progress.hpp"
#include "simulation/recorder.hpp"

namespace natal {

RunSummary run(Simulation& simulation, const RunOptions& options) {
  Recorder recorder(simulation, options.folder, options.resumed);
  for (const auto& observe : options.observers) observe(simulation);

  Progress progress(simulation);
  const std::int64_t earlier_updates = simulation.updates();
  const Timer timer;
  for (bool stop = false; !simulation.finished() && !stop;) {
    try {
      recorder.guard([&] { simulation.step(recorder.next_stop()); });
    } catch (const KeyError& error) {
      throw RunError(error.key + ' ' + error.what());
    }
    simulation.time_sheet().turn_to("output");
    recorder.record(true);
    for (const auto& observe : options.observers) recorder.guard([&] { observe(simulation); });
    if (options.show_progress && comm::is_root()) progress.update();
    stop = options.should_stop && comm::sum(std::int64_t{options.should_stop()}) > 0;
  }
  const RunSummary summary{timer.seconds(), simulation.updates() - earlier_updates, !simulation.finished()};
  recorder.finish(summary.interrupted);
  simulation.time_sheet().turn_to({});
  return summary;
}

}  // namespace natal
