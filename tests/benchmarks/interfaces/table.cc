#include "tests/benchmarks/interfaces/table.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace kerneltd {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLeastLaps = 3;
// Further laps are run for this long.
constexpr double kRaceSeconds = 0.5;
// A lap repeats a short call for this long, so that no single lucky call sets the figure.
constexpr double kLapSeconds = 0.002;

// In the order of Interface.
constexpr std::array kHeadings = {"gRPC",   "Stream",    "C++",      "`ktd`",
                                  "Python", "HTTP JSON", "HTTP text"};
// A ratio above this is in bold.
constexpr double kAim = 2;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double Lap(const Run& run) {
  if (!run) return 0;
  const Clock::time_point start = Clock::now();
  for (int calls = 1;; ++calls) {
    run();
    if (const double seconds = SecondsSince(start); seconds >= kLapSeconds) return seconds / calls;
  }
}

std::string WithCommas(int number) {
  if (number < 1000) return absl::StrCat(number);
  return absl::StrFormat("%s,%03d", WithCommas(number / 1000), number % 1000);
}

// The manual's line for the feature of `worst`.
std::string ManualLine(const TableRow& worst, const std::vector<TableRow>& rows) {
  std::set<int> sizes;
  std::array<double, kHeadings.size()> ratios = {};
  for (const TableRow& row : rows) {
    if (row.feature != worst.feature) continue;
    sizes.insert(row.size);
    double& ratio = ratios[static_cast<size_t>(row.interface)];
    ratio = std::max(ratio, row.ratio());
  }
  std::string line = absl::StrCat("| ", worst.feature, " | ", WithCommas(*sizes.begin()));
  if (sizes.size() > 1) absl::StrAppend(&line, " to ", WithCommas(*sizes.rbegin()));
  absl::StrAppend(&line, " ", worst.unit, " |");
  for (const double ratio : ratios) {
    const char* const mark = ratio > kAim ? "**" : "";
    line += ratio > 0 ? absl::StrFormat(" %s%.1f%s |", mark, ratio, mark) : " |";
  }
  return line;
}

}  // namespace

std::map<const Run*, double> BestSeconds(const std::vector<const Run*>& runs) {
  std::map<const Run*, double> best;
  for (const Run* run : runs) best[run] = INFINITY;
  const Clock::time_point start = Clock::now();
  for (int lap = 0; lap < kLeastLaps || SecondsSince(start) < kRaceSeconds; ++lap) {
    for (const Run* run : runs) best[run] = std::min(best[run], Lap(*run));
  }
  return best;
}

void PrintTables(std::vector<TableRow> rows) {
  std::ranges::sort(rows, std::greater(), &TableRow::ratio);
  absl::PrintF("%-42s %8s  %-10s %10s %8s %13s\n", "feature", "size", "interface", "ms", "x floor",
               "x full floor");
  for (const TableRow& row : rows) {
    absl::PrintF("%-42s %8d  %-10s %10.3f %8.2f %13.2f\n", row.feature, row.size,
                 kHeadings[static_cast<size_t>(row.interface)], 1e3 * row.seconds,
                 row.seconds / row.floor, row.ratio());
  }
  absl::PrintF("\n| Feature | Sizes | %s |\n|---|---|", absl::StrJoin(kHeadings, " | "));
  for (size_t column = 0; column < kHeadings.size(); ++column) absl::PrintF("---|");
  std::set<std::string> printed;
  for (const TableRow& row : rows) {
    if (printed.insert(row.feature).second) absl::PrintF("\n%s", ManualLine(row, rows));
  }
  absl::PrintF("\n");
}

}  // namespace kerneltd
