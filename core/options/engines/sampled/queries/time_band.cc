#include "core/options/engines/sampled/queries/time_band.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "core/kernels/expansion_check.h"
#include "core/linalg/column_products.h"
#include "core/mdp/lookahead.h"
#include "core/options/engines/sampled/call_tails.h"
#include "core/options/engines/sampled/option_accuracy.h"
#include "core/options/engines/sampled/queries/rest_of_step.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/solvers/least_squares/step_fitter.h"
#include "core/solvers/least_squares/sweep_pass.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The times that are fitted, as roots of the share of the time left at the band's start. They are
// Chebyshev's extreme points from 1 to 1/2.
constexpr std::array kRoots = {1.0, 0.926776695, 0.75, 0.573223305, 0.5};
// A fit is checked here: near the sharpest value, and far from any time that was fitted.
constexpr double kCheckedRoot = 0.53;

// The value is sharper than on the date before, so it gets more centres than the model has there.
constexpr size_t kCentresOverModel = 2;
constexpr size_t kLeastCentres = 64;
// With fewer of either, the targets' noise shows as ripples in delta and gamma.
constexpr size_t kStates = 4096;
constexpr size_t kNodes = 128;

// The check's own error is then below a default model's.
constexpr size_t kCheckedStates = 128;
constexpr size_t kCheckedNearToday = 32;
constexpr size_t kCheckingNodes = 1024;
// Two equally good fits can differ by this factor on so few states.
constexpr double kCheckSlack = 1.5;

absl::Status CheckNotInterrupted() {
  return Interrupted() ? absl::CancelledError("the query was interrupted") : absl::OkStatus();
}

double TimeOf(const TimeBand& band, double root) {
  return std::lerp(band.next_event, band.start, root * root);
}

// The root mean square of the Bellman residual of `fit`, as the continuation value at `time`.
absl::StatusOr<double> Residual(const OptionProcess& process, const StepEvaluators& model, int step,
                                double time, const Columns& states, const TimedFeatures& features,
                                const ExpansionEvaluator& fit) {
  KTD_RETURN_IF_ERROR(CheckNotInterrupted());
  const RestOfStep rest(process, step, time, features);
  const NoiseQuadrature quadrature(process, kCheckingNodes, 8, RandomStream(1));
  std::vector<double> expected(states.rows());
  KTD_RETURN_IF_ERROR(
      Lookahead(rest).Expect(step, states, 0, model.at(step + 1), quadrature, 0, expected));
  Observation observation;
  KTD_RETURN_IF_ERROR(rest.Observe(step, states, observation));
  Columns fitted;
  fit.Evaluate(observation.features, 0, 1, fitted);
  double squares = 0;
  for (size_t row = 0; row < expected.size(); ++row) {
    squares += std::pow(fitted[0][row] - expected[row], 2);
  }
  return std::sqrt(squares / static_cast<double>(states.rows()));
}

// Today's spots, scattered as widely as what is left of `step` blurs a kink.
Columns StatesNearToday(const OptionProcess& process, int step, double time) {
  const Columns today = process.TodaysStates(kCheckedNearToday);
  Columns normals(today.count(), kCheckedNearToday);
  RandomStream(2).Normals(0, normals);
  Columns states;
  process.LawFrom(step, time).Move(today, normals, states);
  return states;
}

// Whether `fit` is about as accurate as the model is on the date that it leads to, on whose states
// it was learned. Users ask near today's spots, where a contract at the money has its sharpest
// kink. An error there would be lost among the states of the whole region, so it is checked apart.
absl::StatusOr<bool> MatchesItsDate(const OptionProcess& process, const StepEvaluators& model,
                                    const TimeBand& band, const BandFit& fit) {
  const double time = TimeOf(band, kCheckedRoot);
  const KernelExpansion checked = fit.At(time);
  const int date = std::min(band.step + 1, *process.shape().horizon - 1);
  const double date_time = process.events()[date].time;
  const auto in_band = [&](const Columns& states) {
    return Residual(process, model, band.step, time, states, fit.features(),
                    ExpansionEvaluator(checked));
  };
  const auto on_date = [&](const Columns& states) {
    return Residual(process, model, date, date_time, states, process.features(date),
                    *model.at(date));
  };
  const auto region = [&](double at) {
    return StatesInRegion(process, at, kCheckedStates, RandomStream(1));
  };
  KTD_ASSIGN_OR_RETURN(const double overall, in_band(region(time)));
  KTD_ASSIGN_OR_RETURN(const double usual, on_date(region(date_time)));
  if (!(overall <= kCheckSlack * usual)) return false;
  const Columns near_today = StatesNearToday(process, band.step, time);
  KTD_ASSIGN_OR_RETURN(const double near, in_band(near_today));
  KTD_ASSIGN_OR_RETURN(const double usual_near, on_date(near_today));
  // Near the expiry the kink is at its sharpest, and a quadrature, summing no kernels, is cheap.
  // Prices at the money shrink from band to band there, and so must their errors.
  const bool near_expiry = date == band.step && band.index > 0;
  return near <=
         kCheckSlack * (near_expiry ? usual_near / (1 + band.index) : std::max(usual, usual_near));
}

