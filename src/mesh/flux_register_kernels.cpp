#include <utility>

#include "exec/kernel_log.hpp"
#include "exec/launch.hpp"
#include "mesh/flux_register.hpp"
#include "mesh/interpolation.hpp"

namespace natal {

/// Calls on_flux(index in the message, variable, face) and on_edge(index, axis, edge) for a contact's values.
template <class OnFlux, class OnEdge>
NATAL_INLINE void for_each_contact_value(const Piece& piece, const Layout& layout, Team team, const OnFlux& on_flux,
                                         const OnEdge& on_edge) {
  const Contact contact{piece.size, layout.active};
  const std::int64_t start = piece.offset.values(layout);
  for_each_point(contact.face_extent(), team, [&](Int3 at) {
    const std::int64_t first = start + flatten(at, contact.face_extent());
    for (int n = 0; n < layout.variables; ++n) on_flux(first + n * contact.faces(), n, at);
  });
  for (int axis = 0; layout.faces && axis < 3; ++axis) {
    const std::int64_t first = start + layout.variables * contact.faces() + contact.edges_before(axis);
    const Int3 extent = contact.edge_extent(axis);
    for_each_point(extent, team, [&](Int3 at) { on_edge(first + flatten(at, extent), axis, at); });
  }
}

/// Sends the means of the fine integrals, halved because the coarse dx is twice the fine one.
template <class T>
void send_integrals(const Mesh& mesh, const Transfer& transfer, SideRecords<T> fine) {
  T* message = transfer.prepare<T>(mesh.exchange(), fine.layout);
  const Piece* pieces = transfer.outgoing.data();
  exec::for_each_team(
      mesh.device(), int(transfer.outgoing.size()), NATAL_LAMBDA(int job, int member, int members) {
        const Piece piece = pieces[job];
        const Int3 active = fine.layout.active;
        const int normal = Contact{piece.size, active}.normal();
        const Int3 a = unit(next_axis(normal)) * active, b = unit(next_axis(normal, 2)) * active;
        const auto on_flux = [&](std::int64_t index, int variable, Int3 at) {
          const auto f = [&](Int3 step) {
            return fine.flux(piece.source, normal, piece.from + 2 * at + step)[variable * fine.plane()];
          };
          message[index] = T(0.125) * ((f({0, 0, 0}) + f(a)) + (f(b) + f(a + b)));
        };
        const auto on_edge = [&](std::int64_t index, int axis, Int3 at) {
          const auto e = [&](Int3 step) { return *fine.edge(piece.source, axis, piece.from + 2 * at + step); };
          message[index] = T(0.25) * (e({0, 0, 0}) + e(unit(axis) * active));
        };
        for_each_contact_value(piece, fine.layout, {member, members}, on_flux, on_edge);
      });
  mesh.exchange().start();
}

/// An edge that several fine blocks share arrives from each of them, with the same bits.
template <class T>
void receive_errors(const Mesh& mesh, const Transfer& transfer, SideRecords<T> own, T* errors) {
  const T* message = static_cast<const T*>(mesh.exchange().finish());
  const Piece* pieces = transfer.incoming.data();
  exec::for_each_team(
      mesh.device(), int(transfer.incoming.size()), NATAL_LAMBDA(int job, int member, int members) {
        const Piece piece = pieces[job];
        const int normal = Contact{piece.size, own.layout.active}.normal();
        const auto compare = [&](std::int64_t index, const T* mine) {
          errors[mine - own.data] = message[index] - *mine;
        };
        const auto on_flux = [&](std::int64_t index, int variable, Int3 at) {
          compare(index, own.flux(piece.target, normal, piece.to + at) + variable * own.plane());
        };
        const auto on_edge = [&](std::int64_t index, int axis, Int3 at) {
          compare(index, own.edge(piece.target, axis, piece.to + at));
        };
        for_each_contact_value(piece, own.layout, {member, members}, on_flux, on_edge);
      });
}

/// Adds the divergence of the flux errors to the cells, and the curl of the edge errors to the faces. Those lie on the
/// surface of a block. A job takes one side of a block's cells, or of its faces across one axis.
template <class T>
struct CorrectSurface {
  FieldView<T> field;
  SideRecords<T> errors;
  const int* slots;
  const NearbyLevels* nearby_levels;
  Vec3<T> aspect;

