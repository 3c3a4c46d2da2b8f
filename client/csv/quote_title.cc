#include "client/csv/quote_title.h"

#include <string_view>
#include <vector>

#include "client/csv/dates.h"
#include "client/csv/text.h"

namespace kerneltd::cli {
namespace {

std::optional<double> LastPrice(const std::vector<std::string>& cells, DecimalMark mark) {
  if (cells.size() < 3) return std::nullopt;
  std::string_view last = cells[cells.size() - 2];
  std::string_view change = cells.back();
  const bool labelled = RemovePrefix(last, "Last:") && RemovePrefix(change, "Change:");
  if (!labelled && (cells.size() > 3 || !IsNumber(change))) return std::nullopt;
  // A spreadsheet gives numbers its own decimal mark, but leaves those within a text alone.
  const absl::StatusOr<double> price =
      ParseAmount(Trim(last), labelled ? DecimalMark::kLikelyPoint : mark);
  return price.ok() && *price > 0 ? std::optional(*price) : std::nullopt;
}

std::optional<std::string> DayOfQuote(std::string_view cell) {
  RemovePrefix(cell, "Date:");
  if (!IsTimestamp(cell)) return std::nullopt;
  std::string_view day = DayPart(cell);
  // DayPart has taken the last letter of "at" for the T of a timestamp.
  if (!RemoveSuffix(day, " a")) RemoveSuffix(day, "@");
  const absl::StatusOr<std::string> parsed = ParseDate(Trim(day), DateOrder::kUnknown);
  return parsed.ok() ? std::optional(*parsed) : std::nullopt;
}

}  // namespace

std::optional<QuoteTitle> QuoteTitle::Of(const CsvTable& table, DecimalMark mark) {
  const std::vector<std::vector<std::string>>& title = table.title();
  if (title.size() < 2) return std::nullopt;
  const std::optional<double> spot = LastPrice(title[title.size() - 2], mark);
  const std::optional<std::string> day = DayOfQuote(title.back().front());
  if (!spot || !day) return std::nullopt;
  return QuoteTitle{*spot, *day};
}

}  // namespace kerneltd::cli
