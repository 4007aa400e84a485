#include "simulation/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace natal {
namespace {

constexpr const char* clear_line = "\r\033[K";

std::string format_duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(const Simulation& simulation)
    : simulation_(simulation), terminal_(isatty(STDERR_FILENO) != 0), start_fraction_(fraction_done()) {}

Progress::~Progress() {
  if (terminal_ && last_shown_ > 0) std::fputs(clear_line, stderr);
}

double Progress::fraction_done() const {
  const io::Schedule& schedule = simulation_.problem().schedule;
  return std::max(simulation_.time() / schedule.end, double(simulation_.steps()) / schedule.steps);
}

void Progress::update() {
  const double seconds = timer_.seconds();
  if (seconds - last_shown_ < (terminal_ ? 0.1 : std::clamp(seconds / 10, 5.0, 300.0))) return;
  last_shown_ = seconds;
  const double done = std::min(fraction_done(), 1.0);
  const std::string line = fmt::format("{:3.0f}%  step {}  t {:.4g}  {:.3g} updates/s  {} left", 100 * done,
                                       simulation_.steps(), simulation_.time(), double(simulation_.updates()) / seconds,
                                       format_duration(seconds * (1 - done) / (done - start_fraction_)));
  constexpr int width = 16;
  if (terminal_)
    fmt::print(stderr, "{}[{:<{}}] {}", clear_line, std::string(std::size_t(done * width), '#'), width, line);
  if (!terminal_)
    fmt::print(stderr, "{}  {} cells on {} level(s)\n", line, simulation_.leaf_cells(), simulation_.mesh().levels());
}

}  // namespace natal
