#include "client/cli/chain/chain_output.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/chain/scenario_grid.h"
#include "client/cli/command.h"
#include "client/cli/output.h"

namespace kerneltd::cli {
namespace {

using Result = v1::PriceChainResponse::Row;

// The output has every row's error. Standard error shows just enough of them to see the pattern.
constexpr size_t kErrorsShown = 10;

// The field `name` of each of `messages`, or a blank where it is absent.
template <typename Message>
Column FieldColumn(const google::protobuf::RepeatedPtrField<Message>& messages,
                   const std::string& name) {
  const google::protobuf::Reflection& reflection = *Message::GetReflection();
  const google::protobuf::FieldDescriptor* field = Message::GetDescriptor()->FindFieldByName(name);
  Column::Numbers numbers;
  numbers.reserve(messages.size());
  for (const Message& message : messages) {
    numbers.push_back(reflection.HasField(message, field) ? reflection.GetDouble(message, field)
                                                          : NAN);
  }
  return {name, std::move(numbers)};
}

std::string GreekField(int greek) {
  return greek == v1::GREEK_THETA ? "theta_per_year" : ShortName(static_cast<v1::Greek>(greek));
}

Column VolatilityErrorColumn(const v1::PriceChainResponse& response) {
  Column::Numbers points;
  for (const Result& result : response.rows()) {
    const bool has_both = result.has_implied_volatility() && result.has_quoted_volatility();
    points.push_back(has_both ? 100 * (result.implied_volatility() - result.quoted_volatility())
                              : NAN);
  }
  return {"error_points", std::move(points)};
}

Column ValueColumn(const ChainFile& file, const v1::PriceChainResponse& response) {
  Column::Numbers values;
  for (const Result& result : response.rows()) {
    values.push_back(
        result.has_error() ? NAN : result.price() * file.Quantity(values.size()).value_or(NAN));
  }
  return {"value", std::move(values)};
}

}  // namespace

std::vector<Column> ResultColumns(const ChainFile& file, const v1::PriceChainRequest& request,
                                  const v1::PriceChainResponse& response) {
  const auto& results = response.rows();
  std::vector<Column> columns;
  if (file.source().table.parts() > 1) {
    Column::Choices rights = {{"call", "put"}};
    for (int row = 0; row < results.size(); ++row) rights.indexes.push_back(row % 2);
    columns.push_back({"right", std::move(rights)});
  }
  columns.push_back(FieldColumn(results, "price"));
  for (const int greek : request.greeks())
    columns.push_back(FieldColumn(results, GreekField(greek)));
  columns.push_back(FieldColumn(results, "implied_volatility"));
  if (std::ranges::any_of(results, &Result::has_quoted_volatility)) {
    columns.push_back(FieldColumn(results, "quoted_volatility"));
    columns.push_back(VolatilityErrorColumn(response));
  }

  Column::Texts errors;
  Column::Texts reasons;
  Column::Choices decisions = {{"hold", "exercise", "expired"}};
  for (const Result& result : results) {
    errors.push_back(result.error().message());
    reasons.push_back(result.error().reason());
    const int decision = result.expired() ? 2 : static_cast<int>(result.exercise());
    decisions.indexes.push_back(result.has_error() ? -1 : decision);
  }
  columns.push_back({"error", std::move(errors)});
  columns.push_back({"reason", std::move(reasons)});
  columns.push_back({"decision", std::move(decisions)});
  columns.push_back(FieldColumn(results, "error_estimate"));
  if (file.columns().bid) columns.push_back(FieldColumn(results, "bid_implied_volatility"));
  if (file.columns().ask) columns.push_back(FieldColumn(results, "ask_implied_volatility"));
  if (file.columns().quantity) columns.push_back(ValueColumn(file, response));
  for (int index = 0; index < request.scenarios_size(); ++index) {
    Column::Numbers prices;
    for (const Result& result : results) {
      prices.push_back(index < result.scenario_prices_size() ? result.scenario_prices(index) : NAN);
    }
    columns.push_back({"price " + ScenarioName(request.scenarios(index)), std::move(prices)});
  }
  return columns;
}

std::vector<Column> TotalColumns(const v1::PriceChainRequest& request,
                                 const v1::PriceChainResponse& response) {
  google::protobuf::RepeatedPtrField<v1::Total> totals = response.totals();
  *totals.Add() = response.book();
  totals.rbegin()->set_underlying("(book)");

  // For the Greeks, which only the first of a total's lines has.
  google::protobuf::RepeatedPtrField<v1::Total> lines;
  Column::Texts names;
  Column::Texts times;
  std::vector<double> sums;
  std::vector<double> shifts;
  for (const v1::Total& total : totals) {
    for (int index = -1; index < request.scenarios_size(); ++index) {
      const bool is_base = index < 0;
      const v1::Scenario& scenario =
          is_base ? v1::Scenario::default_instance() : request.scenarios(index);
      // An underlying none of whose rows could be read has no values.
      const bool has_value = !is_base && index < total.scenario_values_size();
      const double value = has_value ? total.scenario_values(index) : total.value();
      *lines.Add() = is_base ? total : v1::Total();
      names.push_back(total.underlying());
      times.push_back(TimeText(scenario));
      sums.insert(sums.end(), {static_cast<double>(total.rows()),
                               static_cast<double>(total.missing_rows()), value});
      if (is_base) {
        shifts.insert(shifts.end(), 4, NAN);
      } else {
        shifts.insert(shifts.end(), {value - total.value(), scenario.spot_shift(),
                                     scenario.volatility_shift(), scenario.rate_shift()});
      }
    }
  }

  std::vector<Column> columns = {{"underlying", std::move(names)}};
  AppendColumns({"rows", "missing_rows", "value"}, sums, columns);
  if (!request.scenarios().empty()) {
    AppendColumns({"change", "spot_shift", "volatility_shift", "rate_shift"}, shifts, columns);
    columns.push_back({"at", std::move(times)});
  }
  for (const int greek : request.greeks()) {
    columns.push_back(FieldColumn(lines, GreekField(greek)));
    if (greek == v1::GREEK_DELTA || greek == v1::GREEK_GAMMA) {
      columns.push_back(FieldColumn(lines, "cash_" + GreekField(greek)));
    }
  }
  return columns;
}

absl::Status ReportRows(const v1::PriceChainResponse& response) {
  if (const auto expired = std::ranges::count_if(response.rows(), &Result::expired); expired > 0) {
    PrintError(absl::StrCat(expired, " row(s) expired before the valuation date, and are worth 0"));
  }
  size_t failed = 0;
  std::map<std::string, size_t> reasons;
  for (const Result& result : response.rows()) {
    if (!result.has_error()) continue;
    ++reasons[result.error().reason()];
    if (++failed <= kErrorsShown) PrintError(result.error().message());
  }
  if (failed == 0) return absl::OkStatus();
  return SomeRowsFailed(absl::StrCat(failed, " of ", response.rows_size(),
                                     " rows were not priced (",
                                     absl::StrJoin(reasons, ", ", absl::PairFormatter(": ")), ")"));
}

}  // namespace kerneltd::cli
