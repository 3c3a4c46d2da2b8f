#include "core/options/engines/sampled/queries/market_greeks.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <optional>
#include <vector>

#include "core/linalg/column_products.h"
#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/options/correlation.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/duality/step_evaluators.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// These leave an error of under 1% of the largest vega.
constexpr size_t kPaths = 1 << 14;
// Keeps the paths of 50 assets in the second-level cache.
constexpr size_t kBlockPaths = 256;
// Each path has its mirror image, which halves the draws.
constexpr size_t kBlockPairs = kBlockPaths / 2;
// Later draws matter too little to gain from being evenly spread.
constexpr size_t kMostSobolDraws = 256;
// For the derivative of a deviation, which at a volatility of zero has no formula.
constexpr double kVolatilityShift = 1e-5;

// A stretch of time over which every forward volatility is constant.
struct Stretch {
  double years = 0;
  // From its start to the expiry.
  double years_left = 0;
  double discount = 1;
  // For each asset's log price: its drift, its deviation, and that deviation's vega.
  std::vector<double> drifts;
  std::vector<double> deviations;
  std::vector<double> vegas;
  // The step that begins at its end, or zero if that is no event.
  int arrives_at = 0;
};

std::vector<Stretch> StretchesFrom(const OptionProcess& process, int step, double time) {
  const Market& market = process.problem().market;
  std::vector<ForwardCurve> shifted;
  for (const Asset& asset : market.assets) {
    shifted.push_back(asset.variance.Shifted(kVolatilityShift));
  }
  std::vector<Stretch> stretches;
  for (int next = step + 1; next <= *process.shape().horizon; ++next) {
    for (const double end : SegmentEnds(market, time, process.events()[next].time)) {
      const double interest = market.rate.Accrued(time, end);
      Stretch stretch = {end - time, process.events().back().time - time, std::exp(-interest)};
      for (size_t i = 0; i < shifted.size(); ++i) {
        const LognormalStep law = market.Step(i, time, end);
        const double variance = law.variance;
        stretch.drifts.push_back(law.drift());
        stretch.deviations.push_back(std::sqrt(variance));
        stretch.vegas.push_back((std::sqrt(shifted[i].Accrued(time, end)) - std::sqrt(variance)) /
                                kVolatilityShift);
      }
      stretches.push_back(std::move(stretch));
      time = end;
    }
    stretches.back().arrives_at = next;
  }
  return stretches;
}

// The derivative of the market's CorrelationFactor as every correlation rises.
absl::StatusOr<std::vector<double>> FactorSlopes(Market market, const std::vector<double>& factor) {
  constexpr double kShift = 1e-3;
  KTD_ASSIGN_OR_RETURN(const double shift, ShiftCorrelations(kShift, market));
  std::vector<double> slopes = CorrelationFactor(market);
  for (size_t i = 0; i < slopes.size(); ++i) slopes[i] = (slopes[i] - factor[i]) / shift;
  return slopes;
}

// Correlated Brownian motions for a block of paths. Where they end is drawn first, from the most
// even of the draws, and each stretch then bridges toward it.
class Motions {
 public:
  Motions(const std::vector<double>& factor, const SobolPoints& points, size_t first_path,
          size_t assets, double years)
      : factor_(factor), first_pair_(first_path / 2), draws_(assets, kBlockPairs) {
    points.Normals(first_pair_, kBlockPairs, even_);
    Draw(remaining_);
    for (double& distance : remaining_.all()) distance *= std::sqrt(years);
  }

  // The moves over the next stretch, each with a variance of 1.
  const Columns& Next(const Stretch& stretch) {
    Draw(moves_);
    const double own = std::sqrt(std::max(1 - stretch.years / stretch.years_left, 0.0));
    const double root = std::sqrt(stretch.years);
    for (double& move : moves_.all()) move *= own;
    AddScaled(remaining_.all(), root / stretch.years_left, 0, moves_.all());
    AddScaled(moves_.all(), -root, 0, remaining_.all());
    return moves_;
  }

 private:
  void Draw(Columns& correlated) {
    if (used_ + draws_.count() <= even_.count()) {
      std::copy_n(even_[used_].data(), draws_.all().size(), draws_.data());
    } else {
      RandomStream(0).Substream(used_).Normals(first_pair_, draws_);
    }
    used_ += draws_.count();
    CombineColumns(draws_, factor_, halves_);
    correlated.Resize(draws_.count(), kBlockPaths);
    for (size_t i = 0; i < draws_.count(); ++i) {
      std::ranges::transform(halves_[i], std::ranges::copy(halves_[i], correlated[i].begin()).out,
                             std::negate());
    }
  }

  const std::vector<double>& factor_;
  size_t first_pair_;
  size_t used_ = 0;
  Columns even_;
  Columns draws_;
  Columns halves_;
  Columns moves_;
  Columns remaining_;
};

// A block of paths, with the derivatives of each log price in its own volatility, in the rate and
// in the correlations.
class Paths {
 public:
  Paths(const OptionProcess& process, std::span<const double> start)
      : process_(process),
        log_spots_(start.size(), kBlockPaths),
        in_volatility_(log_spots_),
        in_rate_(log_spots_),
        in_correlation_(log_spots_),
        going_(kBlockPaths) {
    for (size_t i = 0; i < start.size(); ++i) std::ranges::fill(log_spots_[i], start[i]);
    std::iota(going_.begin(), going_.end(), 0);
  }

  bool ended() const { return going_.empty(); }

