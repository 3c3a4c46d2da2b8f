#include "server/messages/options/option_contract.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_market.h"

namespace kerneltd {
namespace {

// Every day for 27 years.
constexpr int kMaxExerciseTimes = 10'000;
// Also catches a year, or most counts of days, typed for a number of years.
constexpr double kMaxExpiryYears = 100;

absl::StatusOr<std::vector<double>> ListedTimes(const v1::Contract& message,
                                                const OptionCalendar& calendar, double expiry) {
  if (message.exercise_times_size() > kMaxExerciseTimes) {
    return TooLong({"contract.exercise_times"}, message.exercise_times_size(), kMaxExerciseTimes);
  }
  std::vector<double> times;
  times.reserve(message.exercise_times_size() + 1);
  for (int index = 0; index < message.exercise_times_size(); ++index) {
    const OptionField field = {"contract.exercise_times", index};
    KTD_ASSIGN_OR_RETURN(const double time, calendar.Years(message.exercise_times(index), field));
    if (time > expiry + kTimeTolerance) {
      return InvalidField(field.Path(), absl::StrCat(time, " years away"),
                          "must not be after the expiry, ", expiry, " years away");
    }
    if (time >= 0) times.push_back(time);
  }
  std::ranges::sort(times);
  return times;
}

absl::StatusOr<std::vector<double>> EquallySpacedTimes(uint32_t count, double expiry) {
  if (count == 0) {
    return MissingField("contract.exercise_count",
                        "give it (1 is a European option), exercise_times or american");
  }
  if (count > kMaxExerciseTimes) {
    return InvalidField("contract.exercise_count", count, "the limit is ", kMaxExerciseTimes);
  }
  std::vector<double> times;
  times.reserve(count);
  for (uint32_t index = 1; index < count; ++index) {
    if (const double time = expiry * index / count; time > kTimeTolerance) times.push_back(time);
  }
  return times;
}

absl::StatusOr<std::vector<double>> ParseSchedule(const v1::Contract& message,
                                                  const OptionCalendar& calendar) {
  KTD_ASSIGN_OR_RETURN(const double expiry, calendar.Years(message.expiry(), {"contract.expiry"}));
  if (expiry < 0 || expiry > kMaxExpiryYears) {
    return InvalidField("contract.expiry", absl::StrCat(expiry, " years away"),
                        "must be from the valuation date to ", kMaxExpiryYears, " years after it");
  }
  const bool is_listed = !message.exercise_times().empty();
  if (message.american()) {
    if (!is_listed && message.exercise_count() == 0) return std::vector{expiry};
    return InvalidField("contract.american", "true",
                        is_listed ? "exercise_times" : "exercise_count",
                        " is given too; give only one");
  }
  if (is_listed && message.exercise_count() > 0) {
    return InvalidField("contract.exercise_count", message.exercise_count(),
                        "exercise_times is given too; give only one");
  }
  KTD_ASSIGN_OR_RETURN(std::vector<double> times,
                       is_listed ? ListedTimes(message, calendar, expiry)
                                 : EquallySpacedTimes(message.exercise_count(), expiry));
  double previous = -1;
  std::erase_if(times, [&](double time) {
    if (time - previous <= kTimeTolerance || expiry - time <= kTimeTolerance) return true;
    previous = time;
    return false;
  });
  times.push_back(expiry);
  return times;
}

absl::StatusOr<std::optional<double>> ParseAmericanFrom(const v1::Contract& message,
                                                        const OptionCalendar& calendar,
                                                        double expiry) {
  if (!message.has_exercise_from()) return message.american() ? std::optional(0.0) : std::nullopt;
  const OptionField field = {"contract.exercise_from"};
  KTD_ASSIGN_OR_RETURN(const double from, calendar.Years(message.exercise_from(), field));
  const std::string years = absl::StrCat(from, " years away");
  if (!message.american()) {
    return InvalidField(field.Path(), years,
                        "it is only for american; list the dates in exercise_times");
  }
  if (from > expiry + kTimeTolerance) {
    return InvalidField(field.Path(), years, "must not be after the expiry, ", expiry,
                        " years away");
  }
  return std::clamp(from, 0.0, expiry);
}

absl::StatusOr<Basket> ParseBasket(v1::Basket basket, int assets) {
  constexpr absl::string_view kChoices =
      "BASKET_ARITHMETIC, BASKET_GEOMETRIC, BASKET_MAXIMUM or BASKET_MINIMUM";
  switch (basket) {
    case v1::BASKET_ARITHMETIC:
      return Basket::kArithmetic;
    case v1::BASKET_GEOMETRIC:
      return Basket::kGeometric;
    case v1::BASKET_MAXIMUM:
      return Basket::kMaximum;
    case v1::BASKET_MINIMUM:
      return Basket::kMinimum;
    case v1::BASKET_UNSPECIFIED:
      if (assets == 1) return Basket::kArithmetic;
      return MissingField("contract.basket", absl::StrCat("several assets need ", kChoices));
    default:
      return InvalidField("contract.basket", static_cast<int>(basket), "must be ", kChoices);
  }
}

}  // namespace

absl::StatusOr<Contract> ParseContract(const v1::Contract& message, const OptionCalendar& calendar,
                                       int assets) {
  if (message.right() == v1::RIGHT_UNSPECIFIED) {
    return MissingField("contract.right", "give RIGHT_PUT or RIGHT_CALL");
  }
  if (message.right() != v1::RIGHT_PUT && message.right() != v1::RIGHT_CALL) {
    return InvalidField("contract.right", static_cast<int>(message.right()),
                        "must be RIGHT_PUT or RIGHT_CALL");
  }
  Contract contract = {.right = message.right() == v1::RIGHT_CALL ? Right::kCall : Right::kPut,
                       .strike = message.strike()};
  // Which baskets may have a strike that is not positive is checked with the market.
  if (assets == 1 || contract.strike != 0) {
    KTD_RETURN_IF_ERROR(CheckAmount(assets == 1 ? contract.strike : std::abs(contract.strike),
                                    {"contract.strike"}));
  }
  KTD_ASSIGN_OR_RETURN(contract.exercise_times, ParseSchedule(message, calendar));
  KTD_ASSIGN_OR_RETURN(contract.american_from,
                       ParseAmericanFrom(message, calendar, contract.expiry()));
  KTD_ASSIGN_OR_RETURN(contract.basket, ParseBasket(message.basket(), assets));
  return contract;
}

}  // namespace kerneltd
