#include "exec/thread_blocks.cuh"
#include "physics/fluid/stage/families.hpp"
#include "physics/fluid/stage/sweeps/launch.hpp"

namespace natal {

template <class T>
void run_sweeps_on_gpu(const Scheme& scheme, const Stage<T>& stage, Slots slots, BatchMemory<T>& memory) {
  const sweeps::Card card{exec::describe_gpu().shared_bytes, exec::processors(Device::gpu)};
  const auto run = [&]<class Gas, class Solver>(Gas, Solver) {
    sweeps::run<exec::GpuBlocks, Gas>(card, scheme.riemann, stage, slots, memory);
  };
  scheme.magnetised ? with_scheme<T, true>(scheme, run) : with_scheme<T, false>(scheme, run);
}

template void run_sweeps_on_gpu(const Scheme&, const Stage<float>&, Slots, BatchMemory<float>&);
template void run_sweeps_on_gpu(const Scheme&, const Stage<double>&, Slots, BatchMemory<double>&);

}  // namespace natal
