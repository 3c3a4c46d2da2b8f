#include "proto/text/decimal.h"

#include <dragonbox/dragonbox_to_chars.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace kerneltd {
namespace {

// Numbers from the first up to the second are written without an exponent, as Python writes them.
constexpr double kSmallestPlain = 1e-4;
constexpr double kFirstTooLarge = 1e16;
// The most digits that follow a double's first.
constexpr int kMostDecimals = 16;

// Dragonbox is twice as fast as std::to_chars and fmt, but always writes an exponent, as in
// 1.015E2. This moves its point. Returns the end of the text.
char* WritePlain(double size, char* out) {
  std::array<char, 2 + 2 * kMostDecimals> scientific = {};
  const char* const end = jkj::dragonbox::to_chars_n(size, scientific.data());
  const char* const mark = end[-2] == 'E' ? end - 2 : end - 3;
  const int last_digit = end[-1] - '0';
  const int exponent = end[-2] == 'E' ? last_digit : end[-2] == '-' ? -last_digit : 10 + last_digit;
  const char* const decimals = &scientific[2];
  const int count = std::max(static_cast<int>(mark - decimals), 0);

  if (exponent < 0) out = std::copy_n("0.000", 5, out) - 4 - exponent;
  *out++ = scientific[0];
  std::memcpy(out, decimals, kMostDecimals);
  if (exponent < 0) return out + count;
  if (count <= exponent) return std::fill_n(out + count, exponent - count, '0');
  out[exponent] = '.';
  std::memcpy(out + exponent + 1, decimals + exponent, kMostDecimals);
  return out + count + 1;
}

}  // namespace

std::string_view DecimalSpeller::Spell(double number) {
  if (std::bit_cast<uint64_t>(number) == std::bit_cast<uint64_t>(last_)) {
    return {text_.data(), size_};
  }
  last_ = number;
  text_[0] = '-';
  char* end = text_.data() + std::signbit(number);
  const double size = std::abs(number);
  if (size == 0) {
    *end++ = '0';
  } else if (size >= kSmallestPlain && size < kFirstTooLarge) {
    end = WritePlain(size, end);
  } else {
    end = std::to_chars(end, text_.data() + text_.size(), size, std::chars_format::scientific).ptr;
  }
  size_ = end - text_.data();
  return {text_.data(), size_};
}

}  // namespace kerneltd
