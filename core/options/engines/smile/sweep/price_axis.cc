#include "core/options/engines/smile/sweep/price_axis.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/kernels/spectral/sinc_sums.h"

namespace kerneltd {

using std::numbers::pi;

PriceAxis::PriceAxis(const PriceLayout& layout)
    : modes_(CrowdedModesOf(layout.nodes, layout.crowding)),
      centre_(layout.centre),
      period_(layout.window.width()),
      spacing_(2 * pi / static_cast<double>(layout.nodes)),
      log_spots_(layout.nodes),
      frequencies_(modes_.frequencies),
      half_sines_(layout.nodes),
      half_cosines_(layout.nodes) {
  // From an inflection, Newton's method closes in from one side.
  below_ = std::clamp<ptrdiff_t>(std::lround(-AngleOf(layout.window.low, -pi) / spacing_), 0,
                                 std::ssize(log_spots_));
  for (size_t node = 0; node < layout.nodes; ++node) {
    const double angle = NodeAngle(static_cast<double>(node));
    const double sine = std::sin(0.5 * angle);
    const double cosine = std::cos(0.5 * angle);
    log_spots_[node] =
        centre_ + period_ / (2 * pi) * (angle - 2 * modes_.eccentricity * sine * cosine);
    half_sines_[node] = sine;
    half_cosines_[node] = cosine;
  }
  for (double& frequency : frequencies_) frequency *= 2 * pi / period_;
}

double PriceAxis::NodeAngle(double node) const {
  return spacing_ * (node - static_cast<double>(below_) + 0.5);
}

// Kepler's equation. A step below the bound leaves an error of about its square.
double PriceAxis::AngleOf(double log_spot, double guess) const {
  constexpr double kLastStep = 1e-6;
  const double mean_angle = (log_spot - centre_) * 2 * pi / period_;
  double angle = guess;
  for (double step = 1; std::abs(step) > kLastStep; angle -= step) {
    step = (angle - modes_.eccentricity * std::sin(angle) - mean_angle) /
           (1 - modes_.eccentricity * std::cos(angle));
  }
  return angle;
}

template <int kSide, typename Visit>
void PriceAxis::ForEachNode(Visit visit) const {
  const ptrdiff_t count = std::ssize(log_spots_);
  const ptrdiff_t first = kSide > 0 ? below_ : below_ - 1;
  const ptrdiff_t inside = std::min(count / 2, kSide > 0 ? count - below_ : below_);
  for (ptrdiff_t pair = 0; pair < inside; ++pair) visit(pair, first + kSide * pair, 1.0);
  for (ptrdiff_t pair = inside; pair < count / 2; ++pair)
    visit(pair, first + kSide * (pair - count), -1.0);
}

void PriceAxis::ToModes(std::span<double> rows, std::span<double> scratch) const {
  const size_t half = count() / 2;
  for (size_t row = 0; row < rows.size(); row += count()) {
    const double* __restrict values = &rows[row];
    double* __restrict even = &scratch[row];
    double* __restrict odd = even + half;
    ForEachNode<1>(
        [&](ptrdiff_t pair, ptrdiff_t node, double sign) { even[pair] = sign * values[node]; });
    ForEachNode<-1>([&](ptrdiff_t pair, ptrdiff_t node, double sign) {
      odd[pair] = even[pair] - sign * values[node];
      even[pair] += sign * values[node];
    });
  }
  MultiplyHalves(scratch.first(rows.size()), half, modes_.even_to_modes.data(),
                 modes_.odd_to_modes.data(), rows.data());
}

void PriceAxis::ToValues(std::span<double> rows, std::span<double> scratch) const {
  const size_t half = count() / 2;
  MultiplyHalves(rows, half, modes_.modes_to_even.data(), modes_.modes_to_odd.data(),
                 scratch.data());
  for (size_t row = 0; row < rows.size(); row += count()) {
    double* __restrict values = &rows[row];
    const double* __restrict even = &scratch[row];
    const double* __restrict odd = even + half;
    ForEachNode<1>([&](ptrdiff_t pair, ptrdiff_t node, double sign) {
      values[node] = sign * (even[pair] + odd[pair]);
    });
    ForEachNode<-1>([&](ptrdiff_t pair, ptrdiff_t node, double sign) {
      values[node] = sign * (even[pair] - odd[pair]);
    });
  }
}

std::array<double, 3> PriceAxis::Interpolate(const double* rows, double log_spot) const {
  const auto above = std::upper_bound(log_spots_.begin() + 1, log_spots_.end() - 1, log_spot);
  const double node =
      static_cast<double>(above - log_spots_.begin()) - (*above - log_spot) / (*above - above[-1]);
  return SumSincKernels(half_sines_, half_cosines_, rows, AngleOf(log_spot, NodeAngle(node)));
}

}  // namespace kerneltd
