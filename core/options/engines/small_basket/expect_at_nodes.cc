#include <algorithm>
#include <cmath>

#include "core/kernels/lines/gaussian_taps.h"
#include "core/options/engines/small_basket/expectation.h"
#include "core/support/interruption.h"

namespace kerneltd::small_basket {
namespace {

// Beyond Timeline::Reach. What a kernel loses in its tails is lost again at every date.
constexpr double kKernelMargin = 1;
// Kernels whose centres are this close, in nodes, share their taps.
constexpr double kSameCentre = 1e-11;

// The kernels along one axis of the next date's lattice. Their taps depend only on where between
// two nodes the centre lies, which as a rule is the same for all, or for all at one place.
class AxisKernels {
 public:
  AxisKernels(double deviation, double reach, int places)
      : deviation_(deviation), reach_(reach), by_place_(places) {}

  double half_width() const { return GaussianTaps::HalfWidth(deviation_, reach_); }

  // Returns the taps, and sets `first` to the node of the first.
  std::span<const double> At(int place, double centre, int& first) {
    const double whole = std::floor(centre);
    const double fraction = centre - whole;
    if (!by_place_[latest_].Has(fraction)) {
      latest_ = place;
      if (Kernel& kernel = by_place_[place]; !kernel.Has(fraction)) {
        kernel.fraction = fraction;
        kernel.taps.Set(fraction, deviation_, reach_);
      }
    }
    first = static_cast<int>(whole) + by_place_[latest_].taps.first();
    return by_place_[latest_].taps.taps();
  }

 private:
  struct Kernel {
    bool Has(double other) const { return std::abs(other - fraction) < kSameCentre; }

    double fraction = -1;
    GaussianTaps taps;
  };

  double deviation_;
  double reach_;
  std::vector<Kernel> by_place_;
  int latest_ = 0;
};

// Both lattices are lower triangular, so a kernel's centre on an axis depends only on the node's
// place on that axis and the earlier ones, even through a dividend. The sum over each axis is thus
// shared by all the lines that agree that far.
class Convolution {
 public:
  Convolution(const Timeline& timeline, size_t date, const Lattice& lattice, const Layer& next)
      : timeline_(timeline),
        date_(date),
        lattice_(lattice),
        law_(timeline.LawTo(date + 1, timeline[date].time)),
        last_(lattice.last_axis()),
        next_(&next) {
    Matrix covariance = {};
    AddSquare(law_.factor, covariance);
    for (int axis = 0; axis <= last_; ++axis) {
      kernels_.emplace_back(law_.factor[axis][axis] * next.lattice.inverse[axis][axis],
                            timeline.Reach(covariance) + kKernelMargin, lattice.counts[axis]);
    }
  }

  std::vector<double> Run(std::span<const Line> lines) {
    // A row's own lattice reads little of a stored one.
    constexpr size_t kLeastSaving = 2;
    if (next_->lattice.size() > kLeastSaving * lattice_.size()) Narrow(lines);
    const Lattice& from = next_->lattice;
    margin_ = static_cast<int>(2 * kernels_[last_].half_width()) + 2;
    for (int axis = 0; axis < last_; ++axis) sums_[axis].resize(from.strides[axis] + 2 * margin_);

    std::vector<double> values(lattice_.size());
    Index summed = {-1};
    for (const Line& line : lines) {
      const auto axis =
          static_cast<int>(std::ranges::mismatch(line.node, summed).in1 - line.node.begin());
      if (axis == 0 && Interrupted()) break;
      for (int later = axis; later < last_; ++later) SumAcross(later, line.node);
      summed = line.node;
      SumAlong(line, values.data() + line.offset);
    }
    return values;
  }

 private:
  // Needs the centres on the earlier axes.
  double Centre(int axis, const Index& node) {
    const Lattice& from = next_->lattice;
    double log_price = timeline_.LogPriceAfter(date_, axis, lattice_.LogPrice(axis, node)) +
                       law_.drift[axis] - from.origin[axis];
    for (int i = 0; i < axis; ++i) log_price -= from.basis[axis][i] * centres_[i];
    return centres_[axis] = log_price * from.inverse[axis][axis];
  }

  // Goes on with only the part of the next layer that the lines read.
  void Narrow(std::span<const Line> lines) {
    Index first = next_->lattice.counts;
    Index end = {};
    for (const Line& line : lines) {
      Index node = line.node;
      for (const int place : {line.begin, line.end - 1}) {
        node[last_] = place;
        for (int axis = place == line.begin ? 0 : last_; axis <= last_; ++axis) {
          const double centre = Centre(axis, node);
          const double half_width = kernels_[axis].half_width();
          first[axis] = std::min(first[axis], static_cast<int>(centre - half_width));
          end[axis] = std::max(end[axis], static_cast<int>(centre + half_width) + 1);
        }
      }
    }
    window_ = next_->Window(first, end);
    next_ = &window_;
  }

  void SumAcross(int axis, const Index& node) {
    const Lattice& from = next_->lattice;
    const size_t stride = from.strides[axis];
    int first = 0;
    const std::span<const double> taps = kernels_[axis].At(node[axis], Centre(axis, node), first);
    const int begin = std::max(first, 0);
    const int end = std::min(first + static_cast<int>(taps.size()), from.counts[axis]);
    const std::span<double> sums = std::span(sums_[axis]).subspan(margin_, stride);
    if (begin >= end) return std::fill(sums.begin(), sums.end(), 0.0);
    const double* values = axis == 0 ? next_->weights.data() : sums_[axis - 1].data() + margin_;
    ApplyTaps(taps.subspan(begin - first, end - begin), values + begin * stride, stride, sums);
  }

  void SumAlong(const Line& line, double* values) {
    const double* sums = sums_[last_ - 1].data() + margin_;
    const int count = next_->lattice.counts[last_];
    const double pace = lattice_.basis[last_][last_] * next_->lattice.inverse[last_][last_];
    const bool is_even = timeline_[date_].cash[last_] == 0;
    // If the spacings are equal, one kernel slides along the whole line.
    const int run = is_even && std::abs(pace - 1) < kSameCentre ? line.end - line.begin : 1;
    Index node = line.node;
    const double start = Centre(last_, node);
    for (int& place = node[last_] = line.begin; place < line.end; place += run) {
      int first = 0;
      const std::span<const double> taps =
          kernels_[last_].At(place, is_even ? start + pace * place : Centre(last_, node), first);
      const int begin = std::max(0, -first - static_cast<int>(taps.size()));
      const int end = std::min(run, count - first);
      if (begin >= end) continue;
      if (run == 1) {
        values[place] = ApplyTaps(taps, sums + first);
      } else {
        ApplyTaps(taps, sums + first + begin, 1, {values + place + begin, values + place + end});
      }
    }
    for (int place = line.begin; place < line.end; ++place) values[place] *= law_.discount;
  }

  const Timeline& timeline_;
  const size_t date_;
  const Lattice& lattice_;
  const StepLaw law_;
  const int last_;
  const Layer* next_;
  Layer window_;
  std::vector<AxisKernels> kernels_;
  Vector centres_ = {};
  // The next layer, summed over each axis and those before it, with `margin_` zeros either side.
  std::array<std::vector<double>, kMostAssets> sums_;
  int margin_ = 0;
};

}  // namespace

std::vector<double> ExpectAtNodes(const Timeline& timeline, size_t date, const Lattice& lattice,
                                  std::span<const Line> lines, const Layer& next) {
  return Convolution(timeline, date, lattice, next).Run(lines);
}

}  // namespace kerneltd::small_basket
