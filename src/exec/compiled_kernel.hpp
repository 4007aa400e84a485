#pragma once

#include <memory>

#include "exec/compiler.hpp"

namespace natal::exec {

/// A kernel of reduce.cuh or team.cuh that was compiled at run time, on the GPU in use.
class CompiledKernel {
 public:
  explicit CompiledKernel(const MachineCode& code, std::size_t shared_bytes = 0);

  /// As exec::reduce_groups(). `body` must be laid out as the one that was compiled.
  void reduce_groups(int groups, int items, void* results, const void* body) const;
  /// As exec::run_in_phases(), likewise.
  void run_in_phases(int jobs, int threads, const void* body) const;

 private:
  void launch(int blocks, int threads, void** arguments) const;

  std::size_t shared_bytes_ = 0;
  std::shared_ptr<void> module_;
  void* kernel_ = nullptr;
};

}  // namespace natal::exec
