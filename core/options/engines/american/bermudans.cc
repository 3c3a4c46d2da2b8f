#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/american/stretches.h"
#include "core/options/engines/american/values/value_at_time.h"
#include "core/options/engines/bermudan/bermudan_sweep.h"
#include "core/options/engines/bermudan/expected_backup.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The coarser option has about this many dates. Both sweeps then take under 10 ms.
constexpr int kDates = 256;
// Stands for the instant before a dividend, which must not count as the same time.
constexpr double kInstant = 3 * kTimeTolerance;

double WindowYears(const OptionProblem& problem, double time) {
  return problem.contract.expiry() - std::max(time, *problem.contract.american_from);
}

// Equal steps from each dividend to the next, `fineness` times as many as the coarser option's.
std::vector<double> DatesOf(const OptionProblem& problem, const Stretches& stretches,
                            int fineness) {
  const double window = WindowYears(problem, stretches.front().start);
  std::vector<double> dates;
  double start = kInfinity;
  for (const Stretch& stretch : stretches) {
    if (!stretch.is_exercisable) continue;
    start = std::min(start, stretch.start);
    if (stretch.drop.is_none() && &stretch != &stretches.back()) continue;
    const double years = stretch.end - start;
    const int steps = years < 100 * kInstant
                          ? 1
                          : fineness * static_cast<int>(std::ceil(kDates * years / window));
    for (int step = 0; step < steps; ++step) dates.push_back(start + years * step / steps);
    if (!stretch.drop.is_none() && problem.contract.right == Right::kCall && years > 2 * kInstant) {
      dates.push_back(stretch.end - kInstant);
    }
    start = stretch.end;
  }
  dates.push_back(problem.contract.expiry());
  return dates;
}

absl::StatusOr<KernelExpansion> ContinuationAt(OptionProblem problem, const Coverage& coverage,
                                               double time, int fineness) {
  Contract& contract = problem.contract;
  contract.exercise_times =
      DatesOf(problem, StretchesBetween(problem, time, contract.expiry()), fineness);
  contract.american_from.reset();
  std::vector<Event> events = TimelineOf(problem, coverage);
  std::erase_if(events, [&](const Event& event) { return event.time <= time + kTimeTolerance; });
  events.insert(events.begin(), {.time = time});
  KTD_ASSIGN_OR_RETURN(auto continuation, SweepBackward(problem, {.later_times = false}, events));
  return std::move(continuation.front());
}

class Bermudans final : public ValueAtTime {
 public:
  Bermudans(const OptionProblem& problem, double time, KernelExpansion coarse, KernelExpansion fine)
      : right_(problem.contract.right),
        sign_(problem.contract.sign()),
        is_exercisable_(*problem.contract.american_from <= time + kTimeTolerance),
        error_(BermudansError(problem, time)),
        coarse_(std::move(coarse)),
        fine_(std::move(fine)) {}

  // A Bermudan falls short of the American in proportion to its step.
  Reading At(double spot) const override {
    const Jet fine = ValueOf(fine_, spot);
    const Jet coarse = ValueOf(coarse_, spot);
    const double intrinsic = sign_ * (spot - 1);
    const bool is_exercised = is_exercisable_ && intrinsic > 0 && intrinsic >= fine.value;
    if (coarse.value >= fine.value) return {fine, is_exercised};
    return {{2 * fine.value - coarse.value, 2 * fine.slope - coarse.slope, fine.convexity},
            is_exercised};
  }

  std::vector<Interval> ExerciseRegion() const override {
    return ScanForRegion(right_, [&](double spot) { return At(spot).is_exercised; });
  }
  Method method() const override { return Method::kBermudans; }
  double error() const override { return error_; }
  size_t size() const override { return 128; }

 private:
  static Jet ValueOf(const KernelExpansion& continuation, double spot) {
    const PanelSum sum = SumOf(continuation);
    const Jet remainder = sum.At(std::log(spot));
    const PriceLine trend = sum.trend();
    return {remainder.value + trend.constant + trend.slope * spot,
            remainder.slope + trend.slope * spot, remainder.convexity};
  }

  const Right right_;
  const double sign_;
  const bool is_exercisable_;
  const double error_;
  const KernelExpansion coarse_;
  const KernelExpansion fine_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const ValueAtTime>> BermudansValue(const OptionProblem& problem,
                                                                  const Coverage& coverage,
                                                                  double time) {
  KTD_ASSIGN_OR_RETURN(KernelExpansion coarse, ContinuationAt(problem, coverage, time, 1));
  KTD_ASSIGN_OR_RETURN(KernelExpansion fine, ContinuationAt(problem, coverage, time, 2));
  return std::make_unique<Bermudans>(problem, time, std::move(coarse), std::move(fine));
}

// Waiting for the finer option's next date forgoes at most the carry over one step. Beside the
// edge, extrapolation cannot be relied on to win that back.
double BermudansError(const OptionProblem& problem, double time) {
  const double expiry = problem.contract.expiry();
  const double spot = problem.contract.right == Right::kCall ? kHighestMeasuredSpot : 1;
  double carry = 0;
  for (const Stretch& stretch : StretchesBetween(problem, time, expiry)) {
    carry =
        std::max(carry, std::abs(stretch.rates.interest) + spot * std::abs(stretch.rates.payout));
  }
  constexpr double kSweepError = 1e-8;
  return (carry * WindowYears(problem, time) / (2 * kDates) + kSweepError) *
         std::exp(std::max(-problem.market.rate.Accrued(time, expiry), 0.0));
}

}  // namespace kerneltd
