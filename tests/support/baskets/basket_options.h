#ifndef TESTS_SUPPORT_BASKETS_BASKET_OPTIONS_H_
#define TESTS_SUPPORT_BASKETS_BASKET_OPTIONS_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// The matrix in which every pair of `assets` has this correlation.
std::vector<double> EqualCorrelations(size_t assets, double correlation);

// A one-year put at the money with ten dates, on like assets at 100: volatility 0.2, correlation
// 0.2, rate 0.05.
OptionProblem BasketPut(Basket basket, size_t assets);

// The max-call of Broadie and Glasserman: three years and nine dates, on independent assets at
// 100 with volatility 0.2 and yield 0.1, at rate 0.05.
OptionProblem MaxCall(size_t assets);

// The option on one asset that a geometric basket is, given flat volatilities and no cash
// dividends.
OptionProblem GeometricEquivalent(const OptionProblem& basket);
double GeometricLevel(const OptionProblem& basket, const std::vector<double>& spots);

// Today's spots, times `scale`.
std::vector<double> SpotsOf(const OptionProblem& problem, double scale = 1);

struct BasketQuote {
  double price = 0;
  double continuation = 0;
  double intrinsic = 0;
  bool exercise = false;
  std::vector<double> delta;
  std::vector<double> gamma;
  double theta = 0;
  std::vector<double> vega;
  double rho = 0;
  std::vector<double> cross_gamma;
  double correlation = 0;

  friend bool operator==(const BasketQuote&, const BasketQuote&) = default;
};

// A trained option. Its methods throw on an error.
class BasketOption {
 public:
  // By the engine that the product chooses.
  explicit BasketOption(const OptionProblem& problem, const SolverOptions& options = {});

  // One batch, with the spots row after row.
  std::vector<BasketQuote> Rows(const std::vector<double>& spots, double time,
                                WantedGreeks greeks = {}, Effort effort = Effort::kFull) const;
  BasketQuote At(const std::vector<double>& spots, double time = 0) const;
  // Delta, gamma and theta.
  BasketQuote WithGreeks(const std::vector<double>& spots, double time = 0) const;
  // WithGreeks, from the kernels fitted at that time.
  BasketQuote Approximately(const std::vector<double>& spots, double time = 0) const;
  BasketQuote WithVegaAndRho(const std::vector<double>& spots, double time = 0) const;

  const OptionProblem& problem() const { return problem_; }
  const KernelModel& model() const { return solution_.model; }
  const TrainingSummary& summary() const { return solution_.summary; }
  const OptionPricer& pricer() const { return *pricer_; }

 protected:
  BasketOption(OptionProblem problem, Solution solution);

 private:
  OptionProblem problem_;
  Solution solution_;
  std::unique_ptr<const OptionPricer> pricer_;
};

// One that is trained by sampling, however few its assets.
class SampledOption : public BasketOption {
 public:
  explicit SampledOption(const OptionProblem& problem, const SolverOptions& options = {},
                         const TrainingContext& context = {});
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_BASKETS_BASKET_OPTIONS_H_
