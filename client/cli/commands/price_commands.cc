#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "client/batches.h"
#include "client/cli/command.h"
#include "client/cli/commands/price_times.h"
#include "client/cli/option_flags.h"
#include "client/cli/output.h"
#include "client/cli/tables/csv_input.h"
#include "client/cli/tables/query_rows.h"
#include "client/cli/tables/table_reader.h"
#include "client/cli/tables/time_cell.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using enum Flag::Type;

// The server puts the instant before a dividend half as far before it.
constexpr double kInstantYears = 2e-8;

// "delta" for one asset, and "delta_1", "delta_2" and so on for several.
std::vector<std::string> PerAsset(const std::string& name, int assets) {
  if (assets == 1) return {name};
  std::vector<std::string> names;
  for (int asset = 1; asset <= assets; ++asset) names.push_back(absl::StrCat(name, "_", asset));
  return names;
}

// Each asset's column goes by its number or by its name.
TableKind SpotsOf(const v1::Market& market) {
  TableKind kind = {.section = "spots"};
  for (const std::string& name : PerAsset("spot", market.assets_size())) {
    const std::string& label = market.assets(static_cast<int>(kind.required.size())).name();
    kind.required.push_back({name});
    if (!label.empty()) kind.required.back().push_back(label);
  }
  return kind;
}

// The time of each row of a file of spots, if it has a column of them.
absl::StatusOr<std::vector<std::optional<YearsOrDate>>> ReadTimes(const Arguments& arguments,
                                                                  const v1::Market& market,
                                                                  CsvSource& source) {
  const CsvTable& table = source.table;
  KTD_ASSIGN_OR_RETURN(std::optional<size_t> column, table.FindColumn("at"));
  // To a model with no calendar, a date is only a label.
  if (!column && !market.valuation_date().empty()) {
    KTD_ASSIGN_OR_RETURN(column, table.FindColumn("date"));
  }
  std::vector<std::optional<YearsOrDate>> times;
  if (!column) return times;
  source.number_columns.push_back(*column);
  source.decimal = ChooseDecimalMark(arguments, table, source.number_columns);
  const Notation notation = {source.decimal, ChooseDateOrder(arguments, table, {*column})};
  times.resize(table.rows());
  for (size_t row = 0; row < table.rows(); ++row) {
    if (IsFilled(table, row, column)) {
      KTD_ASSIGN_OR_RETURN(times[row], ReadTime(table, row, *column, notation));
    } else if (!arguments.Has("--at") && !arguments.Has("--exercise_index")) {
      return AtCell(table, row, *column, absl::InvalidArgumentError("fill it, or pass --at"));
    }
  }
  return times;
}

// One for each spot, from the file's column or else from the flag. A single spot is repeated for
// several.
absl::Status SetVariances(const Arguments& arguments, const v1::Market& market, QueryRows& rows,
                          v1::PriceRequest& request) {
  std::vector<double> variances = arguments.List<double>("--variance");
  if (rows.source) {
    CsvSource& source = *rows.source;
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, source.table.FindColumn("variance"));
    if (column && !market.assets(0).has_heston()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "only a Heston model can honour the column '", source.table.header()[*column],
          "'; --ignore=", source.table.header()[*column], " carries it through unused"));
    }
    if (column) {
      KTD_RETURN_IF_ERROR(
          arguments.RefuseAny({"--variance"}, "is given, but the file has that column"));
      source.number_columns.push_back(*column);
      source.decimal = ChooseDecimalMark(arguments, source.table, source.number_columns);
      KTD_ASSIGN_OR_RETURN(
          variances, ReadNumbers(source.table, std::vector{*column}, source.decimal, ParseNumber));
    }
  }
  if (variances.empty()) return absl::OkStatus();
  if (variances.size() == 1) variances = std::vector(rows.numbers.size(), variances[0]);
  if (rows.numbers.size() == 1 && !rows.source)
    rows.numbers = std::vector(variances.size(), rows.numbers[0]);
  if (variances.size() != rows.numbers.size()) {
    return absl::InvalidArgumentError(absl::StrCat("--variance: ", variances.size(), " values for ",
                                                   rows.numbers.size(),
                                                   " spot(s); give one, or one for each"));
  }
  request.mutable_variances()->Assign(variances.begin(), variances.end());
  return absl::OkStatus();
}

