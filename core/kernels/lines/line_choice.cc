#include "core/kernels/lines/line_choice.h"

#include <algorithm>
#include <cstddef>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/lines/line_choice.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// The last vector is moved back if it would pass the end.
template <class D>
HWY_INLINE void ChooseEach(D d, const LineChoice choice, std::span<const double> shape,
                           const double* rivals, double* values, uint8_t* labels) {
  const hn::Rebind<int32_t, D> words;
  const hn::Rebind<uint8_t, D> bytes;
  const auto constant = hn::Set(d, choice.constant);
  for (size_t start = 0; start < shape.size(); start += hn::Lanes(d)) {
    const size_t i = std::min(start, shape.size() - hn::Lanes(d));
    const auto ramp =
        hn::MulAdd(hn::Set(d, choice.slope), hn::LoadU(d, &shape[i]), hn::Set(d, choice.offset));
    const auto ramp_wins = choice.takes_greater ? hn::Gt(ramp, constant) : hn::Lt(ramp, constant);
    const auto first = hn::IfThenElse(ramp_wins, ramp, constant);
    const auto rival = hn::LoadU(d, rivals + i);
    hn::StoreU(hn::Max(first, rival), d, values + i);
    const auto label = hn::IfThenElse(
        hn::Gt(first, rival),
        hn::IfThenElse(ramp_wins, hn::Set(d, choice.labels[1][1]), hn::Set(d, choice.labels[1][0])),
        hn::IfThenElse(ramp_wins, hn::Set(d, choice.labels[0][1]),
                       hn::Set(d, choice.labels[0][0])));
    hn::StoreU(hn::DemoteTo(bytes, hn::DemoteTo(words, label)), bytes, labels + i);
  }
}

}  // namespace

void ChooseAtNodes(const LineChoice& choice, std::span<const double> shape, const double* rivals,
                   double* values, uint8_t* labels) {
  const hn::ScalableTag<double> d;
  if (shape.size() >= hn::Lanes(d)) return ChooseEach(d, choice, shape, rivals, values, labels);
  ChooseEach(hn::CappedTag<double, 1>(), choice, shape, rivals, values, labels);
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(ChooseAtNodes);

void ChooseAlongLine(const LineChoice& choice, std::span<const double> shape, const double* rivals,
                     double* values, uint8_t* labels) {
  HWY_DYNAMIC_DISPATCH(ChooseAtNodes)(choice, shape, rivals, values, labels);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