absl::StatusOr<KernelExpansion> FitSlices(const OptionProcess& process, const StepEvaluators& model,
                                          const TimeBand& band, const TimedFeatures& features) {
  const int step = band.step;
  const KernelExpansion& on_date = model.at(step)->expansion();
  const SweepSize size = {.states = kStates,
                          .nodes = kNodes,
                          .centres = std::clamp(kCentresOverModel * CentreCount(on_date),
                                                kLeastCentres, SweepSize::kMostCentres),
                          .most_usual_value = MostUsualValue(process)};
  const TrainingContext context{
      [](const Progress&) { return Interrupted() ? Directive::kCancel : Directive::kContinue; }};
  ProgressMonitor monitor(context, 1);
  // Every slice has the same states and the same nodes, so their noise is smooth in time. The
  // last, which is the sharpest, places the centres.
  const RandomStream random(0);
  StepTargets sample;
  Columns targets(kRoots.size(), size.states);
  for (size_t slice = 0; slice < kRoots.size(); ++slice) {
    const RestOfStep rest(process, step, TimeOf(band, kRoots[slice]), features);
    KTD_ASSIGN_OR_RETURN(sample,
                         SampleTargets(rest, step, {}, model.at(step + 1), size, random, monitor));
    std::ranges::copy(sample.targets[0], targets[slice].begin());
  }
  sample.targets = std::move(targets);
  const SolverOptions options = WithSweepDefaults({});
  return StepFitter(options, size).FitAlone(sample, on_date, random, monitor);
}

// `numbers` has those of each slice in turn, and `shares` a row per result.
std::vector<double> Mix(const std::vector<double>& numbers, std::span<const double> shares) {
  Columns slices(kRoots.size(), numbers.size() / kRoots.size());
  std::ranges::copy(numbers, slices.data());
  Columns mixed;
  CombineColumns(slices, shares, mixed);
  return Flatten(mixed);
}

}  // namespace

TimeBand TimeBand::At(const OptionProcess& process, int step, double time) {
  const double next = process.events()[step + 1].time;
  TimeBand band = {
      .step = step, .start = process.events()[step].time, .end = next, .next_event = next};
  for (; band.index + 1 < kPerStep; ++band.index) {
    const double end = TimeOf(band, kRoots.back());
    if (time <= end) {
      band.end = end;
      break;
    }
    band.start = end;
  }
  return band;
}

absl::StatusOr<std::optional<BandFit>> BandFit::Create(const OptionProcess& process,
                                                       const StepEvaluators& model,
                                                       const TimeBand& band) {
  if (band.end == band.next_event) return std::nullopt;
  // Kernels miss the corners where the payoff's kinks meet, which a check on prices hardly sees.
  const bool near_expiry = band.step + 1 == *process.shape().horizon && band.index > 0;
  if (near_expiry && IsExtreme(process.problem().contract.basket)) return std::nullopt;
  TimedFeatures features =
      process.features(band.step + 1).Earlier(TimeOf(band, kRoots[kRoots.size() / 2]));
  absl::StatusOr<KernelExpansion> slices = FitSlices(process, model, band, features);
  KTD_RETURN_IF_ERROR(CheckNotInterrupted());
  // Values too large to fit can still be integrated.
  if (!slices.ok()) return std::nullopt;
  BandFit fit(band, std::move(features), *std::move(slices));
  KTD_ASSIGN_OR_RETURN(const bool accurate, MatchesItsDate(process, model, band, fit));
  KTD_RETURN_IF_ERROR(CheckNotInterrupted());
  if (!accurate) return std::nullopt;
  return fit;
}

size_t BandFit::MostBytes(const Process& process) {
  const Process::Shape& shape = process.shape();
  const size_t features = shape.feature_count;
  const size_t coordinates = features - process.trend_feature_count();
  // A trend never has more terms than there may be centres.
  const size_t trend = std::min(TrendTermCount(2, features), SweepSize::kMostCentres);
  const size_t numbers = SweepSize::kMostCentres * (kRoots.size() + coordinates + 1) +
                         trend * kRoots.size() + coordinates * (features + 1) +
                         shape.state_size * (shape.state_size + 2);
  return sizeof(BandFit) + sizeof(double) * numbers;
}

BandFit::BandFit(const TimeBand& band, TimedFeatures features, KernelExpansion slices)
    : band_(band), features_(std::move(features)), slices_(std::move(slices)) {}

// Lagrange's formula, and its derivative by the product rule.
KernelExpansion BandFit::At(double time) const {
  const double span = band_.next_event - band_.start;
  const double root = std::sqrt((band_.next_event - time) / span);
  std::array<double, kOutputCount * kRoots.size()> shares;
  for (size_t slice = 0; slice < kRoots.size(); ++slice) {
    double share = 1;
    double slope = 0;
    for (const double other : kRoots) {
      if (other == kRoots[slice]) continue;
      slope = (slope * (root - other) + share) / (kRoots[slice] - other);
      share *= (root - other) / (kRoots[slice] - other);
    }
    shares[kValue * kRoots.size() + slice] = share;
    shares[kTheta * kRoots.size() + slice] = -slope / (2 * root * span);
  }
  return {.feature_count = slices_.feature_count,
          .output_count = kOutputCount,
          .shape = slices_.shape,
          .metric = slices_.metric,
          .centres = slices_.centres,
          .weights = Mix(slices_.weights, shares),
          .trend = {slices_.trend.degree, Mix(slices_.trend.coefficients, shares)}};
}

}  // namespace kerneltd
