#include "client/cli/chain_output.h"

#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

  Column::Texts errors;
  Column::Texts reasons;
  Column::Choices decisions = {{"hold", "exercise"}};
  for (const Result& result : results) {
    errors.push_back(result.error().message());
    reasons.push_back(result.error().reason());
    decisions.indexes.push_back(result.has_error() ? -1 : static_cast<int>(result.exercise()));
  }
  columns.push_back({"error", std::move(errors)});
  columns.push_back({"reason", std::move(reasons)});
  columns.push_back({"decision", std::move(decisions)});
  if (file.columns().bid) columns.push_back(FieldColumn(results, "bid_implied_volatility"));
  if (file.columns().ask) columns.push_back(FieldColumn(results, "ask_implied_volatility"));
  return columns;
}

absl::Status ReportFailedRows(const v1::PriceChainResponse& response) {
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
