// Serves one frame with two stars and a field whose name is markup, until its input ends.

#include <cstdio>

#include "view/frames.hpp"
#include "view/server.hpp"

int main() {
  using namespace natal;
  const std::string name = "<b>dye</b> & \"co\"";
  view::MeshFrame frame{};
  frame.dimensions = 3;
  frame.choice = {.field = name, .axis = 0, .logarithmic = {}};
  frame.fields = {name};
  frame.blocks = {{{0, 0, 0}, {4, 4, 4}, {2, 2, 2}, 0}};
  frame.flat = {1, 2, 3, 4};
  frame.sight.axis = 0;
  frame.sight.frame(frame.sight.outline(frame.blocks[0]), 64);
  frame.sight.cut_at(frame.at = 2, frame.blocks[0]);
  frame.stars = {{8, {0.5, 1, 3}, {}}, {1, {0.5, 3, 0.5}, {}}};
  frame.facts = {{name, name}};

  view::Server server;
  server.publish([&] { return encode(frame, {{"time", {0, 1}}, {name, {0, 9}}}); });
  std::fprintf(stderr, "live view: %s\n", server.url().c_str());
  while (std::getchar() != EOF) {
  }
}
