#include "core/markov/lattice/quadrature/draw_rules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/formula/quantiles.h"
#include "core/linalg/column_math.h"
#include "core/sampling/sobol_points.h"

namespace kerneltd::lattice {
namespace {

// The deviation of the wide half of a sample. It brings a five-sigma event within two.
constexpr double kWideDeviation = 2.5;
// Further out than this many panels' widths, the density falls too steeply across a whole one.
constexpr double kWholePanels = 6;

struct GaussPoint {
  double offset;
  double weight;
};
constexpr GaussPoint kTwoPoints[] = {{-std::numbers::inv_sqrt3, 1}, {std::numbers::inv_sqrt3, 1}};
constexpr GaussPoint kThreePoints[] = {{-0.7745966692414834, 5}, {0, 8}, {0.7745966692414834, 5}};

// The chance from each edge to the next, or zero from a row's last.
std::vector<double> CellChances(const RowPoints& edges) {
  // Each tail is taken from its own end, where it keeps its digits.
  std::vector<double> tails(edges.size());
  for (size_t i = 0; i < edges.size(); ++i) tails[i] = -std::abs(edges[i].at);
  NormalCdfEach(tails, tails);
  const auto starts_row = [&](size_t i) {
    return i == 0 || i == edges.size() || edges[i - 1].row != edges[i].row;
  };
  std::vector<double> chances(edges.size());
  for (size_t i = 0; i < edges.size(); ++i) {
    if (starts_row(i + 1)) continue;
    const double low = starts_row(i) ? 0 : tails[i];
    const double high = starts_row(i + 2) ? 0 : tails[i + 1];
    chances[i] = edges[i + 1].at <= 0 ? high - low : edges[i].at >= 0 ? low - high : 1 - low - high;
  }
  return chances;
}

void SetValues(const NoiseLaw& law, std::span<const double> scores, DrawRule& rule) {
  rule.values.Resize(1, scores.size());
  law.FromNormals(scores, rule.values[0]);
}

}  // namespace

DrawRule Repeated(const DrawRule& rule, size_t rows) {
  const size_t count = rule.chances.size();
  DrawRule repeated{std::vector<uint32_t>(rows * count), std::vector<double>(rows * count),
                    Columns(rule.values.count(), rows * count)};
  for (size_t row = 0, point = 0; row < rows; ++row) {
    for (size_t own = 0; own < count; ++own, ++point) {
      repeated.rows[point] = row;
      repeated.chances[point] = rule.chances[own];
      for (size_t i = 0; i < rule.values.count(); ++i)
        repeated.values[i][point] = rule.values[i][own];
    }
  }
  return repeated;
}

DrawRule ListedRule(const NoiseLaw& law, Interval reach) {
  DiscreteNoise listed = law.Between(reach);
  const size_t count = listed.values.size();
  DrawRule rule{std::vector<uint32_t>(count), std::move(listed.probabilities), Columns(1, count)};
  std::ranges::copy(listed.values, rule.values.data());
  return rule;
}

std::optional<DrawRule> CountedRule(Operation count, const Columns& parameters,
                                    const Tables& tables, Interval reach, size_t most) {
  DrawRule rule;
  std::vector<double> outcomes;
  for (uint32_t row = 0; row < parameters.rows(); ++row) {
    const CountLaw law{count, parameters[0][row], parameters[parameters.count() - 1][row], tables};
    if (!law.List(reach, most - outcomes.size(), outcomes, rule.chances)) return std::nullopt;
    rule.rows.resize(outcomes.size(), row);
  }
  rule.values.Resize(1, outcomes.size());
  std::ranges::copy(outcomes, rule.values.data());
  return rule;
}

size_t SampledPoints(int level) { return size_t{128} << (2 * std::min(level, 16)); }

DrawRule SampledRule(std::span<const NoiseLaw* const> laws, int level) {
  const size_t count = SampledPoints(level);
  DrawRule rule{std::vector<uint32_t>(count), std::vector<double>(count)};
  SobolPoints(laws.size(), RandomStream(level)).Normals(0, count, rule.values);
  double total = 0;
  for (size_t point = 0; point < count; ++point) {
    // The logarithm of the wide half's density over the law's.
    double excess = 0;
    for (size_t i = 0; i < laws.size(); ++i) {
      const double score = rule.values[i][point] *= 2 * point < count ? 1 : kWideDeviation;
      excess += score * score / 2 * (1 - 1 / (kWideDeviation * kWideDeviation)) -
                std::log(kWideDeviation);
    }
    total += rule.chances[point] = 1 / (1 + std::exp(excess));
  }
  for (double& chance : rule.chances) chance /= total;
  for (size_t i = 0; i < laws.size(); ++i) laws[i]->FromNormals(rule.values[i], rule.values[i]);
  return rule;
}

double PanelWidth(int level) { return std::pow(0.65, level); }

RowPoints PanelEdges(Interval reach, int level) {
  RowPoints edges = {{0, 0}};
  for (double end : {reach.low, reach.high}) {
    for (double score = 0; score < std::abs(end);) {
      score += PanelWidth(level) * std::min(1.0, kWholePanels / std::max(score, 1.0));
      edges.push_back({0, std::copysign(score, end)});
    }
  }
  std::ranges::sort(edges);
  return edges;
}

DrawRule MidpointRule(const NoiseLaw& law, const RowPoints& edges) {
  const std::vector<double> chances = CellChances(edges);
  DrawRule rule;
  std::vector<double> scores;
  for (size_t i = 0; i < edges.size(); ++i) {
    if (!(chances[i] > 0)) continue;
    rule.rows.push_back(edges[i].row);
    rule.chances.push_back(chances[i]);
    scores.push_back((edges[i].at + edges[i + 1].at) / 2);
  }
  SetValues(law, scores, rule);
  return rule;
}

DrawRule GaussRule(const NoiseLaw& law, const RowPoints& edges, double narrow) {
  const std::vector<double> chances = CellChances(edges);
  const auto points_in = [&](size_t cell) -> std::span<const GaussPoint> {
    if (!(chances[cell] > 0)) return {};
    if (edges[cell + 1].at - edges[cell].at < narrow) return kTwoPoints;
    return kThreePoints;
  };
  size_t count = 0;
  for (size_t cell = 0; cell < edges.size(); ++cell) count += points_in(cell).size();
  DrawRule rule{std::vector<uint32_t>(count), std::vector<double>(count)};
  std::vector<double> scores(count);
  for (size_t cell = 0, index = 0; cell < edges.size(); ++cell) {
    for (const GaussPoint& point : points_in(cell)) {
      const double half = (edges[cell + 1].at - edges[cell].at) / 2;
      const double middle = edges[cell].at + half;
      rule.rows[index] = edges[cell].row;
      scores[index] = middle + half * point.offset;
      // The logarithm of the density, over that at the middle.
      rule.chances[index] = (middle * middle - scores[index] * scores[index]) / 2;
      ++index;
    }
  }
  ExpEach(rule.chances, rule.chances);
  double* shares = rule.chances.data();
  for (size_t cell = 0; cell < edges.size(); ++cell) {
    const std::span<const GaussPoint> points = points_in(cell);
    double total = 0;
    for (size_t i = 0; i < points.size(); ++i) total += shares[i] *= points[i].weight;
    const double scale = chances[cell] / total;
    for (size_t i = 0; i < points.size(); ++i) *shares++ *= scale;
  }
  SetValues(law, scores, rule);
  return rule;
}

}  // namespace kerneltd::lattice
