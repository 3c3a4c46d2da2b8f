#include "server/messages/options/option_market.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "core/options/correlation.h"
#include "core/options/risk/implied_volatility.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_smile.h"

namespace kerneltd {
namespace {

using CurveMessage = google::protobuf::RepeatedPtrField<v1::CurvePoint>;
using Quote = ForwardCurve::Quote;

constexpr int kMaxAssets = 50;
constexpr size_t kMaxNameBytes = 128;
constexpr int kMaxCurvePoints = 10'000;
constexpr int kMaxDividends = 2'000;
// Correlations and variances that differ by less are equal but for rounding.
constexpr double kRounding = 1e-12;

absl::Status CheckRate(double rate, const OptionField& field) {
  if (std::abs(rate) < 1) return absl::OkStatus();
  return InvalidField(field.Path(), rate, "must be a decimal between -1 and 1 (0.05 is 5%)");
}

absl::Status CheckQuote(Quote quote, double value, const OptionField& field) {
  return quote == Quote::kZeroRate ? CheckRate(value, field) : CheckVolatility(value, field);
}

absl::Status CheckCurveShape(Quote quote, const std::vector<CurvePoint>& points,
                             const OptionField& field) {
  for (size_t index = 1; index < points.size(); ++index) {
    const auto [time, value] = points[index];
    const auto [earlier_time, earlier_value] = points[index - 1];
    if (time - earlier_time <= kTimeTolerance) {
      return absl::InvalidArgumentError(
          absl::StrCat(field.Path(), " has two points at ", time, " years, but may have only one"));
    }
    if (quote == Quote::kVolatility &&
        value * value * time < earlier_value * earlier_value * earlier_time - kRounding) {
      return InvalidField(field.Path(),
                          absl::StrCat(earlier_value, " at ", earlier_time, " years and ", value,
                                       " at ", time, " years"),
                          "the total variance may not fall");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<ForwardCurve> ParseCurve(Quote quote, const CurveMessage& message,
                                        const OptionCalendar& calendar, const OptionField& field) {
  if (message.size() > kMaxCurvePoints) return TooLong(field, message.size(), kMaxCurvePoints);
  std::vector<CurvePoint> points;
  for (int index = 0; index < message.size(); ++index) {
    const OptionField point = {field.name, index, field.parent};
    KTD_ASSIGN_OR_RETURN(const double time,
                         calendar.Years(message[index].time(), point.Child("time")));
    if (time < 0) {
      return InvalidField(point.Child("time").Path(), time,
                          "must not be before the valuation date");
    }
    if (!message[index].has_value()) return MissingField(point.Child("value").Path(), "give one");
    KTD_RETURN_IF_ERROR(CheckQuote(quote, message[index].value(), point.Child("value")));
    points.push_back({time, message[index].value()});
  }
  std::ranges::sort(points, {}, &CurvePoint::time);
  KTD_RETURN_IF_ERROR(CheckCurveShape(quote, points, field));
  // Nothing has accrued at time zero, so a point there only matters if it is the only one.
  if (points.front().time == 0 && points.size() > 1) points.erase(points.begin());
  if (points.front().time == 0) points.front().time = 1;

  ForwardCurve curve(quote, points);
  // The last forward runs on to any expiry, so it is held to the rule of a flat value.
  const double last = curve.Forward(curve.points().back().time);
  KTD_RETURN_IF_ERROR(CheckQuote(quote, quote == Quote::kZeroRate ? last : std::sqrt(last),
                                 field.Child("(last forward)")));
  return curve;
}

// The two fields that may give a curve.
struct CurveFields {
  Quote quote;
  const char* flat;
  const char* curve;
};

constexpr CurveFields kRate = {Quote::kZeroRate, "rate", "rate_curve"};
constexpr CurveFields kYield = {Quote::kZeroRate, "dividend_yield", "dividend_yield_curve"};
constexpr CurveFields kVolatility = {Quote::kVolatility, "volatility", "volatility_curve"};

absl::StatusOr<ForwardCurve> ParseFlatOrCurve(const CurveFields& fields, bool has_flat, double flat,
                                              const CurveMessage& curve,
                                              const OptionCalendar& calendar,
                                              const OptionField& parent) {
  const Quote quote = fields.quote;
  const OptionField flat_field = parent.Child(fields.flat);
  const OptionField curve_field = parent.Child(fields.curve);
  if (!has_flat) {
    if (!curve.empty()) return ParseCurve(quote, curve, calendar, curve_field);
    return MissingField(flat_field.Path(),
                        absl::StrCat("give it, even if it is 0, or ", curve_field.name));
  }
  if (!curve.empty()) {
    return InvalidField(flat_field.Path(), flat, curve_field.name, " is given too; give only one");
  }
  KTD_RETURN_IF_ERROR(CheckQuote(quote, flat, flat_field));
  return ForwardCurve(quote, {{1, flat}});
}

// Sorts them by time, and makes one of those at the same time with `join`.
void Merge(std::vector<Dividend>& dividends, double (*join)(double, double)) {
  std::ranges::stable_sort(dividends, {}, &Dividend::time);
  std::vector<Dividend> merged;
  for (const Dividend& dividend : dividends) {
    if (!merged.empty() && dividend.time - merged.back().time <= kTimeTolerance) {
      merged.back().amount = join(merged.back().amount, dividend.amount);
    } else {
      merged.push_back(dividend);
    }
  }
  dividends = std::move(merged);
}

absl::Status ParseDividends(const v1::Asset& message, const OptionCalendar& calendar,
                            const OptionField& parent, Asset& asset) {
  if (message.dividends_size() > kMaxDividends) {
    return TooLong(parent.Child("dividends"), message.dividends_size(), kMaxDividends);
  }
  double kept = 1;
  for (int index = 0; index < message.dividends_size(); ++index) {
    const OptionField field = parent.Child("dividends", index);
    const v1::Dividend& dividend = message.dividends(index);
    KTD_ASSIGN_OR_RETURN(const double time,
                         calendar.Years(dividend.ex_time(), field.Child("ex_time")));
    if (dividend.amount() != 0) {
      KTD_RETURN_IF_ERROR(CheckAmount(dividend.amount(), field.Child("amount")));
      if (time > 0) asset.dividends.push_back({time, dividend.amount()});
    }
    if (time > 0) kept *= 1 - dividend.fraction();
    if (!(dividend.fraction() >= 0 && dividend.fraction() < 1 && kept >= kLeastAmount)) {
      return InvalidField(
          field.Child("fraction").Path(), dividend.fraction(),
          "must be a decimal from 0 to below 1 (0.02 is 2%), and all of them must leave ",
          kLeastAmount, " of the spot");
    }
    if (time > 0 && dividend.fraction() > 0)
      asset.proportional_dividends.push_back({time, dividend.fraction()});
  }
  Merge(asset.dividends, [](double first, double second) { return first + second; });
  Merge(asset.proportional_dividends,
        [](double first, double second) { return 1 - (1 - first) * (1 - second); });
  return absl::OkStatus();
}

absl::StatusOr<Asset> ParseAsset(const v1::Asset& message, int assets,
                                 const OptionCalendar& calendar, VolatilityIs volatility,
                                 const OptionField& field) {
  Asset asset = {.spot = message.spot(),
                 .weight = message.has_weight() ? message.weight() : 1.0 / assets};
  KTD_RETURN_IF_ERROR(CheckAmount(asset.spot, field.Child("spot")));
  const bool has_flat_yield =
      message.dividend_yield() != 0 || message.dividend_yield_curve().empty();
  KTD_ASSIGN_OR_RETURN(asset.dividend_yield,
                       ParseFlatOrCurve(kYield, has_flat_yield, message.dividend_yield(),
                                        message.dividend_yield_curve(), calendar, field));
  if (assets == 1 && asset.weight != 1) {
    return InvalidField(field.Child("weight").Path(), asset.weight, "must be 1 for a single asset");
  }
  // Which baskets may have a negative weight is checked with the contract.
  const double size = std::abs(asset.weight);
  if (!(size >= kLeastAmount && size <= kLargestAmount)) {
    return InvalidField(field.Child("weight").Path(), asset.weight, "its size must be from ",
                        kLeastAmount, " to ", kLargestAmount,
                        "; leave out an asset that has no weight");
  }
  KTD_RETURN_IF_ERROR(ParseSmile(message, assets, field, asset));
  if (message.has_volatility() || !message.volatility_curve().empty() ||
      (volatility == VolatilityIs::kRequired && !message.has_heston())) {
    KTD_ASSIGN_OR_RETURN(
        asset.variance,
        ParseFlatOrCurve(kVolatility, message.has_volatility(), message.volatility(),
                         message.volatility_curve(), calendar, field));
  }
  KTD_RETURN_IF_ERROR(ParseDividends(message, calendar, field, asset));
  return asset;
}

absl::Status CheckNames(const v1::Market& message, const OptionField& market) {
  const auto& assets = message.assets();
  for (int index = 0; index < assets.size(); ++index) {
    const std::string& name = assets[index].name();
    const bool is_taken = !name.empty() && std::ranges::count(assets, name, &v1::Asset::name) > 1;
    if (name.size() > kMaxNameBytes || is_taken || name.empty() != assets[0].name().empty()) {
      return InvalidField(market.Child("assets", index).Child("name").Path(), Quoted(name),
                          "each asset needs a name of its own, of at most ", kMaxNameBytes,
                          " bytes, unless none has one");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckCorrelationMatrix(const std::vector<double>& matrix, size_t assets) {
  if (matrix.size() != assets * assets) {
    return absl::InvalidArgumentError(absl::StrCat("market.correlation_matrix has ", matrix.size(),
                                                   " entries, but ", assets, " assets need ",
                                                   assets * assets));
  }
  for (size_t index = 0; index < matrix.size(); ++index) {
    const size_t row = index / assets;
    const size_t column = index % assets;
    const double mirror = row == column ? 1 : matrix[column * assets + row];
    if (!(std::abs(matrix[index]) <= 1 + kRounding &&
          std::abs(matrix[index] - mirror) <= kRounding)) {
      return InvalidField(absl::StrCat("market.correlation_matrix[", index, "]"), matrix[index],
                          "the matrix must be symmetric, from -1 to 1, with 1 on its diagonal");
    }
  }
  const double least = LeastEigenvalue(matrix, assets);
  if (least >= -kEigenvalueRounding) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("market.correlation_matrix has a negative eigenvalue, ", least,
                   ", but must be positive semidefinite. It would be with every correlation ",
                   100 * least / (least - 1), "% nearer to zero"));
}

absl::StatusOr<std::vector<double>> ParseCorrelation(const v1::Market& message) {
  const size_t assets = message.assets_size();
  if (!message.correlation_matrix().empty()) {
    if (message.has_correlation()) {
      return InvalidField("market.correlation", message.correlation(),
                          "correlation_matrix is given too; give only one");
    }
    std::vector<double> matrix(message.correlation_matrix().begin(),
                               message.correlation_matrix().end());
    KTD_RETURN_IF_ERROR(CheckCorrelationMatrix(matrix, assets));
    return matrix;
  }
  if (assets > 1 && !message.has_correlation()) {
    return MissingField("market.correlation", "give it, even if it is 0, or correlation_matrix");
  }
  const double least = -1 / std::max(static_cast<double>(assets) - 1, 1.0);
  if (!(message.correlation() >= least - kRounding && message.correlation() <= 1)) {
    return InvalidField("market.correlation", message.correlation(), "every pair of ", assets,
                        " assets can only share one from ", least, " to 1");
  }
  std::vector<double> matrix(assets * assets, message.correlation());
  for (size_t index = 0; index < assets; ++index) matrix[index * (assets + 1)] = 1;
  return matrix;
}

}  // namespace

absl::Status CheckAmount(double amount, const OptionField& field) {
  if (amount >= kLeastAmount && amount <= kLargestAmount) return absl::OkStatus();
  return InvalidField(field.Path(), amount, "must be positive, from ", kLeastAmount, " to ",
                      kLargestAmount);
}

absl::Status CheckVolatility(double volatility, const OptionField& field) {
  if (volatility >= 0 && volatility < kMaxVolatility) return absl::OkStatus();
  return InvalidField(field.Path(), volatility, "must be a decimal from 0 to below ",
                      kMaxVolatility, " (0.2 is 20%)");
}

absl::StatusOr<Market> ParseMarket(const v1::Market& message, const OptionCalendar& calendar,
                                   VolatilityIs volatility) {
  const OptionField field = {"market"};
  const int assets = message.assets_size();
  if (assets == 0) return MissingField("market.assets", "give one, with its spot and volatility");
  if (assets > kMaxAssets) return TooLong(field.Child("assets"), assets, kMaxAssets);
  KTD_RETURN_IF_ERROR(CheckNames(message, field));
  Market market;
  KTD_ASSIGN_OR_RETURN(market.rate, ParseFlatOrCurve(kRate, message.has_rate(), message.rate(),
                                                     message.rate_curve(), calendar, field));
  for (int index = 0; index < assets; ++index) {
    KTD_ASSIGN_OR_RETURN(market.assets.emplace_back(),
                         ParseAsset(message.assets(index), assets, calendar, volatility,
                                    field.Child("assets", index)));
  }
  KTD_ASSIGN_OR_RETURN(market.correlation, ParseCorrelation(message));
  return market;
}

}  // namespace kerneltd