absl::Status SetWhen(const Arguments& arguments, const v1::Market& market,
                     v1::PriceRequest& request) {
  if (const auto index = arguments.Count("--exercise_index")) {
    if (arguments.Has("--at")) {
      return absl::InvalidArgumentError("give --at or --exercise_index, not both");
    }
    request.set_exercise_index(*index);
  } else if (arguments.Has("--at")) {
    std::string at = arguments.Text("--at");
    if (at.find(',') != std::string::npos) {
      return Located("--at", BadValue(at, "has a comma; give one time"));
    }
    // A model that counts in timestamps has no use for a plain date.
    if (at == "today" && IsTimestamp(market.valuation_date())) at = "now";
    const absl::StatusOr<YearsOrDate> time = ParseTime(at, {});
    KTD_RETURN_IF_ERROR(Located("--at", time.status()));
    SetTime(*time, *request.mutable_at());
  }
  return absl::OkStatus();
}

absl::Status Price(const Client& client, const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(const v1::Model model, ChosenModel(client, arguments));
  if (!model.has_option()) return BadValue(model.name(), "is not an option; use ktd evaluate");
  const v1::Market& market = model.option().market();
  const int assets = market.assets_size();
  KTD_ASSIGN_OR_RETURN(QueryRows rows,
                       ReadQueryRows(arguments, "--spot", SpotsOf(market), ParseAmount));
  std::vector<std::optional<YearsOrDate>> times;
  if (rows.source) {
    KTD_ASSIGN_OR_RETURN(times, ReadTimes(arguments, market, *rows.source));
    ReportRenamedColumns(arguments.Text("[FILE]"), rows.source->table, rows.source->number_columns);
  }
  if (rows.numbers.empty()) {
    for (const v1::Asset& asset : market.assets()) rows.numbers.push_back(asset.spot());
  }

  v1::PriceRequest request;
  request.set_model(model.name());
  request.set_version(model.version());
  for (const v1::Greek greek : ChosenGreeks(arguments)) request.add_greeks(greek);
  request.set_approximate(arguments.Has("--approximate"));
  KTD_RETURN_IF_ERROR(SetWhen(arguments, market, request));
  KTD_RETURN_IF_ERROR(SetVariances(arguments, market, rows, request));
  const auto reply = times.empty() ? PriceInBatches(client, request, rows.numbers, assets)
                                   : PriceAtTimes(client, request, rows.numbers, times);
  if (!reply.ok()) return WithLine(rows, reply.status());
  const v1::PriceResponse& response = *reply;
  if (arguments.Has("--json")) return PrintJson(response);

  std::vector<Column> columns;
  if (!rows.source) AppendColumns(PerAsset("spot", assets), rows.numbers, columns);
  if (!rows.source) AppendColumns({"variance"}, request.variances(), columns);
  AppendColumns({"price"}, response.price(), columns);
  AppendColumns({"continuation"}, response.continuation(), columns);
  AppendColumns({"intrinsic"}, response.intrinsic(), columns);
  columns.push_back(
      {"decision", Column::Choices{{"hold", "exercise"},
                                   {response.exercise().begin(), response.exercise().end()}}});
  AppendColumns(PerAsset("delta", assets), response.delta(), columns);
  AppendColumns(PerAsset("gamma", assets), response.gamma(), columns);
  AppendColumns({"theta_per_year"}, response.theta_per_year(), columns);
  AppendColumns(PerAsset("vega", assets), response.vega(), columns);
  AppendColumns({"rho"}, response.rho(), columns);
  std::vector<std::string> pairs;
  for (const std::string& name : PerAsset("cross_gamma", assets)) {
    std::ranges::move(PerAsset(name, assets), std::back_inserter(pairs));
  }
  AppendColumns(pairs, response.cross_gamma(), columns);
  AppendColumns({"correlation"}, response.correlation(), columns);
  return PrintColumns(arguments, columns, rows.source ? &*rows.source : nullptr);
}

