#include "server/messages/options/option_messages.h"

#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_calendar.h"
#include "server/messages/options/option_contract.h"
#include "server/messages/options/option_market.h"

namespace kerneltd {
namespace {

absl::Status CheckWeightsGiven(const v1::Market& market, Basket basket) {
  if (market.assets_size() == 1 || (basket != Basket::kMaximum && basket != Basket::kMinimum)) {
    return absl::OkStatus();
  }
  for (int index = 0; index < market.assets_size(); ++index) {
    if (market.assets(index).has_weight()) continue;
    return MissingField(absl::StrCat("market.assets[", index, "].weight"),
                        "in a maximum or minimum basket give 1 to compare prices, or 1 / the "
                        "initial fixing to compare performance");
  }
  return absl::OkStatus();
}

absl::Status CheckSpread(const OptionProblem& problem) {
  const std::vector<Asset>& assets = problem.market.assets;
  for (size_t index = 0; index < assets.size(); ++index) {
    if (assets[index].weight > 0) continue;
    if (problem.contract.basket == Basket::kArithmetic) return absl::OkStatus();
    return InvalidField(absl::StrCat("market.assets[", index, "].weight"), assets[index].weight,
                        "must be positive, except in BASKET_ARITHMETIC");
  }
  if (problem.contract.strike > 0) return absl::OkStatus();
  return InvalidField("contract.strike", problem.contract.strike,
                      "must be positive, unless an arithmetic basket has a negative weight");
}

}  // namespace

absl::StatusOr<OptionProblem> ParseOptionProblem(const v1::OptionProblem& message) {
  KTD_ASSIGN_OR_RETURN(const OptionCalendar calendar, OptionCalendar::Create(message.market()));
  OptionProblem problem;
  KTD_ASSIGN_OR_RETURN(problem.market,
                       ParseMarket(message.market(), calendar, VolatilityIs::kRequired));
  const v1::Contract& contract = message.contract();
  KTD_ASSIGN_OR_RETURN(problem.contract,
                       ParseContract(contract, calendar, message.market().assets_size()));
  if (contract.exercise_count() > 1 && contract.expiry().has_date()) {
    return InvalidField("contract.exercise_count", contract.exercise_count(),
                        "with a dated expiry, retraining on another day would move the dates; "
                        "list them in exercise_times");
  }
  KTD_RETURN_IF_ERROR(CheckWeightsGiven(message.market(), problem.contract.basket));
  KTD_RETURN_IF_ERROR(CheckSpread(problem));
  if (message.has_spot_range()) problem.spot_range = message.spot_range();
  if (problem.spot_range && !(*problem.spot_range > 0 && *problem.spot_range < 1)) {
    return InvalidField("spot_range", *problem.spot_range, "must be between 0 and 1 (0.2 is 20%)");
  }
  return problem;
}

}  // namespace kerneltd
