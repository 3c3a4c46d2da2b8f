#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/chain/chain_blocks.h"
#include "client/cli/chain/chain_file.h"
#include "client/cli/chain/chain_output.h"
#include "client/cli/chain/scenario_grid.h"
#include "client/cli/command.h"
#include "client/cli/option_flags.h"
#include "client/cli/output.h"
#include "client/cli/schedule_flags.h"
#include "client/cli/tables/csv_input.h"
#include "client/cli/tables/files.h"
#include "client/cli/tables/table_reader.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

void ReportColumns(const ChainFile& file) {
  const CsvTable& table = file.source().table;
  const size_t others = table.header().size() - file.columns().all.size();
  std::string title;
  if (const auto spot = file.columns().title_spot) {
    absl::StrAppendFormat(&title, "; spot %.10g from the title", *spot);
  }
  if (const auto& day = file.columns().title_day) {
    absl::StrAppend(&title, "; valuation_date ", *day, " from the title");
  }
  PrintError(absl::StrCat("read ",
                          table.parts() > 1 ? "a call and a put from each line, with " : "",
                          DescribeColumns(table, file.columns().all), title,
                          others > 0 ? absl::StrCat("; carried ", others, " more") : ""));
}

absl::Status Print(const Arguments& arguments, const ChainFile& file,
                   const v1::PriceChainRequest& request, const v1::PriceChainResponse& response) {
  const std::string totals_path = arguments.Text("--totals");
  if (!totals_path.empty() && totals_path != "-") {
    std::ostringstream text;
    WriteCsv(nullptr, TotalColumns(request, response), text);
    KTD_RETURN_IF_ERROR(WriteFile(totals_path, text.view()));
  }
  if (arguments.Has("--json")) return PrintJson(response);
  if (totals_path == "-") return PrintColumns(arguments, TotalColumns(request, response));
  return PrintColumns(arguments, ResultColumns(file, request, response), &file.source());
}

absl::Status CheckInputsSurvive(const Arguments& arguments, const std::string& output) {
  for (const char* input : {"FILE", "--markets"}) {
    std::error_code missing;
    if (std::filesystem::equivalent(arguments.Text(output), arguments.Text(input), missing)) {
      return absl::InvalidArgumentError(
          absl::StrCat(output, " would overwrite ", arguments.Text(input), ", which is read"));
    }
  }
  return absl::OkStatus();
}

// Completes the request from the flags and the file, and prints its reply.
absl::StatusOr<v1::PriceChainResponse> Answer(const Client& client, const Arguments& arguments,
                                              v1::PriceChainRequest request) {
  KTD_RETURN_IF_ERROR(CheckInputsSurvive(arguments, "--totals"));
  for (const v1::Greek greek : ChosenGreeks(arguments)) request.add_greeks(greek);
  if (const auto tolerance = arguments.Number("--tolerance")) request.set_tolerance(*tolerance);
  KTD_ASSIGN_OR_RETURN(TableReader tables, TableReader::Create(arguments));
  KTD_ASSIGN_OR_RETURN(const ChainFile file,
                       ChainFile::Read(arguments.Text("FILE"), arguments, tables));
  ReportColumns(file);
  KTD_ASSIGN_OR_RETURN(v1::PriceChainResponse response, PriceFile(client, file, request));
  KTD_RETURN_IF_ERROR(Print(arguments, file, request, response));
  return response;
}

absl::Status Chain(const Client& client, const Arguments& arguments) {
  v1::PriceChainRequest request;
  KTD_RETURN_IF_ERROR(AddScenarioGrid(arguments, request));
  KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse response, Answer(client, arguments, request));
  return ReportRows(response);
}

// Calls visit(part, field, value) for each parameter, in the order in which the flags take them.
void ForEachParameter(const v1::Calibration& fit,
                      absl::FunctionRef<void(std::string_view, std::string_view, double)> visit) {
  if (fit.has_volatility()) visit("volatility", "", fit.volatility());
  const auto visit_fields = [&](std::string_view part, const google::protobuf::Message& message) {
    for (int index = 0; index < message.GetDescriptor()->field_count(); ++index) {
      const auto* field = message.GetDescriptor()->field(index);
      visit(part, field->name(), message.GetReflection()->GetDouble(message, field));
    }
  };
  if (fit.has_heston()) visit_fields("heston", fit.heston());
  if (fit.has_jumps()) visit_fields("jumps", fit.jumps());
}

