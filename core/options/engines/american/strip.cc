#include "core/options/engines/american/strip.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "absl/container/inlined_vector.h"
#include "core/linalg/column_math.h"
#include "core/linalg/gauss_rule.h"

namespace kerneltd {
namespace {

using Spans = absl::InlinedVector<Interval, 4>;

constexpr int kMostPieceBlocks = 8;
constexpr int kMostPieceNodes = kMostPieceBlocks * kGapBlock;
// A piece that still misses after so many halvings adds what it misses to the error.
constexpr int kMostHalvings = 6;
// In evaluations of a block of kernels: what a node costs later on, and the most for one strip.
constexpr double kWorkPerNode = 8;
constexpr double kMostWork = 1e6;

const std::vector<GaussNode>& PieceRule(int blocks) {
  static const auto kRules = [] {
    std::array<std::vector<GaussNode>, kMostPieceBlocks> rules;
    for (int index = 0; index < kMostPieceBlocks; ++index) {
      rules[index] = GaussRule((index + 1) * kGapBlock);
    }
    return rules;
  }();
  return kRules[blocks - 1];
}

// Disjoint and ascending: where some kernel is farther than `tolerance` from a line.
Spans CurvedSpans(const GapSum& sum, double tolerance) {
  Spans spans;
  for (const GapBlock& block : sum.blocks) {
    for (int k = 0; k < block.count; ++k) {
      const double deviation = std::sqrt(block.variances[k]);
      const double size = std::abs(block.cash[k]) * std::max(deviation, 0.01) +
                          std::abs(block.cash[k] + block.asset_at_centre[k]);
      if (size < 0.1 * tolerance) continue;
      // Its tail is under size * exp(-z^2 / 2) / 10, and a power of two is close enough.
      const int halvings = std::max(std::ilogb(size / (10 * tolerance)) + 1, 2);
      const double reach = deviation * std::sqrt(2 * std::numbers::ln2 * halvings);
      const Interval span = {block.centres[k] - reach, block.centres[k] + reach};
      if (!spans.empty() && span.low <= spans.back().high && span.high >= spans.back().low) {
        spans.back() = Hull(spans.back(), span);
      } else {
        spans.push_back(span);
      }
    }
  }
  std::ranges::sort(spans, {}, &Interval::low);
  Spans merged;
  for (Interval span : spans) {
    span.low = std::max(span.low, kLowestCurvedLogPrice);
    if (span.width() < 0) continue;
    if (!merged.empty() && span.low <= merged.back().high) {
      merged.back() = Hull(merged.back(), span);
    } else {
      merged.push_back(span);
    }
  }
  return merged;
}

// Goes down the prices from knot to knot. The option at each knot gets the weight that makes the
// strip exact at the next.
class StripWriter {
 public:
  StripWriter(const GapSum& sum, const StripGoal& goal)
      : sum_(sum), tolerance_(goal.tolerance), noise_(goal.noise) {
    // So much variance moves the value by about the tolerance.
    const double ahead = std::max(goal.variance_ahead, 5 * tolerance_ * std::sqrt(goal.smoothness));
    deviation_ahead_ = std::sqrt(ahead);
    added_variance_ = ahead - goal.variance_ahead;
    if (added_variance_ > 0) strip_.error = tolerance_;
    // Nodes h apart miss a product of Gaussians of this width by about exp(-2 (pi width / h)^2) of
    // it, and Gauss's are up to pi / 2 times their mean distance apart.
    const double width = std::min(1 / std::sqrt(1 / ahead + 1 / goal.smoothness), 1.0);
    density_ = std::sqrt(std::max(std::log(0.2 * width / tolerance_), 4.0) / 8) / width;
    strip_.options.reserve(kMostPieceNodes);
  }

  // Far above the strike the strip leaves out this line.
  void LeaveOut(PriceLine line) { written_ = line; }

  void AddKnot(double price, double value) {
    if (price >= knot_) return;
    if (knot_ < kInfinity) Add({(value - WrittenAt(price)) / (knot_ - price), knot_});
    knot_ = price;
  }

  // Adds the options within `span`, and the knot at its top. The knot at its bottom is the
  // caller's.
  void AddCurve(Interval span) {
    // At the expiry the only curve is the payoff's kink, where the density is infinite.
    const double nodes = span.width() > 0 ? density_ * span.width() : 0;
    work_ += nodes * (static_cast<double>(sum_.blocks.size()) + kWorkPerNode);
    if (!(work_ < kMostWork && span.high < kMaxLogPrice)) {
      strip_.error = kInfinity;
      return;
    }
    const int pieces = static_cast<int>(nodes / (kMostPieceNodes - kSpareNodes)) + 1;
    Point top = PointAt(span.high);
    for (int piece = pieces - 1; piece >= 0; --piece) {
      const Point bottom = PointAt(span.low + span.width() * piece / pieces);
      AddPiece(bottom, top, nodes / pieces, 0);
      top = bottom;
    }
    if (!has_bend_) strip_.bend = span.low;
    has_bend_ = true;
  }

  void AddKnotOfSum(double log_price) {
    const Point point = PointAt(log_price);
    AddKnot(point.price, point.jet.value);
  }

