#pragma once

// Kernels that are compiled at run time, for one problem's gas and formulas.

#include <optional>
#include <string>
#include <vector>

#include "exec/compiled_kernel.hpp"
#include "physics/fluid/settings.hpp"

namespace natal {

/// The types are named as in C++, and their headers must be among those in physics/CMakeLists.txt. The body takes the
/// type `Compiled` in place of Interpreted.
struct Specialisation {
  const char* what;    ///< for the user
  std::string result;  ///< of a reduction; empty for a body of exec/team.cuh
  std::string body;
  std::vector<Expression> formulas;
  std::size_t shared_bytes = 0;  ///< that the second kind needs
};

/// It needs no GPU.
exec::MachineCode compile(const Specialisation& wanted, const FluidSettings& gas, const Geometry& geometry,
                          int capability);

/// Nothing on a CPU, without NVRTC or enough shared memory, or for a problem too small to repay the wait.
/// NATAL_COMPILE=0 or 1 overrules the last.
std::optional<exec::CompiledKernel> specialise(const Specialisation& wanted, const FluidSettings& gas, const Mesh& mesh,
                                               bool is_refined);

}  // namespace natal
