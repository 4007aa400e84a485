#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <cstdint>
#include <map>
#include <optional>

#include "comm/world.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace natal::cli {
namespace {

struct Entry {
  const char* help;
  void (*declare)(Command&);
};

std::map<std::string, Entry>& commands() {
  static std::map<std::string, Entry> all;
  return all;
}

/// Names the first argument that the innermost chosen subcommand did not know, with the nearest one that it does.
std::string unknown_argument(const CLI::App& app) {
  if (app.remaining().empty() && !app.get_subcommands().empty()) return unknown_argument(*app.get_subcommands()[0]);
  if (app.remaining().empty()) return "";
  const std::string word = app.remaining()[0];
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    for (const auto* option : app.get_options()) {
      for (const auto& name : option->get_lnames()) known.push_back("--" + name);
    }
  } else {
    for (const auto* command : app.get_subcommands({})) known.push_back(command->get_name());
  }
  return "unknown argument \"" + word + '"' + suggestion(word, known);
}

}  // namespace

template <class T>
void Command::option(const std::string& name, T& target, const std::string& help) {
  auto* option = app_->add_option(name, target, help);
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) option->capture_default_str();
}

template void Command::option(const std::string&, int&, const std::string&);
template void Command::option(const std::string&, std::int64_t&, const std::string&);
template void Command::option(const std::string&, double&, const std::string&);
template void Command::option(const std::string&, std::string&, const std::string&);
template void Command::option(const std::string&, std::optional<int>&, const std::string&);
template void Command::option(const std::string&, std::optional<std::int64_t>&, const std::string&);
template void Command::option(const std::string&, std::optional<double>&, const std::string&);
template void Command::option(const std::string&, std::optional<std::string>&, const std::string&);
template void Command::option(const std::string&, std::vector<std::string>&, const std::string&);

void Command::required(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->required();
}

void Command::choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                     const std::string& help) {
  const auto known = [choices](const std::string& word) -> std::string {
    if (std::find(choices.begin(), choices.end(), word) != choices.end()) return "";
    return "unknown value \"" + word + '"' + suggestion(word, choices);
  };
  app_->add_option(name, target, help)->check(known)->type_name(CLI::detail::join(choices, "|"))->capture_default_str();
}

void Command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

Command Command::subcommand(const std::string& name, const std::string& help) {
  app_->require_subcommand(1);
  return Command(app_->add_subcommand(name, help));
}

void Command::action(std::function<void()> action) { app_->callback(std::move(action)); }

void ComputeOptions::declare(Command& command) {
  command.choice("--device", device_name, {"auto", "cpu", "gpu"}, "Where to compute; auto takes a GPU if there is one");
  command.choice("--precision", precision_name, {"double", "single"}, "Floating-point precision; double by default");
}

Device ComputeOptions::device() const { return exec::choose_device(device_name, comm::place_on_node()); }

std::uint64_t bytes_in(const std::string& option, const std::string& text) {
  char* end = nullptr;
  double bytes = std::strtod(text.c_str(), &end);
  std::string unit;
  for (; *end != '\0'; ++end) unit += *end == ' ' ? "" : std::string(1, char(std::tolower(*end)));
  if (unit.ends_with('b')) unit.pop_back();
  const double base = unit.size() == 2 && unit[1] == 'i' ? (unit.pop_back(), 1024) : 1000;
  const std::size_t power = unit.empty() ? 0 : unit.size() == 1 ? std::string_view(" kmgt").find(unit[0]) : 5;
  for (std::size_t n = 0; n < power && power < 5; ++n) bytes *= base;
  if (power >= 5 || !(bytes >= 1000 && bytes < 1e18)) {
    throw InputError(option + " takes a size of 1 kB or more, such as 4GB or 512MiB, not \"" + text + '"');
  }
  return std::uint64_t(bytes);
}

AddCommand::AddCommand(const char* name, const char* help, void (*declare)(Command&)) {
  commands()[name] = {help, declare};
}

void dispatch(int argc, char** argv) {
  CLI::App app("natal: gas, magnetic fields and stars on an adaptive mesh, on the GPU", "natal");
  app.set_version_flag("--version", "natal " NATAL_VERSION);
  for (const auto& [name, entry] : commands()) {
    Command command = Command(&app).subcommand(name, entry.help);
    entry.declare(command);
  }
  try {
    if (argc == 1 || (argc == 2 && argv[1] == std::string("help"))) throw CLI::CallForHelp();
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (comm::is_root()) app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string unknown = unknown_argument(app);
    throw InputError("natal: " + (unknown.empty() ? error.what() + std::string("; see --help") : unknown));
  }
}

}  // namespace natal::cli
