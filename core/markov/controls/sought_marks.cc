#include "core/markov/controls/sought_marks.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <variant>

#include "core/formula/level_crossings.h"

namespace kerneltd {
namespace {

// Enough to show each turn of an argument that is smooth between the marks of the inner details.
constexpr int kCells = 32;
// As a share of the line: how far to look to either side of a mark.
constexpr double kBeside = 1e-10;
// A sine has a peak within a few of these steps of its argument.
constexpr double kRadians = 1;

// The points that close in on the turns of `function`, which are where a peak can hide.
RowPoints Turns(RowFunction function, const RowPoints& scan) {
  RowPoints followed = scan;
  FollowTurns(function, followed);
  RowPoints turns;
  std::ranges::set_difference(followed, scan, std::back_inserter(turns));
  return turns;
}

}  // namespace

SoughtMarks::SoughtMarks(const ExpressionGraph& graph, std::span<const Detail> details,
                         std::span<const NodeId> inputs) {
  for (const Detail& detail : details)
    details_.push_back({Program(graph, {&detail.argument, 1}, inputs), detail.shape});
}

SoughtMarks::Outcome SoughtMarks::Add(const Line& line, size_t most,
                                      std::vector<double>& marks) const {
  const auto [low, high] = line.ends;
  RowPoints scan;
  for (int cell = 0; cell <= kCells; ++cell)
    scan.push_back({0, std::lerp(low, high, static_cast<double>(cell) / kCells)});
  const auto scan_beside = [&](const RowPoints& points) {
    AddBothSides(points, kBeside * (high - low), scan);
    std::erase_if(scan, [&](const RowPoint& point) { return !line.ends.Contains(point.at); });
  };
  for (double mark : marks) {
    if (line.ends.Contains(mark)) scan_beside({{0, mark}});
  }

  Outcome outcome;
  Columns inputs;
  for (const Sought& detail : details_) {
    const auto argument = [&](const RowPoints& points) {
      inputs.Resize(line.given.count() + 1, points.size());
      for (size_t i = 0; i < line.given.count(); ++i)
        std::ranges::fill(inputs[i], line.given[i][line.row]);
      std::ranges::transform(points, inputs[line.given.count()].begin(), &RowPoint::at);
      outcome.work += (15.0 + detail.argument.size()) * (points.size() + 16);
      const Columns values = detail.argument.Run(inputs, line.scalars);
      return std::vector<double>(values[0].begin(), values[0].end());
    };
    const Bend* bend = std::get_if<Bend>(&detail.shape);
    const std::optional<RowPoints> found =
        bend && *bend != Bend::kRepeats
            ? Turns(argument, scan)
            : Resolve(argument, detail.shape, scan, {kRadians, kBeside * (high - low), most});
    outcome.complete &= found.has_value();
    if (!found) continue;
    scan_beside(*found);
    for (const RowPoint& point : *found) marks.push_back(point.at);
  }
  return outcome;
}

}  // namespace kerneltd
