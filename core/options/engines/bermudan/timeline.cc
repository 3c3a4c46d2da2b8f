#include "core/options/engines/bermudan/timeline.h"

#include <algorithm>
#include <cmath>

namespace kerneltd {
namespace {

// Ignoring a smaller deviation moves a value by less than 1e-10 of the strike.
constexpr double kLeastBandwidth = 2e-10;

// By parity, waiting for the next exercise time is worth at least the forward's payoff. That beats
// exercising now if it forgoes neither interest nor income.
bool IsWaitingFree(const OptionProblem& problem, double from, double to, bool has_dividend) {
  const auto interest = [&] { return problem.market.rate.Accrued(from, to); };
  const auto yield = [&] { return problem.market.assets[0].Payout(from, to); };
  if (problem.contract.right == Right::kPut) return interest() <= 0 && yield() >= interest();
  return !has_dividend && yield() <= 0 && interest() >= yield();
}

}  // namespace

std::vector<Event> TimelineOf(const OptionProblem& problem, const Coverage& coverage) {
  const Contract& contract = problem.contract;
  const std::vector<Dividend>& dividends = problem.market.assets[0].dividends;
  std::vector<Event> events;
  events.reserve(1 + contract.exercise_times.size() + dividends.size());
  if (contract.exercise_times.front() > 0) events.emplace_back();
  auto dividend = dividends.begin();
  for (const double time : contract.exercise_times) {
    double simultaneous = 0;
    for (; dividend != dividends.end() && dividend->time <= time + kTimeTolerance; ++dividend) {
      if (dividend->time < time - kTimeTolerance) {
        events.push_back({dividend->time, dividend->amount / contract.strike});
      } else {
        simultaneous += dividend->amount / contract.strike;
      }
    }
    events.push_back({.time = time, .dividend = simultaneous, .may_exercise = true});
  }

  double next_exercise = contract.expiry();
  bool dividend_by_next_exercise = false;
  bool ruin_ahead = false;
  const bool may_ruin = coverage.IsRuinWithinReach(problem);
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    // A put is worth no more at a spot below the dividend than at the dividend: a concave kink.
    event->is_convex = contract.right == Right::kCall || !ruin_ahead;
    if (event->may_exercise && event != events.rbegin()) {
      event->may_exercise =
          !IsWaitingFree(problem, event->time, next_exercise, dividend_by_next_exercise);
      next_exercise = event->time;
      dividend_by_next_exercise = false;
    }
    if (event->dividend > 0) {
      dividend_by_next_exercise = true;
      ruin_ahead = event->may_ruin = may_ruin;
    }
  }
  return events;
}

GaussianStep StepBetween(const Market& market, double from, double to) {
  const LognormalStep law = market.Step(0, from, to);
  const double bandwidth = std::sqrt(law.variance);
  return {.drift = law.drift(),
          .bandwidth = bandwidth < kLeastBandwidth ? 0 : bandwidth,
          .discount = std::exp(-law.interest)};
}

}  // namespace kerneltd
