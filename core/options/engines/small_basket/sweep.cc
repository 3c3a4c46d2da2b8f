#include "core/options/engines/small_basket/sweep.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/small_basket/expectation/exercise_weights.h"
#include "core/options/engines/small_basket/expectation/expectation.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd::small_basket {
namespace {

// The expiry's kinks are the sharpest, and its lattice is this much finer. By the count of assets.
constexpr std::array<double, kMostAssets + 1> kExpiryRefinement = {0, 0, 2, 1.5, 1};
// A lattice serves kernels down to this share of the deviation that it was laid out for.
constexpr double kNarrowestShare = 0.8;
// Gamma divides by a kernel's variance, so below this deviation it feels a lattice's lost corners.
constexpr double kLeastDeviationWithoutCorners = 5e-3;

// The length of each column of `basis`, in deviations of `covariance`.
Vector Spacings(const Matrix& basis, const Matrix& covariance, int axes) {
  const Matrix whitening = InverseOfLower(Cholesky(covariance, axes), axes);
  const Matrix columns = Transposed(basis);
  Vector spacings = {};
  for (int axis = 0; axis < axes; ++axis) {
    const Vector column = Times(whitening, columns[axis]);
    spacings[axis] = std::sqrt(Dot(column, column));
  }
  return spacings;
}

// The first date of the gap that holds `date`.
size_t FirstOfGap(const Timeline& timeline, size_t date) {
  while (date > 0 && !timeline[date - 1].exercisable) --date;
  return date;
}

// The axes are those of the step to `date`, for a sweep from `time`. They resolve the noise up to
// the next exercise date, and that of the gap after it, over which the value of holding on bends.
Matrix BasisOf(const Timeline& timeline, size_t date, double time, double density) {
  const int axes = timeline.assets();
  Matrix basis = timeline.LawTo(date, std::max(time, timeline.Start(date))).factor;
  const size_t exercise = timeline.NextExercise(date);
  const double since = std::max(time, timeline.Start(FirstOfGap(timeline, date)));
  const Vector before = Spacings(basis, timeline.CovarianceTo(exercise, since), axes);
  Vector after = before;
  if (exercise + 1 == timeline.size()) {
    for (double& spacing : after) spacing *= kExpiryRefinement[axes];
  } else {
    const size_t following = timeline.NextExercise(exercise + 1);
    after = Spacings(basis, timeline.CovarianceTo(following, timeline[exercise].time), axes);
  }
  for (Vector& row : basis) {
    for (int axis = 0; axis < axes; ++axis)
      row[axis] /= density * std::max(before[axis], after[axis]);
  }
  return basis;
}

// Follows the log prices from date to date.
class Cone {
 public:
  // If it `is_renewed`, prices may also start from the same box at any later time.
  Cone(const Timeline& timeline, double density, double time, const Domain& start, bool is_renewed)
      : timeline_(timeline), time_(time), start_(start), domain_(start), is_renewed_(is_renewed) {
    const size_t first = timeline.After(time);
    if (timeline[first].exercisable) return;
    // A step to another date may be too short for its lattice, and its filter then reaches as far
    // as a kernel that is two nodes wide.
    AddSquare(BasisOf(timeline, first, time, density / 2), domain_.covariance);
  }

  // Where they are on the next date, before its dividends.
  Domain Next() {
    const size_t date = timeline_.After(time_);
    const StepLaw law = timeline_.LawTo(date, time_);
    time_ = timeline_[date].time;
    AddSquare(law.factor, domain_.covariance);
    domain_.reach = timeline_.Reach(domain_.covariance);
    for (int i = 0; i < timeline_.assets(); ++i) {
      domain_.low[i] += law.drift[i];
      domain_.high[i] += law.drift[i];
    }
    Renew();
    const Domain reached = domain_;
    for (int i = 0; i < timeline_.assets(); ++i) {
      // A dividend stretches the lower tail, and the box moves as far as the tails do.
      const double tail = domain_.reach * std::sqrt(domain_.covariance[i][i]);
      const double low = timeline_.LogPriceAfter(date, i, domain_.low[i] - tail) + tail;
      const double high = timeline_.LogPriceAfter(date, i, domain_.high[i] + tail) - tail;
      domain_.low[i] = std::min({low, high, timeline_.LogPriceAfter(date, i, domain_.low[i])});
      domain_.high[i] = std::max(high, domain_.low[i]);
    }
    Renew();
    return reached;
  }

 private:
  void Renew() {
    for (int i = 0; is_renewed_ && i < timeline_.assets(); ++i) {
      domain_.low[i] = std::min(domain_.low[i], start_.low[i]);
      domain_.high[i] = std::max(domain_.high[i], start_.high[i]);
    }
  }

