#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace natal {

/// A run that could not go on. The command exits with status 1.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that the user must mend. The command exits with status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A bad value that shows only once it is used. Whoever knows the problem file adds where the key stands.
struct KeyError : InputError {
  KeyError(std::string key, const std::string& message) : InputError(message), key(std::move(key)) {}
  std::string key;
};

}  // namespace natal
