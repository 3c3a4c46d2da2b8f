#include "core/formula/tables.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "core/support/whole_numbers.h"

namespace kerneltd {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double Tables::Add(std::span<const double> row) {
  const double handle = numbers_.size();
  numbers_.push_back(row.size());
  numbers_.insert(numbers_.end(), row.begin(), row.end());
  return handle;
}

std::span<const double> Tables::Row(double handle) const {
  if (!(handle >= 0 && handle < numbers_.size())) return {};
  const auto start = static_cast<size_t>(handle);
  const double length = numbers_[start];
  if (start != handle || !(length >= 0 && length < numbers_.size() - start)) return {};
  return std::span(numbers_).subspan(start + 1, static_cast<size_t>(length));
}

double Tables::Entry(double handle, double index) const {
  const std::span<const double> row = Row(handle);
  const double whole = Nearest(index);
  return whole >= 0 && whole < row.size() && IsWhole(index) ? row[static_cast<size_t>(whole)]
                                                            : kNan;
}

double Tables::Cubic(double handle, double index) const {
  const std::span<const double> row = Row(handle);
  if (row.size() < 4 || std::isnan(index)) return kNan;
  index = std::clamp(index, 0.0, row.size() - 1.0);
  const size_t second = std::clamp<size_t>(static_cast<size_t>(index), 1, row.size() - 3);
  const double x = index - second;
  const double* y = &row[second - 1];
  return x * (x - 1) * (y[3] * (x + 1) - y[0] * (x - 2)) / 6 +
         (x + 1) * (x - 2) * (y[1] * (x - 1) - y[2] * x) / 2;
}

double Tables::Interpolate(double x, double xs_handle, double ys_handle) const {
  const std::span<const double> xs = Row(xs_handle);
  const std::span<const double> ys = Row(ys_handle);
  if (xs.empty() || xs.size() != ys.size() || std::isnan(x)) return kNan;
  const size_t high = std::ranges::upper_bound(xs, x) - xs.begin();
  if (high == 0) return ys.front();
  if (high == xs.size()) return ys.back();
  const size_t low = high - 1;
  return ys[low] + (x - xs[low]) / (xs[high] - xs[low]) * (ys[high] - ys[low]);
}

}  // namespace kerneltd
