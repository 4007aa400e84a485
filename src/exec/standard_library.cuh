// NVRTC has no standard library. This is the little of one that the kernels which it compiles use.

#define HUGE_VAL __longlong_as_double(0x7ff0000000000000LL)
#define NAN __longlong_as_double(0x7ff8000000000000LL)

namespace std {

using size_t = unsigned long;
using ptrdiff_t = long;
using uint8_t = unsigned char;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class A>
inline constexpr bool is_same_v<A, A> = true;
template <class A, class B>
concept same_as = is_same_v<A, B>;
template <class T>
concept floating_point = same_as<T, float> || same_as<T, double>;

template <class T>
struct numeric_limits {
  static constexpr T epsilon() { return sizeof(T) == 4 ? 0x1p-23 : 0x1p-52; }
  static constexpr T min() { return sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022; }
};

namespace numbers {
inline constexpr double pi = 3.141592653589793, inv_sqrtpi = 0.5641895835477563;
}

using ::acos, ::asin, ::atan, ::atan2, ::cbrt, ::ceil, ::copysign, ::cos, ::cosh, ::erf, ::exp, ::expm1, ::fabs,
    ::floor, ::fma, ::fmax, ::fmin, ::hypot, ::isfinite, ::isinf, ::log, ::log10, ::pow, ::round, ::sin, ::sinh, ::sqrt,
    ::tan, ::tanh;

}  // namespace std
