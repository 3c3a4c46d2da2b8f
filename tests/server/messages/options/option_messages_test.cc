#include "server/messages/options/option_messages.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <ctime>

#include "absl/strings/str_replace.h"
#include "tests/support/server/test_requests.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

constexpr char kPut[] =
    "contract { right: RIGHT_PUT strike: 100 expiry { years: 1 } exercise_count: 4 }"
    "market { rate: 0.05 assets { spot: 90 volatility: 0.2 } }";
constexpr char kDated[] =
    "contract { right: RIGHT_PUT strike: 100 expiry { date: '2028-01-04' } exercise_count: 1 }"
    "market { valuation_date: '2027-01-04' rate: 0.05 assets { spot: 90 volatility: 0.2 } }";
constexpr char kBasket[] =
    "contract { right: RIGHT_PUT strike: 100 expiry { years: 1 } exercise_count: 4 basket: "
    "BASKET_ARITHMETIC }"
    "market { rate: 0 correlation: 0.3 assets { spot: 1 volatility: 0.2 }"
    " assets { spot: 2 volatility: 0.2 } assets { spot: 3 volatility: 0.2 } }";

absl::StatusOr<OptionProblem> ParseEdited(const char* base, const char* from, const char* to) {
  return ParseOptionProblem(ParseText<v1::OptionProblem>(absl::StrReplaceAll(base, {{from, to}})));
}

TEST(OptionMessages, EachRefusalNamesTheFieldAndValue) {
  struct Refusal {
    const char* base;
    const char* from;
    const char* to;
    const char* message;
  };
  const Refusal refusals[] = {
      {kPut, "right: RIGHT_PUT", "", "contract.right is missing"},
      {kPut, "RIGHT_PUT", "7", "contract.right is 7"},
      {kPut, "100", "nan", "contract.strike is nan"},
      {kPut, "expiry { years: 1 }", "", "contract.expiry is missing"},
      {kPut, "years: 1", "years: -1", "contract.expiry is -1 years away"},
      {kPut, "years: 1", "years: 2028", "100 years"},
      {kPut, "years: 1", "years: inf", "contract.expiry is inf"},
      {kPut, "years: 1", "date: '2028-01-04'", "valuation_date"},
      {kPut, "count: 4", "count: 0", "contract.exercise_count is missing"},
      {kPut, "count: 4", "count: 10001", "the limit is 10000"},
      {kPut, "count: 4", "count: 4 exercise_times { years: 0.5 }", "give only one"},
      {kPut, "exercise_count: 4", "exercise_times { years: 2 }",
       "exercise_times[0] is 2 years away"},
      {kPut, "rate: 0.05", "", "market.rate is missing"},
      {kPut, "0.05", "5", "market.rate is 5, but must be a decimal"},
      {kPut, "0.05", "0.05 rate_curve {}", "give only one"},
      {kPut, "rate: 0.05", "rate_curve { time { years: 1 } }",
       "market.rate_curve[0].value is missing"},
      {kPut, "rate: 0.05", "rate_curve { time { years: -1 } value: 0 }",
       "rate_curve[0].time is -1"},
      {kPut, "rate: 0.05",
       "rate_curve [{ time { years: 1 } value: 0 }, { time { years: 1 } value: 0 }]", "two points"},
      {kPut, "rate: 0.05",
       "rate_curve [{ time { years: 1 } value: 0 }, { time { years: 1.001 } value: 0.1 }]",
       "last forward"},
      {kPut, "0.2", "20", "market.assets[0].volatility is 20, but must be a decimal"},
      {kPut, "0.2", "-0.2", "volatility is -0.2"},
      {kPut, "volatility: 0.2",
       "volatility_curve [{ time { years: 1 } value: 0.5 }, { time { years: 2 } value: 0.1 }]",
       "variance may not fall"},
      {kPut, "90", "0", "market.assets[0].spot is 0"},
      {kPut, "90", "90 dividend_yield: 3", "dividend_yield is 3"},
      {kPut, "90", "90 weight: 2", "weight is 2"},
      {kPut, "90", "90 dividends { ex_time { years: 0.5 } amount: -1 }",
       "dividends[0].amount is -1"},
      {kPut, "90", "90 dividends { amount: 1 }", "dividends[0].ex_time is missing"},
      {kPut, "market", "spot_range: 20 market", "spot_range is 20"},
      {kDated, "2028-01-04", "03/04/2028", "contract.expiry is \"03/04/2028\""},
      {kDated, "2028-01-04", "2027-02-30", "a date that exists"},
      {kDated, "2028-01-04", "28-01-04", "a date that exists"},
      {kDated, "2028-01-04", "2028-01-04T16:00:00", "with its zone"},
      {kDated, "2028-01-04", "2028-01-04T16:00:00Z", "do not mix"},
      {kDated, "2027-01-04", "infinite-past", "market.valuation_date is"},
      {kDated, "count: 1", "count: 4", "would move the dates"},
      {kBasket, "basket: BASKET_ARITHMETIC", "", "contract.basket is missing"},
      {kBasket, "spot: 2", "spot: 2 weight: 0", "its size must be from"},
      {kBasket, "ARITHMETIC", "MINIMUM", "assets[0].weight is missing"},
      {kBasket, "correlation: 0.3", "", "market.correlation is missing"},
      {kBasket, "0.3", "-0.6", "from -0.5 to 1"},
      {kBasket, "correlation: 0.3", "correlation_matrix: [1, 0, 0, 1]", "3 assets need 9"},
      {kBasket, "correlation: 0.3", "correlation_matrix: [1, 0.1, 0, 0, 1, 0, 0, 0, 1]",
       "symmetric"},
      {kBasket, "correlation: 0.3", "correlation_matrix: [1, 0.9, -0.9, 0.9, 1, 0.9, -0.9, 0.9, 1]",
       "negative eigenvalue, -0.8, but"},
      {kBasket, "strike: 100", "strike: 0", "unless an arithmetic basket has a negative weight"},
  };
  for (const auto& [base, from, to, message] : refusals) {
    EXPECT_THAT(ParseEdited(base, from, to),
                FailsWith(absl::StatusCode::kInvalidArgument, message));
  }
}

