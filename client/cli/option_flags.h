#ifndef CLIENT_CLI_OPTION_FLAGS_H_
#define CLIENT_CLI_OPTION_FLAGS_H_

#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "client/cli/tables/table_reader.h"
#include "kerneltd/v1/option.pb.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

// The Apply functions overwrite only the fields whose flags were given. The server judges the rest.

// The market, with one asset or several.
std::vector<Flag> MarketFlags();
absl::Status ApplyMarketFlags(const Arguments& arguments, TableReader& tables, v1::Market& market);

// MarketFlags and everything else in an option problem.
std::vector<Flag> OptionFlags();
absl::Status ApplyOptionFlags(const Arguments& arguments, TableReader& tables,
                              v1::OptionProblem& option);

Flag GreeksFlag();
// In the API's order, each once.
std::vector<v1::Greek> ChosenGreeks(const Arguments& arguments);

void SetTime(YearsOrDate time, v1::Time& message);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_OPTION_FLAGS_H_
