#include "simulation/image_writer.hpp"

#include <fmt/format.h>

#include <charconv>
#include <numeric>

#include "analysis/plot.hpp"
#include "comm/world.hpp"
#include "core/run_folder.hpp"
#include "output/background_writer.hpp"
#include "physics/images/images.hpp"
#include "simulation/cadence.hpp"
#include "simulation/seen_blocks.hpp"

namespace natal {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_pending = 4;
constexpr const char* step_dataset = "natal/step";

}  // namespace

/// All that a thread needs to finish one image.
struct Exposure {
  analysis::PlotRequest request;
  analysis::MapFigure map;
  std::vector<BlockBox> blocks;
  std::shared_ptr<exec::Buffer<double>> values, weights;  // of the flattened blocks; the second may be null
  fs::path numbers, picture;
  std::int64_t step = 0;
  std::uint64_t offset = 0;  // of the dataset

  std::vector<double> pixels_of(const exec::Buffer<double>& plate) const {
    const std::span<const double> flat(plate.data(), plate.size());
    analysis::Sampler sampler(map.sight);
    const std::size_t area = flat.size() / blocks.size();
    std::vector<std::size_t> order(blocks.size());  // that of one rank, so that their number changes no bit
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t n) { return blocks[n].level; });
    for (const std::size_t n : order) sampler.add_flat(blocks[n], flat.subspan(n * area, area));
    return sampler.pixels();
  }

  void lay_out() {
    const auto& [lower, upper] = map.sight.window;
    auto file = hdf5::File::create(output::partial_path(numbers));
    file.write(step_dataset, std::vector{step});
    file.write("natal/time", std::vector{map.caption.time});
    file.write("natal/lower", std::vector{lower[0], lower[1]});
    file.write("natal/upper", std::vector{upper[0], upper[1]});
    offset = file.reserve<double>("image", {std::size_t(map.sight.pixels[0]), std::size_t(map.sight.pixels[1])});
    file.close();
  }

  void operator()() {
    std::vector<double> pixels = pixels_of(*values);
    if (weights) std::ranges::transform(pixels, pixels_of(*weights), pixels.begin(), std::divides());
    const auto [width, height] = map.sight.pixels;
    std::vector<double> columns(pixels.size());
    for (int n = 0; n < width * height; ++n) columns[n] = pixels[n % height * width + n / height];
    output::write_now(numbers, offset, std::as_bytes(std::span(columns)));
    fs::rename(output::partial_path(numbers), numbers);

    constexpr int fewest_pixels = 512;
    const int zoom = (fewest_pixels - 1) / std::max(width, height) + 1;
    map.sight.pixels = {zoom * width, zoom * height};
    for (int n = 0; n < zoom * width * zoom * height; ++n)
      map.pixels.push_back(pixels[n / (zoom * width) / zoom * width + n % (zoom * width) / zoom]);
    // A field that is not positive yet must not stop the run.
    if (std::ranges::none_of(pixels, [](double value) { return value > 0 && std::isfinite(value); }))
      request.scale.logarithmic = false;
    analysis::draw_map(std::move(map), request, pixels).write(output::partial_path(picture));
    fs::rename(output::partial_path(picture), picture);
  }
};

namespace {

analysis::PlotRequest request_for(const Image& image, const Schedule& schedule) {
  analysis::PlotRequest request;
  request.field = image.field;
  request.weight = image.weight;
  request.axis = image.axis;
  request.project = image.project;
  request.at = image.at;
  request.centre = image.centre;
  request.width = image.width;
  request.scale = {image.least, image.most, image.logarithmic};
  request.pixels = image.pixels;
  request.latest_time = std::isfinite(schedule.end) ? schedule.end : 0;
  return request;
}

}  // namespace

ImageWriter::ImageWriter(const Simulation& simulation, fs::path folder)
    : simulation_(simulation), folder_(std::move(folder)) {
  if (const auto* images = simulation.problem().find<std::vector<Image>>()) {
    for (const Image& image : *images) series_.push_back({&image});
  }
  if (simulation.mesh().device() == Device::gpu) exposed_.emplace();
}

ImageWriter::~ImageWriter() = default;

fs::path ImageWriter::path_of(const Series& series, int number, const char* ending) const {
  return folder_ / fmt::format("{}_{:04}{}", series.image->name, number, ending);
}

