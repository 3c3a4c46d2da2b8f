#include "proto/text/decimal.h"

#include <gtest/gtest.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <random>
#include <string>

namespace kerneltd {
namespace {

std::string StandardSpelling(double number) {
  const bool plain = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  char text[64];
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {text, std::to_chars(text, std::end(text), number, format).ptr};
}

TEST(DecimalSpeller, WritesAnExponentOnlyForTinyAndHugeNumbers) {
  DecimalSpeller speller;
  for (const std::string text : {"0", "-0", "0", "101.5", "101.5", "-100", "0.0001", "9.9e-05",
                                 "1000000000000000", "1e+16", "5e-324", "inf", "-inf", "nan"}) {
    EXPECT_EQ(speller.Spell(std::strtod(text.c_str(), nullptr)), text);
  }
}

TEST(DecimalSpeller, AgreesWithTheStandardLibrary) {
  std::mt19937_64 random(1);
  DecimalSpeller speller;
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto digits = static_cast<int64_t>(random()) >> random() % 64;
    const double scaled = digits / std::pow(10.0, random() % 24);
    for (const double number : {scaled, std::bit_cast<double>(random())}) {
      ASSERT_EQ(speller.Spell(number), StandardSpelling(number));
    }
  }
}

}  // namespace
}  // namespace kerneltd
