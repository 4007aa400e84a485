#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace natal::view {

/// Serves the live page on 127.0.0.1, from threads of its own. No call but the destructor waits for a browser, and
/// that for two seconds at most.
class Server {
 public:
  /// Port 0 takes any free one. A port that cannot be had is an InputError.
  explicit Server(int port = 0);
  ~Server();

  /// With the token that frames and control need.
  std::string url() const;

  /// Whether a browser has asked for a frame since the last was published.
  bool frame_wanted() const;
  /// Whether a browser has asked for one lately.
  bool watched() const;
  /// Replaces the frame. `encode` runs on a thread of the server, if and when a browser fetches the frame; no two run
  /// at once.
  void publish(std::function<std::string()> encode);

  /// What the page has sent since the last call, oldest first.
  std::vector<std::string> take_commands();

  /// Fetches frames as the page does, for `seconds`, and counts them. It is for measuring, from another thread.
  int fetch_frames(double seconds) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Gives every rank the commands that rank 0's server has had. `server` is null on the others.
std::vector<std::string> shared_commands(Server* server);

}  // namespace natal::view
