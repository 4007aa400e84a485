// The GPU's march for scalars, run on the CPU, against the plain pass.

#include "physics/fluid/scalar_march.hpp"

#include <gtest/gtest.h>

#include "physics/fluid/scalars.hpp"
#include "physics/fluid/stage/general.hpp"
#include "stage/stage_trial.hpp"
#include "support/serial_blocks.hpp"

namespace natal {
namespace {

using Trial = StageTrial<Gas<double, true, true>>;

/// The last variable is the entropy.
class MarchTrial {
 public:
  MarchTrial(Reconstruction reconstruction, Species species, int advected)
      : trial_({16, 16, 16}, reconstruction, Riemann::hll, advected), plan_{5, 4 + advected, species, 0, 0} {
    settings_.scheme = trial_.scheme();
    settings_.dual_energy = true;
    settings_.species = species;
  }

  Written marched(bool backwards, int jobs, ScalarWatch watch = {}) {
    SerialBlocks::backwards = backwards;
    return after_gas(
        [&](const Stage<double>& stage) { march_scalars<SerialBlocks>(stage, plan_, trial_.blocks(), watch, jobs); });
  }
  Written on_cpu(bool fused) {
    settings_.scheme.fused = fused;
    return after_gas(
        [&](const Stage<double>& stage) { advect_scalars(Device::cpu, stage, settings_, trial_.blocks()); });
  }

  void expect_agreement() {
    const Written forwards = marched(false, 1);
    for (const double value : forwards.state) ASSERT_TRUE(std::isfinite(value));
    for (const bool fused : {false, true}) EXPECT_LT(largest_difference(on_cpu(fused), forwards), 1e-14);
    EXPECT_EQ(largest_difference(forwards, marched(true, 1000)), 0);
  }

  Range range_of(int variable, const Written& written) const {
    const Layout layout{{16, 16, 16}, {1, 1, 1}, plan_.entropy + 1, true};
    Range range;
    for (int slot = 0; slot < trial_.blocks(); ++slot) {
      const double* density = &written.state[std::size_t(slot) * layout.values()];
      for (int cell = 0; cell < layout.cells(); ++cell) {
        const double fraction = density[variable * layout.cells() + cell] / density[cell];
        range = range + Range{fraction, fraction};
      }
    }
    return range;
  }

 private:
  template <class Advect>
  Written after_gas(const Advect& advect) {
    return trial_.take([&](Stage<double> stage) {
      stage.marks = nullptr;
      GeneralStage(trial_.mesh(), trial_.scheme(), memory_).run(0, stage, trial_.mesh()[0].all(), {});
      advect(stage);
    });
  }

  Trial trial_;
  ScalarPlan plan_;
  FluidSettings settings_;
  BatchMemory<double> memory_{Device::cpu};
};

TEST(ScalarMarch, EqualsThePlainPassInAnyOrderHoweverItIsCut) {
  for (const auto reconstruction : {Reconstruction::linear, Reconstruction::ppm, Reconstruction::weno})
    MarchTrial(reconstruction, {}, 6).expect_agreement();
}

TEST(ScalarMarch, CarriesTheSpeciesOfEachNetwork) {
  for (const Species species : {Species{2, 0}, Species{3, 0}, Species{5, 0b11100}, Species{8, 0b11100}})
    MarchTrial(Reconstruction::linear, species, species.count + 2).expect_agreement();
}

TEST(ScalarMarch, TellsOfASingleCellThatLeavesItsRange) {
  constexpr int scalars = 7;
  MarchTrial trial(Reconstruction::linear, {2, 0}, scalars + 1);
  const Written written = trial.marched(false, 1);
  std::vector<Range> ranges(scalars);
  for (int n = 0; n < scalars; ++n) ranges[n] = trial.range_of(5 + n, written);
  const auto may_stray = [&](const std::vector<Range>& safe) {
    int flag = -1;
    trial.marched(false, 1, {safe.data(), &flag});
    return flag;
  };
  EXPECT_EQ(may_stray(ranges), 0);
  for (const int n : {1, 4, 6}) {
    std::vector<Range> narrow = ranges;
    n % 2 == 0 ? narrow[n].least += 1e-12 : narrow[n].most -= 1e-12;
    EXPECT_EQ(may_stray(narrow), 1) << "scalar " << n;
  }
}

}  // namespace
}  // namespace natal
