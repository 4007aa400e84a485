#pragma once

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/error.hpp"

namespace natal {

/// Rows of comma-separated values. A number has the fewest digits that read back to the same bits.
class CsvWriter {
 public:
  template <class Number>
  requires std::is_arithmetic_v<Number> CsvWriter& operator<<(Number value) {
    std::array<char, 32> digits;
    text_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr) += ',';
    return *this;
  }

  CsvWriter& operator<<(std::string_view word) {
    const bool quoted = word.find_first_of(",\"\r\n") != std::string_view::npos;
    text_.append(quoted, '"');
    for (const char letter : word) text_.append(letter == '"' ? 2 : 1, letter);
    text_.append(quoted, '"') += ',';
    return *this;
  }

  /// After one value or more.
  void end_row() { text_.back() = '\n'; }

  std::size_t pending_bytes() const { return text_.size(); }

  /// Writes the rows so far, and forgets them.
  void flush(std::FILE* file) {
    if (std::fwrite(text_.data(), 1, text_.size(), file) != text_.size() || std::fflush(file) != 0) {
      throw RunError(std::string("cannot write the table: ") + std::strerror(errno));
    }
    text_.clear();
  }

 private:
  std::string text_;
};

}  // namespace natal
