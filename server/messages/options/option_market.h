#ifndef SERVER_MESSAGES_OPTIONS_OPTION_MARKET_H_
#define SERVER_MESSAGES_OPTIONS_OPTION_MARKET_H_

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "kerneltd/v1/option.pb.h"
#include "server/messages/options/option_calendar.h"
#include "server/messages/options/option_field.h"

namespace kerneltd {

// Spots, strikes and dividends outside these are surely mistakes, and their ratios could overflow.
inline constexpr double kLeastAmount = 1e-12;
inline constexpr double kLargestAmount = 1e15;

absl::Status CheckAmount(double amount, const OptionField& field);
absl::Status CheckVolatility(double volatility, const OptionField& field);

// A chain's rows can bring their own volatilities; an absent one is then zero.
enum class VolatilityIs { kRequired, kOptional };

// Weights that are absent are 1 / assets.
absl::StatusOr<Market> ParseMarket(const v1::Market& message, const OptionCalendar& calendar,
                                   VolatilityIs volatility);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_OPTIONS_OPTION_MARKET_H_
