#include "exec/stream.hpp"

#include "core/error.hpp"
#include "exec/device.hpp"
#if NATAL_CUDA
#include "exec/cuda.hpp"
#endif

namespace natal::exec {

#if NATAL_CUDA

// A failure in a destructor is a failure of earlier work, which the next checked call reports.

Stream::Stream(bool detached) {
  cudaStream_t stream{};
  check(cudaStreamCreateWithFlags(&stream, detached ? cudaStreamNonBlocking : cudaStreamDefault), "to make a stream");
  handle_ = stream;
}
Stream::~Stream() { cudaStreamDestroy(cudaStream_t(handle_)); }

Marker::Marker(bool timed) {
  cudaEvent_t event{};
  check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming), "to make an event");
  event_ = event;
}
Marker::~Marker() { cudaEventDestroy(cudaEvent_t(event_)); }
void Marker::place(StreamHandle stream) {
  check(cudaEventRecord(cudaEvent_t(event_), cudaStream_t(stream)), "to record an event");
}
void Marker::wait() const { check(cudaEventSynchronize(cudaEvent_t(event_)), "in queued work"); }
bool Marker::reached() const {
  return cudaEventQuery(cudaEvent_t(event_)) == cudaSuccess;  // wait() reports any failure
}
double Marker::seconds_after(const Marker& earlier) const {
  wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, cudaEvent_t(earlier.event_), cudaEvent_t(event_)), "to time its work");
  return 1e-3 * milliseconds;
}
void Marker::hold(StreamHandle stream) const {
  check(cudaStreamWaitEvent(cudaStream_t(stream), cudaEvent_t(event_)), "to order its streams");
}

PinnedRange::PinnedRange(void* data, std::size_t bytes) : data_(data) {
  check(cudaHostRegister(data, bytes, cudaHostRegisterPortable), "to register host memory");
}
PinnedRange::~PinnedRange() { cudaHostUnregister(data_); }

void copy_on(StreamHandle stream, void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStream_t(stream)), "to copy data");
}
void wait_for(StreamHandle stream) { check(cudaStreamSynchronize(cudaStream_t(stream)), "in queued work"); }

int gpu_holding(const void* address) {
  static const bool any_gpu = gpu_count() > 0;
  if (!any_gpu || address == nullptr) return -1;
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "to place a pointer");
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged ? attributes.device : -1;
}

int current_gpu() {
  int gpu = 0;
  check(cudaGetDevice(&gpu), "to name its card");
  return gpu;
}

UseGpu::UseGpu(int gpu) : chosen_(gpu) {
  if (gpu < 0) return;
  previous_ = current_gpu();
  check(cudaSetDevice(gpu), "to start");
}
UseGpu::~UseGpu() {
  if (previous_ >= 0 && previous_ != chosen_) cudaSetDevice(previous_);
}

#else

namespace {
[[noreturn]] void lacks_cuda() { throw RunError("this natal was built without CUDA"); }
}  // namespace

Stream::Stream(bool) { lacks_cuda(); }
Stream::~Stream() = default;
Marker::Marker(bool) { lacks_cuda(); }
Marker::~Marker() = default;
void Marker::place(StreamHandle) { lacks_cuda(); }
void Marker::wait() const { lacks_cuda(); }
bool Marker::reached() const { lacks_cuda(); }
double Marker::seconds_after(const Marker&) const { lacks_cuda(); }
void Marker::hold(StreamHandle) const { lacks_cuda(); }
PinnedRange::PinnedRange(void*, std::size_t) { lacks_cuda(); }
PinnedRange::~PinnedRange() = default;
void copy_on(StreamHandle, void*, const void*, std::size_t) { lacks_cuda(); }
void wait_for(StreamHandle) { lacks_cuda(); }
int gpu_holding(const void*) { return -1; }
int current_gpu() { lacks_cuda(); }
UseGpu::UseGpu(int) {}
UseGpu::~UseGpu() = default;

#endif

void Stream::wait() const { wait_for(handle_); }

}  // namespace natal::exec
