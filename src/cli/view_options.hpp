#pragma once

#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "comm/world.hpp"
#include "view/server.hpp"

namespace natal::cli {

/// --view and --port.
struct ViewOptions {
  bool wanted = false;
  int port = 0;

  void declare(Command& command) {
    command.flag("--view", wanted, "Serve a live page on 127.0.0.1, and print its address");
    command.option("--port", port, "The port of that page; 0 takes any free one");
  }

  /// Starts the server and prints its address. Only rank 0 gets one.
  std::unique_ptr<view::Server> serve() const {
    if (!wanted || !comm::is_root()) return nullptr;
    auto server = std::make_unique<view::Server>(port);
    std::fprintf(stderr, "live view: %s\n", server->url().c_str());
    return server;
  }
};

}  // namespace natal::cli
