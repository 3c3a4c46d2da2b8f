#include "client/cli/chain/scenario_grid.h"

#include <cstddef>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/option_flags.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// The server's limit. It is checked here too, before a product of long lists fills the memory.
constexpr size_t kMaxScenarios = 10'000;

// Replaces each scenario with one for each of `values`, if there are any.
template <typename T, typename Set>
absl::Status Vary(const std::vector<T>& values, Set set, v1::PriceChainRequest& request) {
  if (values.empty()) return absl::OkStatus();
  if (request.scenarios().empty()) request.add_scenarios();
  if (values.size() * request.scenarios_size() > kMaxScenarios) {
    return absl::InvalidArgumentError(
        absl::StrCat("the grid has more than ", kMaxScenarios, " scenarios, which is the limit"));
  }
  for (const v1::Scenario& scenario : std::exchange(*request.mutable_scenarios(), {})) {
    for (const T& value : values) std::invoke(set, *request.add_scenarios() = scenario, value);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Flag> ScenarioFlags() {
  using enum Flag::Type;
  return {
      WithPercent({"--spot_shifts", kNumbers, "Scenarios: -10% is a fall of a tenth"}),
      WithPercent({"--volatility_shifts", kNumbers, "Scenarios: added to every volatility"}),
      WithPercent({"--rate_shifts", kNumbers, "Scenarios: added to every zero rate"}),
      {"--at", kTimes, "Scenarios: later times to price at"},
  };
}

absl::Status AddScenarioGrid(const Arguments& arguments, v1::PriceChainRequest& request) {
  const auto set_time = [](v1::Scenario& scenario, const YearsOrDate& time) {
    SetTime(time, *scenario.mutable_at());
  };
  KTD_RETURN_IF_ERROR(Vary(arguments.List<YearsOrDate>("--at"), set_time, request));
  for (const auto& [flag, set] :
       {std::pair("--rate_shifts", &v1::Scenario::set_rate_shift),
        std::pair("--volatility_shifts", &v1::Scenario::set_volatility_shift),
        std::pair("--spot_shifts", &v1::Scenario::set_spot_shift)}) {
    KTD_RETURN_IF_ERROR(Vary(arguments.List<double>(flag), set, request));
  }
  return absl::OkStatus();
}

std::string ScenarioName(const v1::Scenario& scenario) {
  std::vector<std::string> parts;
  for (const auto& [name, shift] : {std::pair("spot", scenario.spot_shift()),
                                    std::pair("volatility", scenario.volatility_shift()),
                                    std::pair("rate", scenario.rate_shift())}) {
    if (shift != 0) parts.push_back(absl::StrFormat("%s %+.10g%%", name, 100 * shift));
  }
  if (scenario.has_at()) parts.push_back("at " + TimeText(scenario));
  return parts.empty() ? "unchanged" : absl::StrJoin(parts, " ");
}

std::string TimeText(const v1::Scenario& scenario) {
  const v1::Time& time = scenario.at();
  return time.has_years() ? absl::StrFormat("%.10g", time.years()) : time.date();
}

}  // namespace kerneltd::cli
