#include "core/recorded/learners/regression_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/recorded/learners/moments.h"
#include "core/support/interruption.h"
#include "core/support/interval.h"

namespace kerneltd {
namespace {

// A part may be cut at these ranks among 64 of its rows. They crowd at the ends, where limits bite.
constexpr size_t kRankedRows = 64;
constexpr std::array<size_t, 11> kCutRanks = {1, 4, 10, 17, 24, 31, 38, 45, 52, 58, 62};
constexpr size_t kBins = kCutRanks.size() + 1;
// Of a target's deviation. A closer fit is of no use.
constexpr double kCloseEnough = 3e-4;
// A term is dropped unless it explains this many times the variance of the residuals, or the
// logarithm of the rows if that is more, as in Schwarz's criterion.
constexpr double kLeastTermGain = 5;
// A cut that is clear in this many of a part's rows is made without looking at the rest.
constexpr size_t kGlanceRows = 1024;
constexpr double kClearGain = 10;
// Bounds the time, since cuts near an end shed few rows.
constexpr int kDeepest = 48;
// Away from its rows, a part may correct its parent by this many times what it does among them.
constexpr double kTrustedCorrection = 16;
// How far a fit's bends are used, in halves of its range from the middle.
constexpr double kBendingReach = 3;
// A vertex farther out than this is taken for a curve that levels off, and not for a peak.
constexpr double kOuterVertex = 0.5;
constexpr size_t kRowsPerPoll = 1 << 14;

double Along(std::span<const double> direction, const double* point) {
  return std::inner_product(direction.begin(), direction.end(), point, 0.0);
}

Moments Fitted(Moments moments) {
  moments.Fit();
  return moments;
}

}  // namespace

class RegressionTree::Grower {
 public:
  Grower(const Columns& inputs, const Columns& targets, std::span<const size_t> rows, int degree,
         std::span<const double> weights, RegressionTree& tree)
      : tree_(tree),
        inputs_(inputs.count()),
        width_(inputs_ + targets.count()),
        whole_(TrendTermCount(degree, inputs_), targets.count()),
        sides_(2, whole_),
        terms_(whole_.regressors() + targets.count(), 1),
        cuts_(inputs_ + (degree > 0 && inputs_ > 1 ? 1 : 0),
              {.direction = std::vector<double>(inputs_), .bins = std::vector(kBins, whole_)}) {
    for (size_t input = 0; input < inputs_; ++input) cuts_[input].direction[input] = 1;
    table_.reserve(rows.size() * (width_ + 1));
    Moments spread(1, targets.count());
    for (const size_t row : rows) {
      for (size_t k = 0; k < inputs_; ++k) table_.push_back(inputs[k][row]);
      for (size_t k = 0; k < targets.count(); ++k) {
        table_.push_back(targets[k][row]);
        terms_[1 + k] = targets[k][row] - targets[k][rows[0]];
      }
      table_.push_back(weights.empty() ? 1 : weights[row]);
      spread.Add(terms_, table_.back());
    }
    spread.Fit();
    for (size_t k = 0; k < targets.count(); ++k) {
      floors_.push_back(kCloseEnough * kCloseEnough * spread.ResidualSquares(k) / spread.count());
    }
    // Chance alone exceeds this in a few parts of a hundred, and ever fewer as the rows grow.
    const auto freedom = static_cast<double>(whole_.regressors());
    least_gain_ = freedom + 2 * std::sqrt(2 * freedom) +
                  2 * std::log(kCutRanks.size() * cuts_.size() * targets.count()) +
                  std::log(rows.size()) / 2;
  }

  // Makes `node` of the table's rows from `first` to before `last`.
  void Grow(uint32_t node, size_t first, size_t last, int depth) {
    std::optional<Cut> cut;
    if (const size_t stride = (last - first) / kGlanceRows; stride > 1 && depth < kDeepest) {
      Count(first, last, stride);
      cut = BestCut(kClearGain * least_gain_);
    }
    if (!cut) {
      Count(first, last, 1);
      cut = BestCut(least_gain_);
    }
    tree_.nodes_[node].fit = Fit(first);
    Compare(tree_.nodes_[node], first, last);
    if (!cut || depth == kDeepest || Interrupted()) {
      tree_.nodes_[node].leaf = tree_.leaf_count_++;
      return;
    }
    const size_t middle = Partition(first, last, *cut);
    const uint32_t child = tree_.nodes_[node].child = static_cast<uint32_t>(tree_.nodes_.size());
    tree_.nodes_[node].cut = *std::move(cut);
    tree_.nodes_.resize(child + 2, {.parent = node});
    Grow(child, first, middle, depth + 1);
    Grow(child + 1, middle, last, depth + 1);
  }

 private:
  // The places to cut across one direction, and the rows between them.
  struct Cuts {
    std::vector<double> direction;
    std::array<double, kCutRanks.size()> thresholds;
    std::vector<Moments> bins;
  };

