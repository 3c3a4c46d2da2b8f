#include "client/cli/chain/markets_file.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/option_flags.h"
#include "client/cli/tables/csv_input.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"
#include "proto/text/decimal.h"

namespace kerneltd::cli {
namespace {

bool IsListInCell(const Flag& flag) {
  return flag.type == Flag::Type::kPoints || flag.name == "--heston" || flag.name == "--jumps";
}

// A file with a column for any of the market's flags. Each row is read as if those were typed.
class MarketsFile {
 public:
  static absl::StatusOr<MarketsFile> Create(const CsvTable& table, const Arguments& arguments) {
    MarketsFile file(table);
    std::vector<size_t> numbers;
    std::vector<size_t> dates;
    for (const Flag& flag : MarketFlags()) {
      KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column,
                           table.FindColumn(flag.name.substr(2)));
      if (!column) continue;
      file.columns_.emplace(*column, flag);
      if (flag.type == Flag::Type::kTime) dates.push_back(*column);
      if (flag.type != Flag::Type::kTime && !IsListInCell(flag)) numbers.push_back(*column);
    }
    file.notation_ = {ChooseDecimalMark(arguments, table, numbers),
                      ChooseDateOrder(arguments, table, dates)};
    return file;
  }

  const std::map<size_t, Flag>& columns() const { return columns_; }

  absl::Status ApplyRow(size_t row, TableReader& tables, v1::Market& market) const {
    KTD_RETURN_IF_ERROR(AtRow(table_, row, table_.CheckWidth(row)));
    const std::vector<Flag> flags = MarketFlags() + TableFlags();
    Arguments::Words words;
    for (const Flag& flag : flags) words[flag.name] = {};
    for (const auto& [column, flag] : columns_) {
      if (!IsFilled(table_, row, column)) continue;
      KTD_ASSIGN_OR_RETURN(words[flag.name].emplace_back(), AsTyped(row, column, flag));
    }
    const absl::StatusOr<Arguments> arguments = Arguments::Read(flags, words);
    return AtRow(
        table_, row,
        arguments.ok() ? ApplyMarketFlags(*arguments, tables, market) : arguments.status());
  }

 private:
  explicit MarketsFile(const CsvTable& table) : table_(table) {}

  // Takes a cell out of the file's notation.
  absl::StatusOr<std::string> AsTyped(size_t row, size_t column, const Flag& flag) const {
    if (IsListInCell(flag)) {
      std::string list(table_.cell(row, column));
      std::ranges::replace_if(
          list, [](char c) { return c == ';' || c == '|'; },
          flag.type == Flag::Type::kPoints ? ' ' : ',');
      return list;
    }
    if (flag.type == Flag::Type::kTime) {
      return ReadCell(table_, row, column, ParseDate, notation_.date_order);
    }
    KTD_ASSIGN_OR_RETURN(const std::optional<double> number,
                         ReadFigure(table_, row, column, flag.parse_number, notation_.decimal));
    return std::string(DecimalSpeller().SpellForPeople(number.value()));
  }

  const CsvTable& table_;
  std::map<size_t, Flag> columns_;
  Notation notation_;
};

absl::Status ReadRows(const std::string& path, const CsvTable& table, const Arguments& arguments,
                      TableReader& tables, KnownMarkets& markets) {
  if (table.rows() == 0) return absl::InvalidArgumentError("there are no rows below the header");
  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> names, table.FindColumn("market"));
  KTD_ASSIGN_OR_RETURN(const MarketsFile file, MarketsFile::Create(table, arguments));
  std::vector<size_t> used = {names.value()};
  for (const auto& [column, flag] : file.columns()) used.push_back(column);
  // Nothing of this file reaches the output, so a column that is not read would be lost.
  for (size_t column = 0; column < table.names().size(); ++column) {
    const std::string& name = table.names()[column];
    if (name.empty() || std::ranges::count(used, column) > 0) continue;
    return Located(
        "column",
        BadValue(name,
                 "is not part of a market; map it with --column, or pass --ignore='" + name + "'"));
  }
  ReportRenamedColumns(path, table, used);

  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string_view name = table.cell(row, *names);
    KTD_RETURN_IF_ERROR(
        AtCell(table, row, *names, name.empty() ? BadValue("", "") : CheckUtf8(name)));
    const auto [entry, is_new] = markets.by_name.try_emplace(PlainName(name), markets.defaults);
    if (!is_new) return AtCell(table, row, *names, BadValue(name, "has a row already"));
    entry->second.mutable_assets(0)->set_name(std::string(name));
    KTD_RETURN_IF_ERROR(file.ApplyRow(row, tables, entry->second));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<KnownMarkets> ReadMarkets(const Arguments& arguments, TableReader& tables) {
  KnownMarkets markets;
  markets.defaults.add_assets();
  KTD_RETURN_IF_ERROR(ApplyMarketFlags(arguments, tables, markets.defaults));
  if (!arguments.Has("--markets")) return markets;
  const std::string path = arguments.Text("--markets");
  KTD_ASSIGN_OR_RETURN(const CsvTable table,
                       tables.Read(path, {.section = "markets", .required = {{"market"}}}));
  KTD_RETURN_IF_ERROR(InFile(path, ReadRows(path, table, arguments, tables, markets)));
  return markets;
}

}  // namespace kerneltd::cli
