#ifndef CLIENT_CSV_CALLS_AND_PUTS_H_
#define CLIENT_CSV_CALLS_AND_PUTS_H_

#include "client/csv/column_namer.h"
#include "client/csv/csv_table.h"

namespace kerneltd::cli {

// If each row of a chain has a call and a put side by side, stacks them: part 0 of the table is
// then the calls and part 1 the puts. Any other table is left alone.
//
// A column's partner is headed for the other right (C_BID and P_BID, "Put LTP" and "Call LTP"), or
// has the same heading across the strike. Of those the call is on the left, unless the column Puts
// comes before Calls.
void StackCallsAndPuts(CsvTable& table, const ColumnNamer& namer);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_CALLS_AND_PUTS_H_
