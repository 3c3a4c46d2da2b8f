#include "server/messages/chains/chain_scenarios.h"

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "core/options/risk/implied_volatility.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

constexpr int kMaxScenarios = 10'000;
// As many as the spots of one Price.
constexpr int64_t kMaxScenarioPrices = 10'000'000;
// Also catches most percentages that lack their sign.
constexpr double kMaxSpotShift = 10;

absl::Status CheckShifts(const v1::Scenario& message, const OptionField& field) {
  for (const auto& [name, shift, low, high] :
       {std::tuple("spot_shift", message.spot_shift(), -1.0, kMaxSpotShift),
        std::tuple("volatility_shift", message.volatility_shift(), -kMaxVolatility, kMaxVolatility),
        std::tuple("rate_shift", message.rate_shift(), -1.0, 1.0)}) {
    if (shift > low && shift < high) continue;
    return InvalidField(field.Child(name).Path(), shift, "must be a decimal between ", low, " and ",
                        high, " (0.1 is 10%)");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ChainScenarios> ChainScenarios::Parse(const v1::PriceChainRequest& request) {
  const int count = request.scenarios_size();
  if (count > kMaxScenarios) return TooLong({"scenarios"}, count, kMaxScenarios);
  if (const int64_t prices = int64_t{count} * request.rows_size(); prices > kMaxScenarioPrices) {
    return InvalidField("the number of rows times scenarios", prices, "the limit is ",
                        kMaxScenarioPrices, ": split the rows over calls");
  }
  std::vector<Scenario> scenarios;
  std::vector<Timed> times;
  std::map<std::pair<bool, std::string>, size_t> time_indexes;
  for (int index = 0; index < count; ++index) {
    const v1::Scenario& message = request.scenarios(index);
    KTD_RETURN_IF_ERROR(CheckShifts(message, {"scenarios", index}));
    const auto [time, is_new] = time_indexes.try_emplace(
        {message.has_at(), message.at().SerializeAsString()}, times.size());
    if (is_new) times.push_back({index, &message});
    scenarios.push_back(
        {message.spot_shift(), message.volatility_shift(), message.rate_shift(), time->second});
  }
  return ChainScenarios(ScenarioSet(scenarios), std::move(times));
}

absl::StatusOr<std::vector<double>> ChainScenarios::Times(const OptionCalendar& calendar) const {
  std::vector<double> times;
  for (const auto& [index, scenario] : times_) {
    double& years = times.emplace_back(0);
    if (!scenario->has_at()) continue;
    const OptionField field = {"scenarios", index};
    KTD_ASSIGN_OR_RETURN(years, calendar.Years(scenario->at(), field.Child("at")));
    if (years < 0) {
      return InvalidField(field.Child("at").Path(), absl::StrCat(years, " years away"),
                          "must not be before the valuation date");
    }
  }
  return times;
}

}  // namespace kerneltd
