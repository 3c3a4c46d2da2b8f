#include "client/cli/output.h"

#include <google/protobuf/descriptor.h>

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "proto/text/json_printer.h"

namespace kerneltd::cli {

absl::Status PrintJson(const google::protobuf::Message& message) {
  std::cout << ToJson(message, {.indented = true});
  return absl::OkStatus();
}

absl::Status PrintColumns(const Arguments& arguments, std::span<const Column> columns,
                          const CsvSource* source) {
  if (source != nullptr || arguments.Has("--csv")) {
    WriteCsv(source, columns, std::cout);
  } else {
    WriteTable(columns, std::cout);
  }
  return absl::OkStatus();
}

absl::Status PrintFacts(const Arguments& arguments, const Facts& facts) {
  std::vector<Column> columns;
  for (const auto& [name, value] : facts) {
    if (value.empty()) continue;
    columns.push_back({name, Column::Texts{value}});
    if (!arguments.Has("--csv")) std::cout << absl::StrFormat("%-17s %s\n", name, Printable(value));
  }
  return arguments.Has("--csv") ? PrintColumns(arguments, columns) : absl::OkStatus();
}

void PrintError(const std::string& message) { std::cerr << "ktd: " + Printable(message) + "\n"; }

void AppendColumns(const std::vector<std::string>& names, absl::Span<const double> cells,
                   std::vector<Column>& columns) {
  if (cells.empty()) return;
  for (size_t column = 0; column < names.size(); ++column) {
    Column::Numbers numbers(cells.size() / names.size());
    for (size_t row = 0; row < numbers.size(); ++row) {
      numbers[row] = cells[row * names.size() + column];
    }
    columns.push_back({names[column], std::move(numbers)});
  }
}

std::string ShortName(const google::protobuf::EnumDescriptor& type, int number) {
  const google::protobuf::EnumValueDescriptor* value = type.FindValueByNumber(number);
  if (number == 0 || value == nullptr) return "";
  // Every enum of the API starts with PREFIX_UNSPECIFIED.
  const size_t prefix = type.value(0)->name().rfind('_') + 1;
  return absl::AsciiStrToLower(value->name().substr(prefix));
}

std::map<std::string, int> ChoicesOf(const google::protobuf::EnumDescriptor* type) {
  std::map<std::string, int> choices;
  for (int i = 1; i < type->value_count(); ++i) {
    choices[ShortName(*type, type->value(i)->number())] = type->value(i)->number();
  }
  return choices;
}

std::string FormatTimestamp(int64_t seconds) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(seconds),
                          absl::UTCTimeZone());
}

void AppendSummary(const v1::TrainingSummary& summary, Facts& facts) {
  if (summary.has_price()) facts.emplace_back("price", absl::StrFormat("%.10g", summary.price()));
  if (summary.has_price_interval()) {
    facts.emplace_back("price_interval",
                       absl::StrFormat("%.8g to %.8g", summary.price_interval().low(),
                                       summary.price_interval().high()));
  }
  if (summary.has_gain()) facts.emplace_back("gain", absl::StrFormat("%.10g", summary.gain()));
  if (summary.has_error_estimate()) {
    facts.emplace_back("error_estimate", absl::StrFormat("%.2g", summary.error_estimate()));
  }
  if (summary.has_sampling_error()) {
    facts.emplace_back("sampling_error", absl::StrFormat("%.2g", summary.sampling_error()));
    facts.emplace_back("extrapolation_error",
                       absl::StrFormat("%.2g", summary.extrapolation_error()));
  }
  if (summary.has_value_scale()) {
    const v1::SolverOptions& options = summary.options();
    if (options.has_tolerance())
      facts.emplace_back("tolerance", absl::StrFormat("%.2g", options.tolerance()));
    facts.emplace_back("value_scale", absl::StrFormat("%.3g", summary.value_scale()));
  }
  facts.emplace_back("method", ShortName(summary.options().method()));
  if (summary.representation() != v1::REPRESENTATION_UNSPECIFIED) {
    facts.emplace_back("representation", ShortName(summary.representation()));
    facts.emplace_back("lattice_nodes", absl::StrJoin(summary.lattice_nodes(), " x "));
  }
  facts.emplace_back("termination", ShortName(summary.termination()));
  facts.emplace_back("kernels", absl::StrCat(summary.kernels()));
  facts.emplace_back("training_seconds", absl::StrFormat("%.3g", summary.training_seconds()));
}

}  // namespace kerneltd::cli
