#pragma once

#include <deque>
#include <filesystem>
#include <future>

#include "exec/stream.hpp"
#include "simulation/simulation.hpp"

namespace natal {

struct Image;
struct Exposure;

/// Writes the files of `[[images]]`. The device flattens the blocks, and threads of rank 0 make the pixels and draw
/// them while the run goes on. All ranks make each call together.
class ImageWriter {
 public:
  ImageWriter(const Simulation& simulation, std::filesystem::path folder);
  ~ImageWriter();

  /// Removes the files from after `step`. The next ones are numbered on from those that are left.
  void remove_after(std::int64_t step);
  /// Finds the times of the next images. Until it is first called, all are due.
  void plan();
  std::vector<double> next_times() const;
  /// Starts the device on the images that are due.
  void expose_due();
  /// Hands those to the threads. The simulation may have moved on.
  void develop();
  void wait();

 private:
  struct Series {
    const Image* image;
    double next_time = -HUGE_VAL;
    int written = 0;
  };

  std::filesystem::path path_of(const Series& series, int number, const char* ending) const;
  void expose(Series& series);
  std::shared_ptr<exec::Buffer<double>> idle_plate();
  void wait_until_only(std::size_t pending);

  const Simulation& simulation_;
  std::filesystem::path folder_;
  std::vector<Series> series_;
  std::vector<std::shared_ptr<exec::Buffer<double>>> plates_;  // for the flattened blocks; they are slow to make
  std::optional<exec::Marker> exposed_;                        // on a GPU
  std::vector<Exposure> undeveloped_;
  std::deque<std::future<void>> pending_;
};

}  // namespace natal
