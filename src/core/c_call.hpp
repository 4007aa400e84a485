#pragma once

#include <exception>
#include <string>

#include "core/error.hpp"

namespace natal {

/// Runs the body of a C function. Returns 0, or the command's exit status for what it threw, whose text goes to
/// `error`.
template <class Body>
int c_call(std::string& error, Body body) noexcept {
  try {
    body();
    return 0;
  } catch (const std::exception& failure) {
    error = failure.what();
    return dynamic_cast<const InputError*>(&failure) != nullptr ? 2 : 1;
  }
}

/// What a C argument points to. A null one is an InputError.
template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(std::string(name) + " is NULL");
  return *pointer;
}

}  // namespace natal