void ImageWriter::remove_after(std::int64_t step) {
  for (Series& series : series_) {
    comm::on_root([&] {
      std::vector<int> numbers;
      for (const auto& entry : fs::directory_iterator(folder_)) {
        const std::string name = entry.path().filename();
        int number = -1;
        std::from_chars(name.data() + name.rfind('_') + 1, name.data() + name.size(), number);
        if (number >= 0 && name == path_of(series, number, ".h5").filename()) numbers.push_back(number);
      }
      for (std::ranges::sort(numbers); !numbers.empty(); numbers.pop_back()) {
        const fs::path path = path_of(series, numbers.back(), ".h5");
        const auto file = hdf5::File::open(path);
        if (!file.has(step_dataset))
          throw InputError(path.string() +
                           ": is not one of natal's images, and would be lost; rename it, or the image");
        if (file.read<std::int64_t>(step_dataset).at(0) <= step) break;
        fs::remove(path_of(series, numbers.back(), ".png"));
        fs::remove(path);
      }
      series.written = numbers.empty() ? 0 : numbers.back() + 1;
    });
  }
}

void ImageWriter::plan() {
  for (Series& series : series_)
    series.next_time =
        output_time_after(simulation_.time(), series.image->interval, simulation_.problem().schedule.end);
}

std::vector<double> ImageWriter::next_times() const {
  std::vector<double> times(series_.size());
  std::ranges::transform(series_, times.begin(), &Series::next_time);
  return times;
}

void ImageWriter::expose_due() {
  for (Series& series : series_) {
    const std::int64_t between = series.image->steps_between;
    if (simulation_.time() >= series.next_time || simulation_.finished() ||
        (between > 0 && simulation_.steps() % between == 0))
      expose(series);
  }
  plan();
}

std::shared_ptr<exec::Buffer<double>> ImageWriter::idle_plate() {
  const auto idle = std::ranges::find_if(plates_, [](const auto& plate) { return plate.use_count() == 1; });
  if (idle != plates_.end()) return *idle;
  return plates_.emplace_back(
      std::make_shared<exec::Buffer<double>>(exec::host_memory_for(simulation_.mesh().device())));
}

void ImageWriter::expose(Series& series) {
  wait_until_only(most_pending - 1);
  const Problem& problem = simulation_.problem();
  const BlockBox domain = domain_of(problem.geometry);
  const config::DisplayUnits units(problem.document, domain.longest_side());
  Exposure exposure{};
  exposure.request = request_for(*series.image, problem.schedule);
  exposure.map = analysis::empty_map(domain, problem.geometry.dimensions, simulation_.time(), units, exposure.request);
  const analysis::Sight& sight = exposure.map.sight;
  const Int3 axes{sight.plane()[0], sight.plane()[1], sight.axis};
  ImageSource& source = *simulation_.find<ImageSource>();
  const int index = int(&series - series_.data());
  std::vector<std::vector<Layers>> layers;  // by level
  layers.reserve(simulation_.mesh().levels());
  for (int level = 0; level < simulation_.mesh().levels(); ++level)
    layers.push_back(find_seen_leaves(simulation_.mesh(), level, sight, exposure.blocks));
  source.flatten(index, false, axes, layers, *(exposure.values = idle_plate()));
  if (!series.image->weight.empty()) source.flatten(index, true, axes, layers, *(exposure.weights = idle_plate()));
  if (exposed_) exposed_->place(nullptr);

  std::vector<flash::File::Particle> stars;
  for (const Star& star : simulation_.stars())
    stars.push_back({star.id, star.mass, {star.position.x, star.position.y, star.position.z}, {}, true});
  analysis::add_stars(exposure.map, stars, units);
  exposure.numbers = path_of(series, series.written, ".h5");
  exposure.picture = path_of(series, series.written++, ".png");
  exposure.step = simulation_.steps();
  undeveloped_.push_back(std::move(exposure));
}

void ImageWriter::develop() {
  for (Exposure& exposure : std::exchange(undeveloped_, {})) {
    if (exposed_) exposed_->wait();
    comm::join(exposure.blocks);
    for (exec::Buffer<double>* plate : {exposure.values.get(), exposure.weights.get()}) {
      if (plate == nullptr || comm::size() == 1) continue;
      std::vector<double> all(plate->data(), plate->data() + plate->size());
      comm::join(all);
      if (comm::is_root()) plate->assign(all);
    }
    comm::on_root([&] {
      exposure.lay_out();
      pending_.push_back(std::async(std::launch::async, std::move(exposure)));
    });
  }
}

void ImageWriter::wait() {
  develop();
  wait_until_only(0);
}

void ImageWriter::wait_until_only(std::size_t pending) {
  if (series_.empty()) return;
  comm::on_root([&] {
    while (pending_.size() > pending) {
      std::future<void> oldest = std::move(pending_.front());
      pending_.pop_front();
      oldest.get();
    }
  });
}

}  // namespace natal