  void Move(const Stretch& stretch, const Columns& moves) {
    for (size_t i = 0; i < log_spots_.count(); ++i) {
      AddScaled(moves[i], stretch.deviations[i], stretch.drifts[i], log_spots_[i]);
      AddScaled(moves[i], stretch.vegas[i], -stretch.vegas[i] * stretch.deviations[i],
                in_volatility_[i]);
      for (double& slope : in_rate_[i]) slope += stretch.years;
    }
    years_ += stretch.years;
    discount_ *= stretch.discount;
  }

  // `changes` are the derivatives of the stretch's moves in the correlations.
  void Turn(const Stretch& stretch, const Columns& changes) {
    for (size_t i = 0; i < log_spots_.count(); ++i) {
      AddScaled(changes[i], stretch.deviations[i], 0, in_correlation_[i]);
    }
  }

  void Pay(const BasketEvent& event) {
    if (event.payments.empty()) return;
    const Columns before = log_spots_;
    event.Pay(log_spots_);
    event.ScaleByPayments(before, log_spots_, in_volatility_);
    event.ScaleByPayments(before, log_spots_, in_rate_);
    event.ScaleByPayments(before, log_spots_, in_correlation_);
  }

  // Ends the paths that the model stops at `step`, and adds their payoffs' derivatives to the sums.
  absl::Status Exercise(int step, const StepEvaluators& model, MarketGreeks& sums) {
    // Only those in the money need the model.
    std::vector<double> levels(kBlockPaths);
    process_.basket().Levels(log_spots_, levels);
    std::vector<size_t> asked(kBlockPaths);
    size_t count = 0;
    for (const size_t path : going_) {
      asked[count] = path;
      count += process_.problem().contract.Payoff(levels[path]) > 0 ? 1 : 0;
    }
    asked.resize(count);
    if (asked.empty()) return absl::OkStatus();
    SelectRows(log_spots_, asked, states_);
    KTD_RETURN_IF_ERROR(Lookahead(process_).EvaluateGreedily(step, states_, model.at(step), now_));
    std::vector<size_t> paid;
    for (size_t row = 0; row < asked.size(); ++row) {
      if (now_.choices[row] != kStop) continue;
      paid.push_back(asked[row]);
      sums.rho -= years_ * discount_ * now_.values[row];
    }
    if (paid.empty()) return absl::OkStatus();
    std::vector<size_t> going;
    std::ranges::set_difference(going_, paid, std::back_inserter(going));
    going_ = std::move(going);
    SelectRows(log_spots_, paid, states_);
    Columns slopes;
    process_.PayoffSlopes(states_, slopes);
    for (size_t i = 0; i < slopes.count(); ++i) {
      for (size_t row = 0; row < paid.size(); ++row) {
        sums.vegas[i] += discount_ * slopes[i][row] * in_volatility_[i][paid[row]];
        sums.rho += discount_ * slopes[i][row] * in_rate_[i][paid[row]];
        sums.correlation += discount_ * slopes[i][row] * in_correlation_[i][paid[row]];
      }
    }
    return absl::OkStatus();
  }

 private:
  const OptionProcess& process_;
  Columns log_spots_;
  Columns in_volatility_;
  Columns in_rate_;
  Columns in_correlation_;
  std::vector<size_t> going_;
  double years_ = 0;
  double discount_ = 1;
  Columns states_;
  GreedyValues now_;
};

}  // namespace

absl::StatusOr<MarketGreeks> SampleMarketGreeks(const OptionProcess& process,
                                                const std::vector<KernelExpansion>& continuation,
                                                int step, double time,
                                                std::span<const double> log_spots,
                                                bool with_correlation) {
  const size_t assets = log_spots.size();
  // As in training. Only decisions are taken from it, which rounding hardly moves.
  const StepEvaluators model(continuation, assets > 1 ? Precision::kSingle : Precision::kDouble);
  const std::vector<Stretch> stretches = StretchesFrom(process, step, time);
  const std::vector<double> factor = CorrelationFactor(process.problem().market);
  const SobolPoints points(assets * std::min(stretches.size() + 1, kMostSobolDraws / assets),
                           RandomStream(1));
  std::vector<double> factor_slopes;
  if (with_correlation) {
    KTD_ASSIGN_OR_RETURN(factor_slopes, FactorSlopes(process.problem().market, factor));
  }
  MarketGreeks sums = {.vegas = std::vector<double>(assets)};
  for (size_t first = 0; first < kPaths; first += kBlockPaths) {
    if (Interrupted()) return absl::CancelledError("the query was interrupted");
    Motions motions(factor, points, first, assets, stretches.front().years_left);
    // The motions are linear in their factor.
    std::optional<Motions> changes;
    if (with_correlation)
      changes.emplace(factor_slopes, points, first, assets, stretches.front().years_left);
    Paths paths(process, log_spots);
    for (const Stretch& stretch : stretches) {
      if (paths.ended()) break;
      paths.Move(stretch, motions.Next(stretch));
      if (changes) paths.Turn(stretch, changes->Next(stretch));
      if (stretch.arrives_at == 0) continue;
      const BasketEvent& event = process.events()[stretch.arrives_at];
      paths.Pay(event);
      if (!event.exercisable) continue;
      KTD_RETURN_IF_ERROR(paths.Exercise(stretch.arrives_at, model, sums));
    }
  }
  for (double& vega : sums.vegas) vega /= kPaths;
  sums.rho /= kPaths;
  sums.correlation /= kPaths;
  return sums;
}

}  // namespace kerneltd
