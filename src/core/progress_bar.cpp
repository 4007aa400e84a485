#include "core/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace natal {
namespace {

constexpr const char* clear_line = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(double start) : terminal_(isatty(STDERR_FILENO) != 0), start_(start) {}

ProgressBar::~ProgressBar() {
  if (terminal_ && last_shown_ > 0) std::fputs(clear_line, stderr);
}

bool ProgressBar::due() const {
  return seconds() - last_shown_ >= (terminal_ ? 0.1 : std::clamp(seconds() / 10, 5.0, 300.0));
}

void ProgressBar::show(double done, const std::string& details, const std::string& more) {
  last_shown_ = seconds();
  done = std::clamp(done, 0.0, 1.0);
  const std::string line =
      fmt::format("{:3.0f}%  {}  {} left", 100 * done, details, time_left(start_, done, seconds()));
  constexpr int width = 16;
  if (terminal_) {
    fmt::print(stderr, "{}[{:<{}}] {}", clear_line, std::string(std::size_t(done * width), '#'), width, line);
  } else {
    fmt::print(stderr, "{}{}{}\n", line, more.empty() ? "" : "  ", more);
  }
}

std::string time_left(double start, double done, double seconds) {
  if (!(done > start)) return done < 1 ? "?" : "0 s";
  const double left = seconds * std::max(1 - done, 0.0) / (done - start);
  if (left < 120) return fmt::format("{:.0f} s", left);
  return left < 7200 ? fmt::format("{:.0f} min", left / 60) : fmt::format("{:.1f} h", left / 3600);
}

}  // namespace natal
