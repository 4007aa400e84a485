#include <algorithm>

#include "exec/launch.hpp"
#include "physics/fluid/stage/families.hpp"
#include "physics/fluid/stage/general_passes.hpp"
#include "physics/fluid/stage/symmetric_stress.hpp"

namespace natal {
namespace {

/// The shapes of a batch's arrays, without their memory.
template <class T>
StageBatch<T> empty_batch(const Stage<T>& stage, int ghost_cells, bool has_edges) {
  const Layout& layout = stage.input.layout;
  const int members = layout.faces ? state_size : field_index, ring = has_edges ? 1 : 0;
  return {stage,
          {},
          {nullptr, -ghost_cells * layout.active, layout.size + 2 * ghost_cells * layout.active, members},
          {nullptr, -ring * layout.active, layout.size + (1 + ring) * layout.active, 3 * members},
          {nullptr, {0, 0, 0}, layout.size + layout.active, has_edges ? 3 : 0}};
}

template <class Gas, class Solver, class T>
void run_passes(const Mesh& mesh, int level, const StageBatch<T>& batch, bool symmetric_stress,
                std::span<const StageTerm<T>* const> terms, double* speeds) {
  const Device device = mesh.device();
  const Stage<T>& stage = batch.stage;
  const int blocks = batch.slots.count, dimensions = mesh.geometry().dimensions;
  exec::for_each(device, blocks, volume(batch.primitives.size),
                 general::GatherPrimitives<Gas>{batch, mesh.stencil_order()});
  const auto solve = [&](const auto& body) {
    exec::for_each(device, blocks * dimensions, volume(batch.faces.size), body);
  };
  stage.reconstruction == Reconstruction::linear ? solve(general::SolveFaces<Gas, Solver, false>{batch, dimensions})
                                                 : solve(general::SolveFaces<Gas, Solver, true>{batch, dimensions});
  if (symmetric_stress) {
    exec::for_each(device, blocks, volume(batch.edges.size), general::FindTorques<T>{batch});
    exec::for_each(device, blocks, volume(batch.edges.size), general::CancelTorques<Gas>{batch});
  }
  for (const StageTerm<T>* term : terms) term->add_fluxes(level, batch);
  if constexpr (Gas::magnetised) {
    exec::for_each(device, blocks, volume(batch.edges.size), general::FindEdgeFields<T>{batch});
    for (const StageTerm<T>* term : terms) term->add_edge_fields(level, batch);
  }
  if (mesh[level].recorded_sides > 0 || stage.mass_flux != nullptr || stage.electric != nullptr)
    exec::for_each(device, blocks, volume(batch.edges.size), general::RecordFluxes<Gas>{batch});
  exec::for_each(device, blocks, stage.input.layout.cells(), general::UpdateCells<Gas>{batch, speeds});
}

}  // namespace

template <class T>
void GeneralStage<T>::run(int level, const Stage<T>& stage, Slots slots, std::span<const StageTerm<T>* const> terms) {
  StageBatch<T> batch =
      empty_batch(stage, mesh_.geometry().ghost_cells, scheme_.magnetised || scheme_.symmetric_stress);
  const int at_once = memory_.share_out({&batch.primitives, &batch.faces, &batch.edges}, slots.count);
  double* speeds = memory_.start_speeds(slots);
  for (int first = 0; first < slots.count; first += at_once) {
    batch.slots = {slots.list + first, std::min(at_once, slots.count - first)};
    const auto run_batch = [&]<class Gas, class Solver>(Gas, Solver) {
      run_passes<Gas, Solver>(mesh_, level, batch, scheme_.symmetric_stress, terms, speeds + first);
    };
    scheme_.magnetised ? with_scheme<T, true>(scheme_, run_batch) : with_scheme<T, false>(scheme_, run_batch);
  }
  memory_.report_speeds(slots, stage.speeds);
}

template <class T>
struct ReportSpeeds {
  const int* slots;
  double* found;
  T* speeds;

  NATAL_INLINE void operator()(int /*group*/, int block) const {
    speeds[slots[block]] = T(found[block]);
    found[block] = 0;
  }
};

template <class T>
void BatchMemory<T>::report_speeds(Slots slots, T* speeds) const {
  exec::for_each(device_, 1, slots.count, ReportSpeeds<T>{slots.list, speeds_.data(), speeds});
}

template class BatchMemory<float>;
template class BatchMemory<double>;
template class GeneralStage<float>;
template class GeneralStage<double>;

}  // namespace natal
