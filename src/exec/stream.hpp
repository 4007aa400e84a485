#pragma once

// Queues of GPU work that overlap one another. Only code that has found a GPU may make one.

#include <cstddef>

namespace natal::exec {

/// A cudaStream_t, whoever owns it. Null is the default stream.
using StreamHandle = void*;

/// An owned stream. It is ordered with the default stream unless it is made `detached`.
class Stream {
 public:
  explicit Stream(bool detached = false);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();  // NOLINT(performance-trivially-destructible): it has work to do with CUDA

  StreamHandle handle() const { return handle_; }
  void wait() const;

 private:
  StreamHandle handle_ = nullptr;
};

/// A place in a stream.
class Marker {
 public:
  explicit Marker(bool timed = false);
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker();  // NOLINT(performance-trivially-destructible): it has work to do with CUDA

  void place(StreamHandle stream);
  /// Waits until the work before the marker is done.
  void wait() const;
  bool reached() const;
  /// Waits likewise. Both markers must be `timed`.
  double seconds_after(const Marker& earlier) const;
  /// Holds back the later work of `stream` until then.
  void hold(StreamHandle stream) const;

 private:
  void* event_ = nullptr;
};

/// Locks host memory for as long as it lives, so that GPUs copy to and from it at full speed and in the background.
class PinnedRange {
 public:
  PinnedRange(void* data, std::size_t bytes);
  PinnedRange(const PinnedRange&) = delete;
  PinnedRange& operator=(const PinnedRange&) = delete;
  ~PinnedRange();  // NOLINT(performance-trivially-destructible): it has work to do with CUDA

 private:
  void* data_ = nullptr;
};

/// Queues a copy between any two kinds of memory.
void copy_on(StreamHandle stream, void* to, const void* from, std::size_t bytes);
void wait_for(StreamHandle stream);

/// The GPU whose memory (plain or managed) holds `address`, or -1 for the host's. Safe without a GPU.
int gpu_holding(const void* address);

/// The GPU that this thread's work goes to.
int current_gpu();

/// Sends this thread's work to `gpu` for as long as it lives. A negative `gpu` changes nothing.
class UseGpu {
 public:
  explicit UseGpu(int gpu);
  UseGpu(const UseGpu&) = delete;
  UseGpu& operator=(const UseGpu&) = delete;
  ~UseGpu();  // NOLINT(performance-trivially-destructible): it has work to do with CUDA

 private:
  int chosen_ = -1, previous_ = -1;
};

}  // namespace natal::exec
