#ifndef CLIENT_CLI_CHAIN_SCENARIO_GRID_H_
#define CLIENT_CLI_CHAIN_SCENARIO_GRID_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

std::vector<Flag> ScenarioFlags();

// Adds a scenario for every combination of those flags' values, the spot's varying fastest. None if
// no flag was given.
absl::Status AddScenarioGrid(const Arguments& arguments, v1::PriceChainRequest& request);

// "spot -10% volatility +5% at 2027-03-01", with the parts that are not zero; or "unchanged".
std::string ScenarioName(const v1::Scenario& scenario);

// As a flag takes it. Empty if the scenario has no time.
std::string TimeText(const v1::Scenario& scenario);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_SCENARIO_GRID_H_