  Strip Finish() && { return std::move(strip_); }

 private:
  static constexpr int kSpareNodes = 3;

  struct Point {
    double log_price;
    double price;
    Jet jet;
  };

  Point PointAt(double log_price) const {
    const double price = std::exp(log_price);
    return {log_price, price, PutValueAt(sum_, log_price, price)};
  }
  double WrittenAt(double price) const { return written_.constant + written_.slope * price; }
  void Add(const Vanilla& option) {
    written_ = written_ + PriceLine{option.weight * option.strike, -option.weight};
    strip_.options.push_back(option);
  }

  // The top's value and slope, with the piece's options, should give the bottom's value.
  void AddPiece(const Point& bottom, const Point& top, double nodes, int halvings) {
    const double length = top.log_price - bottom.log_price;
    if (!(bottom.price < top.price)) return AddKnot(top.price, top.jet.value);
    const int blocks =
        std::min(static_cast<int>((nodes + kSpareNodes) / kGapBlock) + 1, kMostPieceBlocks);
    const std::vector<GaussNode>& rule = PieceRule(blocks);
    std::array<double, kMostPieceNodes> strikes, weights;
    for (size_t node = 0; node < rule.size(); ++node) {
      strikes[node] = top.log_price - length * rule[node].place;
    }
    const std::span<double> used = std::span(strikes).first(rule.size());
    Convexities(sum_, used, std::span(weights).first(rule.size()));
    ExpEach(used, used);
    double miss = top.jet.value + top.jet.slope * (bottom.price / top.price - 1) - bottom.jet.value;
    for (size_t node = 0; node < rule.size(); ++node) {
      weights[node] *= length * rule[node].weight / strikes[node];
      miss += weights[node] * (strikes[node] - bottom.price);
    }
    // The next knot makes up for it, so it is a bump as long as the piece, which then spreads.
    miss = std::max(std::abs(miss) - noise_, 0.0) * std::min(length / deviation_ahead_ / 3, 1.0);
    if (miss > tolerance_ && halvings < kMostHalvings) {
      const Point middle = PointAt(bottom.log_price + length / 2);
      AddPiece(middle, top, 0.7 * nodes, halvings + 1);
      return AddPiece(bottom, middle, 0.7 * nodes, halvings + 1);
    }
    strip_.error = std::max(strip_.error, miss);
    AddKnot(top.price, top.jet.value);
    for (size_t node = 0; node < rule.size(); ++node) {
      Add({weights[node], strikes[node], added_variance_});
    }
  }

  const GapSum& sum_;
  const double tolerance_;
  const double noise_;
  double deviation_ahead_;
  double added_variance_;
  // Nodes in a unit of log price.
  double density_;
  Strip strip_;
  double work_ = 0;
  bool has_bend_ = false;
  // The strip so far, below its lowest strike.
  PriceLine written_;
  double knot_ = kInfinity;
};

}  // namespace

GapSum SumOfVanillas(std::span<const Vanilla> options) {
  GapSum sum = {.line = {-1, 1}};
  sum.blocks.reserve(options.size() / kGapBlock + 1);
  for (const auto [weight, strike, variance] : options) {
    if (weight == 0) continue;
    // The centres become logarithms below, a block at a time.
    sum.Add({-weight * strike, weight, weight * strike, strike, variance});
    sum.line = sum.line + PriceLine{weight * strike, -weight};
  }
  for (GapBlock& block : sum.blocks) {
    const std::span<double> centres = std::span(block.centres).first(block.count);
    LogEach(centres, centres);
    for (int k = 0; k < block.count; ++k) centres[k] += block.variances[k] / 2;
  }
  return sum;
}

Strip StripOf(const GapSum& sum, std::span<const Interval> region, PriceLine payoff,
              const StripGoal& goal) {
  const Spans curved = CurvedSpans(sum, goal.tolerance);
  StripWriter writer(sum, goal);
  const auto add_edge = [&](double log_price) {
    const double price = std::exp(log_price);
    writer.AddKnot(price, payoff.constant + payoff.slope * price);
  };
  const auto add_held = [&](Interval held) {
    for (auto span = curved.rbegin(); span != curved.rend(); ++span) {
      const Interval part = {std::max(span->low, held.low), std::min(span->high, held.high)};
      if (part.width() < 0) continue;
      writer.AddCurve(part);
      if (part.low > held.low) writer.AddKnotOfSum(part.low);
    }
  };
  double top = kInfinity;
  for (auto exercised = region.rbegin(); exercised != region.rend(); ++exercised) {
    if (exercised->high == kInfinity) {
      writer.LeaveOut(payoff);
    } else {
      add_held({exercised->high, top});
      add_edge(exercised->high);
    }
    add_edge(top = exercised->low);
  }
  if (top > -kInfinity) {
    add_held({-kInfinity, top});
    writer.AddKnot(0, sum.line.constant + 1);
  }
  Strip strip = std::move(writer).Finish();
  strip.error = std::max(strip.error, goal.tolerance);
  return strip;
}

}  // namespace kerneltd