TEST(OptionMessages, AScheduleIsSortedMergedAndEndsAtTheExpiry) {
  const OptionProblem problem =
      Must(ParseEdited(kPut, "exercise_count: 4",
                       "exercise_times [{years: 0.5}, {years: -1}, {years: 1e-10}, {years: "
                       "0.5000000001}, {years: 0.9999999999}]"));
  EXPECT_THAT(problem.contract.exercise_times, ElementsAre(0, 0.5, 1));
}

TEST(OptionMessages, ASingularCorrelationMatrixIsValid) {
  EXPECT_TRUE(ParseEdited(kBasket, "correlation: 0.3",
                          "correlation_matrix: [1, 1, -1, 1, 1, -1, -1, -1, 1]")
                  .ok());
}

TEST(OptionMessages, ForwardsAreFlatBeforeBetweenAndAfterThePoints) {
  const ForwardCurve rate =
      Must(ParseEdited(
               kPut, "rate: 0.05",
               "rate_curve [{ time { years: 2 } value: 0.03 }, { time { years: 1 } value: 0.02 }]"))
          .market.rate;
  EXPECT_DOUBLE_EQ(rate.Accrued(0, 0.5), 0.01);
  EXPECT_DOUBLE_EQ(rate.Forward(1), 0.04);
  EXPECT_DOUBLE_EQ(rate.Accrued(0.5, 3), 0.01 + 0.08);
}

TEST(OptionMessages, DatesDoNotDependOnTheHostsTimeZone) {
  for (const char* zone : {"UTC0", "EST5EDT", "NZST-12NZDT"}) {
    setenv("TZ", zone, 1);
    tzset();
    // Across a change to summer time.
    EXPECT_THAT(Must(ParseEdited(kDated, "2028-01-04", "2027-07-04")).contract.exercise_times,
                ElementsAre(DoubleEq(181 / 365.0)));
    const auto timed = absl::StrReplaceAll(kDated, {{"2027-01-04", "2027-01-04T01:30:00Z"}});
    EXPECT_THAT(Must(ParseEdited(timed.c_str(), "2028-01-04", "2027-01-04T16:00:00-05:00"))
                    .contract.exercise_times,
                ElementsAre(DoubleEq(19.5 / 8760)));
  }
}

}  // namespace
}  // namespace kerneltd
