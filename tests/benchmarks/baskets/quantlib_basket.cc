#include <cmath>
#include <ql/exercise.hpp>
#include <ql/instruments/basketoption.hpp>
#include <ql/pricingengines/basket/mcamericanbasketengine.hpp>
#include <ql/processes/blackscholesprocess.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <vector>

#include "tests/benchmarks/baskets/peers.h"
#include "tests/benchmarks/cpu_seconds.h"

namespace kerneltd {
namespace {

namespace ql = QuantLib;
using ql::ext::make_shared;

// The engine's default, and antithetic pairs.
constexpr size_t kCalibrationPaths = 2048;
constexpr size_t kPricingPairs = 8192;

ql::ext::shared_ptr<ql::StochasticProcessArray> Processes(const Market& market, ql::Date today) {
  const auto flat = [&](double rate) {
    return ql::Handle<ql::YieldTermStructure>(
        make_shared<ql::FlatForward>(today, rate, ql::Actual360()));
  };
  std::vector<ql::ext::shared_ptr<ql::StochasticProcess1D>> processes;
  for (const Asset& asset : market.assets) {
    processes.push_back(make_shared<ql::BlackScholesMertonProcess>(
        ql::Handle<ql::Quote>(make_shared<ql::SimpleQuote>(asset.spot)),
        flat(asset.dividend_yield.Forward(0)), flat(market.rate.Forward(0)),
        ql::Handle<ql::BlackVolTermStructure>(make_shared<ql::BlackConstantVol>(
            today, ql::NullCalendar(), std::sqrt(asset.variance.Forward(0)), ql::Actual360()))));
  }
  return ql::ext::make_shared<ql::StochasticProcessArray>(
      processes, ql::Matrix(processes.size(), processes.size(), market.correlation.begin(),
                            market.correlation.end()));
}

PeerRun Run(const OptionProblem& problem, size_t pairs) {
  const double start = CpuSeconds();
  const ql::Date today(4, ql::January, 2027);
  ql::Settings::instance().evaluationDate() = today;
  const Contract& contract = problem.contract;
  const size_t assets = problem.market.assets.size();
  const bool put = contract.right == Right::kPut;
  const auto vanilla = make_shared<ql::PlainVanillaPayoff>(put ? ql::Option::Put : ql::Option::Call,
                                                           contract.strike);
  ql::ext::shared_ptr<ql::BasketPayoff> payoff = make_shared<ql::MaxBasketPayoff>(vanilla);
  if (put) payoff = make_shared<ql::AverageBasketPayoff>(vanilla, assets);
  // The engine exercises at every time step, which makes an American option a Bermudan one.
  ql::BasketOption option(payoff, make_shared<ql::AmericanExercise>(
                                      today, today + std::lround(360 * contract.expiry())));
  // Quadratics in many assets take it minutes, and only lessen a bias that is not charged.
  option.setPricingEngine(ql::MakeMCAmericanBasketEngine<>(Processes(problem.market, today))
                              .withSteps(contract.exercise_times.size())
                              .withAntitheticVariate()
                              .withCalibrationSamples(kCalibrationPaths)
                              .withPolynomialOrder(assets <= 5 ? 2 : 1)
                              .withSamples(pairs)
                              .withSeed(1));
  return {.value = option.NPV(),
          .standard_error = option.errorEstimate(),
          .path_seconds = CpuSeconds() - start};
}

}  // namespace

PeerRun QuantLibBasket(const OptionProblem& problem) {
  const double calibration_seconds = Run(problem, 2).path_seconds;
  PeerRun run = Run(problem, kPricingPairs);
  run.fixed_seconds = calibration_seconds;
  run.path_seconds -= calibration_seconds;
  return run;
}

}  // namespace kerneltd
