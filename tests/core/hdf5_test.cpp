#include "core/hdf5.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "core/error.hpp"

namespace natal::hdf5 {

class Hdf5 : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }
  const std::string path = testing::TempDir() + "natal_" + std::to_string(getpid()) + ".h5";
};

TEST_F(Hdf5, NumbersComeBackWholeOrByRowsInAnyType) {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  File written = File::create(path);
  written.write("a/b/values", {3, 2}, values.data());
  written.write("nothing", std::vector<std::uint8_t>{});
  written.close();

  const File file = File::open(path);
  EXPECT_TRUE(file.has("a/b/values"));
  EXPECT_FALSE(file.has("c/b/values"));
  EXPECT_EQ(file.shape("a/b/values"), (Shape{3, 2}));
  EXPECT_EQ(file.read<float>("a/b/values"), values);
  EXPECT_TRUE(file.read<double>("nothing").empty());
  std::vector<std::int64_t> rows(4);
  file.read_rows("a/b/values", 1, 2, rows.data());
  EXPECT_EQ(rows, (std::vector<std::int64_t>{3, 4, 5, 6}));
  EXPECT_THROW(file.read_rows("a/b/values", 2, 2, rows.data()), InputError);
}

TEST_F(Hdf5, TextAndTablesComeBackAsWritten) {
  const std::vector<std::string> names{"dens", "a longer name"};
  const Table<int> integers{{"nxb", 16}, {"nyb", 8}};
  const Table<double> reals{{"time", 0.1}};
  const Table<std::string> strings{{"geometry", "cartesian"}};
  File written = File::create(path);
  written.write_text("group/note", "déjà vu");
  written.write_text("group/text", "two\nlines ");
  written.write_text("empty", "");
  written.write_strings("names", names);
  written.write_table("integers", integers);
  written.write_table("reals", reals);
  written.write_table("strings", strings);
  written.close();

  const File file = File::open(path);
  EXPECT_EQ(file.read_text("group/note"), "déjà vu");
  EXPECT_EQ(file.read_text("group/text"), "two\nlines ");
  EXPECT_EQ(file.read_text("empty"), "");
  EXPECT_EQ(file.read_strings("names"), names);
  EXPECT_EQ(file.read_table<int>("integers"), integers);
  EXPECT_EQ(file.read_table<double>("reals"), reals);
  EXPECT_EQ(file.read_table<std::string>("strings"), strings);
}

TEST_F(Hdf5, AReservedDatasetIsFilledByPlainWrites) {
  const std::vector<double> values(5000, 0.25);
  File written = File::create(path);
  const auto offset = written.reserve<double>("values", {50, 100});
  written.close();
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary)
      .seekp(std::streamoff(offset))
      .write(reinterpret_cast<const char*>(values.data()), 5000 * sizeof(double));
  EXPECT_EQ(File::open(path).read<double>("values"), values);
}

TEST_F(Hdf5, AnErrorNamesTheFileAndTheDataset) {
  EXPECT_THROW(File::open(path), InputError);
  EXPECT_THROW(File::create(path + "/no/folder"), RunError);
  File::create(path).close();
  try {
    File::open(path).read<double>("dens");
    FAIL();
  } catch (const InputError& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with(path + ": cannot read \"dens\"")) << error.what();
  }
}

}  // namespace natal::hdf5
