#pragma once

// The general stage: plain passes that run on any device, for any reconstruction, and with room for other physics.
//
//   1. gather the primitive variables of each block and its ghost zones
//   2. reconstruct, and solve the Riemann problem on each face; make the stress symmetric, if that is asked for; then
//      each StageTerm adds its fluxes
//   3. with a magnetic field, find the electric field on each edge; then each StageTerm adds its own
//   4. hand fluxes and edge fields to the flux register
//   5. update the cells and faces

#include <span>

#include "physics/fluid/stage/batch.hpp"
#include "physics/fluid/stage/stage.hpp"

namespace natal {

/// What the passes share. A `block` is a number in `slots`, and members are numbered as in Primitive and Conserved. All
/// is in the solver's units. A face or edge goes by the cell at whose lower side or corner it lies.
template <class T>
struct StageBatch {
  Stage<T> stage;
  Slots slots;
  BatchArrays<T> primitives;  ///< beyond a block's edges and corners only if Problem::reads_corners is set
  /// By axis and member: the fluxes of mass, momentum and energy; with a field, then what the edges need.
  BatchArrays<T> faces;
  BatchArrays<T> edges;  ///< by axis: the electric field; before that, room for symmetric_stress.hpp

  NATAL_INLINE T& flux(int block, int axis, int member, Int3 at) const {
    return faces(block, axis * (faces.arrays / 3) + member, at);
  }
};

/// Physics that adds fluxes or electric fields to each stage, such as diffusion. Flux correction and repairs then cover
/// them too. Two blocks that share a face or edge must find the same bits for it.
template <class T>
class StageTerm {
 public:
  virtual ~StageTerm() = default;
  virtual void add_fluxes(int /*level*/, const StageBatch<T>& /*batch*/) const {}
  virtual void add_edge_fields(int /*level*/, const StageBatch<T>& /*batch*/) const {}
};

template <class T>
class GeneralStage {
 public:
  GeneralStage(const Mesh& mesh, const Scheme& scheme, BatchMemory<T>& memory)
      : mesh_(mesh), scheme_(scheme), memory_(memory) {}

  void run(int level, const Stage<T>& stage, Slots slots, std::span<const StageTerm<T>* const> terms);

 private:
  const Mesh& mesh_;
  const Scheme scheme_;
  BatchMemory<T>& memory_;
};

}  // namespace natal
