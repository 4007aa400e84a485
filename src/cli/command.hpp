#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "exec/device.hpp"

namespace CLI {
class App;
}

namespace natal::cli {

/// One subcommand's arguments. It keeps CLI11, which is slow to compile, in a single file.
class Command {
 public:
  explicit Command(CLI::App* app) : app_(app) {}

  /// A `name` without dashes is positional. T is int, std::int64_t, double or std::string, a std::optional of
  /// one, or a std::vector<std::string>. The value that `target` has now is the default.
  template <class T>
  void option(const std::string& name, T& target, const std::string& help);
  void required(const std::string& name, std::string& target, const std::string& help);
  void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
              const std::string& help);
  void flag(const std::string& name, bool& target, const std::string& help);
  Command subcommand(const std::string& name, const std::string& help);

  /// What to do once the arguments are read. The targets above must live as long as `action`.
  void action(std::function<void()> action);

 private:
  CLI::App* app_;
};

/// --device and --precision, which every command that computes takes.
struct ComputeOptions {
  std::string device_name = "auto", precision_name;  // empty if not given

  void declare(Command& command);
  Device device() const;
  Precision precision() const { return precision_name == "single" ? Precision::single : Precision::double_; }
};

/// The size that an option gives as "4GB", "512 MiB" or "1e9".
std::uint64_t bytes_in(const std::string& option, const std::string& text);

/// A constant of this type at namespace scope adds a subcommand to `natal`.
struct AddCommand {
  AddCommand(const char* name, const char* help, void (*declare)(Command&));
};

/// Reads the command line and runs the subcommand. Bad arguments throw InputError.
void dispatch(int argc, char** argv);

}  // namespace natal::cli
