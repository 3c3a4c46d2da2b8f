#include <StOpt/regression/LocalLinearRegression.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "core/linalg/column_math.h"
#include "core/mdp/lookahead.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/sampling/random_stream.h"
#include "tests/benchmarks/baskets/peers.h"
#include "tests/benchmarks/cpu_seconds.h"
#include "tests/support/baskets/basket_options.h"

namespace kerneltd {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXi;
using Eigen::ArrayXXd;

// A put's boundary is one number a date, which needs fewer paths to find.
constexpr size_t kPutFitPaths = 30'000;
constexpr size_t kCallFitPaths = 100'000;
constexpr size_t kPricingBatches = 100;
constexpr size_t kBatchPaths = 1024;

// The value today of a European option on an asset that is at `spot` at `time`.
double EuropeanValue(const OptionProblem& option, double spot, double time) {
  const Asset& asset = option.market.assets[0];
  const Contract& contract = option.contract;
  const double left = contract.expiry() - time;
  const double rate = option.market.rate.Forward(0);
  const double forward = spot * std::exp((rate - asset.dividend_yield.Forward(0)) * left);
  const double deviation = std::sqrt(asset.variance.Forward(0) * left) + 1e-12;
  const double d = std::log(forward / contract.strike) / deviation + deviation / 2;
  const auto cdf = [&](double x) {
    return std::erfc(-contract.sign() * x / std::numbers::sqrt2) / 2;
  };
  return std::exp(-rate * contract.expiry()) * contract.sign() *
         (forward * cdf(d) - contract.strike * cdf(d - deviation));
}

class LongstaffSchwartz {
 public:
  explicit LongstaffSchwartz(const OptionProblem& problem)
      : problem_(problem),
        put_(problem.contract.right == Right::kPut),
        dates_(problem.contract.exercise_times.size()),
        step_(MarketStep::Between(problem, 0, problem.contract.exercise_times[0])),
        european_(put_ ? GeometricEquivalent(problem) : problem),
        rules_(dates_) {}

  void Fit() {
    const size_t paths = put_ ? kPutFitPaths : kCallFitPaths;
    std::vector<ArrayXXd> coordinates;
    Columns log_spots = Start(paths);
    for (size_t date = 0; date < dates_; ++date) {
      Move(RandomStream(1).Substream(date), log_spots);
      coordinates.push_back(Coordinates(log_spots));
    }
    const auto payoff = [&](double level) { return problem_.contract.Payoff(level); };
    ArrayXd cash = coordinates.back().row(0).transpose().unaryExpr(payoff);
    for (size_t date = dates_ - 1; date-- > 0;) {
      cash *= step_.discount;
      std::vector<Eigen::Index> in_money;
      for (Eigen::Index path = 0; path < cash.size(); ++path) {
        if (payoff(coordinates[date](0, path)) > 0) in_money.push_back(path);
      }
      const ArrayXi mesh = put_ ? ArrayXi{{8}} : ArrayXi{{4, 4, 1}};
      Rule& rule = rules_[date];
      rule.regression.emplace(false, coordinates[date](Eigen::all, in_money), mesh);
      rule.coefficients = rule.regression->getCoordBasisFunction(cash(in_money));
      const ArrayXd holding = rule.regression->reconstruction(rule.coefficients);
      for (Eigen::Index i = 0; i < holding.size(); ++i) {
        const double now = payoff(coordinates[date](0, in_money[i]));
        if (now > holding[i]) cash[in_money[i]] = now;
      }
    }
  }

  // Appends each path's discounted payoff and its control, whose mean is zero.
  void Price(const RandomStream& random, std::vector<double>& payoffs,
             std::vector<double>& controls) const {
    Columns log_spots = Start(kBatchPaths);
    const double control_today = Control(log_spots, 0, 0);
    ArrayXd point;
    for (size_t date = 0; log_spots.rows() > 0; ++date) {
      Move(random.Substream(date), log_spots);
      const ArrayXXd coordinates = Coordinates(log_spots);
      const Rule& rule = rules_[date];
      const double discount = std::pow(step_.discount, date + 1);
      std::vector<size_t> going_on;
      for (size_t path = 0; path < log_spots.rows(); ++path) {
        point = coordinates.col(static_cast<Eigen::Index>(path));
        const double now = problem_.contract.Payoff(point[0]);
        if (rule.regression &&
            (now == 0 || now <= rule.regression->getValue(point, rule.coefficients))) {
          going_on.push_back(path);
          continue;
        }
        payoffs.push_back(discount * now);
        controls.push_back(Control(log_spots, path, problem_.contract.exercise_times[date]) -
                           control_today);
      }
      SelectRows(Columns(log_spots), going_on, log_spots);
    }
  }

 private:
  struct Rule {
    std::optional<StOpt::LocalLinearRegression> regression;
    ArrayXd coefficients;
  };

  Columns Start(size_t paths) const {
    Columns log_spots(problem_.market.assets.size(), paths);
    std::fill_n(log_spots.data(), log_spots.count() * paths,
                std::log(problem_.market.assets[0].spot));
    return log_spots;
  }

