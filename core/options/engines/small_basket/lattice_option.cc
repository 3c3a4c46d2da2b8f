#include "core/options/engines/small_basket/lattice_option.h"

#include <algorithm>
#include <cmath>

#include "core/options/engines/basket_row.h"
#include "core/support/status_macros.h"

namespace kerneltd::small_basket {
namespace {

Region HullOf(const OptionProblem& problem, std::span<const Box> boxes) {
  Region region;
  for (size_t i = 0; i < problem.market.assets.size(); ++i) {
    Interval side = boxes[0][i];
    for (const Box& box : boxes) side = Hull(side, box[i]);
    const double today = std::log(problem.market.assets[i].spot);
    region.low[i] = side.low - today - 2 * TrainedRegion::kEdgeTolerance;
    region.high[i] = side.high - today + 2 * TrainedRegion::kEdgeTolerance;
  }
  return region;
}

// The Black-Scholes equation in log prices, with the rates that hold just after `time`.
class ThetaEquation {
 public:
  ThetaEquation(const Market& market, double time)
      : interest_(market.RatesAfter(0, time).interest) {
    const size_t assets = market.assets.size();
    Vector volatilities = {};
    for (size_t i = 0; i < assets; ++i) {
      const LognormalStep rates = market.RatesAfter(i, time);
      drifts_[i] = rates.drift();
      volatilities[i] = std::sqrt(rates.variance);
      for (size_t j = 0; j <= i; ++j) {
        covariance_[i][j] = covariance_[j][i] =
            market.correlation[i * assets + j] * volatilities[i] * volatilities[j];
      }
    }
  }

  double Theta(const Jet& jet) const {
    double theta = interest_ * jet.value - Dot(drifts_, jet.gradient);
    for (int i = 0; i < kMostAssets; ++i) theta -= Dot(covariance_[i], jet.hessian[i]) / 2;
    return theta;
  }

 private:
  double interest_;
  Vector drifts_ = {};
  Matrix covariance_ = {};
};

void WriteGreeks(const Jet& jet, std::span<const double> spots, size_t row,
                 const PriceColumns& columns) {
  const size_t assets = spots.size();
  const auto gamma = [&](size_t i, size_t j) {
    return (jet.hessian[i][j] - (i == j ? jet.gradient[i] : 0)) / (spots[i] * spots[j]);
  };
  for (size_t i = 0; i < assets; ++i) {
    const size_t cell = row * assets + i;
    if (!columns.delta.empty()) columns.delta[cell] = jet.gradient[i] / spots[i];
    if (!columns.gamma.empty()) columns.gamma[cell] = gamma(i, i);
    for (size_t j = 0; j < assets && !columns.cross_gamma.empty(); ++j) {
      columns.cross_gamma[cell * assets + j] = gamma(i, j);
    }
  }
}

}  // namespace

LatticeOption::LatticeOption(const OptionProblem& problem, const std::vector<Box>& regions,
                             double density)
    : problem_(problem),
      regions_(regions),
      density_(density),
      trained_(problem, regions),
      timeline_(problem),
      sweep_regions_{HullOf(problem, std::span(regions).first(1)), HullOf(problem, regions)},
      value_(timeline_, density, sweep_regions_) {}

absl::Status LatticeOption::Price(const SchedulePosition& when, std::span<const double> spots,
                                  const PriceColumns& columns,
                                  std::span<const Neighbour> neighbours) const {
  KTD_RETURN_IF_ERROR(trained_.Check(when.time, spots, columns.first_row));
  const size_t assets = timeline_.assets();
  const bool bends =
      !columns.gamma.empty() || !columns.cross_gamma.empty() || !columns.theta.empty();
  const int derivatives = bends ? 2 : static_cast<int>(!columns.delta.empty());
  const ThetaEquation equation(problem_.market, when.time);
  KTD_RETURN_IF_ERROR(
      ForEachHolding(when.time, spots, derivatives, [&](size_t row, const Jet& jet) {
        const std::span<const double> prices = spots.subspan(row * assets, assets);
        for (const Neighbour& neighbour : neighbours) neighbour.changes[row] = -jet.value;
        if (!WriteBasketRow(problem_, when, prices, jet.value, row, columns)) return;
        WriteGreeks(jet, prices, row, columns);
        if (!columns.theta.empty()) columns.theta[row] = equation.Theta(jet);
      }));
  for (const Neighbour& neighbour : neighbours) {
    KTD_RETURN_IF_ERROR(static_cast<const LatticeOption*>(neighbour.option)
                            ->ForEachHolding(when.time, spots, 0, [&](size_t row, const Jet& jet) {
                              neighbour.changes[row] += jet.value;
                            }));
  }
  return absl::OkStatus();
}

absl::Status LatticeOption::ForEachHolding(double time, std::span<const double> spots,
                                           int derivatives,
                                           absl::FunctionRef<void(size_t, const Jet&)> take) const {
  const size_t assets = timeline_.assets();
  const bool has_expired = timeline_.After(time) == timeline_.size();
  const LatticeValue::Moment moment = has_expired ? LatticeValue::Moment() : value_.At(time);
  for (size_t row = 0; row * assets < spots.size(); ++row) {
    Jet jet;
    if (!has_expired) {
      Vector log_prices = {};
      for (size_t i = 0; i < assets; ++i) {
        log_prices[i] = std::log(spots[row * assets + i] / problem_.market.assets[i].spot);
      }
      KTD_ASSIGN_OR_RETURN(jet, value_.Hold(moment, log_prices, derivatives));
    }
    take(row, jet);
  }
  return absl::OkStatus();
}

PricingCost LatticeOption::Cost(const SchedulePosition& when) const {
  constexpr PricingCost kPayoff = {.row_seconds = 2e-8};
  return timeline_.After(when.time) == timeline_.size() ? kPayoff
                                                        : value_.Cost(value_.At(when.time));
}

absl::StatusOr<std::vector<RegionAtTime>> LatticeOption::ExerciseRegions() const {
  return NoRegionsForBasket();
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> LatticeOption::SolveNearby(
    const OptionProblem& nearby) const {
  return std::make_unique<LatticeOption>(nearby, regions_, density_);
}

}  // namespace kerneltd::small_basket
