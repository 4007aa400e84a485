#include "mesh/partition.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace natal {
namespace {

std::vector<int> equal_starts(int blocks, int ranks) {
  std::vector<int> starts(ranks + 1);
  for (int rank = 0; rank <= ranks; ++rank) starts[rank] = int((std::int64_t{blocks} * rank + ranks - 1) / ranks);
  return starts;
}

}  // namespace

Partition::Partition(std::vector<int> starts) : starts_(std::move(starts)) {
  for (int rank = 0; rank < ranks(); ++rank) owners_.insert(owners_.end(), count(rank), rank);
}

Partition::Partition(int blocks, int ranks) : Partition(equal_starts(blocks, ranks)) {}

Partition Partition::following(const std::vector<int>& former) const {
  std::vector<int> starts(ranks() + 1);
  int rank = 0;  // a new block joins the block before it
  for (const int block : former) {
    if (block >= 0) rank = owner(block);
    ++starts[rank + 1];
  }
  const int blocks = int(former.size()), share = (blocks + ranks() - 1) / ranks();
  if (std::ranges::max(starts) > 1.05 * share) return {blocks, ranks()};
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return Partition(std::move(starts));
}

}  // namespace natal
