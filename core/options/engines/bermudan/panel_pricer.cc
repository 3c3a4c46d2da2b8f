#include "core/options/engines/bermudan/panel_pricer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/fixed_array.h"
#include "core/kernels/expansion_check.h"
#include "core/options/engines/bermudan/expected_backup.h"
#include "core/options/engines/bermudan/expected_td.h"
#include "core/options/engines/bermudan/price_rows.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The sweep's error is a smooth function of the market, so it cancels in a difference, and one
// tiny shift does the work of two large ones.
constexpr double kCurveShift = 1e-7;
// Between exercise times a step is solved again, in time that grows with its kernels.
constexpr size_t kFewKernels = 1024;

}  // namespace

struct PanelPricer::ShiftedOption {
  OptionProblem problem;
  absl::StatusOr<std::vector<KernelExpansion>> continuation;
  // Absent if the sweep failed.
  std::optional<PanelPricer> pricer;
};

absl::StatusOr<std::unique_ptr<const OptionPricer>> PanelPricer::Create(
    const OptionProblem& problem, const KernelModel& model) {
  const auto mismatch = [] {
    return absl::InvalidArgumentError("the model is not of this option");
  };
  if (problem.market.assets.size() != 1) return mismatch();
  std::vector<Event> events = TimelineOf(problem, Coverage::kEverySpotAndTime);
  if (model.continuation.size() + 1 != events.size()) return mismatch();
  for (const KernelExpansion& expansion : model.continuation) {
    const auto* centres = std::get_if<PanelCentres>(&expansion.centres);
    if (centres == nullptr) return mismatch();
    KTD_RETURN_IF_ERROR(CheckPanels(*centres, expansion.weights));
  }
  auto pricer = std::make_unique<PanelPricer>(problem, Coverage::kEverySpotAndTime,
                                              std::move(events), model.continuation);
  pricer->has_small_steps_ = std::ranges::all_of(
      model.continuation,
      [](const KernelExpansion& step) { return step.weights.size() <= kFewKernels; });
  return pricer;
}

PanelPricer::PanelPricer(const OptionProblem& problem, Coverage coverage, std::vector<Event> events,
                         std::span<const KernelExpansion> continuation)
    : problem_(problem),
      coverage_(coverage),
      events_(std::move(events)),
      continuation_(continuation) {}

PanelPricer::~PanelPricer() = default;

absl::Status PanelPricer::Price(const SchedulePosition& when, std::span<const double> spots,
                                const PriceColumns& columns) const {
  std::optional<PanelTable> table;
  KTD_RETURN_IF_ERROR(WriteRows(when, spots, columns, table));
  KTD_RETURN_IF_ERROR(WriteSensitivity(Curve::kVolatility, when, spots, columns, table));
  return WriteSensitivity(Curve::kRate, when, spots, columns, table);
}

absl::Status PanelPricer::WriteRows(const SchedulePosition& when, std::span<const double> spots,
                                    const PriceColumns& columns,
                                    std::optional<PanelTable>& table) const {
  const size_t index = EventAt(when.time);
  const Event& event = events_[index];
  // Between events, the stored nodes are too far apart for the shorter step's narrower kernel.
  std::optional<KernelExpansion> between;
  if (when.time > event.time + kTimeTolerance) {
    const Event& next = events_[index + 1];
    KTD_RETURN_IF_ERROR(ExpectedBackup(problem_.contract.sign())
                            .Apply(SumOf(ContinuationAfter(index + 1)), next,
                                   StepBetween(problem_.market, when.time, next.time),
                                   between.emplace(WorthlessExpansion())));
  }
  PriceRows(problem_, when, event, SumOf(between ? *between : ContinuationAfter(index)), spots,
            columns, table);
  return absl::OkStatus();
}

bool PanelPricer::IsQuick(const SchedulePosition& when, CostlyGreeks greeks) const {
  return (when.exercisable || when.time == 0 || has_small_steps_) &&
         (!greeks.vega || shifted_volatility_.is_solved) &&
         (!greeks.rho || shifted_rate_.is_solved);
}

// The volatility goes up, because it may be zero. The rate goes the way that favours waiting: where
// early exercise is just about to pay, as at a rate of zero, the price bends sharply the other way.
double PanelPricer::ShiftOf(Curve curve) const {
  return curve == Curve::kVolatility ? kCurveShift : problem_.contract.sign() * kCurveShift;
}

