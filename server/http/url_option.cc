#include "server/http/url_option.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/support/status_macros.h"
#include "proto/smile_parts.h"
#include "proto/text/tenor.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

using Curve = google::protobuf::RepeatedPtrField<v1::CurvePoint>;

template <typename Message>
absl::Status ReadNumber(UrlParameters& parameters, const char* name, Message& message,
                        void (Message::*set)(double)) {
  KTD_ASSIGN_OR_RETURN(const std::optional<double> number, parameters.Number(name));
  if (number) (message.*set)(*number);
  return absl::OkStatus();
}

// Reads TIME:VALUE,...
absl::Status ReadPoints(UrlParameters& parameters, const char* name, Curve& points) {
  const std::optional<std::string> text = parameters.Text(name);
  if (!text) return absl::OkStatus();
  for (const absl::string_view item : absl::StrSplit(*text, ',')) {
    // A timestamp has colons of its own.
    const size_t colon = item.rfind(':');
    double value = 0;
    if (colon == absl::string_view::npos || !absl::SimpleAtod(item.substr(colon + 1), &value)) {
      return InvalidField(name, Quoted(*text), "it must be TIME:VALUE,...");
    }
    v1::CurvePoint& point = *points.Add();
    *point.mutable_time() = TimeOf(std::string(item.substr(0, colon)));
    point.set_value(value);
  }
  return absl::OkStatus();
}

// Reads the numbers of a Heston or Jumps message, in the order of its fields.
absl::Status ReadSmilePart(UrlParameters& parameters, const char* name, v1::Asset& asset) {
  KTD_ASSIGN_OR_RETURN(const std::vector<double> numbers, parameters.Numbers(name));
  return numbers.empty() ? absl::OkStatus() : SetSmilePart(name, numbers, asset);
}

absl::Status ReadMarket(UrlParameters& parameters, v1::Market& market) {
  if (const auto date = parameters.Text("valuation_date")) {
    if (date->empty()) return MissingField("valuation_date", "give a date, or leave it out");
    market.set_valuation_date(*date);
  }
  KTD_RETURN_IF_ERROR(ReadNumber(parameters, "rate", market, &v1::Market::set_rate));
  KTD_RETURN_IF_ERROR(ReadPoints(parameters, "rate_curve", *market.mutable_rate_curve()));
  v1::Asset& asset = *market.add_assets();
  KTD_RETURN_IF_ERROR(ReadNumber(parameters, "spot", asset, &v1::Asset::set_spot));
  KTD_RETURN_IF_ERROR(ReadNumber(parameters, "volatility", asset, &v1::Asset::set_volatility));
  KTD_RETURN_IF_ERROR(
      ReadPoints(parameters, "volatility_curve", *asset.mutable_volatility_curve()));
  KTD_RETURN_IF_ERROR(
      ReadNumber(parameters, "dividend_yield", asset, &v1::Asset::set_dividend_yield));
  KTD_RETURN_IF_ERROR(ReadSmilePart(parameters, "heston", asset));
  KTD_RETURN_IF_ERROR(ReadSmilePart(parameters, "jumps", asset));
  KTD_RETURN_IF_ERROR(
      ReadPoints(parameters, "dividend_yield_curve", *asset.mutable_dividend_yield_curve()));
  for (const auto& [name, set] :
       {std::pair("dividends", &v1::Dividend::set_amount),
        std::pair("proportional_dividends", &v1::Dividend::set_fraction)}) {
    Curve points;
    KTD_RETURN_IF_ERROR(ReadPoints(parameters, name, points));
    for (const v1::CurvePoint& point : points) {
      v1::Dividend& dividend = *asset.add_dividends();
      *dividend.mutable_ex_time() = point.time();
      (dividend.*set)(point.value());
    }
  }
  return absl::OkStatus();
}

absl::Status ReadSchedule(UrlParameters& parameters, v1::Contract& contract) {
  if (const auto from = parameters.Text("exercise_from"))
    *contract.mutable_exercise_from() = TimeOf(*from);
  const std::optional<std::string> style = parameters.Text("exercise");
  if (const std::optional<std::string> dates = parameters.Text("exercise_dates")) {
    for (const absl::string_view date : absl::StrSplit(*dates, ',')) {
      *contract.add_exercise_times() = TimeOf(std::string(date));
    }
    if (!style) return absl::OkStatus();
  }
  constexpr char kStyles[] = "american, european or a count of dates";
  if (!style)
    return MissingField("exercise", absl::StrCat("give ", kStyles, "; or exercise_dates"));
  const std::string name = absl::AsciiStrToLower(*style);
  if (name == "american") {
    contract.set_american(true);
    return absl::OkStatus();
  }
  uint32_t count = 1;
  if (name != "european" && !(absl::SimpleAtoi(name, &count) && count > 0)) {
    return InvalidField("exercise", Quoted(*style), "it must be ", kStyles);
  }
  contract.set_exercise_count(count);
  return absl::OkStatus();
}

absl::Status ReadContract(UrlParameters& parameters, v1::Contract& contract) {
  const std::string name = parameters.Text("right").value_or("");
  v1::Right right = v1::RIGHT_UNSPECIFIED;
  if (!v1::Right_Parse("RIGHT_" + absl::AsciiStrToUpper(name), &right)) {
    return InvalidField("right", Quoted(name), "it must be put or call");
  }
  contract.set_right(right);
  KTD_RETURN_IF_ERROR(ReadNumber(parameters, "strike", contract, &v1::Contract::set_strike));
  if (const auto expiry = parameters.Text("expiry")) *contract.mutable_expiry() = TimeOf(*expiry);
  return ReadSchedule(parameters, contract);
}

}  // namespace

v1::Time TimeOf(const std::string& text) {
  v1::Time time;
  if (double years = 0; absl::SimpleAtod(text, &years)) {
    time.set_years(years);
  } else if (const std::optional<double> tenor = ParseTenor(text)) {
    time.set_years(*tenor);
  } else {
    time.set_date(text);
  }
  return time;
}

absl::Status ReadOption(UrlParameters& parameters, v1::PriceChainRequest& request) {
  using Row = v1::PriceChainRequest::Row;
  Row& row = *request.add_rows();
  KTD_RETURN_IF_ERROR(ReadContract(parameters, *row.mutable_contract()));
  KTD_RETURN_IF_ERROR(ReadMarket(parameters, *request.mutable_market()));
  KTD_RETURN_IF_ERROR(ReadNumber(parameters, "market_price", row, &Row::set_market_price));
  const v1::Asset& asset = request.market().assets(0);
  if (row.has_market_price() &&
      (asset.has_volatility() || !asset.volatility_curve().empty() || asset.has_heston())) {
    return absl::InvalidArgumentError("give a volatility or market_price, not both");
  }
  return ReadNumber(parameters, "tolerance", request, &v1::PriceChainRequest::set_tolerance);
}

}  // namespace kerneltd
