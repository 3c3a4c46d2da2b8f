#include "tests/support/options/quantlib_peer.h"

#include <cmath>
#include <ql/cashflows/dividend.hpp>
#include <ql/exercise.hpp>
#include <ql/instruments/basketoption.hpp>
#include <ql/instruments/vanillaoption.hpp>
#include <ql/methods/finitedifferences/meshers/fdmblackscholesmesher.hpp>
#include <ql/methods/finitedifferences/meshers/fdmmeshercomposite.hpp>
#include <ql/methods/finitedifferences/solvers/fdmblackscholessolver.hpp>
#include <ql/methods/finitedifferences/stepconditions/fdmstepconditioncomposite.hpp>
#include <ql/methods/finitedifferences/utilities/fdminnervaluecalculator.hpp>
#include <ql/pricingengines/basket/fd2dblackscholesvanillaengine.hpp>
#include <ql/pricingengines/vanilla/fdblackscholesvanillaengine.hpp>
#include <ql/pricingengines/vanilla/qdfpamericanengine.hpp>
#include <ql/processes/blackscholesprocess.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>
#include <ql/version.hpp>

// QuantLib 1.30 moved dividends from the instrument to the engine.
#if QL_HEX_VERSION < 0x01300000
#include <ql/instruments/dividendvanillaoption.hpp>
#endif

namespace kerneltd {
namespace {

namespace ql = QuantLib;
using ql::ext::shared_ptr;

struct Trade {
  Trade(const FlatOption& option, int days_a_year)
      : day_counter(days_a_year == 360 ? ql::DayCounter(ql::Actual360()) : ql::Actual365Fixed()),
        payoff(ql::ext::make_shared<ql::PlainVanillaPayoff>(
            option.right == Right::kCall ? ql::Option::Call : ql::Option::Put, option.strike)) {
    ql::Settings::instance().evaluationDate() = today;
    const auto date = [&](double time) { return today + std::lround(time * days_a_year); };
    const auto flat = [&](double rate) {
      return ql::Handle<ql::YieldTermStructure>(
          ql::ext::make_shared<ql::FlatForward>(today, rate, day_counter));
    };
    process = ql::ext::make_shared<ql::BlackScholesMertonProcess>(
        ql::Handle<ql::Quote>(ql::ext::make_shared<ql::SimpleQuote>(option.spot)),
        flat(option.dividend_yield), flat(option.rate),
        ql::Handle<ql::BlackVolTermStructure>(ql::ext::make_shared<ql::BlackConstantVol>(
            today, ql::NullCalendar(), option.volatility, day_counter)));
    std::vector<ql::Date> exercise_dates;
    for (const double time : option.times) exercise_dates.push_back(date(time));
    exercise = ql::ext::make_shared<ql::BermudanExercise>(exercise_dates);
    for (const auto [time, amount] : option.dividends) {
      dividend_dates.push_back(date(time));
      dividend_amounts.push_back(amount);
    }
  }

