#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/chain_blocks.h"
#include "client/cli/chain_file.h"
#include "client/cli/chain_output.h"
#include "client/cli/command.h"
#include "client/cli/csv_input.h"
#include "client/cli/files.h"
#include "client/cli/option_flags.h"
#include "client/cli/output.h"
#include "client/cli/scenario_grid.h"
#include "client/cli/schedule_flags.h"
#include "client/cli/table_reader.h"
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

absl::Status Chain(const Client& client, const Arguments& arguments) {
  v1::PriceChainRequest request;
  for (const v1::Greek greek : ChosenGreeks(arguments)) request.add_greeks(greek);
  if (const auto tolerance = arguments.Number("--tolerance")) request.set_tolerance(*tolerance);
  KTD_RETURN_IF_ERROR(AddScenarioGrid(arguments, request));
  KTD_ASSIGN_OR_RETURN(TableReader tables, TableReader::Create(arguments));
  KTD_ASSIGN_OR_RETURN(const ChainFile file,
                       ChainFile::Read(arguments.Text("FILE"), arguments, tables));
  ReportColumns(file);
  KTD_ASSIGN_OR_RETURN(const v1::PriceChainResponse response, PriceFile(client, file, request));
  KTD_RETURN_IF_ERROR(Print(arguments, file, request, response));
  return ReportRows(response);
}

}  // namespace

Command ChainCommand() {
  using enum Flag::Type;
  return {
      .name = "chain",
      .summary = "Price a CSV of options, with implied volatilities, totals and scenarios",
      .flags =
          std::vector<Flag>{
              {"FILE", kText, "The CSV; - is standard input"},

              {"--right", kChoice, "For rows that have none", ChoicesOf(v1::Right_descriptor())},
              {"--expiry", kTime, "For rows that have none"},
              {"--markets", kText,
               "A CSV with market, and any of the next flags, for each underlying"}} +
          MarketFlags() + ScheduleFlags() + ScenarioFlags() +
          std::vector<Flag>{
              GreeksFlag(),
              {"--totals", kText, "A CSV to write them to; - prints them in place of the rows"},
              {"--tolerance", kNumber, "The error to aim for, as a share of the strike"}} +
          TableFlags(),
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
