#pragma once

#include <stdexcept>

namespace natal {

/// A run that could not go on. The command exits with status 1.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that the user must mend. The command exits with status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace natal
