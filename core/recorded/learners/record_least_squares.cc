// Least-squares policy iteration on recorded rows. With Q_a(x) = phi(x) . w_a, and b the greedy
// action in a row's next state y, each round solves
//
//   sum over the rows of action a of  weight * phi(x) (reward + discount * Q_b(y) - Q_a(x)) = 0
//
// for all actions at once. Unlike averages, it stays accurate in many dimensions.

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/linalg/column_products.h"
#include "core/mdp/lookahead.h"
#include "core/recorded/learners/control_variate.h"
#include "core/recorded/learners/moments.h"
#include "core/recorded/learners/record_learner.h"
#include "core/solvers/least_squares/kernel_basis.h"
#include "core/solvers/least_squares/kernel_metric.h"
#include "core/support/distance.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kGrowth = 3;
constexpr size_t kFewestCentres = 12;
constexpr size_t kMostCentres = 324;
// Of all actions together, which sets the cost of a factorisation.
constexpr size_t kMostUnknowns = 1024;
constexpr size_t kRowsPerFunction = 30;
constexpr size_t kRowsPerBatch = 512;
// Of the diagonal. Wide kernels are nearly dependent.
constexpr double kRidge = 1e-10;
constexpr int kMostRounds = 8;
// Policy iteration stops at changes below the sampling error, or until that is known, below this
// share of the values.
constexpr double kSettledShare = 0.01;
// Above this there are too few centres to spend evenly on every direction.
constexpr size_t kMostRoundDimensions = 2;

Eigen::Map<const Eigen::MatrixXd> View(const Columns& columns) {
  return {columns.data(), static_cast<Eigen::Index>(columns.rows()),
          static_cast<Eigen::Index>(columns.count())};
}

// Makes kernels narrow along the directions in which the outputs bend in ways that a quadratic
// trend cannot. Records often have variables that matter little, or only smoothly.
Metric BendingMetric(const KernelExpansion& expansion, const Columns& states) {
  const size_t size = states.count();
  const Columns standard = Standardisation::Of(states).Apply(states);
  const ExpansionEvaluator evaluator(expansion);
  Columns bends(size, states.rows() * expansion.output_count);
  Columns gradient;
  std::vector<double> terms(1 + 2 * size, 1);
  for (int output = 0; output < expansion.output_count; ++output) {
    evaluator.Gradient(states, output, gradient);
    Moments line(1 + size, size);
    for (size_t row = 0; row < states.rows(); ++row) {
      for (size_t k = 0; k < size; ++k) {
        terms[1 + k] = standard[k][row];
        terms[1 + size + k] = gradient[k][row];
      }
      line.Add(terms);
    }
    line.Fit();
    for (size_t k = 0; k < size; ++k) {
      const std::vector<double> fit = line.Coefficients(k);
      const std::span<double> bend = bends[k].subspan(output * states.rows(), states.rows());
      AddScaled(gradient[k], 1, -fit[0], bend);
      for (size_t j = 0; j < size; ++j) AddScaled(standard[j], -fit[1 + j], 0, bend);
    }
  }
  return GradientMetric(states, bends, size, 2 * kUsualAnisotropy);
}

// For the weights of one action after another.
struct Equations {
  Eigen::MatrixXd matrix;
  Eigen::VectorXd side;
};

class RecordLeastSquares final : public RecordLearner {
 public:
  RecordLeastSquares(const Record& record, const RecordedRows& rows, KernelShape shape)
      : record_(record), rows_(rows), shape_(shape), control_variate_(record, rows) {
    const size_t most =
        std::min(record.fewest_rows / kRowsPerFunction, kMostUnknowns / record.action_count);
    trend_degree_ = 2 * TrendTermCount(2, record.dimensions()) <= most ? 2 : 1;
    for (size_t count = std::clamp<size_t>(most, 2, kMostCentres);
         count >= kFewestCentres || centre_counts_.size() < 2; count /= kGrowth) {
      centre_counts_.insert(centre_counts_.begin(), std::max<size_t>(count, 1));
    }
  }

