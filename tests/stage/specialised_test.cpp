// Kernels that are compiled at run time. That needs no GPU; tests/fluid/test_source_terms.py runs them on one.

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "core/error.hpp"
#include "physics/history/columns.hpp"
#include "physics/source_terms/source_terms.hpp"

namespace natal {
namespace {

namespace fs = std::filesystem;

class RunTimeCompiler : public testing::Test {
 protected:
  void SetUp() override {
    try {
      exec::load_compiler();
    } catch (const InputError& error) {
      GTEST_SKIP() << error.what();
    }
    fs::remove_all(folder);
    setenv("XDG_CACHE_HOME", folder.c_str(), 1);
  }
  void TearDown() override { fs::remove_all(folder); }

  static Scope scope_of(const FluidSettings& gas) {
    Scope scope;
    scope.place_and_time = true;
    for (const OutputField& field : expression_fields(gas)) scope.variables.push_back(field.name);
    return scope;
  }

  /// Returns the code, and whether the compiler had to run.
  static std::pair<exec::MachineCode, bool> compiled(const char* cooling, int capability = 90,
                                                     Precision precision = Precision::double_) {
    const FluidSettings gas;
    const Scope scope = scope_of(gas);
    SourceTerms terms;
    terms.cooling = Expression(cooling, scope);
    if (precision == Precision::single) terms.acceleration.y = Expression("r > 1 ? -speed * velocity_y : 0", scope);
    testing::internal::CaptureStderr();
    exec::MachineCode code = compile(specialisation_of(terms, precision), gas, Geometry{}, capability);
    return {code, testing::internal::GetCapturedStderr().find("compiling the source terms") != std::string::npos};
  }

  const fs::path folder = fs::path(testing::TempDir()) / "natal_compiler_test";
};

TEST_F(RunTimeCompiler, TakesEachKindOfOperationForTheOldestCard) {
  const auto [code, was_compiled] = compiled(
      "max(-density^2, pressure^1.3) / (1 / 0) + (x < y && !t) * atan2(z, sound_speed)", 75, Precision::single);
  EXPECT_TRUE(was_compiled);
  EXPECT_TRUE(code.image.starts_with("\177ELF"));
  EXPECT_NE(code.image.find(code.kernel), std::string::npos);
}

TEST_F(RunTimeCompiler, TakesTheColumnsOfTheHistory) {
  using enum HistoryColumn::Kind;
  const FluidSettings gas;
  const std::vector<HistoryColumn> columns{{"a", sum, {"r < 1 ? density : 0", scope_of(gas)}},
                                           {"b", min, {"pressure", scope_of(gas)}},
                                           {"c", max, {"speed / sound_speed", scope_of(gas)}}};
  const exec::MachineCode code = compile(specialisation_of(columns, Precision::double_), gas, Geometry{}, 90);
  EXPECT_NE(code.image.find(code.kernel), std::string::npos);
}

TEST_F(RunTimeCompiler, KeepsItsResultsAndReplacesOneThatIsDamaged) {
  const std::string image = compiled("density").first.image;
  const auto [again, was_compiled] = compiled("density");
  EXPECT_FALSE(was_compiled);
  EXPECT_EQ(again.image, image);

  const fs::path file = fs::directory_iterator(exec::cache_folder())->path();
  fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_TRUE(compiled("density").second);
  EXPECT_FALSE(compiled("density").second);
  EXPECT_NE(compiled("pressure").first.image, image);
}

TEST_F(RunTimeCompiler, DoesWithoutACacheThatCannotBeWritten) {
  std::ofstream(folder) << "a file where the folder should be";
  EXPECT_TRUE(compiled("density").first.image.starts_with("\177ELF"));
}

}  // namespace
}  // namespace natal
