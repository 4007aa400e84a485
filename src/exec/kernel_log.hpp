#pragma once

// The time and the work of each kernel, for benchmarks. Without a log, a Timed costs one test of a pointer.

#include <cstdint>
#include <deque>
#include <exception>
#include <string_view>
#include <vector>

#include "core/timer.hpp"
#include "exec/device.hpp"
#include "exec/stream.hpp"

namespace natal::exec {

/// The least that a device must move or compute, by a count of the algorithm.
struct Work {
  double bytes = 0, multiply_adds = 0;
  Precision precision = Precision::double_;  ///< of the multiply-adds
};

/// Collects the kernels that this thread launches while it lives. They then run one at a time. Names must be literals.
class KernelLog {
 public:
  struct Kernel {
    std::string_view name;
    std::int64_t calls = 0;
    double seconds = 0;
    Work work{};
  };

  explicit KernelLog(Device device) : device_(device) { open_ = this; }
  KernelLog(const KernelLog&) = delete;
  KernelLog& operator=(const KernelLog&) = delete;
  ~KernelLog() { open_ = nullptr; }

  /// Null if there is none.
  static KernelLog* open() { return open_; }

  Kernel& add_work(std::string_view name, const Work& work) {
    Kernel* kernel = nullptr;
    for (Kernel& known : kernels_) kernel = known.name == name ? &known : kernel;
    if (kernel == nullptr) kernel = &kernels_.emplace_back(Kernel{name});
    kernel->work = {kernel->work.bytes + work.bytes, kernel->work.multiply_adds + work.multiply_adds, work.precision};
    return *kernel;
  }

  /// Waits for the kernels.
  std::vector<Kernel> finish() {
    for (const Span& span : spans_) span.kernel->seconds += span.end.seconds_after(span.start);
    spans_.clear();
    return {kernels_.begin(), kernels_.end()};
  }

 private:
  friend class Timed;
  struct Span {
    Kernel* kernel = nullptr;
    Marker start{true}, end{true};
  };

  [[gnu::noinline]] void begin(std::string_view name, const Work& work, StreamHandle stream) {
    running_ = &add_work(name, work);
    ++running_->calls;
    stream_ = stream;
    timer_ = {};
    if (device_ == Device::cpu) return;
    if (!spans_.empty()) spans_.back().end.hold(stream);
    spans_.emplace_back().kernel = running_;
    spans_.back().start.place(stream);
  }

  [[gnu::noinline]] void end() noexcept {
    try {
      if (device_ == Device::gpu) return spans_.back().end.place(stream_);
      running_->seconds += timer_.seconds();
    } catch (const std::exception&) {  // finish() then fails
    }
  }

  static inline thread_local KernelLog* open_ = nullptr;
  Device device_;
  std::deque<Kernel> kernels_;
  std::deque<Span> spans_;  // on a GPU
  Kernel* running_ = nullptr;
  StreamHandle stream_ = nullptr;
  Timer timer_;
};

/// Names what is launched on `stream` while it lives. These must not nest.
class Timed {
 public:
  Timed(const char* name, const Work& work, StreamHandle stream = nullptr) {
    if (log_ != nullptr) log_->begin(name, work, stream);
  }
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() {
    if (log_ != nullptr) log_->end();
  }

 private:
  KernelLog* log_ = KernelLog::open();
};

}  // namespace natal::exec