  size_t resolution_count() const override { return centre_counts_.size(); }
  bool extrapolates() const override { return true; }

  absl::StatusOr<std::optional<RecordFit>> Learn(size_t resolution, const RecordFit* coarser,
                                                 ProgressMonitor& monitor) override {
    // A chain's values are often smooth enough for the first two resolutions to agree as they are.
    const bool stretched = coarser != nullptr && (record_.action_count > 1 || resolution > 1) &&
                           shape_ != KernelShape::kLaplace &&
                           record_.dimensions() > kMostRoundDimensions;
    const Metric metric = stretched ? BendingMetric(coarser->expansion, record_.probes)
                                    : WhiteningMetric(record_.probes);
    const KernelBasis basis(record_.probes, metric,
                            {.shape = shape_,
                             .centre_count = centre_counts_[resolution],
                             .trend_degree = trend_degree_},
                            record_.random.Substream(Record::kCentres));
    RecordFit fit = coarser != nullptr ? *coarser : Zero(basis);
    for (int round = 0; round < kMostRounds; ++round) {
      KTD_ASSIGN_OR_RETURN(const Equations equations, Assemble(basis, fit.expansion, monitor));
      const Eigen::VectorXd weights = equations.matrix.partialPivLu().solve(equations.side);
      KTD_RETURN_IF_ERROR(monitor.Check());
      KernelExpansion expansion = Expansion(basis, weights);
      if (!CheckExpansion(expansion).ok()) return std::nullopt;
      const RecordFit before = std::exchange(fit, FitOf(record_, std::move(expansion)));
      // A policy that still changes leaves an error of about the last change.
      const double change = ChangeFrom(&before, fit);
      const bool chain = record_.action_count == 1;
      fit.discretisation_error = ChangeFrom(coarser, fit) + (chain ? 0 : change);
      const double enough =
          coarser != nullptr ? coarser->sampling_error : kSettledShare * ChangeFrom(nullptr, fit);
      // A change from zero says nothing of the policy, which may simply have earned little.
      if ((coarser != nullptr || round > 0) && (chain || change < enough)) break;
    }
    if (record_.action_count > 1) fit.discretisation_error += Unoffered(fit);
    fit.rows_needed = kRowsPerFunction * basis.size() * record_.action_count;
    return fit;
  }

 private:
  // What the served values gain from actions that the record does not offer, which smooth
  // functions cannot leave out.
  double Unoffered(const RecordFit& fit) const {
    Columns values;
    fit.action_values(record_.probes, values);
    std::vector<double> offered;
    for (size_t row = 0; row < values.rows(); ++row) {
      offered.push_back(values[record_.support.Best(values, record_.probes, row)][row]);
    }
    return Distance(fit.probe_values, offered);
  }

  KernelExpansion Expansion(const KernelBasis& basis, const Eigen::VectorXd& weights) const {
    Columns coefficients(record_.action_count, basis.size());
    std::copy_n(weights.data(), weights.size(), coefficients.data());
    return basis.Expansion(coefficients);
  }

  RecordFit Zero(const KernelBasis& basis) const {
    return FitOf(record_,
                 Expansion(basis, Eigen::VectorXd::Zero(Offset(basis, record_.action_count))));
  }

  static Eigen::Index Offset(const KernelBasis& basis, size_t action) {
    return static_cast<Eigen::Index>(action * basis.size());
  }

