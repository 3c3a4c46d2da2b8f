#ifndef CORE_MARKOV_PROBLEM_NUMBER_TEXT_H_
#define CORE_MARKOV_PROBLEM_NUMBER_TEXT_H_

#include <charconv>
#include <cmath>
#include <string>

namespace kerneltd {

// The shortest text that reads back as `value`, so that a message never shows a refused number as
// equal to its limit.
inline std::string NumberText(double value) {
  if (std::isnan(value)) return "NaN";
  char text[32];
  return {text, std::to_chars(text, std::end(text), value).ptr};
}

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_NUMBER_TEXT_H_
