#include "core/options/engines/smile/sweep/smile_schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/bermudan/timeline.h"

namespace kerneltd {
namespace {

// The longest step of an American option. It shrinks to one tick where the value changes fastest.
constexpr double kTicksPerStep = 4;
// Steps grow like the root of the time swept, and reach the longest after a ninth of the life.
constexpr double kGrading = 3 * kTicksPerStep;
// The last steps of a span are halved, over this many of the longest, so that the sweep settles as
// HoldingCurve expects.
constexpr double kLastSteps = 4;
// Deep in the exercise region, the trapezoid rule adds half of a step's income. An error in that
// would change sign at each step and never fade, so it may add little more.
constexpr double kMostPremiumShare = 0.65;
// This bounds the number of Heston's matrices.
constexpr double kMostTicks = 1 << 15;

std::vector<SmileEvent> DatedEvents(const OptionProblem& problem, double start) {
  std::vector<SmileEvent> events;
  for (const Event& event : TimelineOf(problem, {})) {
    if (event.time <= start + kTimeTolerance || (!event.may_exercise && event.dividend == 0))
      continue;
    events.push_back({event.time, {.cash = event.dividend}, event.may_exercise ? 1.0 : 0.0});
  }
  return events;
}

// The shortest and the longest.
Interval StepLengths(const std::vector<SmileEvent>& events, double start) {
  Interval lengths = {kInfinity, 0};
  for (const SmileEvent& event : events) {
    const double length = event.time - std::exchange(start, event.time);
    lengths = Hull(lengths, {length, length});
  }
  return lengths;
}

// Within a step, a jump in the rates leaves an error of first order. Where it is large, and there
// is room for some steps on each side, a span ends.
bool IsSharpKnot(const Stretch& before, const Stretch& after, double tick) {
  constexpr double kLeastJump = 1.0 / 128;
  constexpr double kLeastTicks = 6;
  const double jump = std::abs(after.rates.interest - before.rates.interest) +
                      std::abs(after.rates.payout - before.rates.payout);
  return jump > kLeastJump && std::min(before.years(), after.years()) > kLeastTicks * tick;
}

// The stretches, joined wherever only their rates differ, and not sharply. One in which waiting
// forgoes neither interest nor income counts as not exercisable, though its end may be.
std::vector<Stretch> ExerciseSpans(const OptionProblem& problem, double start, double tick) {
  const bool is_call = problem.contract.right == Right::kCall;
  std::vector<Stretch> spans;
  for (Stretch stretch : StretchesBetween(problem, start, problem.contract.expiry())) {
    // The yearly income on what exercise receives, and on what it gives up.
    const double received = is_call ? stretch.rates.payout : stretch.rates.interest;
    const double given_up = is_call ? stretch.rates.interest : stretch.rates.payout;
    const bool is_waiting_free = received <= 0 && given_up >= received;
    stretch.is_exercisable = stretch.is_exercisable && !is_waiting_free;
    if (!spans.empty() && spans.back().drop.is_none() &&
        spans.back().is_exercisable == stretch.is_exercisable &&
        !IsSharpKnot(spans.back(), stretch, tick)) {
      stretch.start = spans.back().start;
      spans.pop_back();
    }
    spans.push_back(stretch);
  }
  return spans;
}

// A drop only helps a put, and only harms a call.
bool ExercisesBeforeDrop(const Contract& contract, const Stretch& span) {
  return contract.right == Right::kCall && !span.drop.is_none() &&
         *contract.american_from < span.end - kTimeTolerance;
}

// The lengths in ticks of the steps over a span, latest first. They are short after its end, where
// the boundary moves fastest, and then equal. The option's whole life has `all_ticks`.
std::vector<double> GradedSteps(double ticks, double all_ticks) {
  const double whole = std::floor(ticks + 1e-6);
  if (whole == 0) return {ticks};

  std::vector<double> lengths;
  for (double done = 0; done < whole; done += lengths.back()) {  // NOLINT(cert-flp30-c)
    const double wanted = std::min(kGrading * std::sqrt(done / all_ticks),
                                   std::max(kTicksPerStep / 2, (whole - done) / kLastSteps));
    double length = std::exp2(std::floor(std::log2(std::clamp(wanted, 1.0, kTicksPerStep))));
    while (std::fmod(whole - done, length) != 0) length /= 2;
    lengths.push_back(length);
  }
  lengths.front() += ticks - whole;
  return lengths;
}

// Exercise at dates misses the premium that accrues between them. The weight 1 + next / last, for
// the steps that the sweep takes next and took last, adds it by the trapezoid rule.
SmileSchedule AmericanSchedule(const OptionProblem& problem, const SmileGrid& grid) {
  const Contract& contract = problem.contract;

  const double all_ticks =
      (contract.expiry() - std::max(*contract.american_from, grid.start)) / grid.tick;
  SmileSchedule schedule;
  const std::vector<Stretch> spans = ExerciseSpans(problem, grid.start, grid.tick);
  bool is_later_exercisable = true;
  for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
    const bool exercises_before = ExercisesBeforeDrop(contract, *span);
    const bool exercises_after =
        !exercises_before && (is_later_exercisable || span->is_exercisable);
    schedule.events.push_back(
        {span->end, span->drop, exercises_after ? 1.0 : 0.0, exercises_before});
    is_later_exercisable = span->is_exercisable;
    if (!span->is_exercisable) continue;
    const std::vector<double> lengths = GradedSteps(span->years() / grid.tick, all_ticks);
    if (std::next(span) == spans.rend()) schedule.first_step = lengths.back() * grid.tick;

    for (size_t step = 0; step + 1 < lengths.size(); ++step) {
      // The span's end left none of the first step's premium paid.
      const double unpaid = step == 0 ? 2 * lengths[step] : lengths[step];
      const double time = schedule.events.back().time - lengths[step] * grid.tick;
      const PriceLine income =
          IncomeFromExercise(problem, time - lengths[step + 1] * grid.tick, time);
      schedule.events.push_back({.time = time,
                                 .exercise_weight = 1 + lengths[step + 1] / unpaid,
                                 .most_premium = {kMostPremiumShare * income.constant,
                                                  kMostPremiumShare * income.slope}});
    }
  }
  std::ranges::reverse(schedule.events);
  return schedule;
}

}  // namespace

