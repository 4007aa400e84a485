#include "physics/fluid/stage/kernel_choice.hpp"

#include <array>

#include "physics/fluid/stage/families.hpp"
#include "physics/fluid/stage/gpu/shared_memory.hpp"
#include "physics/fluid/stage/sweeps/tile.hpp"

namespace natal {
namespace {

bool can_fuse(const StageNeeds& needs) {
  return needs.scheme.fused && !needs.scheme.symmetric_stress && !needs.has_terms;
}

template <class Gas>
StageKernel fitting_kernel(const StageNeeds& needs, std::size_t bytes) {
  using gpu::Shared;
  const bool can_sweep = needs.block.y > 1 && sizeof(sweeps::PlaneMemory<Gas>) <= bytes;
  if (can_sweep && needs.block.z == 1) return StageKernel::sweeps;  // one plane gives a march nothing to overlap
  if (needs.scheme.reconstruction == Reconstruction::linear) {
    if (sizeof(Shared<Gas, gpu::FullTile>) <= bytes) return StageKernel::full_tile;
    const bool suits_lean =
        gpu::has_lean_kernel<Gas> && needs.block == gpu::cube_edge * Int3{1, 1, 1} && !needs.barotropic;
    if (suits_lean && sizeof(Shared<Gas, gpu::LeanTile>) <= bytes) return StageKernel::lean_tile;
  }
  return can_sweep ? StageKernel::sweeps : StageKernel::general;
}

}  // namespace

StageKernel choose_gpu_kernel(const StageNeeds& needs, std::size_t shared_bytes) {
  StageKernel kernel = StageKernel::general;
  if (!can_fuse(needs)) return kernel;
  const auto choose = [&]<class Gas, class Solver>(Gas, Solver) { kernel = fitting_kernel<Gas>(needs, shared_bytes); };
  const auto in_precision = [&]<class T>(T) {
    needs.scheme.magnetised ? with_scheme<T, true>(needs.scheme, choose) : with_scheme<T, false>(needs.scheme, choose);
  };
  needs.precision == Precision::single ? in_precision(0.0F) : in_precision(0.0);
  return kernel;
}

StageKernel choose_kernel(const StageNeeds& needs, Device device) {
  if (device == Device::gpu) return choose_gpu_kernel(needs, exec::describe_gpu().shared_bytes);
  return can_fuse(needs) ? StageKernel::fused_cpu : StageKernel::general;
}

const char* describe(StageKernel kernel) {
  constexpr std::array names{"general", "fused", "fused, full tiles", "fused, lean tiles", "sweeps"};
  return names[int(kernel)];
}

}  // namespace natal
