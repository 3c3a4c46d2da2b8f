#include "core/options/engines/american/american_option.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/fixed_array.h"
#include "core/options/engines/held_row.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr double kSecondsPerKernel = 3e-9;
constexpr double kBermudansSeconds = 0.02;
// Enough to draw the edge.
constexpr int kRegionSteps = 100;
// Stands for the instant before a dividend, in a list of regions. It is a third of a second.
constexpr double kInstant = 10 * kTimeTolerance;

absl::Status Cancelled() { return absl::CancelledError("the sweep was cancelled"); }

}  // namespace

absl::StatusOr<std::unique_ptr<const AmericanOption>> AmericanOption::Solve(
    const OptionProblem& problem, const Coverage& coverage, double tolerance,
    std::vector<Checkpoint> checkpoints) {
  auto option = std::make_unique<AmericanOption>(problem, coverage, tolerance);
  if (option->IsExpiry(0)) return option;
  const bool records = coverage.later_times && checkpoints.empty();
  option->checkpoints_ = std::move(checkpoints);
  KTD_ASSIGN_OR_RETURN(option->today_,
                       option->SolveAt(0, records ? &option->checkpoints_ : nullptr));
  return option;
}

const Checkpoint* AmericanOption::CheckpointFrom(double time) const {
  const auto earlier = std::ranges::partition_point(
      checkpoints_, [&](const Checkpoint& kept) { return kept.time >= time - kTimeTolerance; });
  return earlier == checkpoints_.begin() ? nullptr : &*std::prev(earlier);
}

absl::StatusOr<AmericanOption::Value> AmericanOption::SolveAt(
    double time, std::vector<Checkpoint>* passed) const {
  const double path_error = SurePathError(problem_, time);
  if (path_error <= tolerance_) return SolveBy(ValueAtTime::Method::kSurePath, time);

  const Checkpoint* from = CheckpointFrom(time);
  TimeValue value = from == nullptr ? TimeValue::AtExpiry() : from->value;
  const Stretches stretches =
      StretchesBetween(problem_, time, from == nullptr ? problem_.contract.expiry() : from->time);
  const double error =
      AmericanSweep(problem_, coverage_, tolerance_).StepBack(stretches, value, passed);
  if (!(error <= tolerance_)) {
    if (Interrupted()) return Cancelled();
    const double bermudans_error = BermudansError(problem_, time);
    if (!(error <= std::min(path_error, bermudans_error))) {
      return SolveBy(path_error < bermudans_error ? ValueAtTime::Method::kSurePath
                                                  : ValueAtTime::Method::kBermudans,
                     time);
    }
  }
  if (passed != nullptr) passed->push_back({time, value});
  return KernelValue(problem_, time, std::move(value), error);
}

absl::StatusOr<AmericanOption::Value> AmericanOption::SolveBy(ValueAtTime::Method method,
                                                              double time) const {
  if (method == ValueAtTime::Method::kSurePath) return SurePathValue(problem_, time);
  return BermudansValue(problem_, coverage_, time);
}

AmericanOption::Value AmericanOption::Known(double time) const {
  if (time <= kTimeTolerance) return today_;
  const std::lock_guard lock(last_mutex_);
  return time == last_time_ ? last_ : nullptr;
}

absl::StatusOr<AmericanOption::Value> AmericanOption::ValueAt(double time) const {
  if (Value known = Known(time)) return known;
  KTD_ASSIGN_OR_RETURN(const Value value, SolveAt(time, nullptr));
  const std::lock_guard lock(last_mutex_);
  last_time_ = time;
  return last_ = value;
}

absl::Status AmericanOption::Price(const SchedulePosition& when, std::span<const double> spots,
                                   const PriceColumns& columns,
                                   std::span<const Neighbour> neighbours) const {
  const Contract& contract = problem_.contract;
  const RowWriter writer(problem_, when, columns);
  if (IsExpiry(when.time)) {
    for (size_t row = 0; row < spots.size(); ++row) writer.Write(row, spots[row], {});
    for (const Neighbour& neighbour : neighbours) std::ranges::fill(neighbour.changes, 0);
    return absl::OkStatus();
  }
  KTD_ASSIGN_OR_RETURN(const Value value, ValueAt(when.time));
  const bool is_convex =
      contract.right == Right::kCall || problem_.market.assets[0].dividends.empty();
  absl::FixedArray<double, 1> in_strikes(spots.size());
  std::ranges::transform(spots, in_strikes.begin(),
                         [&](double spot) { return writer.Moneyness(spot); });
  absl::FixedArray<ValueAtTime::Reading, 1> readings(spots.size());
  value->AtEach(in_strikes, readings);
  for (size_t row = 0; row < spots.size(); ++row) {
    const auto [jet, is_exercised] = readings[row];
    writer.Write(row, spots[row],
                 {.value = is_exercised ? contract.Payoff(spots[row]) : contract.strike * jet.value,
                  .delta = jet.slope / in_strikes[row],
                  .convexity = is_convex ? std::max(jet.convexity, 0.0) : jet.convexity,
                  .beats_exercise = !is_exercised});
  }
  for (const Neighbour& neighbour : neighbours) {
    KTD_RETURN_IF_ERROR(WriteChanges(*value, when.time, spots, neighbour));
  }
  return absl::OkStatus();
}