  // Rows are grouped by their own action and the next, so that each group adds to two blocks.
  absl::StatusOr<Equations> Assemble(const KernelBasis& basis, const KernelExpansion& guess,
                                     ProgressMonitor& monitor) {
    const size_t actions = record_.action_count;
    // A last kind of next action is for the rows that end. Each group is a list of batches.
    std::vector<std::vector<std::vector<size_t>>> groups(actions * (actions + 1));
    std::vector<double> differences;
    differences.reserve(rows_.size());
    const ExpansionEvaluator evaluator(guess);
    Columns states;
    Columns now;
    Columns next;
    for (size_t first = 0; first < rows_.size(); first += kRowsPerBatch) {
      const size_t count = std::min(kRowsPerBatch, rows_.size() - first);
      SliceRows(rows_.states, first, count, states);
      evaluator.Evaluate(states, now);
      SliceRows(rows_.next_states, first, count, states);
      evaluator.Evaluate(states, next);
      for (size_t i = 0, row = first; i < count; ++i, ++row) {
        const size_t best = record_.support.Best(next, states, i);
        const double onward = rows_.terminal[row] ? 0 : record_.discount * next[best][i];
        differences.push_back(rows_.rewards[row] + (onward - now[rows_.actions[row]][i]));
        auto& batches =
            groups[rows_.actions[row] * (actions + 1) + (rows_.terminal[row] ? actions : best)];
        if (batches.empty() || batches.back().size() == kRowsPerBatch) batches.emplace_back();
        batches.back().push_back(row);
      }
      KTD_RETURN_IF_ERROR(monitor.Check());
    }
    control_variate_.Learn(differences);
    const Eigen::Index size = Offset(basis, actions);
    Equations equations{Eigen::MatrixXd::Zero(size, size), Eigen::VectorXd::Zero(size)};
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const std::vector<size_t>& batch : groups[group]) {
        AddRows(basis, batch, group % (actions + 1), equations);
        KTD_RETURN_IF_ERROR(monitor.Check());
      }
    }
    return equations;
  }

  void AddRows(const KernelBasis& basis, std::span<const size_t> batch, size_t next_action,
               Equations& equations) {
    const Eigen::Index size = Offset(basis, 1);
    const Eigen::Index own = Offset(basis, rows_.actions[batch[0]]);
    Columns states;
    SelectRows(rows_.states, batch, states);
    basis.Design(states, design_);
    const Columns& weighted = Weighted(batch);
    InnerProducts(weighted, design_, products_);
    equations.matrix.block(own, own, size, size) += View(products_);
    equations.matrix.diagonal().segment(own, size).array() +=
        kRidge * (View(products_).diagonal().array() + rows_.weight(batch[0]));
    if (next_action < record_.action_count) {
      SelectRows(rows_.next_states, batch, states);
      basis.Design(states, next_design_);
      InnerProducts(weighted, next_design_, products_);
      equations.matrix.block(own, Offset(basis, next_action), size, size) -=
          record_.discount * View(products_);
    }
    Columns rewards(1, batch.size());
    for (size_t i = 0; i < batch.size(); ++i) {
      rewards[0][i] = rows_.rewards[batch[i]] - control_variate_.Of(batch[i]);
    }
    InnerProducts(weighted, rewards, products_);
    equations.side.segment(own, size) += View(products_);
  }

  // `design_`, with each row times its weight.
  const Columns& Weighted(std::span<const size_t> batch) {
    const std::vector<double>& weights = rows_.weights;
    if (weights.empty()) return design_;
    weighted_design_ = design_;
    for (size_t term = 0; term < design_.count(); ++term) {
      for (size_t i = 0; i < batch.size(); ++i) weighted_design_[term][i] *= weights[batch[i]];
    }
    return weighted_design_;
  }

  const Record& record_;
  const RecordedRows& rows_;
  KernelShape shape_;
  ControlVariate control_variate_;
  int trend_degree_ = 1;
  std::vector<size_t> centre_counts_;
  Columns design_;
  Columns weighted_design_;
  Columns next_design_;
  Columns products_;
};

}  // namespace

std::unique_ptr<RecordLearner> MakeRecordLeastSquares(const Record& record,
                                                      const RecordedRows& rows, KernelShape shape) {
  return std::make_unique<RecordLeastSquares>(record, rows, shape);
}

}  // namespace kerneltd
