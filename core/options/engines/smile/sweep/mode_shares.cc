#include "core/options/engines/smile/sweep/mode_shares.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/options/smile_moments.h"

namespace kerneltd {
namespace {

// About what leaks of a mode, times the square of the number of variance nodes.
constexpr double kLeak = 0.07;
// A share falls from 1 to 0 as the log of the damping falls from this far above that of the leak to
// this far below. A sudden cut would show in a difference between nearby variances.
constexpr double kFade = 1;

}  // namespace

// Given the variance's path, the log spot is normal with (1 - rho^2) of its integral as variance.
// So the mode of frequency u is damped by at least E[exp(-(1 - rho^2) u^2 / 2 integral of v)].
std::vector<double> ModeShares(const Asset& asset, const SmileHolding& holding, double variance) {
  if (!asset.heston) return {};
  Heston uncorrelated = *asset.heston;
  uncorrelated.variance = variance;
  uncorrelated.correlation = 0;
  const double own_noise = std::sqrt(1 - asset.heston->correlation * asset.heston->correlation);
  const auto rows = static_cast<double>(holding.nodes->grid().variances.nodes);
  const double log_leak = std::log(kLeak / (rows * rows));
  const auto share_of = [&](double frequency) {
    const double log_damping =
        LogMoment(uncorrelated, {0.5, own_noise * frequency}, holding.next_event - holding.time)
            .real();
    return std::clamp(0.5 + 0.5 * (log_damping - log_leak) / kFade, 0.0, 1.0);
  };
  const std::span<const double> frequencies = holding.nodes->prices().frequencies();
  if (share_of(frequencies.back()) == 1) return {};

  // The frequencies ascend, so the shares fall.
  const auto first_faded = std::ranges::partition_point(
      frequencies, [&](double frequency) { return share_of(frequency) == 1; });
  std::vector<double> shares(first_faded - frequencies.begin(), 1.0);
  do {
    shares.push_back(share_of(frequencies[shares.size()]));
  } while (shares.back() > 0 && shares.size() < frequencies.size());
  shares.resize(frequencies.size());
  return shares;
}

}  // namespace kerneltd
