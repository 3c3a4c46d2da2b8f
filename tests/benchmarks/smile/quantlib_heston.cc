#include "tests/benchmarks/smile/quantlib_heston.h"

#include <cmath>
#include <ql/exercise.hpp>
#include <ql/instruments/vanillaoption.hpp>
#include <ql/pricingengines/vanilla/fdbatesvanillaengine.hpp>
#include <ql/pricingengines/vanilla/fdhestonvanillaengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <vector>

namespace kerneltd {

double QuantLibHestonPut(const OptionProblem& put, int time_steps, int price_nodes,
                         int variance_nodes) {
  namespace ql = QuantLib;
  const ql::Date today(4, ql::January, 2027);
  ql::Settings::instance().evaluationDate() = today;
  const auto flat = [&](const ForwardCurve& curve) {
    return ql::Handle<ql::YieldTermStructure>(
        ql::ext::make_shared<ql::FlatForward>(today, curve.Forward(0), ql::Actual360()));
  };
  const Asset& asset = put.market.assets[0];
  const Heston& heston = asset.heston.value();
  const auto make_process = [&]<typename Process>(auto... jumps) {
    return ql::ext::make_shared<Process>(
        flat(put.market.rate), flat(asset.dividend_yield),
        ql::Handle<ql::Quote>(
            ql::ext::make_shared<ql::SimpleQuote>(asset.spot / put.contract.strike)),
        heston.variance, heston.mean_reversion, heston.long_run_variance,
        heston.volatility_of_variance, heston.correlation, jumps...);
  };
  std::vector<ql::Date> dates;
  dates.reserve(put.contract.exercise_times.size());
  for (const double time : put.contract.exercise_times)
    dates.push_back(today + std::lround(360 * time));
  ql::ext::shared_ptr<ql::Exercise> exercise = ql::ext::make_shared<ql::BermudanExercise>(dates);
  if (put.contract.american_from)
    exercise = ql::ext::make_shared<ql::AmericanExercise>(today, dates.back());
  ql::VanillaOption option(ql::ext::make_shared<ql::PlainVanillaPayoff>(ql::Option::Put, 1),
                           exercise);
  if (const auto& jumps = asset.jumps) {
    const auto process = make_process.operator()<ql::BatesProcess>(
        jumps->intensity, jumps->log_mean, jumps->log_deviation);
    option.setPricingEngine(ql::ext::make_shared<ql::FdBatesVanillaEngine>(
        ql::ext::make_shared<ql::BatesModel>(process), time_steps, price_nodes, variance_nodes));
  } else {
    const auto process = make_process.operator()<ql::HestonProcess>();
    option.setPricingEngine(ql::ext::make_shared<ql::FdHestonVanillaEngine>(
        ql::ext::make_shared<ql::HestonModel>(process), time_steps, price_nodes, variance_nodes));
  }
  return option.NPV();
}

}  // namespace kerneltd
