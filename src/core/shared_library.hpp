#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include "core/error.hpp"

namespace natal {

/// A library that is loaded when it is first needed, so that the program starts sooner, and starts without it. It stays
/// loaded.
class SharedLibrary {
 public:
  /// `purpose` begins the message if it is absent, as in "remote staging needs libfabric".
  SharedLibrary(const char* file, std::string purpose) : handle_(dlopen(file, RTLD_NOW)), purpose_(std::move(purpose)) {
    if (handle_ == nullptr) throw InputError(purpose_ + ": " + dlerror());
  }

  template <class Function>
  Function* function(const char* name) const {
    void* found = dlsym(handle_, name);
    if (found == nullptr) throw InputError(purpose_ + ", with the function " + name);
    return reinterpret_cast<Function*>(found);
  }

 private:
  void* handle_;
  std::string purpose_;
};

}  // namespace natal

/// A function of `library`, with the type that its header declares.
#define NATAL_FROM(library, name) (library).function<decltype(name)>(#name)
