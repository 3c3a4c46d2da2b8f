#ifndef PROTO_TEXT_DECIMAL_H_
#define PROTO_TEXT_DECIMAL_H_

#include <array>
#include <cstddef>
#include <string_view>

namespace kerneltd {

// Spells numbers in the fewest digits that read back exactly: 101.5, 0.001, 1e-05, -0, inf or nan.
class DecimalSpeller {
 public:
  // The result lasts until the next call. Repeating a number costs nothing, which helps where an
  // option's price stands next to its continuation.
  std::string_view Spell(double number);
  // The same, but a negative zero, which a spreadsheet would show, is 0.
  std::string_view SpellForPeople(double number) { return Spell(number + 0.0); }

 private:
  double last_ = 0;
  // The longest number has 24 characters, but digits are moved in blocks that may overshoot.
  std::array<char, 40> text_ = {'0'};
  size_t size_ = 1;
};

}  // namespace kerneltd

#endif  // PROTO_TEXT_DECIMAL_H_
