#include "core/markov/lattice/accuracy/refinement.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "core/markov/lattice/accuracy/hidden_payoffs.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// What rounding leaves even in a table, as a share of the values.
constexpr double kRounding = 1e-9;
// No change is believed to fall faster than a cubic's error does, or a sample's.
constexpr double kFastestFall = 12;
constexpr double kFastestSampledFall = 3;
// Changes are taken to go on shrinking at their last rate, held between these.
constexpr double kLeastRate = 0.3;
constexpr double kMostRate = 0.7;
// What refining multiplies a solution's work by, roughly.
constexpr double kGrowth = 2;
// Beside errors that cannot be lowered, one that is this share of them is not worth lowering.
constexpr double kWorthwhileShare = 0.2;

// Something that can be made finer.
struct Source {
  // Absent for the quadrature and the controls.
  std::optional<size_t> variable;
  // The last change that it made, and the error that it still causes.
  double gap = kInfinity;
  double error = kInfinity;
  bool affordable = true;
  bool controls = false;
  // That change as it was seen, before any doubt was added.
  double seen = kInfinity;
};

class Refiner {
 public:
  Refiner(const Analysis& analysis, Truncation& best, const Budget& budget, Meter& meter)
      : analysis_(analysis),
        best_(best),
        budget_(budget),
        meter_(meter),
        truncation_(best.comparison.gap) {
    const Lattice& lattice = best.solution.lattice;
    if (!best.solution.exact_quadrature) sources_.emplace_back();
    for (size_t variable = 0; variable < lattice.variables.size(); ++variable) {
      if (!lattice.variables[variable].exact()) sources_.push_back({variable});
    }
    if (analysis.search) sources_.push_back({.controls = true});
    for (const auto* plans : {&analysis.block_plans, &analysis.reward_plans}) {
      for (const QuadraturePlan& plan : *plans) {
        sampled_ |= std::ranges::count(plan.stages, Stage::Kind::kSampled, &Stage::kind) > 0;
      }
    }
  }

  absl::Status Run() {
    while (Source* source = Next()) {
      const absl::Status status = Improve(*source);
      if (!IsOverBudget(status)) KTD_RETURN_IF_ERROR(status);
      source->affordable &= status.ok();
      if (status.ok() && source->variable) AddHiddenError(*source);
      if (status.ok() && source->controls) AllowForMissedJumps(*source);
      if (absl::IsAborted(status)) break;
      if (Error() < kInfinity) meter_.set_error_estimate(Error());
    }
    return absl::OkStatus();
  }

  double Error() const {
    const Comparison& sizes = best_.comparison;
    double error = truncation_ + best_.solution.unsettled * (sizes.largest + sizes.scale) +
                   kRounding * sizes.scale;
    for (const Source& source : sources_) error += source.error;
    return error;
  }

 private:
  double Tolerance() const { return budget_.Tolerance(best_.comparison.scale); }

  Source* Next() {
    Source* worst = nullptr;
    double lasting = Error();
    if (lasting <= Tolerance() || truncation_ == kInfinity) return nullptr;
    const LatticeSolution& solution = best_.solution;
    const bool room =
        meter_.work() + kGrowth * solution.work < budget_.work &&
        meter_.samples() + kGrowth * solution.samples < budget_.samples.value_or(~uint64_t{0});
    for (Source& source : sources_) {
      if (!source.affordable) continue;
      if (source.error == kInfinity) return &source;
      lasting -= source.error;
      if (!worst || source.error > worst->error) worst = &source;
    }
    if (!room || !worst) return nullptr;
    // While the tolerance is within reach, every error is worth lowering.
    const bool hopeless = lasting > Tolerance();
    return hopeless && !(worst->error > kWorthwhileShare * lasting) ? nullptr : worst;
  }

