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

#include "core/kernels/column_products.h"
#include "core/kernels/expansion_check.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/recorded/control_variate.h"
#include "core/recorded/moments.h"
#include "core/recorded/record_learner.h"
#include "core/solvers/kernel_basis.h"
#include "core/solvers/kernel_metric.h"
#include "core/solvers/lookahead.h"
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
  // First the rewards, and then for each resampling the temporal differences times normal draws.
  Eigen::MatrixXd sides;
};

class RecordLeastSquares final : public RecordLearner {
 public:
  RecordLeastSquares(const Record& record, KernelShape shape)
      : record_(record), shape_(shape), luck_(record) {
    const size_t most =
        std::min(record.fewest_rows / kRowsPerFunction, kMostUnknowns / record.action_count);
    trend_degree_ = 2 * TrendTermCount(2, record.dimensions()) <= most ? 2 : 1;
    for (size_t count = std::min(most, kMostCentres);
         count >= kFewestCentres || centre_counts_.size() < 2; count /= kGrowth) {
      centre_counts_.insert(centre_counts_.begin(), std::max<size_t>(count, 1));
    }
  }

  size_t resolution_count() const override { return centre_counts_.size(); }
  bool extrapolates() const override { return true; }

  absl::StatusOr<std::optional<RecordFit>> Learn(size_t resolution, const RecordFit* coarser,
                                                 Pacer& pacer) override {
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
      KTD_ASSIGN_OR_RETURN(const Equations equations, Assemble(basis, fit.expansion, pacer));
      const Eigen::MatrixXd solutions = equations.matrix.partialPivLu().solve(equations.sides);
      KTD_RETURN_IF_ERROR(pacer.Check());
      if (!solutions.allFinite()) return std::nullopt;
      const RecordFit before = std::exchange(fit, FitOf(basis, solutions.col(0)));
      if (!CheckExpansion(fit.expansion).ok()) return std::nullopt;
      fit.noise = Noise(basis, solutions);
      // A policy that still changes leaves an error of about the last change.
      const double change = ChangeFrom(&before, fit);
      const bool chain = record_.action_count == 1;
      fit.blur = ChangeFrom(coarser, fit) + (chain ? 0 : change);
      // A change from zero says nothing of the policy, which may simply have earned little.
      if ((coarser != nullptr || round > 0) && (chain || change < fit.noise)) break;
    }
    if (record_.action_count > 1) fit.blur += Unoffered(fit);
    pacer.Count(record_.rows.size());
    return fit;
  }

 private:
  // What the served values gain from actions that the record does not offer, which smooth
  // functions cannot leave out.
  double Unoffered(const RecordFit& fit) const {
    Columns values;
    ExpansionEvaluator(fit.expansion).Evaluate(record_.probes, values);
    std::vector<double> offered;
    for (size_t row = 0; row < values.rows(); ++row) {
      offered.push_back(values[record_.support.Best(values, record_.probes, row)][row]);
    }
    return Distance(fit.probe_values, offered);
  }

  RecordFit FitOf(const KernelBasis& basis, const Eigen::VectorXd& weights) const {
    Columns coefficients(record_.action_count, basis.size());
    std::copy_n(weights.data(), weights.size(), coefficients.data());
    RecordFit fit{basis.Expansion(coefficients)};
    fit.probe_values = BestValues(fit.expansion, record_.probes);
    return fit;
  }

  RecordFit Zero(const KernelBasis& basis) const {
    return FitOf(basis, Eigen::VectorXd::Zero(Offset(basis, record_.action_count)));
  }

  static Eigen::Index Offset(const KernelBasis& basis, size_t action) {
    return static_cast<Eigen::Index>(action * basis.size());
  }

  // The root mean square of what the resamplings do to the best action's value.
  double Noise(const KernelBasis& basis, const Eigen::MatrixXd& solutions) const {
    const RecordFit fit = FitOf(basis, solutions.col(0));
    std::vector<double> distances;
    for (int i = 1; i <= kResamplings; ++i) {
      distances.push_back(ChangeFrom(&fit, FitOf(basis, solutions.col(0) + solutions.col(i))));
    }
    return NoiseFrom(distances, fit.probe_values);
  }

  // Rows are grouped by their own action and the next, so that each group adds to two blocks.
  absl::StatusOr<Equations> Assemble(const KernelBasis& basis, const KernelExpansion& guess,
                                     Pacer& pacer) {
    const RecordedRows& rows = record_.rows;
    const size_t actions = record_.action_count;
    // A last kind of next action is for the rows that end. Each group is a list of batches.
    std::vector<std::vector<std::vector<size_t>>> groups(actions * (actions + 1));
    std::vector<double> differences;
    differences.reserve(rows.size());
    const ExpansionEvaluator evaluator(guess);
    Columns states;
    Columns now;
    Columns next;
    for (size_t first = 0; first < rows.size(); first += kRowsPerBatch) {
      const size_t count = std::min(kRowsPerBatch, rows.size() - first);
      SliceRows(rows.states, first, count, states);
      evaluator.Evaluate(states, now);
      SliceRows(rows.next_states, first, count, states);
      evaluator.Evaluate(states, next);
      for (size_t i = 0, row = first; i < count; ++i, ++row) {
        const size_t best = record_.support.Best(next, states, i);
        const double onward = rows.terminal[row] ? 0 : record_.discount * next[best][i];
        differences.push_back(rows.rewards[row] + (onward - now[rows.actions[row]][i]));
        auto& batches =
            groups[rows.actions[row] * (actions + 1) + (rows.terminal[row] ? actions : best)];
        if (batches.empty() || batches.back().size() == kRowsPerBatch) batches.emplace_back();
        batches.back().push_back(row);
      }
      KTD_RETURN_IF_ERROR(pacer.Check());
    }
    luck_.Learn(differences);
    const Eigen::Index size = Offset(basis, actions);
    Equations equations{Eigen::MatrixXd::Zero(size, size),
                        Eigen::MatrixXd::Zero(size, 1 + kResamplings)};
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const std::vector<size_t>& batch : groups[group]) {
        AddRows(basis, batch, group % (actions + 1), differences, equations);
        KTD_RETURN_IF_ERROR(pacer.Check());
      }
    }
    return equations;
  }

  void AddRows(const KernelBasis& basis, std::span<const size_t> batch, size_t next_action,
               const std::vector<double>& differences, Equations& equations) {
    const RecordedRows& rows = record_.rows;
    const Eigen::Index size = Offset(basis, 1);
    const Eigen::Index own = Offset(basis, rows.actions[batch[0]]);
    Columns states;
    SelectRows(rows.states, batch, states);
    basis.Design(states, design_);
    const Columns& weighted = Weighted(batch);
    InnerProducts(weighted, design_, products_);
    equations.matrix.block(own, own, size, size) += View(products_);
    equations.matrix.diagonal().segment(own, size).array() +=
        kRidge * (View(products_).diagonal().array() + rows.weight(batch[0]));
    if (next_action < record_.action_count) {
      SelectRows(rows.next_states, batch, states);
      basis.Design(states, next_design_);
      InnerProducts(weighted, next_design_, products_);
      equations.matrix.block(own, Offset(basis, next_action), size, size) -=
          record_.discount * View(products_);
    }
    Columns sides(1 + kResamplings, batch.size());
    record_.random.Substream(Record::kShifts).Substream(batch[0]).Normals(0, sides);
    for (size_t i = 0; i < batch.size(); ++i) {
      const size_t row = batch[i];
      const auto [luck, doubts] = luck_.Of(row);
      sides[0][i] = rows.rewards[row] - luck;
      for (size_t side = 1; side < sides.count(); ++side) {
        sides[side][i] = sides[side][i] * (differences[row] - luck) + doubts[side - 1];
      }
    }
    InnerProducts(weighted, sides, products_);
    equations.sides.middleRows(own, size) += View(products_);
  }

  // `design_`, with each row times its weight.
  const Columns& Weighted(std::span<const size_t> batch) {
    const std::vector<double>& weights = record_.rows.weights;
    if (weights.empty()) return design_;
    weighted_design_ = design_;
    for (size_t term = 0; term < design_.count(); ++term) {
      for (size_t i = 0; i < batch.size(); ++i) weighted_design_[term][i] *= weights[batch[i]];
    }
    return weighted_design_;
  }

  const Record& record_;
  KernelShape shape_;
  Luck luck_;
  int trend_degree_ = 1;
  std::vector<size_t> centre_counts_;
  Columns design_;
  Columns weighted_design_;
  Columns next_design_;
  Columns products_;
};

}  // namespace

std::unique_ptr<RecordLearner> MakeRecordLeastSquares(const Record& record, KernelShape shape) {
  return std::make_unique<RecordLeastSquares>(record, shape);
}

}  // namespace kerneltd
