#include "core/markov/lattice/solve/policy_evaluation.h"

#include <algorithm>
#include <array>

#include "core/markov/lattice/solve/gmres.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// A factorisation costs about this many plain steps.
constexpr int kPlainSteps = 30;
constexpr int kMostSteps = 600;
// For writing a chain out: in a row, which factorising costs the square of, and in all.
constexpr double kMostTermsPerRow = 400;
constexpr double kMostTerms = 2e7;

// Solves x - map(x) = target, where x is judged in `units`. `precondition` may turn a vector, in
// place, into about the solution for it.
absl::StatusOr<double> SolveScaled(LinearMap map,
                                   absl::FunctionRef<void(std::span<double>)> precondition,
                                   std::span<const double> target, std::span<const double> units,
                                   double precision, int most_steps, Meter& meter,
                                   std::span<double> solution) {
  const size_t size = target.size();
  std::vector<double> inverse(size);
  std::vector<double> scaled(size);
  for (size_t i = 0; i < size; ++i) scaled[i] = target[i] * (inverse[i] = 1 / units[i]);
  std::vector<double> trial(size);
  const auto unscale = [&](std::span<const double> from, std::span<double> to) {
    for (size_t i = 0; i < size; ++i) to[i] = from[i] * units[i];
    precondition(to);
  };
  const auto apply = [&](std::span<const double> from, std::span<double> to) -> absl::Status {
    unscale(from, trial);
    KTD_RETURN_IF_ERROR(map(trial, to));
    for (size_t i = 0; i < size; ++i) to[i] = (trial[i] - to[i]) * inverse[i];
    return absl::OkStatus();
  };
  KTD_ASSIGN_OR_RETURN(const double left,
                       SolveByGmres(apply, scaled, precision, most_steps, meter, solution));
  unscale(solution, solution);
  return left;
}

}  // namespace

void PolicyEvaluation::SubtractGain(std::span<const double> values,
                                    std::span<double> results) const {
  if (!reference_) return;
  const double gain = values[*reference_];
  for (double& result : results) result -= gain;
}

absl::Status PolicyEvaluation::Move(const SparseMatrix& matrix, std::span<const double> from,
                                    std::span<double> to) {
  KTD_RETURN_IF_ERROR(meter_.Spend(matrix.columns.size() + 3.0 * matrix.rows()));
  Multiply(matrix, 0, std::array{from.data()}, 1, to);
  return absl::OkStatus();
}

absl::Status PolicyEvaluation::Factorise(const Policy& policy) {
  factors_.reset();
  chain_.reset();
  const double most = std::min(kMostTerms, kMostTermsPerRow * policy.moves.rows());
  KTD_ASSIGN_OR_RETURN(chain_, expectation_.After(policy.moves, most));
  if (!chain_) return absl::OkStatus();
  KTD_ASSIGN_OR_RETURN(factors_, IncompleteLu::Of(*chain_, meter_));
  return absl::OkStatus();
}

absl::StatusOr<double> PolicyEvaluation::SolveAtStates(const Policy& policy,
                                                       std::span<const double> residuals,
                                                       std::span<const double> units,
                                                       double precision, int most_steps,
                                                       std::span<double> sums) {
  const auto step = [&](std::span<const double> from, std::span<double> to) -> absl::Status {
    if (chain_) {
      KTD_RETURN_IF_ERROR(meter_.Spend(2.0 * chain_->columns.size()));
      KTD_RETURN_IF_ERROR(Move(*chain_, from, to));
    } else {
      KTD_RETURN_IF_ERROR(expectation_.Apply(from, false, expected_));
      KTD_RETURN_IF_ERROR(Move(policy.moves, expected_, to));
    }
    SubtractGain(from, to);
    return absl::OkStatus();
  };
  const auto precondition = [&](std::span<double> vector) {
    if (factors_) factors_->Solve(vector);
  };
  return SolveScaled(step, precondition, residuals, units, precision, most_steps, meter_, sums);
}

// The same sums follow from their expectations, which are far fewer if the noise forgets much.
absl::StatusOr<double> PolicyEvaluation::SolveAfterDecisions(const Policy& policy,
                                                             std::span<const double> residuals,
                                                             std::span<const double> units,
                                                             double precision,
                                                             std::span<double> sums) {
  std::vector<double> target(expected_.size());
  std::vector<double> own_units(expected_.size());
  KTD_RETURN_IF_ERROR(expectation_.Apply(residuals, false, target));
  KTD_RETURN_IF_ERROR(expectation_.Apply(units, false, own_units));
  const double least = std::ranges::min(units);
  for (double& unit : own_units) unit = std::max(unit, least);
  const auto step = [&](std::span<const double> from, std::span<double> to) -> absl::Status {
    KTD_RETURN_IF_ERROR(Move(policy.moves, from, sums));
    return expectation_.Apply(sums, false, to);
  };
  KTD_ASSIGN_OR_RETURN(const double left, SolveScaled(
                                              step, [](std::span<double>) {}, target, own_units,
                                              precision, kMostSteps, meter_, expected_));
  KTD_RETURN_IF_ERROR(Move(policy.moves, expected_, sums));
  for (size_t node = 0; node < sums.size(); ++node) sums[node] += residuals[node];
  return left;
}

absl::StatusOr<double> PolicyEvaluation::Solve(const Policy& policy,
                                               std::span<const double> residuals,
                                               std::span<const double> units, double precision,
                                               std::span<double> sums) {
  if (!reference_ && 4 * expected_.size() <= residuals.size()) {
    return SolveAfterDecisions(policy, residuals, units, precision, sums);
  }
  if (!slow_) {
    KTD_ASSIGN_OR_RETURN(const double left,
                         SolveAtStates(policy, residuals, units, precision, kPlainSteps, sums));
    if (left <= precision || meter_.should_finish()) return left;
    slow_ = true;
  }
  if (policy.changed || !chain_) KTD_RETURN_IF_ERROR(Factorise(policy));
  return SolveAtStates(policy, residuals, units, precision, kMostSteps, sums);
}

}  // namespace kerneltd::lattice
