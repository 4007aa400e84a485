#include "mesh/piece.hpp"

namespace natal {

void TransferPlan::add(const Piece& piece, int source_rank, int target_rank, Extent extent, bool by_message) {
  if (source_rank == target_rank && !by_message) {
    if (source_rank == rank_) outgoing.push_back(piece);
    return;
  }
  const auto enqueue = [&](Queue& queue) {
    Piece& queued = queue.pieces.emplace_back(piece);
    queued.packed = true;
    queued.offset = queue.length;
    queue.length = queue.length + extent;
  };
  if (source_rank == rank_) enqueue(to_[target_rank]);
  if (target_rank == rank_) enqueue(from_[source_rank]);
}

void TransferPlan::add(const Piece& piece, int source_rank, int target_rank, Int3 active, bool by_message) {
  const Extent extent{volume(piece.size), Layout{piece.size, active, 0, true}.values()};
  add(piece, source_rank, target_rank, extent, by_message);
}

void TransferPlan::close() {
  const auto lay_out = [](std::map<int, Queue>& queues, std::vector<Piece>& pieces, std::vector<Message>& messages) {
    Extent start;
    for (auto& [peer, queue] : queues) {
      for (Piece& piece : queue.pieces) piece.offset = piece.offset + start;
      pieces.insert(pieces.end(), queue.pieces.begin(), queue.pieces.end());
      messages.push_back({peer, start, queue.length});
      start = start + queue.length;
    }
    queues.clear();
  };
  lay_out(to_, outgoing, sends);
  lay_out(from_, incoming, receives);
}

}  // namespace natal
