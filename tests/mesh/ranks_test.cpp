#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "comm/route.hpp"
#include "mesh/cost_profile.hpp"

namespace natal {
namespace {

/// The busiest rank's time over the mean, after so many rounds of measuring and cutting.
double imbalance_after(int rounds, const std::vector<double>& costs, int ranks) {
  Partition partition(int(costs.size()), ranks);
  CostProfile profile;
  std::vector<double> seconds(ranks);
  for (int round = 0;; ++round) {
    for (int rank = 0; rank < ranks; ++rank)
      seconds[rank] =
          std::accumulate(costs.begin() + partition.first(rank), costs.begin() + partition.first(rank + 1), 0.0);
    if (round == rounds) return std::ranges::max(seconds) * ranks / std::accumulate(costs.begin(), costs.end(), 0.0);
    profile.learn(partition, seconds);
    partition = profile.even_partition(ranks);
  }
}

TEST(CostProfile, FindsACostlyStretchFromTheTimesOfWholeRanks) {
  std::vector<double> costs(4096, 1);
  std::fill_n(costs.begin() + 1700, 300, 50);
  for (const int ranks : {2, 3, 8, 16}) {
    EXPECT_GT(imbalance_after(0, costs, ranks), 1.7);
    EXPECT_LT(imbalance_after(8, costs, ranks), 1.1) << ranks;
  }
}

TEST(CostProfile, LeavesEvenWorkAlone) { EXPECT_EQ(imbalance_after(3, std::vector<double>(64, 1), 4), 1); }

TEST(CostProfile, TakesFewerBlocksThanRanks) { EXPECT_EQ(imbalance_after(3, {1, 1}, 4), 2); }

TEST(Partition, KeepsItsProportionsAsALevelGrows) {
  std::vector<int> former(200, -1);
  std::iota(former.begin(), former.begin() + 100, 0);
  EXPECT_EQ(Partition::with_starts({0, 25, 100}).following(former).starts(), (std::vector{0, 50, 200}));
}

using comm::Way;

std::string works() { return ""; }
std::string is_broken() { return "it is broken"; }
std::string is_not_wanted() { throw std::logic_error("a way that is not needed was tried"); }

std::pair<Way, Way> ways(const comm::RouteFacts& facts) {
  const comm::Route route = comm::choose_route(facts);
  return {route.within_node, route.between_nodes};
}

TEST(Route, NamesWhatCrayMpichLacks) {
  comm::RouteFacts cray{.mpi_library = "MPI VERSION    : CRAY MPICH version 8.1.25.17 (ANL base 3.4a2)",
                        .try_nccl = is_broken};
  const auto says = [&](const char* words) {
    return comm::choose_route(cray).description.find(words) != std::string::npos;
  };
  EXPECT_EQ(ways(cray).second, Way::host);
  EXPECT_TRUE(says("MPICH_GPU_SUPPORT_ENABLED=1") && says("libmpi_gtl_cuda") && says("it is broken"));
  cray.has_cray_transport = true;
  EXPECT_TRUE(says("MPICH_GPU_SUPPORT_ENABLED=1") && !says("libmpi_gtl_cuda"));
  cray.cray_support_enabled = true;
  EXPECT_EQ(ways(cray).second, Way::mpi);
}

TEST(Route, FollowsTheLibraryUnlessTheUserChooses) {
  comm::RouteFacts facts{.mpi_library = "Open MPI", .mpi_claims_cuda = true, .try_nccl = is_not_wanted};
  EXPECT_EQ(ways(facts).second, Way::mpi);
  facts.users_choice_of_mpi = false;
  facts.try_nccl = works;
  EXPECT_EQ(ways(facts).second, Way::nccl);
}

TEST(Route, TakesTheBestWayThatWorks) {
  comm::RouteFacts facts{
      .mpi_library = "Open MPI", .has_shared_node = true, .try_ipc = works, .try_nccl = is_not_wanted};
  EXPECT_EQ(ways(facts), std::pair(Way::ipc, Way::ipc));
  facts.has_several_nodes = true;
  facts.try_nccl = works;
  EXPECT_EQ(ways(facts), std::pair(Way::ipc, Way::nccl));
  facts.try_ipc = is_broken;
  EXPECT_EQ(ways(facts), std::pair(Way::nccl, Way::nccl));
  facts.try_nccl = is_broken;
  EXPECT_EQ(ways(facts), std::pair(Way::host, Way::host));
}

}  // namespace
}  // namespace natal
