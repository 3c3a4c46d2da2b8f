#include "core/formula/level_crossings.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "core/support/sort_unique.h"

namespace kerneltd {
namespace {

// Each step to a parabola's vertex gains about half as many digits again.
constexpr int kVertexSteps = 6;
// A search ends at this share of the size of its first two points.
constexpr double kPrecision = 4e-16;

// Dekker's search for one crossing: secants, kept within a bracket that halves if they stall.
class Search {
 public:
  // `low_gap` and `high_gap` are the function less the level, and have opposite signs.
  Search(uint32_t row, double level, double low, double low_gap, double high, double high_gap)
      : row_(row),
        level_(level),
        precision_(kPrecision * std::max(std::abs(low), std::abs(high))),
        best_{low, low_gap},
        across_{high, high_gap} {
    if (std::abs(high_gap) < std::abs(low_gap)) std::swap(best_, across_);
    last_ = across_;
  }

  bool done() const { return best_.gap == 0 || std::abs(across_.at - best_.at) <= 2 * precision_; }
  RowPoint best() const { return {row_, best_.at}; }

  RowPoint Next() const {
    const double half = (across_.at - best_.at) / 2;
    const double step = best_.gap * (best_.at - last_.at) / (last_.gap - best_.gap);
    if (stalled_ || !(step / half >= 0 && step / half <= 1)) return {row_, best_.at + half};
    return {row_, best_.at + std::copysign(std::max(std::abs(step), precision_), half)};
  }

  void Update(double at, double value) {
    // A point with no value counts as being across.
    const Sample sample{at, std::isnan(value) ? across_.gap : value - level_};
    stalled_ = !stalled_ && !(std::abs(sample.gap) < std::abs(best_.gap) / 2);
    last_ = best_;
    if ((sample.gap > 0) != (best_.gap > 0)) across_ = best_;
    best_ = sample;
    if (std::abs(across_.gap) >= std::abs(best_.gap)) return;
    std::swap(best_, across_);
    last_ = across_;
  }

 private:
  struct Sample {
    double at = 0;
    double gap = 0;
  };

  uint32_t row_;
  double level_;
  double precision_;
  Sample best_;
  Sample across_;
  Sample last_;
  bool stalled_ = false;
};

// The vertex of the parabola through each peak or trough and its neighbours.
RowPoints Vertices(const RowPoints& scan, std::span<const double> values) {
  RowPoints vertices;
  for (size_t i = 1; i + 1 < scan.size(); ++i) {
    const double rise = values[i] - values[i - 1];
    const double next_rise = values[i + 1] - values[i];
    // A peak halfway between two points gives them equal values.
    const double fall =
        next_rise == 0 && i + 2 < scan.size() ? values[i + 2] - values[i] : next_rise;
    if (!(rise * fall < 0) || scan[i - 1].row != scan[i + 1].row) continue;
    const double before = scan[i].at - scan[i - 1].at;
    const double after = scan[i + 1].at - scan[i].at;
    const double shift = (rise * after * after + next_rise * before * before) /
                         (2 * (rise * after - next_rise * before));
    if (std::abs(shift) > 1e-9 * (before + after) && -before < shift && shift < after) {
      vertices.push_back({scan[i].row, scan[i].at + shift});
    }
  }
  SortUnique(vertices);
  return vertices;
}

// Calls `visit` with the levels from `low` to `high`, while it returns true.
template <typename Visit>
bool ForLevels(const Levels& levels, double low, double high, Visit visit) {
  if (const std::optional<double> offset = levels.whole_numbers_plus) {
    for (double level = std::ceil(low - *offset) + *offset; level <= high; ++level) {
      if (!visit(level)) return false;
    }
    return true;
  }
  auto level = std::ranges::lower_bound(levels.listed, low);
  while (level != levels.listed.end() && *level <= high) {
    if (!visit(*level++)) return false;
  }
  return true;
}

bool Changes(const RowPoints& scan, std::span<const double> values, size_t i) {
  return scan[i - 1].row == scan[i].row && (values[i - 1] < values[i] || values[i - 1] > values[i]);
}

}  // namespace

std::vector<double> FollowTurns(RowFunction function, RowPoints& scan) {
  std::vector<double> values = function(scan);
  for (int step = 0; step < kVertexSteps; ++step) {
    const RowPoints vertices = Vertices(scan, values);
    if (vertices.empty()) break;
    MergePoints(vertices, scan);
    values = function(scan);
  }
  return values;
}

std::optional<RowPoints> FindCrossings(RowFunction function, RowPoints scan, const Levels& levels,
                                       size_t most) {
  std::vector<double> values = FollowTurns(function, scan);
  std::vector<Search> searches;
  for (size_t i = 1; i < scan.size(); ++i) {
    if (!Changes(scan, values, i)) continue;
    const auto [low, high] = std::minmax(values[i - 1], values[i]);
    const bool few = ForLevels(levels, low, high, [&](double level) {
      searches.emplace_back(scan[i].row, level, scan[i - 1].at, values[i - 1] - level, scan[i].at,
                            values[i] - level);
      return searches.size() <= most;
    });
    if (!few) return std::nullopt;
  }

  RowPoints crossings;
  for (RowPoints trials; !searches.empty(); trials.clear()) {
    std::erase_if(searches, [&](const Search& search) {
      if (search.done()) crossings.push_back(search.best());
      return search.done();
    });
    for (const Search& search : searches) trials.push_back(search.Next());
    values = function(trials);
    for (size_t i = 0; i < searches.size(); ++i) searches[i].Update(trials[i].at, values[i]);
  }
  SortUnique(crossings);
  return crossings;
}

RowPoints EstimateCrossings(const RowPoints& scan, std::span<const double> values,
                            std::span<const double> levels) {
  RowPoints crossings;
  for (size_t i = 1; i < scan.size(); ++i) {
    if (!Changes(scan, values, i)) continue;
    const double slope = (scan[i].at - scan[i - 1].at) / (values[i] - values[i - 1]);
    const auto [low, high] = std::minmax(values[i - 1], values[i]);
    const ptrdiff_t first = std::ssize(crossings);
    ForLevels({levels}, low, high, [&](double level) {
      const double at = scan[i - 1].at + (level - values[i - 1]) * slope;
      if (at > scan[i - 1].at && at < scan[i].at) crossings.push_back({scan[i].row, at});
      return true;
    });
    if (slope < 0) std::reverse(crossings.begin() + first, crossings.end());
  }
  return crossings;
}

RowPoints ForEachRow(const RowPoints& points, size_t rows) {
  RowPoints repeated(rows * points.size());
  auto next = repeated.begin();
  for (uint32_t row = 0; row < rows; ++row) {
    for (const RowPoint& point : points) *next++ = {row, point.at};
  }
  return repeated;
}

void MergePoints(const RowPoints& more, RowPoints& points) {
  if (more.empty()) return;
  RowPoints merged(points.size() + more.size());
  std::merge(points.begin(), points.end(), more.begin(), more.end(), merged.begin(),
             [](const RowPoint& left, const RowPoint& right) {
               return left.row != right.row ? left.row < right.row : left.at < right.at;
             });
  merged.erase(std::unique(merged.begin(), merged.end()), merged.end());
  points = std::move(merged);
}

void AddBothSides(const RowPoints& crossings, double gap, RowPoints& scan) {
  RowPoints sides;
  for (const auto& [row, at] : crossings) {
    for (double side : {-gap, 0.0, gap}) sides.push_back({row, at + side});
  }
  if (!std::ranges::is_sorted(sides)) std::ranges::sort(sides);
  MergePoints(sides, scan);
}

}  // namespace kerneltd
