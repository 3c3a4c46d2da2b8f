#include "client/cli/logs/log_episodes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "client/cli/logs/log_order.h"
#include "client/cli/logs/log_states.h"
#include "client/cli/tables/csv_input.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// Of the stride. Steps such as thirds are rounded when they are written.
constexpr double kStrideRounding = 0.25;

struct Row {
  size_t episode = 0;
  double step = 0;
  bool terminal = false;
  bool starts_episode = false;
  bool ends_episode = false;
};

absl::StatusOr<std::vector<Row>> ReadEndings(const CsvTable& table, const LogColumns& columns) {
  std::vector<Row> rows(table.rows());
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto flag = [&](std::optional<size_t> column) {
      return column ? ReadCell(table, row, *column, ParseLoggedTruth) : false;
    };
    KTD_ASSIGN_OR_RETURN(const bool terminal, flag(columns.terminal));
    KTD_ASSIGN_OR_RETURN(const bool done, flag(columns.done));
    KTD_ASSIGN_OR_RETURN(const bool truncated, flag(columns.truncated));
    KTD_ASSIGN_OR_RETURN(rows[row].starts_episode, flag(columns.is_first));
    // A process that was only cut off would have gone on.
    rows[row].terminal = columns.terminal ? terminal : done && !truncated;
    rows[row].ends_episode = terminal || done || truncated;
  }
  return rows;
}

// With no episode column, one starts wherever the step is back at its least.
absl::Status ReadPlaces(const CsvTable& table, const LogColumns& columns, DecimalMark mark,
                        std::vector<Row>& rows) {
  for (size_t row = 0; columns.step && row < rows.size(); ++row) {
    KTD_ASSIGN_OR_RETURN(rows[row].step, ReadCell(table, row, *columns.step, ParseAmount, mark));
  }
  const double first_step = std::ranges::min(rows, {}, &Row::step).step;
  std::unordered_map<std::string_view, size_t> episodes;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (columns.episode) {
      const std::string_view label = table.cell(row, *columns.episode);
      if (IsBlank(label)) return AtCell(table, row, *columns.episode, BadValue("", ""));
      rows[row].episode = episodes.try_emplace(label, episodes.size()).first->second;
    } else if (columns.step && row > 0) {
      rows[row].episode = rows[row - 1].episode + (rows[row].step == first_step ? 1 : 0);
    }
  }
  return absl::OkStatus();
}

// Gives each step the row that follows it in its episode.
void LinkRows(const std::vector<Row>& rows, bool sort_by_step, std::vector<LoggedStep>& steps) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t row) {
    return std::tuple(rows[row].episode, sort_by_step ? rows[row].step : 0);
  });
  for (size_t i = 0; i + 1 < order.size(); ++i) {
    const Row& row = rows[order[i]];
    const Row& next = rows[order[i + 1]];
    if (!row.ends_episode && !next.starts_episode && row.episode == next.episode) {
      steps[order[i]].next_row = order[i + 1];
    }
  }
}

// Joining two rows across a missing one would invent a transition.
absl::Status CheckStrides(const CsvTable& table, size_t column, const std::vector<Row>& rows,
                          const std::vector<LoggedStep>& steps) {
  const auto stride = [&](const LoggedStep& step) {
    return rows[*step.next_row].step - rows[step.row].step;
  };
  double least = HUGE_VAL;
  for (const LoggedStep& step : steps) {
    if (step.next_row && stride(step) > 0) least = std::min(least, stride(step));
  }
  for (const LoggedStep& step : steps) {
    if (!step.next_row || std::abs(stride(step) / least - 1) <= kStrideRounding) continue;
    return AtCell(table, *step.next_row, column,
                  BadValue(table.cell(*step.next_row, column),
                           absl::StrCat("follows ", rows[step.row].step,
                                        ", but an episode's steps must rise evenly. To take the "
                                        "rows in the file's order, pass --ignore='",
                                        table.header()[column], "'")));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<LoggedStep>> FindSteps(const CsvTable& table, const LogColumns& columns,
                                                  DecimalMark mark) {
  KTD_ASSIGN_OR_RETURN(std::vector<Row> rows, ReadEndings(table, columns));
  std::vector<LoggedStep> steps;
  steps.reserve(rows.size());
  for (const Row& row : rows) steps.push_back({.row = steps.size(), .terminal = row.terminal});
  if (!columns.has_one_row_a_step()) return steps;

  KTD_RETURN_IF_ERROR(ReadPlaces(table, columns, mark, rows));
  LinkRows(rows, columns.episode.has_value(), steps);
  KTD_RETURN_IF_ERROR(columns.step ? CheckStrides(table, *columns.step, rows, steps)
                                   : CheckFileOrder(table, columns, steps));
  const size_t gain = columns.reward ? *columns.reward : *columns.cost;
  const auto is_final_state = [&](size_t row) {
    return rows[row].terminal && IsBlank(table.cell(row, gain));
  };
  std::erase_if(steps, [&](const LoggedStep& step) {
    return !step.next_row && (!step.terminal || is_final_state(step.row));
  });
  for (LoggedStep& step : steps) step.terminal = !step.next_row || is_final_state(*step.next_row);
  return steps;
}

}  // namespace kerneltd::cli
