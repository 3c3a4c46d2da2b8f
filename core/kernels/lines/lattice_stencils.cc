#include "core/kernels/lines/lattice_stencils.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/lines/lattice_stencils.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

using Layout = LatticeStencils::Layout;
using Block = hn::CappedTag<double, kLatticeBlock>;

// Fills in one axis of every point. Near an edge the window slides inward instead of shrinking.
void PlaceAxis(size_t axis, int count, std::span<const double> positions,
               std::span<const double> bandwidths, Layout& layout) {
  const Block d;
  const size_t width = layout.widths[axis];
  const double lead = static_cast<double>(width) / 2 - 1;
  const double last_start = count - static_cast<double>(width);
  const auto steps = hn::Iota(d, 0);
  double scale = -0.5 / (bandwidths[0] * bandwidths[0]);
  for (size_t point = 0; point < positions.size(); ++point) {
    if (bandwidths.size() > 1) scale = -0.5 / (bandwidths[point] * bandwidths[point]);
    // In this order, a NaN also gives a window inside the lattice.
    const auto start =
        static_cast<int>(std::min(std::max(0.0, positions[point] - lead), last_start));
    layout.corners[point] += start * layout.strides[axis];
    double* factors = &layout.factors[point * layout.factors_per_point + layout.starts[axis]];
    auto gaps = hn::Add(steps, hn::Set(d, start - positions[point]));
    for (size_t node = 0; node < width; node += hn::Lanes(d)) {
      hn::StoreU(FastExp(d, hn::Mul(hn::Mul(gaps, gaps), hn::Set(d, scale))), d, factors + node);
      gaps = hn::Add(gaps, hn::Set(d, static_cast<double>(hn::Lanes(d))));
    }
  }
}

double DotStencil(const Layout& layout, size_t point, const double* values) {
  const Block d;
  const double* factors = &layout.factors[point * layout.factors_per_point];
  const double* middle = factors + layout.starts[1];
  auto total = hn::Zero(d);
  for (size_t plane = 0; plane < layout.widths[0]; ++plane) {
    for (size_t node = 0; node < layout.widths[2]; node += hn::Lanes(d)) {
      const double* line = values + layout.corners[point] + plane * layout.strides[0] + node;
      auto sum = hn::Zero(d);
      for (size_t i = 0; i < layout.widths[1]; ++i, line += layout.strides[1]) {
        sum = hn::MulAdd(hn::LoadU(d, line), hn::Set(d, middle[i]), sum);
      }
      const auto last = hn::LoadU(d, factors + layout.starts[2] + node);
      total = hn::MulAdd(sum, hn::Mul(last, hn::Set(d, factors[plane])), total);
    }
  }
  return hn::GetLane(hn::SumOfLanes(d, total));
}

void AddStencil(const Layout& layout, size_t point, double amount, double* values) {
  const Block d;
  const double* factors = &layout.factors[point * layout.factors_per_point];
  const double* middle = factors + layout.starts[1];
  const auto [planes, lines, nodes] = layout.widths;
  const size_t line_stride = layout.strides[1];
  for (size_t plane = 0; plane < planes; ++plane) {
    for (size_t node = 0; node < nodes; node += hn::Lanes(d)) {
      double* line = values + layout.corners[point] + plane * layout.strides[0] + node;
      const auto last = hn::Mul(hn::LoadU(d, factors + layout.starts[2] + node),
                                hn::Set(d, amount * factors[plane]));
      for (size_t i = 0; i < lines; ++i, line += line_stride) {
        hn::StoreU(hn::MulAdd(last, hn::Set(d, middle[i]), hn::LoadU(d, line)), d, line);
      }
    }
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {
namespace {

size_t WholeBlocks(size_t nodes) {
  return (nodes + kLatticeBlock - 1) / kLatticeBlock * kLatticeBlock;
}

}  // namespace

HWY_EXPORT(PlaceAxis);
HWY_EXPORT(DotStencil);
HWY_EXPORT(AddStencil);

void LatticeStencils::Place(std::span<const int> counts, const Columns& points,
                            std::span<const double> bandwidths, double reach) {
  const size_t unused = 3 - counts.size();
  const auto span = static_cast<size_t>(std::ceil(2 * reach * std::ranges::max(bandwidths)));
  size_t stride = 1;
  for (size_t axis = 3; axis-- > 0;) {
    const size_t count = axis < unused ? 1 : counts[axis - unused];
    layout_.strides[axis] = stride;
    // Only the last axis is in vectors, so a narrow kernel spares lines on the others.
    const bool spare = axis < 2 && span < kLatticeBlock;
    layout_.widths[axis] = std::min(spare ? std::max<size_t>(span, 2) : WholeBlocks(span), count);
    stride *= count;
  }
  size_t start = 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    layout_.starts[axis] = start;
    start += axis < unused ? 1 : WholeBlocks(layout_.widths[axis]);
  }
  layout_.factors_per_point = start;
  layout_.corners.assign(points.rows(), 0);
  layout_.factors.resize(points.rows() * start);
  for (size_t axis = 0; axis < unused; ++axis) {
    for (size_t point = 0; point < points.rows(); ++point) {
      layout_.factors[point * start + axis] = 1;
    }
  }
  for (size_t axis = unused; axis < 3; ++axis) {
    HWY_DYNAMIC_DISPATCH(PlaceAxis)
    (axis, counts[axis - unused], points[axis - unused], bandwidths, layout_);
  }
}

void LatticeStencils::Normalise() {
  for (size_t point = 0; point < layout_.corners.size(); ++point) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const std::span factors(
          &layout_.factors[point * layout_.factors_per_point + layout_.starts[axis]],
          layout_.widths[axis]);
      const double scale = 1 / std::reduce(factors.begin(), factors.end());
      for (double& factor : factors) factor *= scale;
    }
  }
}

double LatticeStencils::Dot(size_t point, const double* values) const {
  return HWY_DYNAMIC_DISPATCH(DotStencil)(layout_, point, values);
}

void LatticeStencils::Add(size_t point, double amount, double* values) const {
  HWY_DYNAMIC_DISPATCH(AddStencil)(layout_, point, amount, values);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
