#pragma once

#include <gtest/gtest.h>

#include "exec/device.hpp"

namespace natal {

/// A test that runs once on each back end, and skips the GPU where there is none.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (GetParam() == Device::gpu && exec::gpu_count() == 0) GTEST_SKIP() << "no GPU";
  }
};

}  // namespace natal

#define RUN_ON_EACH_DEVICE(Suite)                                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(natal::Device::cpu, natal::Device::gpu), \
                           [](const auto& info) { return info.param == natal::Device::gpu ? "gpu" : "cpu"; })
