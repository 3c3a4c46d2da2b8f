#include "tests/benchmarks/interfaces/table.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "absl/strings/str_format.h"

namespace kerneltd {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLeastLaps = 3;
// Further laps are run for this long.
constexpr double kRaceSeconds = 0.5;
// A lap repeats a short call for this long, so that no single lucky call sets the figure.
constexpr double kLapSeconds = 0.002;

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

void PrintTable(std::vector<TableRow> rows) {
  std::ranges::sort(rows, {}, [](const TableRow& row) { return row.full_floor / row.seconds; });
  absl::PrintF("%-38s %8s  %-10s %10s %8s %13s\n", "feature", "size", "interface", "ms", "x floor",
               "x full floor");
  for (const TableRow& row : rows) {
    absl::PrintF("%-38s %8d  %-10s %10.3f %8.2f %13.2f\n", row.feature, row.size, row.interface,
                 1e3 * row.seconds, row.seconds / row.floor, row.seconds / row.full_floor);
  }
}

}  // namespace kerneltd
