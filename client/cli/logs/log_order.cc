#include "client/cli/logs/log_order.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "client/cli/tables/csv_input.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// Whether both are numbers or both are dates, and `next` is the earlier however they are read.
bool Falls(std::string_view own, std::string_view next) {
  const absl::StatusOr<double> numbers[] = {ParseAmount(own, DecimalMark::kPoint),
                                            ParseAmount(next, DecimalMark::kPoint)};
  if (numbers[0].ok() && numbers[1].ok()) return *numbers[1] < *numbers[0];
  if (DayPart(own) == DayPart(next)) return false;
  bool falls = false;
  for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
    const absl::StatusOr<std::string> days[] = {ParseDate(DayPart(own), order),
                                                ParseDate(DayPart(next), order)};
    if (!days[0].ok() || !days[1].ok()) continue;
    if (*days[1] >= *days[0]) return false;
    falls = true;
  }
  return falls;
}

bool Repeats(std::string_view own, std::string_view next) { return own == next && !IsBlank(own); }

}  // namespace

absl::Status CheckFileOrder(const CsvTable& table, const LogColumns& columns,
                            const std::vector<LoggedStep>& steps) {
  for (const std::string_view name : {"time", "date", "id"}) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, table.FindColumn(name));
    if (!column || (name == "id" && columns.episode) ||
        std::ranges::count(columns.states, *column, &LogColumns::State::column) > 0) {
      continue;
    }
    const auto objects = name == "id" ? Repeats : Falls;
    for (const LoggedStep& step : steps) {
      if (!step.next_row) continue;
      const std::string_view own = table.cell(step.row, *column);
      const std::string_view next = table.cell(*step.next_row, *column);
      if (!objects(own, next)) continue;
      return AtCell(
          table, *step.next_row, *column,
          BadValue(next, absl::StrCat(
                             "follows ", std::string(own),
                             ", so the rows are not one path in order. Sort them, or name their "
                             "episodes with --column=episode=NAME. To take them as they are, pass "
                             "--ignore='",
                             table.header()[*column], "'")));
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd::cli
