#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/kernels/lines/gaussian_taps.h"
#include "core/kernels/lines/tap_sums.h"
#include "core/options/engines/small_basket/expectation/axis_kernels.h"
#include "core/options/engines/small_basket/expectation/expectation.h"
#include "core/support/interruption.h"

namespace kerneltd::small_basket {
namespace {

// Beyond Timeline::Reach. What a kernel loses in its tails is lost again at every date.
constexpr double kKernelMargin = 1;
constexpr size_t kLinesBetweenPolls = 1024;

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
        next_(&next),
        from_(next.lattice) {
    kernels_.reserve(lattice.axes);
    for (int axis = 0; axis <= last_; ++axis) {
      const GaussianTaps taps(law_.factor[axis][axis] * from_.inverse[axis][axis],
                              law_.reach + kKernelMargin, axis == 0 ? law_.discount : 1);
      kernels_.emplace_back(taps, lattice.counts[axis]);
    }
    margin_ = static_cast<int>(kernels_[last_].row_size());
  }

  void Run(std::span<const Line> lines, std::span<double> values) {
    // A row's own lattice reads little of a stored one.
    constexpr size_t kLeastSaving = 6;
    if (from_.size() > kLeastSaving * lattice_.size()) Narrow(lines);
    for (int axis = 0; axis < last_; ++axis) {
      slabs_[axis].spacing = from_.strides[axis] + margin_;
      slabs_[axis].sums.resize(TapRows::kMostRows * slabs_[axis].spacing + margin_);
    }
    Index summed = {-1};
    for (size_t i = 0; i < lines.size(); ++i) {
      if (i % kLinesBetweenPolls == 0 && Interrupted()) return;
      const Line& line = lines[i];
      const auto moved =
          static_cast<int>(std::ranges::mismatch(line.node, summed).in1 - line.node.begin());
      for (int axis = moved; axis < last_; ++axis) {
        if (axis > moved || line.node[axis] >= slabs_[axis].end) SumAcross(axis, line.node);
        centres_[axis] = Centre(axis, line.node);
      }
      summed = line.node;
      SumAlong(line, &values[line.offset]);
    }
  }

 private:
  // The next layer, summed over one axis and those before it, for a few neighbouring places on it.
  // Each slab has `margin_` zeros either side.
  struct Slabs {
    std::vector<double> sums;
    size_t spacing = 0;
    int begin = 0;
    int end = 0;
  };

  // Needs `centres_` on the earlier axes.
  double Centre(int axis, const Index& node) const {
    double log_price = timeline_.LogPriceAfter(date_, axis, lattice_.LogPrice(axis, node)) +
                       law_.drift[axis] - from_.origin[axis];
    for (int i = 0; i < axis; ++i) log_price -= from_.basis[axis][i] * centres_[i];
    return log_price * from_.inverse[axis][axis];
  }

  const double* SlabOf(int axis, const Index& node) const {
    const Slabs& slabs = slabs_[axis];
    return &slabs.sums[margin_ + (node[axis] - slabs.begin) * slabs.spacing];
  }

  // Goes on with only the part of the next layer that the lines read.
  void Narrow(std::span<const Line> lines) {
    Index first = from_.counts;
    Index end = {};
    for (const Line& line : lines) {
      Index node = line.node;
      for (const int place : {line.begin, line.end - 1}) {
        node[last_] = place;
        for (int axis = place == line.begin ? 0 : last_; axis <= last_; ++axis) {
          const double centre = centres_[axis] = Centre(axis, node);
          const double half_width = kernels_[axis].half_width();
          first[axis] = std::min(first[axis], static_cast<int>(centre - half_width));
          end[axis] = std::max(end[axis], static_cast<int>(centre + half_width) + 1);
        }
      }
    }
    window_ = next_->Window(first, end);
    next_ = &window_;
    from_ = window_.lattice;
  }

