#include "client/csv/calls_and_puts.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/csv/numbers.h"
#include "client/csv/text.h"

namespace kerneltd::cli {
namespace {

// What marks a call's heading and a put's, at either end.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kMarks = {
    {{"calls", "puts"}, {"call", "put"}, {"ce", "pe"}, {"c", "p"}}};
// Columns are paired only if that gives the rows one of these.
constexpr std::array<std::string_view, 6> kQuotes = {"bid",          "ask",        "last_price",
                                                     "market_price", "volatility", "symbol"};

// A column of the stacked table.
struct Pair {
  std::string heading;
  size_t call = 0;
  size_t put = 0;
};

using ColumnsByKey = std::map<std::string, size_t>;

// Its heading is what is left without the mark.
std::optional<Pair> MarkedPair(size_t column, const std::string& key, const ColumnsByKey& columns) {
  for (const auto& [call, put] : kMarks) {
    for (const bool in_front : {true, false}) {
      std::string_view rest = key;
      if (!(in_front ? RemovePrefix(rest, call) : RemoveSuffix(rest, call))) continue;
      const auto partner =
          columns.find(std::string(in_front ? put : rest) += in_front ? rest : put);
      if (partner != columns.end()) return Pair{std::string(rest), column, partner->second};
    }
  }
  return std::nullopt;
}

std::vector<Pair> FindPairs(const CsvTable& table, size_t strike) {
  const std::vector<std::string>& header = table.header();
  ColumnsByKey all;
  ColumnsByKey after_strike;
  for (size_t column = 0; column < header.size(); ++column) {
    all.emplace(HeadingKey(header[column]), column);
    // pandas tells a second Bid from the first as Bid.1.
    std::string_view heading = header[column];
    RemoveSuffix(heading, ".1");
    if (column > strike && !heading.empty()) after_strike.emplace(HeadingKey(heading), column);
  }
  const bool puts_first =
      all.contains("calls") && all.contains("puts") && all.at("puts") < all.at("calls");
  std::vector<Pair> pairs;
  for (size_t column = 0; column < header.size(); ++column) {
    const std::string key = HeadingKey(header[column]);
    if (std::optional<Pair> pair = MarkedPair(column, key, all)) {
      pairs.push_back(*std::move(pair));
    } else if (const auto twin = after_strike.find(key);
               column < strike && twin != after_strike.end()) {
      Pair& found = pairs.emplace_back(Pair{header[column], column, twin->second});
      if (puts_first) std::swap(found.call, found.put);
    }
  }
  return pairs;
}

// Columns headed just Calls and Puts hold either prices or symbols.
std::string BareHeading(const CsvTable& table, size_t column) {
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (!IsBlank(cell)) return IsNumber(cell) ? "last_price" : "symbol";
  }
  return "symbol";
}

}  // namespace

void StackCallsAndPuts(CsvTable& table, const ColumnNamer& namer) {
  const std::vector<std::string>& names = table.names();
  const size_t strike = std::ranges::find(names, "strike") - names.begin();
  if (strike == names.size() || std::ranges::count(names, "right") > 0) return;

  std::vector<std::optional<Pair>> stacked;
  stacked.reserve(names.size());
  for (size_t column = 0; column < names.size(); ++column) {
    stacked.emplace_back(Pair{table.header()[column], column, column});
  }
  for (Pair& pair : FindPairs(table, strike)) {
    if (pair.heading.empty()) pair.heading = BareHeading(table, pair.call);
    stacked[pair.put].reset();
    stacked[pair.call] = pair;
  }
  std::vector<std::string> header;
  std::vector<size_t> calls;
  std::vector<size_t> puts;
  for (const std::optional<Pair>& pair : stacked) {
    if (!pair) continue;
    header.push_back(pair->heading);
    calls.push_back(pair->call);
    puts.push_back(pair->put);
  }
  const std::vector<std::string> new_names = namer.Name(header);
  for (size_t column = 0; column < header.size(); ++column) {
    if (calls[column] == puts[column] || std::ranges::count(kQuotes, new_names[column]) == 0)
      continue;
    return table.Stack(std::move(header), {std::move(calls), std::move(puts)}, namer);
  }
}

}  // namespace kerneltd::cli