absl::Status AmericanOption::WriteChanges(const ValueAtTime& own, double time,
                                          std::span<const double> spots,
                                          const Neighbour& neighbour) const {
  const auto& other = static_cast<const AmericanOption&>(*neighbour.option);
  KTD_ASSIGN_OR_RETURN(Value theirs, other.ValueAt(time));
  // Errors cancel only between like methods.
  Value ours;
  if (theirs->method() != own.method()) {
    const auto method =
        own.method() == ValueAtTime::Method::kKernels ? theirs->method() : own.method();
    KTD_ASSIGN_OR_RETURN(ours, SolveBy(method, time));
    KTD_ASSIGN_OR_RETURN(theirs, other.SolveBy(method, time));
  }
  const Contract& contract = problem_.contract;
  for (size_t row = 0; row < spots.size(); ++row) {
    const double moneyness = RowWriter::Moneyness(spots[row], contract.strike);
    const auto worth = [&](const ValueAtTime& value) {
      const auto [jet, is_exercised] = value.At(moneyness);
      return is_exercised ? contract.sign() * (moneyness - 1) : jet.value;
    };
    neighbour.changes[row] = contract.strike * (worth(*theirs) - worth(ours ? *ours : own));
  }
  return absl::OkStatus();
}

absl::StatusOr<double> AmericanOption::ErrorAt(const SchedulePosition& when) const {
  if (IsExpiry(when.time)) return 0;
  KTD_ASSIGN_OR_RETURN(const Value value, ValueAt(when.time));
  return problem_.contract.strike * std::max(value->error(), tolerance_);
}

PricingCost AmericanOption::Cost(const SchedulePosition& when) const {
  if (IsExpiry(when.time)) return {.row_seconds = kSecondsPerKernel};
  if (const Value known = Known(when.time)) {
    return {.row_seconds = kSecondsPerKernel * static_cast<double>(known->size())};
  }
  const Checkpoint* from = CheckpointFrom(when.time);
  const double sweep = AmericanSweepSeconds(
      problem_, when.time, from == nullptr ? problem_.contract.expiry() : from->time);
  return {today_->method() == ValueAtTime::Method::kBermudans ? kBermudansSeconds : sweep,
          kSecondsPerKernel * static_cast<double>(today_->size())};
}

absl::StatusOr<std::vector<RegionAtTime>> AmericanOption::ExerciseRegions() const {
  const Contract& contract = problem_.contract;
  const double opening = *contract.american_from;
  const auto in_money = [&](double spot) { return contract.sign() * (spot - 1); };
  std::vector<RegionAtTime> regions;
  const auto add = [&](double time, std::vector<Interval> spots) {
    for (Interval& span : spots) span = {contract.strike * span.low, contract.strike * span.high};
    regions.push_back({time, std::move(spots)});
  };
  // `drop` is at `time`.
  const auto add_at = [&](double time, Drop drop) -> absl::Status {
    if (Interrupted()) return Cancelled();
    Value value;
    if (!IsExpiry(time)) {
      KTD_ASSIGN_OR_RETURN(value, SolveAt(time, nullptr));
    }
    const auto beats_the_drop = [&](double spot) {
      const double left = RowWriter::Moneyness(spot * drop.kept - drop.cash, 1);
      const auto [jet, is_exercised] = value ? value->At(left) : ValueAtTime::Reading{};
      return in_money(spot) > std::max(is_exercised ? 0 : jet.value, in_money(left));
    };
    if (!drop.is_none()) add(time - kInstant, ScanForRegion(contract.right, beats_the_drop));
    add(time, value ? value->ExerciseRegion()
                    : std::vector{contract.right == Right::kPut ? Interval{0, 1}
                                                                : Interval{1, kInfinity}});
    return absl::OkStatus();
  };
  KTD_RETURN_IF_ERROR(add_at(opening, {}));
  const double step = (contract.expiry() - opening) / kRegionSteps;
  int next = 1;
  for (const Stretch& stretch : StretchesBetween(problem_, opening, contract.expiry())) {
    if (stretch.drop.is_none() && !IsExpiry(stretch.end)) continue;
    for (; opening + next * step < stretch.end - 2 * kInstant; ++next) {
      const double time = opening + next * step;
      if (time > regions.back().time + kInstant) KTD_RETURN_IF_ERROR(add_at(time, {}));
    }
    KTD_RETURN_IF_ERROR(add_at(stretch.end, stretch.drop));
  }
  return regions;
}

// The sweep's error is smooth in the market, but for rare jumps where it lays its panels
// differently. This shift keeps those, and the error of a one-sided difference, near 1e-5.
double AmericanOption::nearby_shift() const { return 1e-6; }

size_t AmericanOption::SolveBytes() const {
  size_t kernels = today_ ? 2 * today_->size() : 0;
  for (const Checkpoint& kept : checkpoints_) kernels += kept.value.sum.blocks.size() * kGapBlock;
  return sizeof(AmericanOption) + kernels * sizeof(GapBlock) / kGapBlock;
}

}  // namespace kerneltd
