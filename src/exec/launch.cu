#include <cstdint>
#include <cstring>

#include "exec/launch.cuh"
#include "exec/small_copies.hpp"

namespace natal::exec::gpu {
namespace {

template <class Word>
bool is_in_words(const void* to, const void* from, std::size_t bytes) {
  return (reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes) % sizeof(Word) == 0;
}

/// It travels among a kernel's arguments, which may have 4 KiB.
template <int Bytes>
struct Parcel {
  int words[Bytes / sizeof(int)];
};

template <int Bytes>
__global__ void unpack(int* to, int words, const __grid_constant__ Parcel<Bytes> parcel) {
  take_turn();
  if (const int n = blockIdx.x * blockDim.x + threadIdx.x; n < words) to[n] = parcel.words[n];
}

template <int Bytes>
bool upload_parcel(void* to, const void* from_host, std::size_t bytes) {
  if (bytes > Bytes) return false;
  Parcel<Bytes> parcel{};
  std::memcpy(&parcel, from_host, bytes);
  const int words = int(bytes / sizeof(int));
  launch(unpack<Bytes>, (words + 31) / 32, 32, 0, static_cast<int*>(to), words, parcel);
  return true;
}

template <class Word>
__global__ void copy_words(Word* to, const Word* from, int words) {
  take_turn();
  if (const int n = blockIdx.x * threads + threadIdx.x; n < words) to[n] = from != nullptr ? from[n] : Word{};
}

template <class Word>
bool copy_in_words(void* to, const void* from, std::size_t bytes) {
  if (!is_in_words<Word>(to, from, bytes)) return false;
  const int words = int(bytes / sizeof(Word));
  launch(copy_words<Word>, (words + threads - 1) / threads, threads, 0, static_cast<Word*>(to),
         static_cast<const Word*>(from), words);
  return true;
}

}  // namespace

bool takes_turns(const void* kernel) {
  static const bool does = [kernel] {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess && attributes.ptxVersion >= 90;
  }();
  return does;
}

bool upload_by_kernel(void* to, const void* from_host, std::size_t bytes) {
  return is_in_words<int>(to, nullptr, bytes) &&
         (upload_parcel<512>(to, from_host, bytes) || upload_parcel<4000>(to, from_host, bytes));
}

bool copy_by_kernel(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t most_bytes = 8 << 20;
  return bytes <= most_bytes && (copy_in_words<int2>(to, from, bytes) || copy_in_words<int>(to, from, bytes));
}

}  // namespace natal::exec::gpu
