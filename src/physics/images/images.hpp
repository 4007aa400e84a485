#pragma once

// Slices and projections that a run makes as it goes. simulation/image_writer.hpp turns them into files.

#include <optional>

#include "mesh/layers.hpp"
#include "module/module.hpp"

namespace natal {

struct Image {
  std::string name, field, weight;  ///< the last is empty if there is none
  Expression weighted_field, weight_formula;
  int axis = 2, pixels = 0;
  bool project = false;
  std::vector<double> centre;
  std::optional<double> at, width, least, most;
  std::optional<bool> logarithmic;
  double interval = Schedule::never;
  std::int64_t steps_between = 0;
};

class ImageSource {
 public:
  static std::unique_ptr<Physics> create(const Setup& setup, const std::vector<Image>& images);

  virtual ~ImageSource() = default;
  /// Starts to sum the layers of each block, which are listed by level. The sums go to `flat`, which the device must be
  /// able to write, in rows across the image. `axes` are those across, up and along the line of sight.
  virtual void flatten(int image, bool of_weight, Int3 axes, const std::vector<std::vector<Layers>>& layers,
                       exec::Buffer<double>& flat) = 0;
};

}  // namespace natal
