#include "client/cli/option_flags.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/command.h"
#include "client/cli/output.h"
#include "client/cli/schedule_flags.h"
#include "client/cli/tables/points_file.h"
#include "core/support/status_macros.h"
#include "proto/smile_parts.h"

namespace kerneltd::cli {
namespace {

using enum Flag::Type;

constexpr int kAllGreeks = -1;

void SetCurve(const std::vector<Point>& points,
              google::protobuf::RepeatedPtrField<v1::CurvePoint>& curve) {
  curve.Clear();
  for (const Point& point : points) {
    v1::CurvePoint& message = *curve.Add();
    SetTime(point.time, *message.mutable_time());
    message.set_value(point.value);
  }
}

// Replaces one kind of the asset's dividends, cash or proportional, and keeps the other.
void SetDividends(const std::vector<Point>& points, void (v1::Dividend::*set)(double),
                  v1::Asset& asset) {
  for (v1::Dividend& dividend : std::exchange(*asset.mutable_dividends(), {})) {
    (dividend.*set)(0);
    if (dividend.amount() != 0 || dividend.fraction() != 0) *asset.add_dividends() = dividend;
  }
  for (const Point& point : points) {
    v1::Dividend& dividend = *asset.add_dividends();
    SetTime(point.time, *dividend.mutable_ex_time());
    (dividend.*set)(point.value);
  }
}

// Calls `set` with each asset and its value. A single value goes to every asset.
template <typename T, typename Set>
absl::Status SetEach(const std::string& flag, const std::vector<T>& values, v1::Market& market,
                     Set set) {
  if (values.empty()) return absl::OkStatus();
  if (values.size() > 1 && std::ssize(values) != market.assets_size()) {
    return absl::InvalidArgumentError(absl::StrCat(flag, ": ", values.size(), " values for ",
                                                   market.assets_size(),
                                                   " asset(s); give one, or one for each spot"));
  }
  for (int i = 0; i < market.assets_size(); ++i) {
    std::invoke(set, *market.mutable_assets(i), values[i % values.size()]);
  }
  return absl::OkStatus();
}

// A list for each time that the market's flag `name` was given, or else all of them joined in one.
absl::StatusOr<std::vector<std::vector<Point>>> PointLists(const std::string& name, bool join,
                                                           const Arguments& arguments,
                                                           TableReader& tables,
                                                           const v1::Market& market) {
  const std::vector<Flag> flags = MarketFlags();
  KTD_ASSIGN_OR_RETURN(auto lists, ReadPoints(*std::ranges::find(flags, name, &Flag::name),
                                              arguments, tables, market.valuation_date()));
  for (; join && lists.size() > 1; lists.erase(lists.begin() + 1)) {
    lists[0].insert(lists[0].end(), lists[1].begin(), lists[1].end());
  }
  return lists;
}

absl::Status ApplyAssetFlags(const Arguments& arguments, TableReader& tables, v1::Market& market) {
  if (market.assets().empty()) {
    if (!arguments.Has("--spot")) return absl::InvalidArgumentError("--spot is required");
    for (size_t i = arguments.List<double>("--spot").size(); i > 0; --i) market.add_assets();
  }
  // A flag replaces either form in a request file. Two flags that clash both reach the server.
  for (v1::Asset& asset : *market.mutable_assets()) {
    if (arguments.Has("--volatility") || arguments.Has("--volatility_curve") ||
        arguments.Has("--heston")) {
      asset.clear_volatility();
      asset.clear_volatility_curve();
      asset.clear_heston();
    }
    if (arguments.Has("--dividend_yield") || arguments.Has("--dividend_yield_curve")) {
      asset.clear_dividend_yield();
      asset.clear_dividend_yield_curve();
    }
  }
  for (const std::string part : {"heston", "jumps"}) {
    if (!arguments.Has("--" + part)) continue;
    KTD_RETURN_IF_ERROR(
        SetSmilePart(part, arguments.List<double>("--" + part), *market.mutable_assets(0)));
  }
  for (const auto& [flag, set] : {std::pair("--spot", &v1::Asset::set_spot),
                                  std::pair("--volatility", &v1::Asset::set_volatility),
                                  std::pair("--dividend_yield", &v1::Asset::set_dividend_yield)}) {
    KTD_RETURN_IF_ERROR(SetEach(flag, arguments.List<double>(flag), market, set));
  }
  const auto points_by_asset = [&](const std::string& flag) {
    return PointLists(flag, /*join=*/market.assets_size() == 1, arguments, tables, market);
  };
  using SetPoints = void (*)(v1::Asset&, const std::vector<Point>&);
  const std::pair<const char*, SetPoints> lists[] = {
      {"--dividends",
       [](v1::Asset& asset, const auto& points) {
         SetDividends(points, &v1::Dividend::set_amount, asset);
       }},
      {"--proportional_dividends",
       [](v1::Asset& asset, const auto& points) {
         SetDividends(points, &v1::Dividend::set_fraction, asset);
       }},
      {"--volatility_curve",
       [](v1::Asset& asset, const auto& points) {
         SetCurve(points, *asset.mutable_volatility_curve());
       }},
      {"--dividend_yield_curve", [](v1::Asset& asset, const auto& points) {
         SetCurve(points, *asset.mutable_dividend_yield_curve());
       }}};
  for (const auto& [flag, set] : lists) {
    KTD_ASSIGN_OR_RETURN(const auto points, points_by_asset(flag));
    KTD_RETURN_IF_ERROR(SetEach(flag, points, market, set));
  }
  return absl::OkStatus();
}

absl::Status ApplyContractFlags(const Arguments& arguments, v1::Contract& contract) {
  if (const auto right = arguments.Choice<v1::Right>("--right")) contract.set_right(*right);
  if (const auto basket = arguments.Choice<v1::Basket>("--basket")) contract.set_basket(*basket);
  if (const auto strike = arguments.Number("--strike")) contract.set_strike(*strike);
  if (const auto expiry = arguments.Time("--expiry")) SetTime(*expiry, *contract.mutable_expiry());
  return ApplyScheduleFlags(arguments, contract);
}

}  // namespace

std::vector<Flag> MarketFlags() {
  return {
      {"--spot", kNumbers, "Today's price of each asset"},
      WithPercent({"--rate", kNumber, "Annual and continuous: 0.05 or 5%"}),
      WithPercent({"--volatility", kNumbers, "Annual: 0.2 or 20%"}),
      WithPercent({"--dividend_yield", kNumbers, "Annual and continuous, borrow cost included"}),
      {"--valuation_date", kTime, "2027-01-04, a timestamp, today or now; needed with dates"},
      {"--dividends", kPoints, "Cash amounts by ex time"},
      WithPercent({"--proportional_dividends", kPoints, "Shares of the spot by ex time"}),
      WithPercent({"--rate_curve", kPoints, "Zero rates, in place of --rate"}),
      WithPercent({"--volatility_curve", kPoints, "Term volatilities, in place of --volatility"}),
      WithPercent({"--dividend_yield_curve", kPoints, "Zero yields, in place of --dividend_yield"}),
      WithPercent(
          {"--heston", kNumbers, "Variance, kappa, theta, xi and rho, in place of --volatility"}),
      WithPercent({"--jumps", kNumbers, "Intensity, log mean and log deviation"}),
  };
}

absl::Status ApplyMarketFlags(const Arguments& arguments, TableReader& tables, v1::Market& market) {
  if (const auto date = arguments.Time("--valuation_date")) {
    if (!std::holds_alternative<std::string>(*date)) {
      return absl::InvalidArgumentError("--valuation_date: expected a date such as 2027-01-04");
    }
    market.set_valuation_date(std::get<std::string>(*date));
  }
  if (arguments.Has("--rate") || arguments.Has("--rate_curve")) {
    market.clear_rate();
    if (const auto rate = arguments.Number("--rate")) market.set_rate(*rate);
    KTD_ASSIGN_OR_RETURN(const auto curves,
                         PointLists("--rate_curve", /*join=*/true, arguments, tables, market));
    SetCurve(curves.empty() ? std::vector<Point>() : curves[0], *market.mutable_rate_curve());
  }
  return ApplyAssetFlags(arguments, tables, market);
}

std::vector<Flag> OptionFlags() {
  return std::vector<Flag>{
             {"--right", kChoice, "To sell or to buy", ChoicesOf(v1::Right_descriptor())},
             {"--strike", kNumber, "The exercise price"},
             {"--expiry", kTime, "Years, a tenor such as 6M, or a date"},
         } +
         ScheduleFlags() + MarketFlags() +
         std::vector<Flag>{
             {"--basket", kChoice, "What is struck, with several assets",
              ChoicesOf(v1::Basket_descriptor())},
             {"--asset_names", kTexts, "Labels, by which later spots are matched to the assets"},
             WithPercent({"--weight", kNumbers, "Of each asset in the basket"}),
             WithPercent(
                 {"--correlation", kNumbers, "One for every pair, or the whole matrix by rows"}),
             WithPercent({"--spot_range", kNumber,
                          "How far spots may move today in a basket or sampled model"}),
         };
}

absl::Status ApplyOptionFlags(const Arguments& arguments, TableReader& tables,
                              v1::OptionProblem& option) {
  KTD_RETURN_IF_ERROR(ApplyContractFlags(arguments, *option.mutable_contract()));
  if (const auto range = arguments.Number("--spot_range")) option.set_spot_range(*range);
  v1::Market& market = *option.mutable_market();
  KTD_RETURN_IF_ERROR(ApplyMarketFlags(arguments, tables, market));
  const std::vector<double> correlation = arguments.List<double>("--correlation");
  if (correlation.size() == 1) {
    market.set_correlation(correlation.front());
    market.clear_correlation_matrix();
  } else if (correlation.size() > 1) {
    market.clear_correlation();
    market.mutable_correlation_matrix()->Assign(correlation.begin(), correlation.end());
  }
  KTD_RETURN_IF_ERROR(
      SetEach("--asset_names", arguments.List<std::string>("--asset_names"), market,
              [](v1::Asset& asset, const std::string& name) { asset.set_name(name); }));
  return SetEach("--weight", arguments.List<double>("--weight"), market, &v1::Asset::set_weight);
}

Flag GreeksFlag() {
  Flag flag{"--greeks", kChoices,
            "Theta is per year; vega and rho are per 1.00; all is the first five",
            ChoicesOf(v1::Greek_descriptor())};
  flag.choices["all"] = kAllGreeks;
  return flag;
}

std::vector<v1::Greek> ChosenGreeks(const Arguments& arguments) {
  const std::vector<int> asked = arguments.List<int>("--greeks");
  std::vector<v1::Greek> greeks;
  for (int greek = v1::GREEK_DELTA; greek <= v1::Greek_MAX; ++greek) {
    const int wider = greek <= v1::GREEK_RHO ? kAllGreeks : greek;
    if (std::ranges::count(asked, greek) + std::ranges::count(asked, wider) > 0) {
      greeks.push_back(static_cast<v1::Greek>(greek));
    }
  }
  return greeks;
}

void SetTime(YearsOrDate time, v1::Time& message) {
  if (const double* years = std::get_if<double>(&time)) {
    message.set_years(*years);
  } else {
    message.set_date(std::get<std::string>(std::move(time)));
  }
}

}  // namespace kerneltd::cli
