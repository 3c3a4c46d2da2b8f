#include "core/markov/lattice/nodes/domain.h"

#include <algorithm>
#include <cmath>

#include "core/markov/lattice/analysis/input_sample.h"

namespace kerneltd::lattice {
namespace {

constexpr size_t kSampleSize = 384;
// Extremes are mostly reached from the corners, under extreme draws.
constexpr double kAtEnds = 0.6;
// In widths of the box.
constexpr double kLeastMargin = 0.4;
// Far from the box a continuous axis costs only the logarithm of its length, so it grows faster.
constexpr double kFarMargin = 3;
constexpr int kShrinkingSteps = 4;

class Widener {
 public:
  explicit Widener(const Analysis& analysis) : analysis_(analysis), formulas_(analysis.formulas) {
    std::vector<NodeId> outputs = formulas_.next();
    outputs.push_back(formulas_.goes_on());
    program_ = Program(formulas_.graph(), outputs, formulas_.inputs());
  }

  // The hull of `kept` and of where a step leads from `from`.
  Box Image(const Box& from, Box kept) const {
    const size_t count = std::max(kSampleSize, 4 * analysis_.programs().actions.size());
    const Columns next =
        program_.Run(SampleInputs(formulas_, from, {count, kAtEnds, analysis_.reaches}));
    for (size_t variable = 0; variable < kept.size(); ++variable) {
      for (size_t row = 0; row < count; ++row) {
        const double value = next[variable][row];
        if (!(std::abs(next[kept.size()][row]) > 0) || !std::isfinite(value)) continue;
        // Zero is no nearer to any domain of a proportional variable than to another.
        if (value == 0 && analysis_.scales[variable].proportional()) continue;
        kept[variable] = Hull(kept[variable], {value, value});
      }
    }
    return kept;
  }

  Ends Leaks(const Box& range) const {
    const Box image = Image(range, range);
    Ends ends = 0;
    for (size_t variable = 0; variable < range.size(); ++variable) {
      ends |= EndPassed(variable, range[variable], image[variable].low) |
              EndPassed(variable, range[variable], image[variable].high);
    }
    return ends;
  }

  // The furthest that each end may move.
  Box Ceiling(const Box& range, const Box& wanted) const {
    Box ceiling = Image(range, wanted);
    for (size_t variable = 0; variable < range.size(); ++variable) {
      const Scale& scale = analysis_.scales[variable];
      const bool whole = IsWhole(variable);
      const auto further = [&](double margin) {
        return std::max(kLeastMargin, margin * (margin > kFarMargin && !whole ? 3 : 2));
      };
      const double top = scale.box().high;
      const Interval doubled{
          scale.AtWidths(-further(-scale.Widths(range[variable].low))),
          scale.AtWidths(top + further(scale.Widths(range[variable].high) - top))};
      const auto [low, high] = Hull(ceiling[variable], doubled);
      const double most = whole ? kMaxIntegerSize : kMaxStateSize;
      const double least = std::isinf(scale.Widths(0)) ? 1 / kMaxStateSize : -most;
      ceiling[variable] = Hull(range[variable], {std::max(whole ? std::floor(low) : low, least),
                                                 std::min(whole ? std::ceil(high) : high, most)});
    }
    // A variable that cannot change sign may seem to, from the other side.
    for (size_t variable = 0; variable < range.size(); ++variable) {
      if (range[variable].low < 0 || ceiling[variable].low >= 0) continue;
      Box positive = ceiling;
      positive[variable].low = 0;
      if (Image(positive, positive)[variable].low == 0) ceiling = positive;
    }
    return ceiling;
  }

  // Draws the ends that are not `pinned` back toward `needed`, as far as steps within allow.
  Box Shrink(Box wide, const Box& needed, Ends pinned) const {
    for (int step = 0; step < kShrinkingSteps; ++step) {
      const Box image = Image(wide, needed);
      const Box before = wide;
      for (size_t variable = 0; variable < wide.size(); ++variable) {
        auto [low, high] = image[variable];
        if (IsWhole(variable)) std::tie(low, high) = std::pair(std::round(low), std::round(high));
        Interval& own = wide[variable];
        if ((pinned & LowEnd(variable)) == 0) own.low = std::max(own.low, low);
        if ((pinned & HighEnd(variable)) == 0) own.high = std::min(own.high, high);
      }
      if (wide == before) break;
    }
    return wide;
  }

 private:
  bool IsWhole(size_t variable) const { return analysis_.spec().state[variable].integer; }

  const Analysis& analysis_;
  const Formulas& formulas_;
  Program program_;
};

}  // namespace

Ends EndPassed(size_t variable, Interval range, double value) {
  if (range.Contains(value)) return 0;
  const double end = value < range.low ? range.low : range.high;
  const double rounding = 1e-12 * std::abs(end) + (end == 0 ? 1e-14 * range.width() : 0);
  if (!(std::abs(value - end) > rounding)) return 0;
  return value < range.low ? LowEnd(variable) : HighEnd(variable);
}

Domain Widen(const Analysis& analysis, const Box& range, Ends leaks, const Box& wanted) {
  const Widener widener(analysis);
  Domain domain{range, widener.Leaks(range)};
  const Ends unseen = leaks & ~domain.open;
  Ends pinned = unseen;
  Ends moved = domain.open | pinned;
  if (moved == 0) return domain;
  const Box ceiling = widener.Ceiling(range, wanted);
  const Box needed = widener.Image(range, range);
  while (true) {
    for (size_t variable = 0; variable < range.size(); ++variable) {
      if ((moved & LowEnd(variable)) != 0) domain.range[variable].low = ceiling[variable].low;
      if ((moved & HighEnd(variable)) != 0) domain.range[variable].high = ceiling[variable].high;
    }
    domain.range = widener.Shrink(domain.range, needed, pinned);
    domain.open = widener.Leaks(domain.range) | unseen;
    if ((domain.open & ~pinned) == 0) break;
    // An end is drawn back only to where it holds. And moving one may open another.
    pinned |= domain.open & moved;
    moved |= domain.open;
  }
  return domain;
}

}  // namespace kerneltd::lattice
