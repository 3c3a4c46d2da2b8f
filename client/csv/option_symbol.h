#ifndef CLIENT_CSV_OPTION_SYMBOL_H_
#define CLIENT_CSV_OPTION_SYMBOL_H_

#include <optional>
#include <string>
#include <string_view>

namespace kerneltd::cli {

// The terms in an OCC option symbol.
struct OptionSymbol {
  // Part of the text that was read.
  std::string_view root;
  // As 2027-06-18. It may be no day of the calendar.
  std::string expiry;
  bool is_call = false;
  double strike = 0;
};

// Reads AAPL270618C00097500, with or without spaces after the root and a vendor's prefix such as
// "O:". Returns nothing for any other text.
std::optional<OptionSymbol> ParseOptionSymbol(std::string_view text);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_OPTION_SYMBOL_H_
