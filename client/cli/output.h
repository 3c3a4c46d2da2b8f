#ifndef CLIENT_CLI_OUTPUT_H_
#define CLIENT_CLI_OUTPUT_H_

#include <google/protobuf/message.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "client/cli/arguments.h"
#include "client/csv/columns.h"
#include "kerneltd/v1/solver.pb.h"

namespace kerneltd::cli {

// Named facts about one thing.
using Facts = std::vector<std::pair<std::string, std::string>>;

// With the field names of the proto files.
absl::Status PrintJson(const google::protobuf::Message& message);

// Prints CSV under --csv or if there is a `source`, and otherwise an aligned table.
absl::Status PrintColumns(const Arguments& arguments, std::span<const Column> columns,
                          const CsvSource* source = nullptr);

// Prints one fact to a line, or under --csv a header and one row. Empty facts are left out.
absl::Status PrintFacts(const Arguments& arguments, const Facts& facts);

void PrintError(const std::string& message);

// Splits `cells`, which run row after row, into a column for each of `names`.
void AppendColumns(const std::vector<std::string>& names, absl::Span<const double> cells,
                   std::vector<Column>& columns);

// Returns "online_td" for METHOD_ONLINE_TD, and nothing for an unspecified or unknown value.
std::string ShortName(const google::protobuf::EnumDescriptor& type, int number);
template <typename Enum>
std::string ShortName(Enum value) {
  return ShortName(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

// The short names of an enum's values, as the choices of a flag.
std::map<std::string, int> ChoicesOf(const google::protobuf::EnumDescriptor* type);

// Seconds since 1970 as an RFC 3339 time in UTC.
std::string FormatTimestamp(int64_t seconds);

void AppendSummary(const v1::TrainingSummary& summary, Facts& facts);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_OUTPUT_H_