// The time `years` after `valuation_date`, as --at takes it: a plain date or a timestamp, like the
// valuation date. A time that falls within a day or a second is rounded down if `may_round`, and is
// otherwise left empty.
std::string DateAfter(const std::string& valuation_date, double years, bool may_round) {
  constexpr double kHoursPerYear = 365 * 24;
  const bool timed = IsTimestamp(valuation_date);
  const char* const format = timed ? absl::RFC3339_full : "%Y-%m-%d";
  absl::Time start;
  if (!absl::ParseTime(format, valuation_date, &start, nullptr)) return "";
  // Times this close are the same time to the server.
  const absl::Duration tolerance = absl::Hours(kHoursPerYear * 1e-9);
  const absl::Duration latest =
      start - absl::UnixEpoch() + absl::Hours(kHoursPerYear * years) + tolerance;
  const absl::Duration whole = absl::Floor(latest, timed ? absl::Seconds(1) : absl::Hours(24));
  if (!may_round && latest - whole > 2 * tolerance) return "";
  return timed ? FormatTimestamp(absl::ToInt64Seconds(whole))
               : absl::FormatTime(format, absl::UnixEpoch() + whole, absl::UTCTimeZone());
}

absl::Status Regions(const Client& client, const Arguments& arguments) {
  const std::string name = arguments.Text("MODEL");
  KTD_ASSIGN_OR_RETURN(const v1::ExerciseRegionsResponse response,
                       client.GetExerciseRegions(name, arguments.Count("--version").value_or(0),
                                                 arguments.Number("--variance")));
  if (arguments.Has("--json")) return PrintJson(response);
  KTD_ASSIGN_OR_RETURN(const v1::Model model, client.GetModel(name, response.version()));
  const std::string& valuation_date = model.option().market().valuation_date();
  std::vector<double> cells;
  Column::Texts dates;
  Column::Texts notes;
  const bool is_american = model.option().contract().american();
  for (int index = 0; index < response.regions_size(); ++index) {
    const v1::ExerciseRegionsResponse::Region& region = response.regions(index);
    const double next =
        index + 1 < response.regions_size() ? response.regions(index + 1).years() : INFINITY;
    const bool is_just_before = is_american && next - region.years() < kInstantYears;
    const auto add_row = [&](double low, double high) {
      cells.insert(cells.end(), {static_cast<double>(index), region.years(), low, high});
      dates.push_back(
          DateAfter(valuation_date, is_just_before ? next : region.years(), is_american));
      notes.emplace_back(is_just_before ? "the instant before a dividend" : "");
    };
    for (const v1::Interval& spots : region.spots()) add_row(spots.low(), spots.high());
    if (region.spots().empty()) add_row(NAN, NAN);
  }
  std::vector<Column> columns;
  AppendColumns({"exercise_index", "years", "from_spot", "to_spot"}, cells, columns);
  if (!valuation_date.empty()) columns.push_back({"date", std::move(dates)});
  if (is_american) {
    // Its times are a sample, which --exercise_index does not count.
    columns.erase(columns.begin());
    columns.push_back({"note", std::move(notes)});
  }
  return PrintColumns(arguments, columns);
}

}  // namespace

Command PriceCommand() {
  return {
      .name = "price",
      .summary = "Price a stored option, with the exercise decision and Greeks",
      .flags = ModelFlags() +
               std::vector<Flag>{
                   {"[FILE]", kText,
                    "A CSV with spot, or spot_1, spot_2, ..., and perhaps at; prints CSV"},
                   {"--spot", kNumbers, "Row after row, one per asset; default: as trained"},
                   {"--variance", kNumbers,
                    "Under Heston: one, or one for each spot; default: as trained"},
                   {"--at", kText, "Years, a tenor, a date, today or now; default: time zero"},
                   {"--exercise_index", kCount, "At this exercise time, counting from 0"},
                   GreeksFlag(),
                   {"--approximate", kSwitch, "Faster and less close, if the model was sampled"},
               } +
               TableFlags(),
      .examples = R"(Examples:
  ktd price put --spot=90,100,110 --at=0.5 --greeks=delta,gamma
  ktd price desk --spot=53.2 --at=today --greeks=all
  ktd price best --spot=100,100 --spot=95,110
  ktd price put spots.csv > prices.csv)",
      .run = Price,
  };
}

Command RegionsCommand() {
  return {.name = "regions",
          .summary = "Show the spots at which a one-asset option should be exercised",
          .flags = ModelFlags() +
                   std::vector<Flag>{{"--variance", kNumber, "Under Heston; default: as trained"}},
          .examples = "A time with no spots has no early exercise.\n\nExample:\n  ktd regions put",
          .run = Regions};
}

}  // namespace kerneltd::cli
