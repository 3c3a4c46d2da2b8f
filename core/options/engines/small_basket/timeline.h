#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_TIMELINE_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_TIMELINE_H_

#include <cmath>
#include <cstddef>
#include <vector>

#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/small_basket/small_matrix.h"
#include "core/options/option_problem.h"

namespace kerneltd::small_basket {

// A time at which the option may be exercised, an asset pays a dividend or a volatility changes.
struct Date {
  double time = 0;
  bool exercisable = false;
  // Cash dividends as shares of today's spots. They are paid before any exercise.
  Vector cash = {};
};

// The Gaussian law of the log prices over a time in which no date falls.
struct StepLaw {
  Vector drift = {};
  // Lower triangular. Its square is the covariance.
  Matrix factor = {};
  double discount = 1;
  // Timeline::Reach of its covariance.
  double reach = 0;
};

// A basket's dates after time zero, and how its prices move between them. A log price here is that
// of a price over today's spot. Immutable.
class Timeline {
 public:
  // `problem` has two to kMostAssets assets, and must outlive this.
  explicit Timeline(const OptionProblem& problem);

  const OptionProblem& problem() const { return problem_; }
  // Whether the payoff is of a sum or a product, and so has no ridges.
  bool is_average() const { return !IsExtreme(problem_.contract.basket); }
  int assets() const { return static_cast<int>(problem_.market.assets.size()); }
  size_t size() const { return dates_.size(); }
  const Date& operator[](size_t date) const { return dates_[date]; }

  // The first date after `time`, or size() from the expiry on.
  size_t After(double time) const;
  // The first exercisable date from `date` on.
  size_t NextExercise(size_t date) const;
  // The time of the date before `date`, or zero.
  double Start(size_t date) const { return date == 0 ? 0 : dates_[date - 1].time; }

  // From a `time` that is not before Start(date).
  StepLaw LawTo(size_t date, double time) const;
  // From `time` to any later date.
  Matrix CovarianceTo(size_t date, double time) const;
  // A price after the date's dividend, both over today's spot, and the same in log prices.
  double PriceAfter(size_t date, int asset, double price) const;
  double LogPriceAfter(size_t date, int asset, double log_price) const {
    if (dates_[date].cash[asset] == 0) return log_price;
    return std::log(PriceAfter(date, asset, std::exp(log_price)));
  }

  // How many deviations of `covariance` hold all the value that matters.
  double Reach(const Matrix& covariance) const;

  // About how far, in money, its two departures from the market may move a price at log prices
  // from `lowest` up: a singular correlation matrix is made regular, and no dividend takes quite
  // the whole of a price.
  double Bias(const Vector& lowest) const;

 private:
  double Reach(double most_variance) const;
  double BiasOfIndependence(const Matrix& life) const;

  const OptionProblem& problem_;
  std::vector<Date> dates_;
  // The share of the identity that was mixed into the correlation matrix.
  double independence_ = 0;
  Matrix correlation_factor_ = {};
  double least_reach_ = 0;
  bool is_bounded_;
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_TIMELINE_H_