  absl::StatusOr<LatticeSolution> SolveFiner(const Source& source) {
    const bool first = source.error == kInfinity;
    meter_.set_limit(budget_.work * (first ? kOverdraft : 1.3));
    const LatticeSolution& solution = best_.solution;
    const SizeLimits& limits = first ? budget_.first_limits : budget_.limits;
    Lattice lattice = solution.lattice;
    if (source.variable) {
      KTD_ASSIGN_OR_RETURN(lattice,
                           lattice.Finer(analysis_, *source.variable,
                                         solution.cell_errors[*source.variable], limits, meter_));
    } else if (source.controls) {
      KTD_ASSIGN_OR_RETURN(lattice, lattice.WithFinerControls(analysis_, limits, meter_));
    } else {
      ++lattice.quadrature_level;
    }
    return SolveOn(analysis_, std::move(lattice), &solution,
                   budget_.Precision(best_.comparison.scale), meter_);
  }

  void AddHiddenError(Source& source) const {
    const VariableAxis& own = best_.solution.lattice.variables[*source.variable];
    source.error += HiddenError(analysis_, *source.variable, own.axis(), best_.comparison.scale);
  }

  // Two searches that both stepped over jumps may agree by chance, so they do not meet the
  // tolerance.
  void AllowForMissedJumps(Source& source) const {
    if (!best_.solution.findings.missed_jumps) return;
    const double scale = best_.comparison.scale;
    const double least = std::max(Tolerance(), kDefaultTolerance * scale);
    source.error = scale > 0 ? std::max(source.error, 2 * least) : kInfinity;
  }

  absl::Status Improve(Source& source) {
    KTD_ASSIGN_OR_RETURN(LatticeSolution finer, SolveFiner(source));
    KTD_ASSIGN_OR_RETURN(const Comparison comparison,
                         Compare(analysis_, best_.solution, finer, best_.regions, meter_));
    if (comparison.gap == kInfinity || finer.unsettled == kInfinity) {
      return absl::ResourceExhaustedError("the finer values are not finite");
    }
    const bool sampled = sampled_ && !source.variable && !source.controls;
    const double seen = std::exchange(source.seen, comparison.gap);
    if (source.variable && finer.lattice.variables[*source.variable].exact()) {
      source = {source.variable, 0, 0, false};
    } else if (source.gap < kInfinity) {
      const double gap = std::max(comparison.gap,
                                  sampled ? source.gap / kFastestSampledFall : seen / kFastestFall);
      const double rate =
          gap > 0 ? std::clamp(gap / source.gap, sampled ? 0.5 : kLeastRate, kMostRate) : 0;
      source.gap = gap;
      source.error = gap * rate / (1 - rate);
    } else if (sampled) {
      // Two samples may agree by chance, so it takes a third to know anything.
      source.gap = comparison.gap;
    } else {
      source.gap = source.error = comparison.gap;
      // The coarser one will do, and keeps every later solution cheap.
      const bool missed = source.controls && best_.solution.findings.missed_jumps;
      if (comparison.gap < Tolerance() / 4 / sources_.size() && !missed) {
        source.error *= 1.5;
        return absl::OkStatus();
      }
    }
    // What the others measured on curved tents says nothing of straight ones.
    if (finer.straightened && !best_.solution.straightened) {
      for (Source& other : sources_) {
        other.gap = std::max(other.gap, comparison.gap);
        other.seen = std::max(other.seen, comparison.gap);
        other.error = std::max(other.error, comparison.gap);
      }
    }
    best_.solution = std::move(finer);
    best_.comparison = comparison;
    return absl::OkStatus();
  }

  const Analysis& analysis_;
  Truncation& best_;
  const Budget& budget_;
  Meter& meter_;
  const double truncation_;
  std::vector<Source> sources_;
  bool sampled_ = false;
};

}  // namespace

absl::StatusOr<Truncation> Refine(const Analysis& analysis, Truncation coarse, const Budget& budget,
                                  Meter& meter) {
  Refiner refiner(analysis, coarse, budget, meter);
  KTD_RETURN_IF_ERROR(refiner.Run());
  coarse.comparison.gap = refiner.Error();
  return coarse;
}

}  // namespace kerneltd::lattice
