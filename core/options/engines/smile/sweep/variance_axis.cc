#include "core/options/engines/smile/sweep/variance_axis.h"

#include <cmath>

namespace kerneltd {

VarianceAxis::VarianceAxis(const VarianceLayout& layout)
    : layout_(layout),
      log_width_(
          std::log((layout.range.high + layout.offset) / (layout.range.low + layout.offset))),
      basis_(layout.nodes, layout.low_exponent, layout.high_exponent) {
  for (const double place : basis_.nodes()) {
    variances_.push_back((layout.range.low + layout.offset) * std::exp(log_width_ * place) -
                         layout.offset);
  }
}

double VarianceAxis::Place(double variance) const {
  return std::log((variance + layout_.offset) / (layout_.range.low + layout_.offset)) / log_width_;
}

double VarianceAxis::SpotScale(double variance) const {
  return std::pow((variance + layout_.offset) / (layout_.anchor + layout_.offset), layout_.shear);
}

// With the offset c and the tilt g = shear / (v + c), the mode of frequency u has the generator
//
//   xi^2 v / 2 d2/dv2 + kappa (theta - v) d/dv - u^2 v (1 - 2 rho xi g + xi^2 g^2) / 2
//     + iu [(rho xi - xi^2 g) v d/dv - v / 2 - g kappa (theta - v) + xi^2 v g / (2 (v + c))].
ModeGenerator VarianceAxis::GeneratorOf(const Heston& heston) const {
  const size_t count = variances_.size();
  const double xi = heston.volatility_of_variance;
  const double top = layout_.range.high;
  // Collocation needs no boundary condition, but on many nodes it is stable only if the drift
  // outweighs the diffusion at the top of the range. The weak form, which reflects there, always
  // is.
  constexpr size_t kMostCollocatedNodes = 16;
  const double pull_at_top = heston.mean_reversion * (top - heston.long_run_variance) * log_width_ *
                             (top + layout_.offset);
  const bool is_weak = count > kMostCollocatedNodes &&
                       std::abs(pull_at_top) < 3 * static_cast<double>(count) * xi * xi * top;

  const std::vector<double> slopes = basis_.Slopes();
  ModeGenerator generator = {.constant = std::vector<double>(count * count), .linear = slopes};
  for (size_t node = 0; node < count; ++node) {
    const double place = basis_.nodes()[node];
    const double variance = variances_[node];
    const double per_place = log_width_ * (variance + layout_.offset);
    const double tilt = layout_.shear / (variance + layout_.offset);
    // Of the place.
    const double diffusion = 0.5 * xi * xi * variance / (per_place * per_place);
    const double drift = heston.mean_reversion * (heston.long_run_variance - variance) / per_place -
                         diffusion * log_width_;
    // Integrating by parts moves the slopes of the weight and of the diffusion into the drift.
    const double weight_slope = layout_.low_exponent / place - layout_.high_exponent / (1 - place);
    const double by_parts = 0.5 * xi * xi / per_place + diffusion * (weight_slope - 2 * log_width_);

    const double* own_slopes = &slopes[node * count];
    for (size_t other = 0; other < count; ++other) {
      generator.constant[node * count + other] +=
          (is_weak ? drift - by_parts : drift) * own_slopes[other];
      generator.linear[node * count + other] *=
          (heston.correlation - xi * tilt) * xi * variance / per_place;
      double* row = &generator.constant[(is_weak ? other : node) * count];
      const double* second = is_weak ? own_slopes : &slopes[other * count];
      const double scale =
          diffusion * own_slopes[other] *
          (is_weak ? -basis_.QuadratureWeight(node) / basis_.QuadratureWeight(other) : 1);
      for (size_t column = 0; column < count; ++column) row[column] += scale * second[column];
    }
    generator.linear[node * count + node] -= 0.5 * variance + tilt * drift * per_place;
    generator.quadratic.push_back(0.5 * variance *
                                  (1 + xi * tilt * (xi * tilt - 2 * heston.correlation)));
  }
  return generator;
}

}  // namespace kerneltd
