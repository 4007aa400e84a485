#include <algorithm>

#include "core/timer.hpp"
#include "exec/buffer.hpp"
#include "exec/launch.hpp"
#include "exec/math.hpp"
#include "exec/peaks.hpp"

namespace natal::exec {

template <class T>
struct MultiplyAdds {
  static constexpr int chains = 16, rounds = 512;
  T factor, *never;

  NATAL_INLINE void operator()(int, int item) const {
    T values[chains], sum = 0;
    NATAL_UNROLL
    for (int n = 0; n < chains; ++n) values[n] = T(item + n);
    for (int round = 0; round < rounds; round += 8) {
      NATAL_UNROLL
      for (int n = 0; n < 8 * chains; ++n) values[n % chains] = fused(values[n % chains], factor, T(1));
    }
    NATAL_UNROLL
    for (const T value : values) sum += value;
    if (sum < 0) *never = sum;
  }
};

struct Reads {
  struct alignas(16) Pair {
    std::uint64_t low, high;
  };
  static constexpr int threads = 256, each = 4;
  Pair* pairs;

  NATAL_INLINE void operator()(int group, int item) const {
    std::uint64_t sum = 0;
    NATAL_UNROLL
    for (int n = 0; n < each; ++n) {
      const Pair pair = pairs[(group * each + n) * threads + item];
      sum += pair.low + pair.high;
    }
    if (sum == 1) pairs->low = 0;  // never, but the compiler cannot know
  }
};

namespace {

template <class Work>
double best_rate(double amount, const Work& work) {
  double best = 0;
  for (int turn = 0; turn < 4; ++turn) {
    const Timer timer;
    for (int n = 0; n < 4; ++n) work();
    synchronise(Device::gpu);
    best = std::max(best, 4 * amount / timer.seconds());
  }
  return best;
}

template <class T>
double multiply_adds() {
  const int groups = 128 * processors(Device::gpu), items = 256;
  return best_rate(double(groups) * items * MultiplyAdds<T>::chains * MultiplyAdds<T>::rounds, [&] {
    for_each(Device::gpu, groups, items, MultiplyAdds<T>{T(0.5), nullptr});
  });
}

}  // namespace

Peaks Peaks::measure() {
  Buffer<Reads::Pair> room(Device::gpu, std::size_t{1} << 26);
  room.zero();
  const int groups = int(room.size()) / (Reads::each * Reads::threads);
  return {best_rate(double(room.size() * sizeof(Reads::Pair)),
                    [&] { for_each(Device::gpu, groups, Reads::threads, Reads{room.data()}); }),
          multiply_adds<float>(), multiply_adds<double>()};
}

}  // namespace natal::exec
