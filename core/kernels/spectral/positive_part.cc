#include "core/kernels/spectral/positive_part.h"

#include <algorithm>
#include <array>

#include "core/kernels/lines/kink_correction.h"
#include "core/kernels/spectral/mode_matrices.h"
#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/spectral/positive_part.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<double, kModeBlock> kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);
using Vector = hn::Vec<decltype(kTag)>;

// In squares of the spacing. So much takes two fifths off the shortest wave that the nodes hold.
constexpr double kFullBlur = 0.1;

HWY_INLINE Vector OnLine(PriceLine line, Vector spot) {
  return hn::MulAdd(hn::Set(kTag, line.slope), spot, hn::Set(kTag, line.constant));
}

// Gathers kinks, so that they are corrected many at a time.
class KinkBatch {
 public:
  KinkBatch(const double* gains, double* values) : gains_(gains), values_(values) {}

  // The gain changes sign in the middle of the stencil that starts at this node.
  void Add(size_t first, double weight) {
    const double sign = gains_[first + kNodeBeforeKink + 1] > 0 ? 1 : -1;
    weights_[count_] = weight;
    for (size_t k = 0; k < kStencilNodes; ++k)
      jumps_[k * kKinksAtOnce + count_] = sign * gains_[first + k];
    firsts_[count_++] = first;
    if (count_ == kKinksAtOnce) Flush();
  }

  void Flush() {
    CorrectKinks(count_, jumps_);
    for (size_t kink = 0; kink < count_; ++kink) {
      for (size_t k = 0; k < kStencilNodes; ++k)
        values_[firsts_[kink] + k] += weights_[kink] * jumps_[k * kKinksAtOnce + kink];
    }
    count_ = 0;
  }

 private:
  const double* gains_;
  double* values_;
  size_t count_ = 0;
  std::array<size_t, kKinksAtOnce> firsts_;
  std::array<double, kKinksAtOnce> weights_;
  Stencils jumps_ = {};
};

// weigh(row, node) is the weight of a kink just after that node.
template <typename Weigh>
HWY_INLINE void CorrectRows(std::span<const double> gains, size_t count, Weigh weigh,
                            double* values) {
  KinkBatch kinks(gains.data(), values);
  for (size_t row = 0; row * count < gains.size(); ++row) {
    for (size_t first = row * count; first < (row + 1) * count - kStencilNodes; first += kLanes) {
      const double* before = &gains[first + kNodeBeforeKink];
      const auto changes = hn::Xor(hn::Gt(hn::LoadU(kTag, before), hn::Zero(kTag)),
                                   hn::Gt(hn::LoadU(kTag, before + 1), hn::Zero(kTag)));
      if (hn::AllFalse(kTag, changes)) continue;
      for (size_t lane = 0; lane < kLanes; ++lane) {
        if ((before[lane] > 0) != (before[lane + 1] > 0))
          kinks.Add(first + lane, weigh(row, first + lane + kNodeBeforeKink));
      }
    }
  }
  kinks.Flush();
}

}  // namespace

void AddGains(std::span<const double> gains, size_t count, double weight, double* values) {
  for (size_t node = 0; node < gains.size(); ++node)
    values[node] += weight * std::max(gains[node], 0.0);
  CorrectRows(gains, count, [&](size_t, size_t) { return weight; }, values);
}

void Exercise(std::span<const double> spots, size_t count, PriceLine payoff, double weight,
              PriceLine most_premium, std::span<const double> blurs, double* values,
              std::span<double> gains) {
  for (size_t node = 0; node < spots.size(); node += kLanes) {
    const Vector spot = hn::LoadU(kTag, &spots[node]);
    const Vector holding = hn::LoadU(kTag, values + node);
    const Vector gain = hn::Sub(OnLine(payoff, spot), holding);
    const Vector premium =
        hn::Min(hn::Mul(hn::Set(kTag, weight - 1), gain), OnLine(most_premium, spot));
    const Vector added = hn::Add(hn::Max(gain, hn::Zero(kTag)), hn::Max(premium, hn::Zero(kTag)));
    hn::StoreU(gain, kTag, &gains[node]);
    hn::StoreU(hn::Add(holding, added), kTag, values + node);
  }
  const auto weigh = [&](size_t row, size_t node) {
    if (blurs.empty()) return weight;
    const double spacing = 2 * (spots[node + 1] - spots[node]) / (spots[node + 1] + spots[node]);
    return weight * std::min(1.0, blurs[row] / (kFullBlur * spacing * spacing));
  };
  CorrectRows(gains, count, weigh, values);
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(AddGains);
HWY_EXPORT(Exercise);

void AddPositivePart(std::span<const double> gains, size_t count, double weight,
                     std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(AddGains)(gains, count, weight, values.data());
}

void AddExerciseGain(std::span<const double> spots, size_t count, PriceLine payoff, double weight,
                     PriceLine most_premium, std::span<const double> blurs,
                     std::span<double> values, std::span<double> gains) {
  HWY_DYNAMIC_DISPATCH(Exercise)(spots, count, payoff, weight, most_premium, blurs, values.data(),
                                 gains);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