  void Move(const RandomStream& random, Columns& log_spots) const {
    Columns normals(log_spots.count(), log_spots.rows());
    random.Normals(0, normals);
    Columns moved;
    step_.Move(log_spots, normals, moved);
    log_spots = std::move(moved);
  }

  // The level and, for a max-call, the second and third prices over the first.
  ArrayXXd Coordinates(const Columns& log_spots) const {
    Columns spots = log_spots;
    for (size_t i = 0; i < spots.count(); ++i) ExpEach(spots[i], spots[i]);
    const Eigen::Map<const ArrayXXd> table(spots.data(), static_cast<Eigen::Index>(spots.rows()),
                                           static_cast<Eigen::Index>(spots.count()));
    if (put_) return table.rowwise().mean().transpose();
    ArrayXXd top = ArrayXXd::Zero(table.rows(), 3);
    for (const auto& prices : table.colwise()) {
      top.col(2) = top.col(2).max(top.col(1).min(prices));
      top.col(1) = top.col(1).max(top.col(0).min(prices));
      top.col(0) = top.col(0).max(prices);
    }
    top.col(1) /= top.col(0);
    top.col(2) /= top.col(0);
    return top.transpose();
  }

  // The geometric basket's put, or the sum of the assets' calls.
  double Control(const Columns& log_spots, size_t path, double time) const {
    double sum = 0;
    for (size_t i = 0; i < log_spots.count(); ++i) {
      sum +=
          put_ ? log_spots[i][path] : EuropeanValue(european_, std::exp(log_spots[i][path]), time);
    }
    if (!put_) return sum;
    return EuropeanValue(european_, std::exp(sum / static_cast<double>(log_spots.count())), time);
  }

  const OptionProblem& problem_;
  bool put_;
  size_t dates_;
  MarketStep step_;
  OptionProblem european_;
  std::vector<Rule> rules_;
};

double SwingValue(double log_price, uint64_t seed) {
  constexpr int kSteps = 50;
  constexpr int kRights = 10;
  constexpr Eigen::Index kPairs = 5000;
  std::vector<ArrayXXd> prices = {ArrayXXd::Constant(1, 2 * kPairs, log_price)};
  Columns normals(1, kPairs);
  for (int step = 1; step <= kSteps; ++step) {
    RandomStream(seed).Substream(step).Normals(0, normals);
    const Eigen::Map<const ArrayXXd> draws(normals.data(), 1, kPairs);
    ArrayXXd next = 0.9 * prices.back();
    next.leftCols(kPairs) += 0.15 * draws;
    next.rightCols(kPairs) -= 0.15 * draws;
    prices.push_back(std::move(next));
  }
  // A row for each number of rights left, from 1.
  ArrayXXd values = ArrayXXd::Zero(kRights, 2 * kPairs);
  for (int step = kSteps; step >= 1; --step) {
    values = StOpt::LocalLinearRegression(false, prices[step], ArrayXi{{16}})
                 .getAllSimulationsMultiple(values);
    const Eigen::Array<double, 1, Eigen::Dynamic> gains = (prices[step].exp() - 1).max(0);
    for (int row = kRights - 1; row > 0; --row) {
      values.row(row) = values.row(row).max(gains + values.row(row - 1));
    }
    values.row(0) = values.row(0).max(gains);
  }
  return values.row(kRights - 1).mean();
}

}  // namespace

PeerRun StOptBasket(const OptionProblem& problem) {
  const double start = CpuSeconds();
  LongstaffSchwartz peer(problem);
  peer.Fit();
  const double fitted = CpuSeconds();
  std::vector<double> payoffs;
  std::vector<double> controls;
  for (size_t batch = 0; batch < kPricingBatches; ++batch) {
    peer.Price(RandomStream(2).Substream(batch), payoffs, controls);
  }
  const double priced = CpuSeconds();

  const auto paths = static_cast<Eigen::Index>(payoffs.size());
  const Eigen::Map<const ArrayXd> payoff(payoffs.data(), paths);
  const Eigen::Map<const ArrayXd> control(controls.data(), paths);
  const ArrayXd hedged = payoff - (payoff * (control - control.mean())).sum() /
                                      (control - control.mean()).square().sum() * control;
  return {.value = hedged.mean(),
          .standard_error = std::sqrt((hedged - hedged.mean()).square().mean() / paths),
          .fixed_seconds = fitted - start,
          .path_seconds = priced - fitted};
}

PeerRun StOptSwing(double log_price) {
  constexpr int kSeeds = 16;
  const double start = CpuSeconds();
  ArrayXd values(kSeeds);
  for (int seed = 0; seed < kSeeds; ++seed) values[seed] = SwingValue(log_price, seed);
  return {.value = values.mean(),
          .standard_error = std::sqrt((values - values.mean()).square().mean() / (kSeeds - 1)),
          .path_seconds = CpuSeconds() - start};
}

}  // namespace kerneltd