// As ktd chain and ktd train take them.
std::string AsFlags(const v1::Calibration& fit) {
  std::string flags;
  std::string_view last_part;
  ForEachParameter(fit, [&](std::string_view part, std::string_view /*field*/, double value) {
    const bool continues = part == std::exchange(last_part, part);
    absl::StrAppend(&flags, continues ? "," : absl::StrCat(" --", std::string(part), "="), value);
  });
  return flags.substr(1);
}

void ReportFit(const v1::Calibration& fit) {
  PrintError(absl::StrFormat("fitted %d quotes to %.3g volatility points (root mean square)%s",
                             fit.quotes(), 100 * fit.rms_error(),
                             fit.converged() ? "" : ", but did not converge"));
  ForEachParameter(fit, [](std::string_view part, std::string_view field, double value) {
    PrintError(absl::StrFormat("  %s%s%s = %g", part, field.empty() ? "" : ".", field, value));
  });
  PrintError("as flags: " + AsFlags(fit));
}

absl::Status Calibrate(const Client& client, const Arguments& arguments) {
  KTD_RETURN_IF_ERROR(CheckInputsSurvive(arguments, "--parameters"));
  v1::PriceChainRequest request;
  request.set_calibrate(
      arguments.Choice<v1::SmileModel>("--model").value_or(v1::SMILE_MODEL_HESTON));
  KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse response, Answer(client, arguments, request));
  if (!response.has_calibration()) return ReportRows(response);
  ReportFit(response.calibration());
  if (arguments.Has("--parameters")) {
    KTD_RETURN_IF_ERROR(
        WriteFile(arguments.Text("--parameters"), AsFlags(response.calibration()) + "\n"));
  }
  return ReportRows(response);
}

// `more` stand between the market's and the output's.
std::vector<Flag> ChainFlags(const std::vector<Flag>& more) {
  using enum Flag::Type;
  return std::vector<Flag>{
             {"FILE", kText, "The CSV; - is standard input"},
             {"--right", kChoice, "For rows that have none", ChoicesOf(v1::Right_descriptor())},
             {"--expiry", kTime, "For rows that have none"},
             {"--markets", kText,
              "A CSV with market, and any of the next flags, for each underlying"}} +
         MarketFlags() + ScheduleFlags() + more +
         std::vector<Flag>{
             GreeksFlag(),
             {"--totals", kText, "A CSV to write them to; - prints them in place of the rows"},
             {"--tolerance", kNumber, "The error to aim for, as a share of the strike"}} +
         TableFlags();
}

}  // namespace

Command CalibrateCommand() {
  return {
      .name = "calibrate",
      .summary = "Fit Heston's, Merton's or Bates's model to a CSV of quotes",
      .flags =
          ChainFlags({{"--model", Flag::Type::kChoice, "Default: heston",
                       ChoicesOf(v1::SmileModel_descriptor())},
                      {"--parameters", Flag::Type::kText, "A file to write them to, as flags"}}),
      .examples =
          R"(The file is read as by ktd chain, on one underlying, with a price or a volatility in each row.
The parameters go to standard error, also as flags for ktd chain and ktd train. Each row gets the
model's price and implied_volatility, its quoted_volatility, and their difference in error_points.

Example:
  ktd calibrate quotes.csv --spot=100 --rate=4% --exercise=american --model=bates > fit.csv)",
      .run = Calibrate,
  };
}

Command ChainCommand() {
  return {
      .name = "chain",
      .summary = "Price a CSV of options, with implied volatilities, totals and scenarios",
      .flags = ChainFlags(ScenarioFlags()),
      .examples =
          R"(A flag fills only what the file leaves blank. Columns, under these names or a vendor's:
  right, strike and expiry, or an OCC symbol; exercise and exercise_from, or exercise_dates;
  volatility, volatility_shift, market_price, bid and ask, or last_price;
  market, spot, rate, dividend_yield, valuation_date; quantity, multiplier, direction.
Calls and puts may stand side by side. Other columns are copied to the output.
A bad row gets an error that names its line; the rest are priced, and the exit code is 6.

Examples:
  ktd chain export.csv --rate=4% --exercise=american > implied.csv
  ktd chain quotes.csv --spot=100 --rate=5% --valuation_date=today --column=strike=Level
  ktd chain book.csv --markets=markets.csv --greeks=all --totals=- \
      --spot_shifts=-10%,0,10% --volatility_shifts=-5%,0,5%)",
      .run = Chain,
  };
}

}  // namespace kerneltd::cli