  NATAL_INLINE int jobs_in_block() const { return sides * (field.layout.faces ? 4 : 1); }

  NATAL_INLINE void correct_cell(Place cell) const {
    const T* crossed[sides];
    NATAL_UNROLL
    for (int side = 0; side < sides; ++side)
      crossed[side] = errors.flux(cell.slot, side / 2, cell.at + side % 2 * unit(side / 2));
    for (int n = 0; n < field.layout.variables; ++n) {
      T value = field(n, cell);
      NATAL_UNROLL
      for (int side = 0; side < sides; ++side) {
        if (crossed[side] != nullptr)
          value += (side % 2 ? -aspect[side / 2] : aspect[side / 2]) * crossed[side][n * errors.plane()];
      }
      field(n, cell) = value;
    }
  }

  NATAL_INLINE void correct_face(int axis, Place cell) const {
    const auto rise = [&](int of_edge, int along) {
      const T *lower = errors.edge(cell.slot, of_edge, cell.at),
              *upper = errors.edge(cell.slot, of_edge, cell.at + unit(along) * field.layout.active);
      return (upper == nullptr ? T(0) : *upper) - (lower == nullptr ? T(0) : *lower);
    };
    const int a = next_axis(axis), b = next_axis(axis, 2);
    field(field.layout.variables + axis, cell) += fused(aspect[b], rise(a, b), -(aspect[a] * rise(b, a)));
  }

  /// `Axis` is that of the faces, or -1 for the cells. A place on several sides belongs to the first that has errors.
  template <int Axis>
  NATAL_INLINE void correct_side(int slot, int side, Team team) const {
    const Layout& layout = field.layout;
    const std::uint32_t covered = nearby_levels[slot].covered;
    const auto has_errors = [&](int n) {
      const std::uint32_t beside = Axis < 0 ? 1U << direction_of((n % 2 * 2 - 1) * unit(n / 2)) : directions_across(n);
      return layout.active[n / 2] && (covered & beside) != 0;
    };
    if (!has_errors(side)) return;
    const Int3 extent = Axis < 0 ? layout.size : layout.face_extent(Axis);
    const Int3 depth = unit(side / 2) * (extent - Int3{1, 1, 1});
    for_each_point(extent - depth, team, [&](Int3 offset) {
      const Int3 at = offset + side % 2 * depth;
      bool is_own = true;
      NATAL_UNROLL
      for (int n = 0; n < sides; ++n)
        is_own &= !(n < side && at[n / 2] == n % 2 * (extent[n / 2] - 1) && has_errors(n));
      if (!is_own) return;
      if constexpr (Axis < 0) {
        correct_cell({slot, at});
      } else {
        correct_face(Axis, {slot, at});
      }
    });
  }