  const Timeline& timeline_;
  double time_;
  Domain start_;
  Domain domain_;
  bool is_renewed_;
};

// What the rows of a region read of a date's layer: those in the step before it, and those of the
// gap before, whose own sweeps start from it.
Domain DomainRead(const Timeline& timeline, double density, size_t date, const Domain& region) {
  const size_t first = FirstOfGap(timeline, date > 0 ? date - 1 : 0);
  Cone cone(timeline, density, timeline.Start(first), region, true);
  for (size_t earlier = first; earlier < date; ++earlier) cone.Next();
  Domain read = cone.Next();
  read.reach += kReadingMargin;
  return read;
}

}  // namespace

Sweep Sweep::OfRegion(const Timeline& timeline, double density, const Vector& low,
                      const Vector& high) {
  return {timeline, density, 0, {low, high}, timeline.size() - 1, true};
}

Sweep Sweep::OfRow(const Timeline& timeline, double density, double time, const Vector& log_prices,
                   size_t last) {
  return {timeline, density, time, {log_prices, log_prices}, last, false};
}

Sweep::Sweep(const Timeline& timeline, double density, double time, const Domain& start,
             size_t last, bool is_region)
    : timeline_(timeline), first_(timeline.After(time)) {
  const int axes = timeline.assets();
  Cone cone(timeline, density, time, start, is_region);
  for (size_t date = first_; date < timeline.size() && date <= last; ++date) {
    Stage stage = {BasisOf(timeline, date, time, density), cone.Next()};
    if (date == first_) {
      stage.domain.reach += kReadingMargin;
      const Matrix factor = Cholesky(stage.domain.covariance, axes);
      for (int i = 0; !is_region && i < axes; ++i) {
        stage.domain.has_corners |= factor[i][i] < kLeastDeviationWithoutCorners;
      }
    }
    const double nodes = stage.domain.CountNodes(stage.basis, axes);
    nodes_ += nodes;
    most_nodes_ = std::max(most_nodes_, nodes);
    if (is_region) {
      stage.kept = DomainRead(timeline, density, date, start);
      kept_nodes_ += std::min(nodes, stage.kept.CountNodes(stage.basis, axes));
    }
    stages_.push_back(stage);
  }
}

absl::Status Sweep::Run(const Layer* beyond,
                        absl::FunctionRef<absl::Status(size_t, const Layer&)> visit) const {
  // Every date reuses these two, because fresh pages would cost as much as the sums.
  Layer layer;
  std::vector<double> holding;
  layer.weights.reserve(static_cast<size_t>(most_nodes_));
  holding.reserve(static_cast<size_t>(most_nodes_));
  for (size_t date = first_ + stages_.size(); date-- > first_; beyond = &layer) {
    const Stage& stage = stages_[date - first_];
    const Lattice lattice = stage.domain.Cover(stage.basis, timeline_.assets());
    const std::vector<Line> lines = stage.domain.Lines(lattice);
    if (beyond != nullptr) ExpectAtNodes(timeline_, date, lattice, lines, *beyond, holding);
    layer.lattice = lattice;
    if (timeline_[date].exercisable) {
      ExerciseWeights(timeline_, date, lattice, lines, holding, layer.weights);
    } else {
      std::swap(layer.weights, holding);
    }
    if (Interrupted()) return absl::CancelledError("the sweep was interrupted");
    KTD_RETURN_IF_ERROR(visit(date, layer));
  }
  return absl::OkStatus();
}

Layer Sweep::Trim(size_t date, const Layer& layer) const {
  Vector least;
  Vector most;
  stages_[date - first_].kept.Bounds(layer.lattice.inverse, least, most);
  const Vector origin = Times(layer.lattice.inverse, layer.lattice.origin);
  Index first = {};
  Index end = {};
  for (int axis = 0; axis < layer.lattice.axes; ++axis) {
    first[axis] = static_cast<int>(least[axis] - origin[axis]);
    end[axis] = static_cast<int>(most[axis] - origin[axis]) + 2;
  }
  return layer.Window(first, end);
}

bool RegionResolves(const Timeline& timeline, double time) {
  const size_t exercise = timeline.NextExercise(timeline.After(time));
  const Vector spacings = Spacings(BasisOf(timeline, exercise, 0, 1),
                                   timeline.CovarianceTo(exercise, time), timeline.assets());
  return std::ranges::max(spacings) * kNarrowestShare < 1;
}

}  // namespace kerneltd::small_basket
