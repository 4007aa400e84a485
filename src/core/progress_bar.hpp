#pragma once

#include <string>

#include "core/timer.hpp"

namespace natal {

/// Tells standard error how long work is going: a bar on a terminal, a line now and then in a log.
class ProgressBar {
 public:
  /// `start` is the share of the work that is done already.
  explicit ProgressBar(double start = 0);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  double seconds() const { return timer_.seconds(); }
  bool due() const;
  /// Prints the share `done`, the `details` and the time left. Only a log has room for `more`.
  void show(double done, const std::string& details, const std::string& more = "");

 private:
  const bool terminal_;
  const double start_;
  Timer timer_;
  double last_shown_ = 0;
};

/// "40 s", "12 min" or "3.5 h" for the rest of some work, which went from the share `start` to `done` in `seconds`.
std::string time_left(double start, double done, double seconds);

}  // namespace natal
