#pragma once

#include <csignal>
#include <functional>

namespace natal::cli {

/// From now on the first SIGINT, SIGTERM or SIGUSR1 only makes the result true; a second has its usual effect.
inline std::function<bool()> stop_on_signals() {
  static volatile std::sig_atomic_t signalled = 0;
  struct sigaction action {};
  action.sa_handler = [](int) { signalled = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaction(signal, &action, nullptr);
  return [] { return signalled != 0; };
}

}  // namespace natal::cli
