#include "core/kernels/tents/tent_sum.h"

#include <array>
#include <utility>

namespace kerneltd {

void Places::Locate(const TentCentres& centres, size_t axis, std::span<const double> coordinates) {
  AxisCursor cursor(centres.axes[axis]);
  const size_t stride = centres.Stride(axis);
  Stencil stencil;
  size_t point = 0;
  // Most axes of most problems are only ever met at their nodes, and then need no stencils.
  for (; point < cells.size() && stencil.fraction == 0; ++point) {
    cells[point] += cursor.Locate(coordinates[point], stencil) * stride;
  }
  if (stencil.fraction == 0) return;
  std::shared_ptr<Stencil[]> stencils(new Stencil[cells.size()]);
  Stencil* const own = stencils.get();
  own[point - 1] = stencil;
  for (; point < cells.size(); ++point) {
    cells[point] += cursor.Locate(coordinates[point], own[point]) * stride;
  }
  between.push_back({axis, stride, std::move(stencils)});
}

TentSum::TentSum(const TentCentres& centres, std::span<const double> values, AxisSet curved)
    : values_(values), curvatures_(centres.axes.size()) {
  for (size_t axis = 0; axis < centres.axes.size(); ++axis) {
    if ((curved >> axis & 1) == 0 || !IsCurved(centres.axes[axis])) continue;
    curvatures_[axis].resize(values.size());
    Curvatures(centres.axes[axis], centres.Stride(axis), values, curvatures_[axis]);
  }
}

template <size_t kAxes>
void TentSum::EvaluateBetween(const Places& places, std::span<double> results) const {
  std::array<const Stencil*, kAxes> stencils;
  std::array<const double*, kAxes> curvatures;
  std::array<size_t, kAxes> strides;
  for (size_t k = 0; k < kAxes; ++k) {
    const Places::Between& between = places.between[k];
    stencils[k] = between.stencils.get();
    curvatures[k] = curvatures_[between.axis].empty() ? nullptr : curvatures_[between.axis].data();
    strides[k] = between.stride;
  }
  for (size_t point = 0; point < results.size(); ++point) {
    double sum = 0;
#pragma GCC unroll 8
    for (size_t upper = 0; upper < size_t{1} << kAxes; ++upper) {
      size_t node = places.cells[point];
      double weight = 1;
      for (size_t k = 0; k < kAxes; ++k) {
        const double fraction = stencils[k][point].fraction;
        // The last node has none after it.
        if ((upper >> k & 1) != 0) node += fraction != 0 ? strides[k] : 0;
        weight *= (upper >> k & 1) != 0 ? fraction : 1 - fraction;
      }
      double value = values_[node];
      for (size_t k = 0; k < kAxes; ++k) {
        if (curvatures[k]) value += stencils[k][point].bends[upper >> k & 1] * curvatures[k][node];
      }
      sum += weight * value;
    }
    results[point] = sum;
  }
}

void TentSum::Evaluate(const Places& places, std::span<double> results) const {
  const size_t count = places.between.size();
  if (count == 0) return EvaluateBetween<0>(places, results);
  if (count == 1) return EvaluateBetween<1>(places, results);
  if (count == 2) return EvaluateBetween<2>(places, results);
  if (count == 3) return EvaluateBetween<3>(places, results);
  for (size_t point = 0; point < results.size(); ++point) {
    results[point] = 0;
    places.ForCorners(point, [&](size_t node, double weight, size_t upper) {
      double value = values_[node];
      for (size_t k = 0; k < count; ++k) {
        const Places::Between& between = places.between[k];
        if (curvatures_[between.axis].empty()) continue;
        value += between.stencils[point].bends[upper >> k & 1] * curvatures_[between.axis][node];
      }
      results[point] += weight * value;
    });
  }
}

}  // namespace kerneltd
