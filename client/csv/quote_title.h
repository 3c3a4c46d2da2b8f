#ifndef CLIENT_CSV_QUOTE_TITLE_H_
#define CLIENT_CSV_QUOTE_TITLE_H_

#include <optional>
#include <string>

#include "client/csv/csv_table.h"
#include "client/csv/numbers.h"

namespace kerneltd::cli {

// The underlying's quote, in the two lines that Cboe puts above a table of options. They are either
//
//   ACME Inc,Last: 101.5,Change: 0.4                 or    ACME (Acme Inc),101.5,+0.4
//   "Date: January 14, 2027 at 4:15 PM EST",...            Jan 14 2027 @ 16:15 ET,...
struct QuoteTitle {
  // Nothing unless the table has both lines. `mark` is that of its cells.
  static std::optional<QuoteTitle> Of(const CsvTable& table, DecimalMark mark);

  double spot = 0;
  // As 2027-01-14.
  std::string day;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_QUOTE_TITLE_H_