  double* Row(size_t row) { return table_.data() + row * (width_ + 1); }
  double Weight(size_t row) { return Row(row)[width_]; }

  // Of `row`, with its targets measured from those of `first`.
  void SetTerms(size_t row, size_t first, size_t regressors) {
    frame_.Terms({Row(row), inputs_}, {terms_.data(), regressors});
    for (size_t k = inputs_; k < width_; ++k) {
      terms_[regressors + k - inputs_] = Row(row)[k] - Row(first)[k];
    }
  }

  void Frame(size_t first, size_t last, size_t stride) {
    frame_ = {};
    for (size_t k = 0; k < inputs_; ++k) {
      Interval range{kInfinity, -kInfinity};
      for (size_t row = first; row < last; row += stride) {
        range = Hull(range, {Row(row)[k], Row(row)[k]});
      }
      frame_.middle.push_back(range.low + range.width() / 2);
      frame_.bending.push_back({-kBendingReach, kBendingReach});
      frame_.inverse_reach.push_back(std::isnormal(range.width()) ? 2 / range.width() : 0);
    }
  }

  // A limit on a sum of inputs, such as stock plus orders, makes a kink across the gradient.
  std::vector<double> Gradient(size_t first, size_t last, size_t stride) {
    Moments line(1 + inputs_, width_ - inputs_);
    for (size_t row = first; row < last; row += stride) {
      SetTerms(row, first, line.regressors());
      line.Add(terms_, Weight(row));
    }
    const std::vector<double> slopes = Fitted(line).Coefficients(0);
    std::vector<double> gradient;
    for (size_t k = 0; k < inputs_; ++k) {
      gradient.push_back(slopes[1 + k] * frame_.inverse_reach[k]);
    }
    return gradient;
  }

  void Count(size_t first, size_t last, size_t stride) {
    Frame(first, last, stride);
    if (cuts_.size() > inputs_) cuts_.back().direction = Gradient(first, last, stride);
    const size_t ranked = std::min(kRankedRows, last - first);
    for (Cuts& cuts : cuts_) {
      std::array<double, kRankedRows> sorted;
      for (size_t i = 0; i < ranked; ++i) {
        sorted[i] = Along(cuts.direction, Row(first + i * (last - first) / ranked));
        if (std::isnan(sorted[i])) sorted[i] = kInfinity;
      }
      std::sort(sorted.begin(), sorted.begin() + ranked);
      for (size_t i = 0; i < kCutRanks.size(); ++i) {
        cuts.thresholds[i] = sorted[kCutRanks[i] * ranked / kRankedRows];
      }
      for (Moments& bin : cuts.bins) bin.Clear();
    }
    for (size_t row = first; row < last; row += stride) {
      SetTerms(row, first, whole_.regressors());
      for (Cuts& cuts : cuts_) {
        const double value = Along(cuts.direction, Row(row));
        size_t bin = 0;
        for (const double threshold : cuts.thresholds) bin += value > threshold ? 1 : 0;
        cuts.bins[bin].Add(terms_, Weight(row));
      }
      if ((row - first + 1) % kRowsPerPoll == 0 && Interrupted()) break;
    }
    whole_.Clear();
    for (const Moments& bin : cuts_[0].bins) whole_.Merge(bin);
  }

  std::optional<Cut> BestCut(double least_gain) {
    const double fewest_rows = 2.0 * static_cast<double>(whole_.regressors()) + 1;
    if (whole_.count() < 2 * fewest_rows) return std::nullopt;
    const Moments fitted = Fitted(whole_);
    std::optional<Cut> best;
    Moments below = whole_;
    for (const Cuts& cuts : cuts_) {
      below.Clear();
      for (size_t bin = 0; bin + 1 < kBins; ++bin) {
        if (cuts.bins[bin].count() == 0) continue;
        below.Merge(cuts.bins[bin]);
        if (std::min(below.count(), whole_.count() - below.count()) < fewest_rows) continue;
        sides_[0] = below;
        sides_[1] = whole_;
        sides_[1].Merge(below, -1);
        for (Moments& side : sides_) side.Fit();
        if (const double gain = SplittingGain(fitted, sides_, floors_); gain > least_gain) {
          least_gain = gain;
          best = {.direction = cuts.direction, .threshold = cuts.thresholds[bin]};
        }
      }
    }
    return best;
  }

  // Returns where the rows above the threshold start, and moves it halfway to the least of them.
  size_t Partition(size_t first, size_t last, Cut& cut) {
    double least_above = kInfinity;
    for (size_t row = first; row < last; ++row) {
      if (const double value = Along(cut.direction, Row(row)); value > cut.threshold) {
        least_above = std::min(least_above, value);
      } else {
        if (row != first) std::swap_ranges(Row(row), Row(row + 1), Row(first));
        ++first;
      }
    }
    const double halfway = (cut.threshold + least_above) / 2;
    if (halfway < least_above) cut.threshold = halfway;
    return first;
  }

