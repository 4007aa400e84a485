// The GPU's sweeps, run on the CPU, against the general stage.

#include <gtest/gtest.h>

#include "physics/fluid/stage/general.hpp"
#include "physics/fluid/stage/sweeps/launch.hpp"
#include "stage/stage_trial.hpp"
#include "support/serial_blocks.hpp"

namespace natal {
namespace {

template <class Gas>
void check_sweeps() {
  using enum Reconstruction;
  for (const Int3 block : {Int3{16, 16, 16}, Int3{8, 20, 10}, Int3{18, 8, 18}, Int3{32, 20, 1}, Int3{16, 16, 1}}) {
    for (const Reconstruction reconstruction : {linear, ppm, weno}) {
      SCOPED_TRACE(testing::Message() << block.x << " x " << block.y << ", method " << int(reconstruction));
      StageTrial<Gas> trial(block, reconstruction, block.x == 8 ? Riemann::hll : Riemann::hllc);
      BatchMemory<double> memory(Device::cpu);
      const Slots slots = trial.mesh()[0].all();
      const auto by_sweeps = [&](bool backwards, const sweeps::Card& card) {
        SerialBlocks::backwards = backwards;
        return trial.take([&](const Stage<double>& stage) {
          sweeps::run<SerialBlocks, Gas>(card, trial.scheme().riemann, stage, slots, memory);
        });
      };
      const Written swept = by_sweeps(false, {1 << 20, 1}), general = trial.take([&](const Stage<double>&stage) {
        GeneralStage(trial.mesh(), trial.scheme(), memory).run(0, stage, slots, {});
      });
      for (const double value : swept.state) ASSERT_TRUE(std::isfinite(value));
      for (const double speed : swept.speeds) ASSERT_TRUE(std::isfinite(speed));
      EXPECT_LT(largest_difference(general, swept), 1e-13);
      EXPECT_EQ(largest_difference(swept, by_sweeps(true, {1 << 20, 1})), 0);
      if (block.x != 16) continue;
      EXPECT_EQ(largest_difference(swept, by_sweeps(false, {1 << 20, 100})), 0) << "in short columns";
      EXPECT_LT(largest_difference(general, by_sweeps(false, {0, 1})), 1e-13) << "with no room for columns";
    }
  }
}

TEST(Sweeps, EqualTheGeneralStageInAnyOrderForGas) { check_sweeps<Gas<double, true, false>>(); }
TEST(Sweeps, EqualTheGeneralStageInAnyOrderForMhd) { check_sweeps<Gas<double, true, true>>(); }
TEST(Sweeps, EqualTheGeneralStageInAnyOrderForIsothermalMhd) { check_sweeps<Gas<double, false, true>>(); }

}  // namespace
}  // namespace natal