  NATAL_INLINE void operator()(int job, int member, int members) const {
    const int slot = slots[job / jobs_in_block()], side = job % sides, axis = job % jobs_in_block() / sides - 1;
    if (axis < 0 && field.layout.variables > 0) correct_side<-1>(slot, side, {member, members});
    if (axis == 0) correct_side<0>(slot, side, {member, members});
    if (axis == 1) correct_side<1>(slot, side, {member, members});
    if (axis == 2) correct_side<2>(slot, side, {member, members});
  }
};

template <class T>
FluxRegister<T>::FluxRegister(const Mesh& mesh, int level, const Layout& layout)
    : mesh_(mesh),
      level_(level),
      layout_(layout),
      first_(mesh.device()),
      second_(mesh.device()),
      outer_(mesh.device()) {}

template <class T>
SideRecords<T> FluxRegister<T>::view(exec::Buffer<T>& buffer, int records) {
  SideRecords<T> result{nullptr, mesh_[level_].side_numbers.data(), layout_};
  const T* held = buffer.data();
  const std::size_t size = buffer.size();
  buffer.resize(std::size_t(records) * result.values());
  if (buffer.data() != held || buffer.size() > size) buffer.zero();  // records have gaps, which are summed too
  result.data = buffer.data();
  return result;
}

template <class T>
SideRecords<T> FluxRegister<T>::stage(int stage) {
  return view(stage == 0 ? first_ : second_, mesh_[level_].recorded_sides);
}

template <class T>
SideRecords<T> FluxRegister<T>::outer() {
  return view(outer_, mesh_[level_].outer_sides);
}

template <class T>
void FluxRegister<T>::add_stage(T earlier_weight, T weight) {
  T* sum = first_.data();
  const T* latest = second_.data();
  const int values = outer().values();
  exec::for_each(
      mesh_.device(), mesh_[level_].recorded_sides, values, NATAL_LAMBDA(int record, int value) {
        const std::size_t n = std::size_t(record) * values + value;
        sum[n] = fused(weight, latest[n], earlier_weight * sum[n]);
      });
}

template <class T>
void FluxRegister<T>::close_step(T courant, T earlier_weight, T weight) {
  T *first = first_.data(), *second = second_.data(), *sums = outer().data;
  const int values = outer().values(), outer_sides = mesh_[level_].outer_sides;
  const bool fresh = std::exchange(outer_is_empty_, false);
  if (mesh_[level_].recorded_sides == 0) return;
  const exec::Timed timed("flux integrals", {(3.0 * mesh_[level_].recorded_sides + outer_sides) * values * sizeof(T)});
  exec::for_each(
      mesh_.device(), mesh_[level_].recorded_sides, values, NATAL_LAMBDA(int record, int value) {
        const std::size_t n = std::size_t(record) * values + value;
        const T integral = courant * fused(weight, second[n], earlier_weight * first[n]);
        first[n] = integral;
        second[n] = 0;
        if (record < outer_sides) sums[n] = fresh ? integral : sums[n] + integral;
      });
}

template <class T>
void FluxRegister<T>::add_edge_fields(FluxRegister& edges, int stage_number, T weight) {
  const SideRecords<T> recorded = edges.stage(stage_number);
  T* own = stage(0).data;
  const int values = outer().values();
  exec::for_each(
      mesh_.device(), mesh_[level_].recorded_sides, values, NATAL_LAMBDA(int record, int value) {
        const std::size_t n = std::size_t(record) * values + value;
        const T field = recorded.data[std::size_t(record + 1) * recorded.values() - values + value];
        own[n] = (stage_number == 0 ? 0 : own[n]) + weight * field;
      });
}

/// The outer sums are halved, since they have dx twice and send_integrals() converts one.
template <class T>
void FluxRegister<T>::close_step_of_integrals(FluxRegister& edges, T courant) {
  const SideRecords<T> so_far = edges.outer();
  T *own = stage(0).data, *errors = stage(1).data, *sums = outer().data;
  const int values = outer().values(), outer_sides = mesh_[level_].outer_sides;
  const bool fresh = std::exchange(outer_is_empty_, false);
  exec::for_each(
      mesh_.device(), mesh_[level_].recorded_sides, values, NATAL_LAMBDA(int record, int value) {
        const std::size_t n = std::size_t(record) * values + value,
                          edge = std::size_t(record + 1) * so_far.values() - values + value;
        own[n] *= courant * courant;
        errors[n] = 0;
        if (record < outer_sides)
          sums[n] = (fresh ? 0 : sums[n] + T(0.5) * courant * so_far.data[edge]) + T(0.5) * own[n];
      });
}

template <class T>
void FluxRegister<T>::close_empty_step() {
  stage(0);
  stage(1);
  first_.zero();
  second_.zero();
}

template <class T>
void FluxRegister<T>::correct(FluxRegister& finer, const FieldView<T>& target) {
  const Transfer& transfer = mesh_[level_ + 1].correction;
  const SideRecords<T> errors = stage(1);
  send_integrals(mesh_, transfer, finer.outer());
  receive_errors(mesh_, transfer, stage(0), errors.data);
  finer.outer_is_empty_ = true;

  const Slots slots = mesh_[level_].corrected_blocks();
  const CorrectSurface<T> body{target, errors, slots.list, mesh_[level_].nearby_levels.data(),
                               mesh_.geometry().aspect().template as<T>()};
  exec::for_each_team(mesh_.device(), slots.count * body.jobs_in_block(), body);
}

template class FluxRegister<float>;
template class FluxRegister<double>;

}  // namespace natal