  // Of the rows last counted, without the terms that they do not support.
  Polynomial Fit(size_t first) {
    const size_t regressors = whole_.regressors();
    double squares = Fitted(whole_).ResidualSquares(0);
    const double variance =
        squares / std::max(whole_.count() - static_cast<double>(regressors), 1.0);
    const double least_gain = std::max(kLeastTermGain, std::log(whole_.count()));
    for (size_t term = regressors - 1; term > 0; --term) {
      Moments& without = sides_[0] = whole_;
      without.Drop(term);
      without.Fit();
      const bool supported = whole_.count() > 2 * static_cast<double>(term);
      if (supported && without.ResidualSquares(0) > squares + least_gain * variance) continue;
      squares = without.ResidualSquares(0);
      whole_.Drop(term);
    }
    frame_.coefficients = Fitted(whole_).Coefficients(0);
    frame_.coefficients[0] += Row(first)[inputs_];
    StopTurns();
    return std::move(frame_);
  }

  // A parabola that levels off toward an end of its rows would turn back beyond it, which they do
  // not show. It goes on straight from there instead.
  void StopTurns() {
    const std::vector<double>& coefficients = frame_.coefficients;
    for (size_t k = 0, square = 1 + inputs_; square < coefficients.size();
         square += inputs_ - k++) {
      const double vertex = -coefficients[1 + k] / (2 * coefficients[square]);
      if (vertex > kOuterVertex) frame_.bending[k].high = 1;
      if (vertex < -kOuterVertex) frame_.bending[k].low = -1;
    }
  }

  // Sets what `node` keeps of its fit at its rows, from a few of them.
  void Compare(Node& node, size_t first, size_t last) {
    node.values = {kInfinity, -kInfinity};
    for (size_t row = first; row < last; row += (last - first) / kRankedRows + 1) {
      const std::span<const double> point(Row(row), inputs_);
      const double value = node.fit.At(point);
      node.values = Hull(node.values, {value, value});
      node.correction =
          std::max(node.correction, std::abs(value - tree_.nodes_[node.parent].fit.At(point)));
    }
  }

  RegressionTree& tree_;
  size_t inputs_;
  size_t width_;
  // Row after row: the inputs, the targets, and then the weight.
  std::vector<double> table_;
  // Of the rows last counted.
  Polynomial frame_;
  Moments whole_;
  std::vector<Moments> sides_;
  std::vector<double> terms_;
  // Across each input, and then across the gradient.
  std::vector<Cuts> cuts_;
  // The least variance that each target's residuals are taken to have.
  std::vector<double> floors_;
  double least_gain_ = 0;
};

RegressionTree::Point RegressionTree::RowOf(const Columns& points, size_t row) {
  Point point(points.count());
  for (size_t k = 0; k < point.size(); ++k) point[k] = points[k][row];
  return point;
}

RegressionTree::RegressionTree(const Columns& inputs, const Columns& targets,
                               std::span<const size_t> rows, int degree,
                               std::span<const double> weights)
    : nodes_(1) {
  if (rows.empty()) {
    nodes_[0].fit.coefficients = {0};
    leaf_count_ = 1;
  } else {
    Grower(inputs, targets, rows, degree, weights, *this).Grow(0, 0, rows.size(), 0);
  }
}

const RegressionTree::Node& RegressionTree::Find(const Point& point) const {
  const Node* node = nodes_.data();
  while (node->child != 0) {
    const bool above = Along(node->cut.direction, point.data()) > node->cut.threshold;
    node = &nodes_[node->child + (above ? 1 : 0)];
  }
  return *node;
}

double RegressionTree::Predict(const Point& point) const { return Predict(Find(point), point); }

double RegressionTree::Predict(const Node& node, const Point& point) const {
  const double own = node.fit.At(point);
  if (&node == nodes_.data() || node.values.Contains(own)) return own;
  const double around = Predict(nodes_[node.parent], point);
  const double most = kTrustedCorrection * node.correction;
  return std::clamp(own, around - most, around + most);
}

double RegressionTree::Polynomial::At(std::span<const double> point) const {
  absl::InlinedVector<double, 16> terms(coefficients.size());
  Terms(point, terms);
  return std::inner_product(terms.begin(), terms.end(), coefficients.begin(), 0.0);
}

void RegressionTree::Polynomial::Terms(std::span<const double> point,
                                       std::span<double> terms) const {
  terms[0] = 1;
  if (terms.size() == 1) return;
  const size_t size = point.size();
  for (size_t i = 0; i < size; ++i) terms[1 + i] = (point[i] - middle[i]) * inverse_reach[i];
  for (size_t i = 1, term = 1 + size; term < terms.size(); ++i) {
    const double bent = Bent(i - 1, terms[i]);
    for (size_t j = i; j <= size; ++j) {
      const double other = Bent(j - 1, terms[j]);
      terms[term++] = bent * terms[j] + (terms[i] - bent) * other;
    }
  }
}

}  // namespace kerneltd