  // For the node's place on `axis` and the next few, which read almost the same values.
  void SumAcross(int axis, Index node) {
    constexpr int kRows = TapRows::kMostRows;
    Slabs& slabs = slabs_[axis];
    slabs.begin = node[axis];
    slabs.end = std::min(slabs.begin + kRows, lattice_.counts[axis]);
    const int rows = slabs.end - slabs.begin;
    std::array<double, kRows> centres = {};
    for (int row = 0; row < rows; ++row, ++node[axis]) centres[row] = Centre(axis, node);
    int first = 0;
    const TapRows taps = kernels_[axis].Together(slabs.begin, std::span(centres).first(rows),
                                                 from_.counts[axis], first);
    const size_t stride = from_.strides[axis];
    const double* values = axis == 0 ? next_->weights.data() : SlabOf(axis - 1, node);
    ApplyTaps(taps, values + first * stride, stride, stride, &slabs.sums[margin_], slabs.spacing);
  }

  void SumAlong(const Line& line, double* values) {
    AxisKernels& kernels = kernels_[last_];
    const double* sums = SlabOf(last_ - 1, line.node);
    const int count = from_.counts[last_];
    const double pace = lattice_.basis[last_][last_] * from_.inverse[last_][last_];
    const bool is_even = timeline_[date_].cash[last_] == 0;
    const double start = Centre(last_, line.node);
    if (is_even && std::abs(pace - 1) < AxisKernels::kSameCentre) {
      // The spacings are equal, so one kernel slides along the whole line.
      const auto [taps, first] = kernels.At(0, start);
      const auto begin = std::max<ptrdiff_t>(line.begin, -first - kernels.most());
      const auto end = std::min<ptrdiff_t>(line.end, count - first);
      if (begin >= end) return;
      return ApplyTaps({taps, static_cast<size_t>(kernels.most())}, sums + first + begin, 1,
                       end - begin, values + begin);
    }
    // As a rule, every line has the same kernels. Each is placed when the first line reaches it.
    const double second = is_even ? 0 : CentreAlong(line, 1);
    if (!(std::abs(start - placed_start_) + std::abs(second - placed_second_) <
          AxisKernels::kSameCentre)) {
      placed_start_ = start;
      placed_second_ = second;
      placed_begin_ = placed_end_ = line.begin;
      placed_.resize(lattice_.counts[last_]);
      kernels.Forget();
    }
    const auto add = [&](int place) {
      placed_[place] = kernels.At(place, is_even ? start + pace * place : CentreAlong(line, place));
      placed_[place].first = std::clamp<ptrdiff_t>(placed_[place].first, -margin_, count);
    };
    while (placed_begin_ > line.begin) add(--placed_begin_);
    while (placed_end_ < line.end) add(placed_end_++);
    ApplyPlacedTaps(std::span(placed_).subspan(line.begin, line.end - line.begin),
                    (kernels.most() + 3) / 4 * 4, sums, values + line.begin);
  }

  double CentreAlong(const Line& line, int place) const {
    Index node = line.node;
    node[last_] = place;
    return Centre(last_, node);
  }

  const Timeline& timeline_;
  const size_t date_;
  const Lattice& lattice_;
  const StepLaw law_;
  const int last_;
  // The next layer, or its window, and that one's lattice.
  const Layer* next_;
  Lattice from_;
  Layer window_;
  std::vector<AxisKernels> kernels_;
  Vector centres_ = {};
  std::array<Slabs, kMostAssets - 1> slabs_;
  int margin_ = 0;
  // The kernels along a line whose first two centres are these, from one place up to another.
  std::vector<PlacedTaps> placed_;
  double placed_start_ = NAN;
  double placed_second_ = 0;
  int placed_begin_ = 0;
  int placed_end_ = 0;
};

}  // namespace

void ExpectAtNodes(const Timeline& timeline, size_t date, const Lattice& lattice,
                   std::span<const Line> lines, const Layer& next, std::vector<double>& values) {
  values.assign(lattice.size(), 0);
  Convolution(timeline, date, lattice, next).Run(lines, values);
}

}  // namespace kerneltd::small_basket
