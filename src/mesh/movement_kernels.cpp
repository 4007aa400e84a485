#include <algorithm>
#include <optional>

#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "mesh/movement.hpp"
#include "mesh/prolongation.hpp"
#include "mesh/sides.hpp"

namespace natal {

/// What the pieces read and write. Only a log of kernels needs to know.
template <class T>
exec::Work traffic_of(const exec::Buffer<Piece>& pieces, const Layout& layout) {
  exec::Work work;
  if (exec::KernelLog::open() == nullptr) return work;
  const double children = volume(layout.active + Int3{1, 1, 1});
  for (const Piece& piece : pieces.to_host()) {
    const double read = piece.kind == Piece::Kind::copy      ? 1
                        : piece.kind == Piece::Kind::prolong ? 1 / children
                                                             : children;
    work.bytes += (1 + read) * piece.packed_layout(layout).values() * sizeof(T);
  }
  return work;
}

template <class T, class AnyStencil>
struct ComputePiece {
  const Piece* pieces;
  FieldView<T> source, target;
  Coarser<T> coarser;
  T* message;

  NATAL_INLINE void operator()(int job, int member, int members) const {
    const Piece piece = pieces[job];
    const Sink<T> to = Sink<T>::of(piece, target, message);
    const Team team{member, members};
    if (piece.kind == Piece::Kind::prolong) {
      if (coarser.now.data != nullptr) return prolong_box<AnyStencil>(piece, coarser, to, team);
      return map_box(piece, to, {1, 1, 1}, to, team, [](const T*, Int3, Int3) { return T(0); });
    }
    const Sink<T> from{source.block(piece.source), source.layout, piece.from};
    if (piece.kind == Piece::Kind::copy) return copy_box(piece, from, to, team);
    restrict_box(piece, from, to, team);
  }
};

/// Computes this rank's pieces, into their targets or into messages, and sends those off.
template <class T>
void send_pieces(const char* name, const Mesh& mesh, const Transfer& transfer, FieldView<T> source, Coarser<T> coarser,
                 FieldView<T> target) {
  T* message = transfer.prepare<T>(mesh.exchange(), target.layout);
  const Piece* pieces = transfer.outgoing.data();
  const int count = int(transfer.outgoing.size());
  std::optional<exec::Timed> timed;
  if (count > 0) timed.emplace(name, traffic_of<T>(transfer.outgoing, target.layout));
  // A few pieces take as long as one thread's chain of loads, which a larger team shortens.
  const int members = exec::usual_team * std::clamp(16 * exec::processors(mesh.device()) / std::max(count, 1), 1, 4);
  const auto compute = [&](const auto& body) { exec::for_each_team(mesh.device(), count, body, members); };
  coarser.high_order ? compute(ComputePiece<T, WideStencil<T>>{pieces, source, target, coarser, message})
                     : compute(ComputePiece<T, Stencil<T>>{pieces, source, target, coarser, message});
  timed.reset();
  mesh.exchange().start();
}

template <class T>
void receive_pieces(const Mesh& mesh, const Transfer& transfer, FieldView<T> target) {
  T* message = static_cast<T*>(mesh.exchange().finish());
  const Piece* pieces = transfer.incoming.data();
  exec::for_each_team(
      mesh.device(), int(transfer.incoming.size()), NATAL_LAMBDA(int job, int member, int members) {
        const Piece piece = pieces[job];
        const Sink<T> to{target.block(piece.target), target.layout, piece.to};
        copy_box(piece, Sink<T>::of(piece, target, message), to, {member, members});
      });
}

/// Takes the divergence out of the ghost cells on a seam. It would hold the differences among the real block's faces
/// there, which gas that flows in must carry off.
template <class T>
struct CloseSeam {
  FieldView<T> field;
  const Seam* seams;
  Double3 aspect;

  NATAL_INLINE void operator()(int job, int member, int members) const {
    const Seam seam = seams[job];
    const Int3 scale = field.layout.active + Int3{1, 1, 1}, last = field.layout.size / scale - Int3{1, 1, 1};
    const Int3 depth = unit(seam.side / 2) * last;
    for_each_point(last - depth + Int3{1, 1, 1}, {member, members}, [&](Int3 offset) {
      const Int3 cell = offset + seam.side % 2 * depth;
      NATAL_UNROLL
      for (int side = 0; side < sides; ++side) {
        if ((seam.earlier_sides >> side & 1) && cell[side / 2] == side % 2 * last[side / 2]) return;
      }
      solenoidal_interior(field.block(seam.slot), field.layout, scale * cell, aspect);
    });
  }
};

template <class T>
HaloFill<T>::HaloFill(const Mesh& mesh, int level, const FieldView<T>& field, const Coarser<T>& coarser,
                      int first_vector)
    : mesh_(mesh),
      level_(level),
      field_(field),
      first_vector_(first_vector),
      prolongs_faces_(field.layout.faces && coarser.now.data != nullptr) {
  send_pieces("halos", mesh, mesh[level].halos, field, coarser, field);
}

template <class T>
void HaloFill<T>::finish() {
  const Level& level = mesh_[level_];
  receive_pieces(mesh_, level.halos, field_);
  if (prolongs_faces_) {
    exec::for_each_team(mesh_.device(), int(level.seams.size()),
                        CloseSeam<T>{field_, level.seams.data(), mesh_.geometry().aspect()});
  }
  const BoundaryPiece* pieces = level.boundary.data();
  const FieldView<T> field = field_;
  const Geometry geometry = mesh_.geometry();
  const int first_vector = first_vector_;
  exec::for_each_team(
      mesh_.device(), int(level.boundary.size()), NATAL_LAMBDA(int job, int member, int members) {
        const BoundaryPiece piece = pieces[job];
        extend_box(piece, field, geometry, first_vector, {member, members});
      });
}

template <class T>
void restrict_level(const Mesh& mesh, int level, const FieldView<T>& fine, const FieldView<T>& coarse) {
  send_pieces("restriction", mesh, mesh[level].restriction, fine, {}, coarse);
  receive_pieces(mesh, mesh[level].restriction, coarse);
}

template <class T>
void move_level(const Mesh& mesh, const Move& move, const FieldView<T>& old, const Coarser<T>& coarser,
                const FieldView<T>& to) {
  send_pieces("regridding", mesh, move.transfer, old, coarser, to);
  receive_pieces(mesh, move.transfer, to);
  if (!to.layout.faces) return;
  const FieldView<T> field = to;
  const Int3 scale = field.layout.active + Int3{1, 1, 1}, cells = field.layout.size / scale;
  const Double3 aspect = mesh.geometry().aspect();
  const int* slots = move.fresh.list;
  exec::for_each(
      mesh.device(), move.fresh.count, volume(cells), NATAL_LAMBDA(int n, int cell) {
        solenoidal_interior(field.block(slots[n]), field.layout, scale * unflatten(cell, cells), aspect);
      });
}

template class HaloFill<float>;
template class HaloFill<double>;
template void restrict_level(const Mesh&, int, const FieldView<float>&, const FieldView<float>&);
template void restrict_level(const Mesh&, int, const FieldView<double>&, const FieldView<double>&);
template void move_level(const Mesh&, const Move&, const FieldView<float>&, const Coarser<float>&,
                         const FieldView<float>&);
template void move_level(const Mesh&, const Move&, const FieldView<double>&, const Coarser<double>&,
                         const FieldView<double>&);

}  // namespace natal
