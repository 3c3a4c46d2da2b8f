#include "core/recorded/learners/knot_grid.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "core/kernels/tents/cell_corners.h"

namespace kerneltd {
namespace {

// A variable with more values than this is taken to be continuous.
constexpr size_t kMostLevels = 512;
// A variable gets a knot at each of its values if that is at most this many times its share.
constexpr double kLevelAllowance = 2;
// Knots beyond the record are this much farther apart each time.
constexpr double kOutwardGrowth = 2;
// As a share of the way out, so that a record's crowded end does not cost many of them.
constexpr double kLeastOutwardStep = 1.0 / 512;

// Empty if there are too many.
std::vector<double> Levels(const RecordedRows& rows, size_t axis) {
  absl::flat_hash_set<double> levels;
  for (size_t row = 0; row < rows.size(); ++row) {
    levels.insert(rows.states[axis][row]);
    if (!rows.terminal[row]) levels.insert(rows.next_states[axis][row]);
    if (levels.size() > kMostLevels) return {};
  }
  return {levels.begin(), levels.end()};
}

// Adds knots past the last one, which is at an end of the record, if `limit` lies beyond it.
void ExtendOutward(double limit, std::vector<double>& knots) {
  const double end = knots.back();
  const double direction = end > knots.front() ? 1 : -1;
  const double room = direction * (limit - end);
  double step = std::max(std::abs(end - knots[knots.size() - 2]), kLeastOutwardStep * room);
  for (double beyond = 0; beyond < room; step *= kOutwardGrowth) {
    beyond += step;
    if (end + direction * beyond != knots.back()) knots.push_back(end + direction * beyond);
  }
}

}  // namespace

KnotGrid::Places KnotGrid::PlacesOf(const Record& record) {
  Places all;
  for (size_t axis = 0; axis < record.dimensions(); ++axis) {
    std::vector<double>& places = all.emplace_back(Levels(record.rows, axis));
    if (places.empty()) {
      const Interval& side = record.box[axis];
      places.assign(record.probes[axis].begin(), record.probes[axis].end());
      const auto count = static_cast<double>(places.size());
      for (double i = 0; i < count; ++i) places.push_back(side.low + side.width() * (i / count));
      places.push_back(side.high);
    }
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    if (places.size() == 1) places.push_back(places[0] + std::max(std::abs(places[0]), 1.0));
  }
  return all;
}

KnotGrid::KnotGrid(const Places& places, const Box& span, size_t count) : knots_(places.size()) {
  std::vector<size_t> axes(places.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, {}, [&](size_t axis) { return places[axis].size(); });
  auto left = static_cast<double>(count);
  size_t centres = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::vector<double>& own = places[axes[i]];
    const double share = std::max(std::pow(left, 1.0 / static_cast<double>(axes.size() - i)), 2.0);
    const size_t wanted = static_cast<double>(own.size()) <= kLevelAllowance * share
                              ? own.size()
                              : std::lround(share);
    left /= static_cast<double>(wanted);
    std::vector<double>& knots = knots_[axes[i]];
    for (size_t k = 0; k < wanted; ++k) knots.push_back(own[k * (own.size() - 1) / (wanted - 1)]);
    for (const double limit : {span[axes[i]].high, span[axes[i]].low}) {
      ExtendOutward(limit, knots);
      std::ranges::reverse(knots);
    }
    centres *= knots.size();
  }
  features_.Resize(knots_.size(), centres);
  for (size_t centre = 0; centre < centres; ++centre) {
    for (size_t axis = knots_.size(), rest = centre; axis-- > 0; rest /= knots_[axis].size()) {
      features_[axis][centre] = knots_[axis][rest % knots_[axis].size()];
    }
  }
}

size_t KnotGrid::Below(size_t axis, double position) const {
  // Without branches, which could not be predicted.
  const std::vector<double>& knots = knots_[axis];
  size_t first = 0;
  for (size_t count = knots.size() - 1; count > 1; count -= count / 2) {
    first += knots[first + count / 2] <= position ? count / 2 : 0;
  }
  return first;
}

double KnotGrid::AddedVariance(size_t axis, double position) const {
  const double* knots = &knots_[axis][Below(axis, position)];
  return std::max((position - knots[0]) * (knots[1] - position), 0.0);
}

void KnotGrid::Link(const Columns& points, Links& links) const {
  links.per_point = size_t{1} << knots_.size();
  links.centres.assign(points.rows() * links.per_point, 0);
  links.weights.assign(points.rows() * links.per_point, 1);
  for (size_t row = 0; row < points.rows(); ++row) {
    CellCorners corners{&links.centres[row * links.per_point],
                        &links.weights[row * links.per_point]};
    for (size_t axis = 0; axis < knots_.size(); ++axis) {
      const std::vector<double>& knots = knots_[axis];
      const size_t below = Below(axis, points[axis][row]);
      const double share = (points[axis][row] - knots[below]) / (knots[below + 1] - knots[below]);
      corners.AddAxis(knots.size(), below, share > 0 ? std::min(share, 1.0) : 0);
    }
  }
}

std::vector<double> KnotGrid::Interpolate(std::span<const double> values,
                                          const Columns& points) const {
  Links links;
  Link(points, links);
  std::vector<double> results;
  for (size_t first = 0; first < values.size(); first += size()) {
    for (size_t row = 0; row < points.rows(); ++row) {
      results.push_back(links.Average(row, values.subspan(first, size())));
    }
  }
  return results;
}

}  // namespace kerneltd
