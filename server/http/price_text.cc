#include "server/http/price_text.h"

#include <array>
#include <cmath>
#include <vector>

#include "core/support/status_macros.h"
#include "proto/error_status.h"
#include "proto/text/blocks.h"
#include "proto/text/decimal.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

using Response = v1::PriceResponse;

const std::array<PriceField, 11> kFields = {{
    {"price", v1::GREEK_UNSPECIFIED, &Response::price},
    {"continuation", v1::GREEK_UNSPECIFIED, &Response::continuation},
    {"intrinsic", v1::GREEK_UNSPECIFIED, &Response::intrinsic},
    {"exercise", v1::GREEK_UNSPECIFIED, nullptr},
    {"delta", v1::GREEK_DELTA, &Response::delta},
    {"gamma", v1::GREEK_GAMMA, &Response::gamma},
    {"theta", v1::GREEK_THETA, &Response::theta_per_year},
    {"vega", v1::GREEK_VEGA, &Response::vega},
    {"rho", v1::GREEK_RHO, &Response::rho},
    {"cross_gamma", v1::GREEK_CROSS_GAMMA, &Response::cross_gamma},
    {"correlation", v1::GREEK_CORRELATION, &Response::correlation},
}};

using Row = v1::PriceChainResponse::Row;

const std::array<RowField, 8> kRowFields = {{
    {"price", v1::GREEK_UNSPECIFIED, &Row::price},
    {kImpliedVolatility, v1::GREEK_UNSPECIFIED, &Row::implied_volatility},
    {"exercise", v1::GREEK_UNSPECIFIED, nullptr},
    {"delta", v1::GREEK_DELTA, &Row::delta},
    {"gamma", v1::GREEK_GAMMA, &Row::gamma},
    {"theta", v1::GREEK_THETA, &Row::theta_per_year},
    {"vega", v1::GREEK_VEGA, &Row::vega},
    {"rho", v1::GREEK_RHO, &Row::rho},
}};

// A field's numbers, `width` to a row, in the request or the response.
struct Column {
  double At(size_t index) const { return numbers.empty() ? decisions[index] : numbers[index]; }

  absl::string_view name;
  size_t width = 0;
  // One of these is empty.
  std::span<const double> numbers;
  std::span<const bool> decisions;
};

Column ColumnOf(absl::string_view name, const google::protobuf::RepeatedField<double>& values,
                const Response& response) {
  const size_t size = values.size();
  return {name, size / response.price_size(), {values.data(), size}};
}

Column ColumnOf(const PriceField& field, const Response& response) {
  if (field.values != nullptr) return ColumnOf(field.name, (response.*field.values)(), response);
  return {field.name, 1, {}, std::span(response.exercise().data(), response.exercise_size())};
}

// Of a square matrix with this many entries.
size_t SideOf(size_t entries) { return std::lround(std::sqrt(entries)); }

// The asset that a URL's `parameter` names, counting from zero, if the field `takes_one`.
absl::StatusOr<size_t> PlaceOf(absl::string_view parameter, std::optional<uint32_t> asset,
                               bool takes_one, size_t assets, const PriceField& field) {
  if (!takes_one) {
    if (!asset) return 0;
    return InvalidField(parameter, *asset, "the ", field.name,
                        parameter == "asset" ? " is the whole option's" : " is of no pair",
                        ": leave it out");
  }
  if (!asset && assets > 1) {
    return MissingField(parameter,
                        absl::StrCat("each of the ", assets, " assets has a ", field.name, "; add ",
                                     parameter, "=1 for the first"));
  }
  const size_t number = asset.value_or(1);
  if (number < 1 || number > assets) {
    return InvalidField(parameter, number, "it must be from 1 to ", assets, " here");
  }
  return number - 1;
}

// What follows a column's name in the heading of this entry of a row.
std::string SuffixOf(const Column& column, size_t entry) {
  if (column.width == 1) return "";
  if (column.name != "cross_gamma") return absl::StrCat("_", entry + 1);
  const size_t assets = SideOf(column.width);
  return absl::StrCat("_", entry / assets + 1, "_", entry % assets + 1);
}

}  // namespace

std::span<const PriceField> PriceFields() { return kFields; }

absl::StatusOr<std::string> WriteNumber(const PriceField& field, std::optional<uint32_t> asset,
                                        std::optional<uint32_t> other_asset,
                                        const Response& response) {
  if (response.price_size() != 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        "spot holds ", response.price_size(),
        " rows, but this route answers one: write decimals with a point, or use /v1/ladder"));
  }
  const Column column = ColumnOf(field, response);
  const bool per_asset = field.greek == v1::GREEK_DELTA || field.greek == v1::GREEK_GAMMA ||
                         field.greek == v1::GREEK_VEGA;
  const bool per_pair = field.greek == v1::GREEK_CROSS_GAMMA;
  const size_t assets = per_pair ? SideOf(column.width) : column.width;
  KTD_ASSIGN_OR_RETURN(const size_t first,
                       PlaceOf("asset", asset, per_asset || per_pair, assets, field));
  KTD_ASSIGN_OR_RETURN(const size_t second,
                       PlaceOf("other_asset", other_asset, per_pair, assets, field));
  return std::string(DecimalSpeller().SpellForPeople(column.At(first + assets * second)));
}

std::span<const RowField> RowFields() { return kRowFields; }

absl::StatusOr<std::string> WriteNumber(const RowField& field, const Row& row) {
  if (row.has_error()) return FromMessage(row.error());
  if (row.expired() && field.name == kImpliedVolatility) {
    return absl::OutOfRangeError("the option has expired, so no volatility gives market_price");
  }
  if (field.name == kImpliedVolatility && !row.has_implied_volatility()) {
    return absl::OutOfRangeError("the price is within its error of having no implied volatility");
  }
  if (field.value == nullptr) return row.exercise() ? "1" : "0";
  return std::string(DecimalSpeller().SpellForPeople((row.*field.value)()));
}

std::string WriteLadder(const v1::PriceRequest& request, const Response& response,
                        const Executor& executor) {
  std::vector<Column> columns = {ColumnOf("spot", request.spots(), response)};
  for (const PriceField& field : kFields) columns.push_back(ColumnOf(field, response));

  std::string text;
  for (const Column& column : columns) {
    for (size_t entry = 0; entry < column.width; ++entry) {
      absl::StrAppend(&text, column.name, SuffixOf(column, entry), ",");
    }
  }
  text.back() = '\n';
  // Growing the text would copy it. A number takes about 19 characters.
  text.reserve(20 * (request.spots_size() + response.ByteSizeLong() / sizeof(double)));
  const auto append = [&](size_t first, size_t last, std::string& lines) {
    DecimalSpeller speller;
    for (size_t row = first; row < last; ++row) {
      for (const Column& column : columns) {
        for (size_t asset = 0; asset < column.width; ++asset) {
          lines += speller.SpellForPeople(column.At(row * column.width + asset));
          lines += ',';
        }
      }
      lines.back() = '\n';
    }
  };
  AppendInBlocks(response.price_size(), executor, append, text);
  return text;
}

}  // namespace kerneltd
