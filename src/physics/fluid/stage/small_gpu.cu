#include "physics/fluid/stage/gpu/launch.cuh"

namespace natal {

template <class T>
void run_stage_on_small_gpu(const Scheme& scheme, const Stage<T>& stage, Slots slots) {
  const auto launch = [&]<class Kind, class Solver>(Kind, Solver) {
    using Plain = Gas<T, Kind::ideal, Kind::magnetised, false>;
    if constexpr (gpu::has_lean_kernel<Kind>) gpu::launch<Plain, Solver, gpu::LeanTile, true>(stage, slots);
  };
  scheme.magnetised ? with_scheme<T, true>(scheme, launch) : with_scheme<T, false>(scheme, launch);
}

template void run_stage_on_small_gpu(const Scheme&, const Stage<float>&, Slots);
template void run_stage_on_small_gpu(const Scheme&, const Stage<double>&, Slots);

}  // namespace natal
