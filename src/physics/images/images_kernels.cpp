#include "exec/launch.hpp"
#include "physics/fluid/cell_formula.hpp"
#include "physics/fluid/fluid.hpp"
#include "physics/images/images.hpp"

namespace natal {

template <class T>
struct SumLayers {
  FormulaCells<T> cells;
  Program formula;
  const Layers* layers;
  Int3 axes;
  int width, area;
  double* sums;

  NATAL_INLINE void operator()(int n, int point) const {
    const Int3 column = point % width * unit(axes.x) + point / width * unit(axes.y);
    double sum = 0;
    for (int layer = layers[n].first; layer <= layers[n].last; ++layer)
      sum += cells.evaluate(0, formula, {layers[n].slot, column + layer * unit(axes.z)});
    sums[std::size_t(n) * area + point] = sum;
  }
};

template <class T>
class Images final : public Physics, public ImageSource {
 public:
  Images(FluidState<T>& gas, const std::vector<Image>& images)
      : mesh_(gas.mesh), formulas_(gas), layers_(gas.device()) {
    for (const Image& image : images) {
      formulas_.add(image.weighted_field);
      formulas_.add(image.weight_formula);
    }
  }

  void flatten(int image, bool of_weight, Int3 axes, const std::vector<std::vector<Layers>>& layers,
               exec::Buffer<double>& flat) override {
    const int width = mesh_.geometry().block[axes.x], area = width * mesh_.geometry().block[axes.y];
    std::vector<Layers> all;
    for (const auto& of_level : layers) all.insert(all.end(), of_level.begin(), of_level.end());
    layers_.assign(all);
    flat.resize(all.size() * area);
    std::size_t first = 0;
    for (int level = 0; level < int(layers.size()); first += layers[level++].size()) {
      exec::for_each(mesh_.device(), int(layers[level].size()), area,
                     SumLayers<T>{formulas_.on(level), formulas_[2 * image + of_weight], layers_.data() + first, axes,
                                  width, area, flat.data() + first * area});
    }
  }

 private:
  const Mesh& mesh_;
  CellFormulas<T> formulas_;
  exec::Buffer<Layers> layers_;
};

std::unique_ptr<Physics> ImageSource::create(const Setup& setup, const std::vector<Image>& images) {
  return create_on_gas<Images>(setup, images);
}

}  // namespace natal