PriceLine IncomeFromExercise(const OptionProblem& problem, double from, double to) {
  const LognormalStep step = problem.market.Step(0, from, to);
  const double sign = problem.contract.sign();
  return {sign * std::expm1(-step.interest), -sign * std::expm1(-step.payout)};
}

bool MayExerciseEarly(const OptionProblem& problem, double start) {
  if (!problem.contract.american_from) {
    return std::ranges::count(DatedEvents(problem, start), 1.0, &SmileEvent::exercise_weight) > 1;
  }
  return std::ranges::any_of(ExerciseSpans(problem, start, kInfinity), [&](const Stretch& span) {
    return span.is_exercisable || ExercisesBeforeDrop(problem.contract, span);
  });
}

double TickOf(const OptionProblem& problem, double start, SmileResolution resolution) {
  const Contract& contract = problem.contract;
  const double years = contract.expiry() - start;
  if (contract.american_from) {
    const double open_years = std::min(years, contract.expiry() - *contract.american_from);
    return std::max(open_years / (kTicksPerStep * resolution.steps), years / kMostTicks);
  }
  // A step needs several ticks to damp a kink, and the approximant's error is cubic in the tick.
  constexpr double kLeastTicksPerStep = 8;
  const double shortest = StepLengths(DatedEvents(problem, start), start).low;
  double tick = std::max(shortest / kLeastTicksPerStep, years / kMostTicks);
  while (tick > 1.5 * years * std::pow(10, -resolution.digits / 3)) tick /= 2;
  return tick;
}

SmileSchedule ScheduleOf(const OptionProblem& problem, const SmileGrid& grid) {
  SmileSchedule schedule = problem.contract.american_from
                               ? AmericanSchedule(problem, grid)
                               : SmileSchedule{DatedEvents(problem, grid.start)};
  schedule.longest_step = StepLengths(schedule.events, grid.start).high;
  return schedule;
}

}  // namespace kerneltd