  const ql::Date today = {4, ql::January, 2027};
  ql::DayCounter day_counter;
  shared_ptr<ql::PlainVanillaPayoff> payoff;
  shared_ptr<ql::GeneralizedBlackScholesProcess> process;
  shared_ptr<ql::Exercise> exercise;
  std::vector<ql::Date> dividend_dates;
  std::vector<double> dividend_amounts;
};

double FiniteDifferencePrice(const Trade& trade, const shared_ptr<ql::Exercise>& exercise,
                             FiniteDifferenceGrid grid) {
  using Engine = ql::FdBlackScholesVanillaEngine;
  const ql::FdmSchemeDesc scheme = ql::FdmSchemeDesc::ModifiedCraigSneyd();
#if QL_HEX_VERSION < 0x01300000
  ql::DividendVanillaOption instrument(trade.payoff, exercise, trade.dividend_dates,
                                       trade.dividend_amounts);
  instrument.setPricingEngine(
      ql::ext::make_shared<Engine>(trade.process, grid.time_steps, grid.spot_steps, 0, scheme));
#else
  ql::VanillaOption instrument(trade.payoff, exercise);
  instrument.setPricingEngine(ql::ext::make_shared<Engine>(
      trade.process, ql::DividendVector(trade.dividend_dates, trade.dividend_amounts),
      grid.time_steps, grid.spot_steps, 0, scheme));
#endif
  return instrument.NPV();
}

shared_ptr<ql::Exercise> AmericanExercise(const Trade& trade) {
  return ql::ext::make_shared<ql::AmericanExercise>(trade.today, trade.exercise->lastDate());
}

}  // namespace

double QuantLibPrice(const FlatOption& option, FiniteDifferenceGrid grid, int days_a_year) {
  const Trade trade(option, days_a_year);
  return FiniteDifferencePrice(trade, trade.exercise, grid);
}

double QuantLibAmericanPrice(const FlatOption& option, FiniteDifferenceGrid grid) {
  const Trade trade(option, 365);
  return FiniteDifferencePrice(trade, AmericanExercise(trade), grid);
}

double QuantLibPairPrice(const OptionProblem& problem, FiniteDifferenceGrid grid) {
  const auto trade_on = [&](const Asset& asset) {
    FlatOption option;
    option.right = problem.contract.right;
    option.strike = problem.contract.strike;
    option.times = problem.contract.exercise_times;
    option.rate = problem.market.rate.Forward(0);
    option.spot = asset.spot;
    option.volatility = std::sqrt(asset.variance.Forward(0));
    option.dividend_yield = asset.dividend_yield.Forward(0);
    return Trade(option, 360);
  };
  const Trade first = trade_on(problem.market.assets[0]);
  const Trade second = trade_on(problem.market.assets[1]);
  shared_ptr<ql::BasketPayoff> payoff =
      ql::ext::make_shared<ql::AverageBasketPayoff>(first.payoff, 2);
  if (problem.contract.basket == Basket::kMaximum) {
    payoff = ql::ext::make_shared<ql::MaxBasketPayoff>(first.payoff);
  } else if (problem.contract.basket == Basket::kMinimum) {
    payoff = ql::ext::make_shared<ql::MinBasketPayoff>(first.payoff);
  }
  ql::BasketOption instrument(payoff, first.exercise);
  instrument.setPricingEngine(ql::ext::make_shared<ql::Fd2dBlackScholesVanillaEngine>(
      first.process, second.process, problem.market.correlation[1], grid.spot_steps,
      grid.spot_steps, grid.time_steps, 0, ql::FdmSchemeDesc::ModifiedCraigSneyd()));
  return instrument.NPV();
}

double QuantLibFixedPointPrice(const FlatOption& option, bool is_accurate) {
  using Engine = ql::QdFpAmericanEngine;
  const Trade trade(option, 365);
  ql::VanillaOption instrument(trade.payoff, AmericanExercise(trade));
  instrument.setPricingEngine(ql::ext::make_shared<Engine>(
      trade.process, is_accurate ? Engine::accurateScheme() : Engine::fastScheme()));
  return instrument.NPV();
}

std::function<PeerQuote(double)> KeptQuantLibSolver(const FlatOption& option,
                                                    FiniteDifferenceGrid grid, int days_a_year) {
  const Trade trade(option, days_a_year);
  const double expiry = option.times.back();
  // The engine's own mesh.
  const auto mesher =
      ql::ext::make_shared<ql::FdmMesherComposite>(ql::ext::make_shared<ql::FdmBlackScholesMesher>(
          grid.spot_steps, trade.process, expiry, option.strike, ql::Null<double>(),
          ql::Null<double>(), 0.0001, 1.5, std::pair(option.strike, 0.1)));
  const auto payoff = ql::ext::make_shared<ql::FdmLogInnerValue>(trade.payoff, mesher, 0);
  const auto conditions = ql::FdmStepConditionComposite::vanillaComposite(
      {}, trade.exercise, mesher, payoff, trade.today, trade.day_counter);
  const auto solver = ql::ext::make_shared<ql::FdmBlackScholesSolver>(
      ql::Handle<ql::GeneralizedBlackScholesProcess>(trade.process), option.strike,
      ql::FdmSolverDesc{
          mesher, {}, conditions, payoff, expiry, static_cast<size_t>(grid.time_steps), 0},
      ql::FdmSchemeDesc::ModifiedCraigSneyd());
  return [solver](double spot) {
    return PeerQuote{solver->valueAt(spot), solver->deltaAt(spot), solver->gammaAt(spot)};
  };
}

}  // namespace kerneltd