absl::StatusOr<const PanelPricer::ShiftedOption*> PanelPricer::Shifted(Curve curve) const {
  LazyShift& lazy = curve == Curve::kVolatility ? shifted_volatility_ : shifted_rate_;
  if (lazy.is_solved) return lazy.option.get();
  const std::lock_guard lock(lazy.solving);
  if (lazy.is_solved) return lazy.option.get();
  auto option = std::make_unique<ShiftedOption>();
  option->problem = problem_;
  Market& market = option->problem.market;
  ForwardCurve& shifted = curve == Curve::kVolatility ? market.assets[0].variance : market.rate;
  shifted = shifted.Shifted(ShiftOf(curve));
  std::vector<Event> events = TimelineOf(option->problem, coverage_);
  const auto report = [](const Progress&) {
    return Interrupted() ? Directive::kCancel : Directive::kContinue;
  };
  option->continuation = SweepBackward(option->problem, coverage_, events, {report});
  // Any other failure would only happen again.
  if (absl::IsCancelled(option->continuation.status())) return option->continuation.status();
  if (option->continuation.ok()) {
    option->pricer.emplace(option->problem, coverage_, std::move(events), *option->continuation);
  }
  lazy.option = std::move(option);
  lazy.is_solved = true;
  return lazy.option.get();
}

absl::Status PanelPricer::WriteSensitivity(Curve curve, const SchedulePosition& when,
                                           std::span<const double> spots, const PriceColumns& base,
                                           std::optional<PanelTable>& table) const {
  const std::span<double> results = curve == Curve::kVolatility ? base.vega : base.rho;
  if (results.empty()) return absl::OkStatus();
  if (std::ranges::all_of(base.exercise, std::identity())) {
    std::ranges::fill(results, 0);
    return absl::OkStatus();
  }
  KTD_ASSIGN_OR_RETURN(const ShiftedOption* option, Shifted(curve));
  KTD_RETURN_IF_ERROR(option->continuation.status());
  absl::FixedArray<double> shifted(results.size());
  KTD_RETURN_IF_ERROR(option->pricer->WriteRows(when, spots, {.continuation = shifted}, table));
  const double shift = ShiftOf(curve);
  for (size_t row = 0; row < results.size(); ++row) {
    results[row] = base.exercise[row] ? 0 : (shifted[row] - results[row]) / shift;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::vector<Interval>>> PanelPricer::ExerciseRegions() const {
  const Contract& contract = problem_.contract;
  std::vector<std::vector<Interval>> regions;
  PanelCoupling coupling;
  Outline outline;
  ExerciseRegion region;
  RegionSearch search = {.sign = contract.sign()};
  for (const double time : contract.exercise_times) {
    std::vector<Interval>& spots = regions.emplace_back();
    const size_t index = EventAt(time);
    if (!events_[index].may_exercise) continue;
    const PanelSum continuation = SumOf(ContinuationAfter(index));
    search.is_convex = events_[index].is_convex;
    FindOutline(continuation, outline);
    KTD_RETURN_IF_ERROR(FindExerciseRegion(continuation, outline, search, coupling, region));
    for (const auto [low, high] : region) {
      spots.push_back({contract.strike * std::exp(low), contract.strike * std::exp(high)});
      search.guess = contract.right == Right::kCall ? low : high;
    }
  }
  return regions;
}

size_t PanelPricer::CacheBytes() const {
  size_t model_bytes = events_.size() * sizeof(Event);
  for (const KernelExpansion& expansion : continuation_) model_bytes += ExpansionBytes(expansion);
  return 2 * model_bytes;
}

absl::StatusOr<Quote> PanelPricer::QuoteToday(CostlyGreeks greeks) const {
  Quote quote;
  const SchedulePosition today = {.exercisable = problem_.contract.exercise_times.front() == 0};
  KTD_RETURN_IF_ERROR(Price(today, {&problem_.market.assets[0].spot, 1},
                            {.price = {&quote.price, 1},
                             .continuation = {&quote.continuation, 1},
                             .intrinsic = {&quote.intrinsic, 1},
                             .exercise = {&quote.exercise, 1},
                             .delta = {&quote.delta, 1},
                             .gamma = {&quote.gamma, 1},
                             .theta = {&quote.theta, 1},
                             .vega = {&quote.vega, greeks.vega ? size_t{1} : 0},
                             .rho = {&quote.rho, greeks.rho ? size_t{1} : 0}}));
  return quote;
}

size_t PanelPricer::EventAt(double time) const {
  return std::ranges::upper_bound(events_, time + kTimeTolerance, {}, &Event::time) -
         events_.begin() - 1;
}

const KernelExpansion& PanelPricer::ContinuationAfter(size_t event) const {
  return event < continuation_.size() ? continuation_[event] : WorthlessExpansion();
}

}  // namespace kerneltd
