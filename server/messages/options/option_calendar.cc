#include "server/messages/options/option_calendar.h"

#include <charconv>
#include <chrono>
#include <cmath>

#include "core/options/option_problem.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

constexpr double kSecondsPerYear = 365 * 24 * 60 * 60;
constexpr size_t kPlainDateLength = sizeof("2027-01-04") - 1;

// Exactly YYYY-MM-DD. Abseil's parser is ten times slower and would take 27-01-04 for the year 27.
std::optional<absl::Time> ParsePlainDate(absl::string_view text) {
  if (text.size() != kPlainDateLength || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool is_number = true;
  const auto number = [&](size_t begin, size_t end) {
    unsigned value = 0;
    is_number &= std::from_chars(&text[begin], text.data() + end, value).ptr == text.data() + end;
    return value;
  };
  const std::chrono::year_month_day day(std::chrono::year(static_cast<int>(number(0, 4))),
                                        std::chrono::month(number(5, 7)),
                                        std::chrono::day(number(8, 10)));
  if (!is_number || !day.ok()) return std::nullopt;
  return absl::UnixEpoch() +
         absl::FromChrono(std::chrono::hours(std::chrono::sys_days(day).time_since_epoch()));
}

}  // namespace

absl::StatusOr<OptionCalendar> OptionCalendar::Create(const v1::Market& market) {
  OptionCalendar calendar;
  if (!market.valuation_date().empty()) {
    KTD_ASSIGN_OR_RETURN(calendar.valuation_,
                         Parse(market.valuation_date(), {"market.valuation_date"}));
  }
  return calendar;
}

absl::StatusOr<double> OptionCalendar::Years(const v1::Time& time, const OptionField& field) const {
  double years = time.years();
  if (time.has_date()) {
    KTD_ASSIGN_OR_RETURN(const Instant instant, Parse(time.date(), field));
    if (!valuation_) {
      return InvalidField(field.Path(), Quoted(time.date()),
                          "a date needs the option to have a market.valuation_date");
    }
    if (instant.is_plain_date != valuation_->is_plain_date) {
      return InvalidField(field.Path(), Quoted(time.date()), "market.valuation_date is a ",
                          valuation_->is_plain_date ? "plain date" : "timestamp",
                          ", and plain dates and timestamps do not mix");
    }
    years = absl::ToDoubleSeconds(instant.time - valuation_->time) / kSecondsPerYear;
  } else if (!time.has_years()) {
    return MissingField(field.Path(), "give years or a date");
  }
  if (!std::isfinite(years)) return InvalidField(field.Path(), years, "must be a finite time");
  return std::abs(years) <= kTimeTolerance ? 0 : years;
}

absl::StatusOr<OptionCalendar::Instant> OptionCalendar::Parse(absl::string_view text,
                                                              const OptionField& field) {
  if (const std::optional<absl::Time> day = ParsePlainDate(text)) return Instant{*day, true};
  absl::Time time;
  if (ParsePlainDate(text.substr(0, kPlainDateLength)) &&
      (absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) ||
       absl::ParseTime("%Y-%m-%d%ET%H:%M%Ez", text, &time, nullptr))) {
    return Instant{time, false};
  }
  return InvalidField(field.Path(), Quoted(text),
                      "must be a date that exists, written like 2027-01-04, or a timestamp with "
                      "its zone, like 2027-01-04T16:00:00-05:00");
}

}  // namespace kerneltd
