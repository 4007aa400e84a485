#include "exec/thread_blocks.cuh"
#include "physics/fluid/scalar_march.hpp"

namespace natal {

template <class T>
void march_scalars_on_gpu(const Stage<T>& stage, const ScalarPlan& plan, int blocks, ScalarWatch watch) {
  march_scalars<exec::GpuBlocks>(stage, plan, blocks, watch, 8 * exec::processors(Device::gpu));
}

template void march_scalars_on_gpu(const Stage<float>&, const ScalarPlan&, int, ScalarWatch);
template void march_scalars_on_gpu(const Stage<double>&, const ScalarPlan&, int, ScalarWatch);

}  // namespace natal
