#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

namespace natal {

/// A sum of doubles without rounding (Kulisch's long accumulator), so that neither the order of the terms nor their
/// division among ranks changes it. It holds 2^31 terms. Sums are merged by adding their digits.
class ExactSum {
 public:
  void add(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const int exponent = int(bits >> 52 & 0x7ff);
    if (exponent == 0) return;  // zero, or too small to count
    const std::int64_t sign = bits >> 63 ? -1 : 1;
    const std::uint64_t mantissa = (bits & ((std::uint64_t{1} << 52) - 1)) | std::uint64_t{1} << 52;
    const int digit = exponent / 32, shift = exponent % 32;
    const std::uint64_t above = mantissa >> (32 - shift);
    digits_[digit] += sign * std::int64_t(mantissa << shift & low_half);
    digits_[digit + 1] += sign * std::int64_t(above & low_half);
    digits_[digit + 2] += sign * std::int64_t(above >> 32);
  }

  void merge(const ExactSum& other) {
    for (std::size_t n = 0; n < digits_.size(); ++n) digits_[n] += other.digits_[n];
  }

  double value() const {
    // Balanced digits keep the leading one significant, whatever the sign.
    double total = 0;
    std::int64_t carry = 0;
    for (int n = 0; n < int(digits_.size()); ++n) {
      const std::int64_t whole = digits_[n] + carry;
      const auto digit = std::int32_t(whole);
      carry = (whole - digit) >> 32;
      if (digit != 0) total += std::ldexp(double(digit), 32 * n - 1075);
    }
    return total;
  }

  std::span<std::int64_t> digits() { return digits_; }

 private:
  static constexpr std::uint64_t low_half = 0xffffffff;
  std::array<std::int64_t, 68> digits_{};  // in base 2^32
};

}  // namespace natal
