// A wide Gaussian is a convolution of narrower ones. With nodes j that carry Gaussians of bandwidth
// s, and t^2 = h^2 - s^2, all in units of the spacing,
//
//   exp(-(x - c)^2 / 2h^2) = h / (s t sqrt(2 pi)) sum_j exp(-(j - c)^2 / 2t^2) exp(-(x - j)^2 /
//   2s^2)
//
// on each axis, to a relative 2 exp(-2 (pi s t / h)^2). So a new kernel is a few additions to the
// nodes' weights. When kernels get too narrow for that, the nodes are themselves deposited on a
// finer lattice.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/lines/lattice_stencils.h"
#include "core/solvers/online_td/growing_sum.h"
#include "core/support/interruption.h"
#include "core/support/normal.h"

namespace kerneltd {
namespace {

using std::numbers::sqrt2;

struct Fidelity {
  double node_bandwidth;
  // The ratio of one spacing to the next.
  double refinement;
  // Of a deposit, in its bandwidths.
  double reach;
};

// Gives the literal sum to 1e-8.
constexpr Fidelity kExact = {sqrt2, sqrt2, 5.65};
// A quarter of the nodes in a plane, for a kernel within 0.2% of a Gaussian.
constexpr Fidelity kCompact = {0.85, 2, kLatticeReach};

constexpr size_t kRefinementRows = 256;
// Averages are renewed once there has been a target for this many nodes, which is about as many as
// one covers. The earlier targets then keep this share of their weight, until they underflow.
constexpr size_t kNodesPerTarget = 8;
constexpr double kKeptShare = 0.5;
constexpr double kFaintestVisit = 1e-100;

Fidelity FidelityOf(const GrowingSum::Design& design) {
  return design.exact_bandwidths || design.units.size() == 1 ? kExact : kCompact;
}

// Nodes beyond the box that its points still reach.
int Margin(const Fidelity& fidelity) {
  return static_cast<int>(std::ceil(kLatticeReach * fidelity.node_bandwidth)) + 1;
}

// In doubles, since a spacing that is only being considered may give vast counts.
std::vector<double> NodeCounts(const Box& box, const GrowingSum::Design& design, double spacing) {
  std::vector<double> counts;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const double nodes =
        box[axis].width() / (spacing * design.units[axis]) + 2 * Margin(FidelityOf(design)) + 1;
    counts.push_back(std::ceil(nodes / kLatticeBlock) * kLatticeBlock);
  }
  return counts;
}

bool Fits(const Box& box, const GrowingSum::Design& design, double spacing) {
  double nodes = 1;
  for (const double count : NodeCounts(box, design, spacing)) nodes *= count;
  return nodes <= static_cast<double>(design.max_centres);
}

class LatticeSum final : public GrowingSum {
 public:
  LatticeSum(const FeatureSpace& space, Design design)
      : GrowingSum(space, std::move(design)), box_(space.box), fidelity_(FidelityOf(design_)) {}

  void Begin(const TransitionBatch& batch, std::span<const double> bandwidths) override {
    batch_ = &batch;
    const double narrowest = sqrt2 * fidelity_.node_bandwidth;
    if (spacing_ == 0) Lay(bandwidths.front() / narrowest);
    // Inexact bandwidths are rounded to the nearest that the lattice has, not the one below.
    const double slack = design_.exact_bandwidths ? 1 - 1e-12 : 1 / std::sqrt(fidelity_.refinement);
    while (bandwidths.back() < slack * narrowest * spacing_ &&
           Fits(box_, design_, spacing_ / fidelity_.refinement)) {
      Refine();
    }
    const std::span node_bandwidth(&fidelity_.node_bandwidth, 1);
    if (design_.bootstraps) {
      ApplyMetric(iterate_.metric, batch.next.features, points_);
      at_next_.Place(counts(), points_, node_bandwidth);
    }
    ApplyMetric(iterate_.metric, batch.features, points_);
    at_state_.Place(counts(), points_, node_bandwidth);
    if (!design_.exact_bandwidths) return PlanDeposits({&narrowest, 1}, 1);
    PlanDeposits(bandwidths, spacing_);
    deposits_.Place(counts(), points_, deposit_bandwidths_, fidelity_.reach);
  }

  void ReadNext(size_t row, std::span<double> action_values) override {
    const double* weights =
        &iterate_.weights[batch_->next.levels[row] * action_values.size() * nodes_];
    for (double& value : action_values) {
      value = at_next_.Dot(row, weights);
      weights += nodes_;
    }
  }

  Reading Read(size_t row) override {
    if (design_.averages) return {};
    const size_t first = batch_->outputs[row] * nodes_;
    return {at_state_.Dot(row, &iterate_.weights[first]), at_state_.Dot(row, &visits_[first])};
  }

  void Add(size_t row, double step, double difference) override {
    const double weight = step * difference;
    const size_t first = batch_->outputs[row] * nodes_;
    const LatticeStencils& stencils = design_.exact_bandwidths ? deposits_ : at_state_;
    const double amplitude = amplitudes_[std::min(row, amplitudes_.size() - 1)];
    stencils.Add(row, amplitude * weight, &(design_.averages ? targets_ : iterate_.weights)[first]);
    stencils.Add(row, amplitude, &visits_[first]);
  }

  void End() override {
    if (!design_.averages) return;
    rows_unaveraged_ += batch_->rows();
    if (rows_unaveraged_ * kNodesPerTarget < targets_.size()) return;
    rows_unaveraged_ = 0;
    const double overlap = std::pow(fidelity_.node_bandwidth / kNormalPeak, box_.size());
    for (size_t node = 0; node < targets_.size(); ++node) {
      if (visits_[node] > kFaintestVisit) {
        iterate_.weights[node] = targets_[node] / (visits_[node] * overlap);
      }
      targets_[node] *= kKeptShare;
      visits_[node] *= kKeptShare;
    }
  }

 private:
  const std::vector<int>& counts() const {
    return std::get<LatticeCentres>(iterate_.centres).counts;
  }

  // Starts an empty lattice.
  void Lay(double spacing) {
    spacing_ = spacing;
    const std::vector<double> counts = NodeCounts(box_, design_, spacing);
    iterate_.centres = LatticeCentres{{counts.begin(), counts.end()}, fidelity_.node_bandwidth};
    std::vector<double> spacings = design_.units;
    for (double& unit : spacings) unit *= spacing;
    iterate_.metric = AxisMetric(box_, spacings, Margin(fidelity_));
    nodes_ = CentreCount(iterate_);
    for (auto* values : {&iterate_.weights, &average_, &visits_}) {
      values->assign(nodes_ * design_.output_count, 0);
    }
    if (design_.averages) targets_ = visits_;
  }

  // The t and the leading factor of the formula above, for each h.
  void PlanDeposits(std::span<const double> bandwidths, double spacing) {
    deposit_bandwidths_.clear();
    amplitudes_.clear();
    const double node = fidelity_.node_bandwidth;
    for (const double bandwidth : bandwidths) {
      const double whole = bandwidth / spacing;
      const double deposit = std::sqrt(whole * whole - node * node);
      const double amplitude = kNormalPeak * whole / (node * deposit);
      deposit_bandwidths_.push_back(deposit);
      amplitudes_.push_back(box_.size() == 1 ? amplitude : amplitude * amplitude);
    }
  }

  void Refine() {
    const std::vector<int> old_counts = counts();
    const size_t old_nodes = nodes_;
    const std::vector<double> weights = std::move(iterate_.weights);
    const std::vector<double> average = std::move(average_);
    const std::vector<double> visits = std::move(visits_);
    const double ratio = fidelity_.refinement;
    Lay(spacing_ / ratio);
    PlanDeposits({&fidelity_.node_bandwidth, 1}, 1 / ratio);
    const double amplitude = amplitudes_[0];
    // Narrower kernels would have covered fewer of the draws. Averages start afresh.
    const double visit_amplitude = design_.averages ? 0 : amplitude / std::pow(ratio, box_.size());
    const int margin = Margin(fidelity_);
    for (size_t first = 0; first < old_nodes && !Interrupted(); first += kRefinementRows) {
      points_.Resize(box_.size(), std::min(kRefinementRows, old_nodes - first));
      for (size_t row = 0; row < points_.rows(); ++row) {
        size_t node = first + row;
        for (size_t axis = box_.size(); axis-- > 0; node /= old_counts[axis]) {
          points_[axis][row] =
              (static_cast<int>(node % old_counts[axis]) - margin) * ratio + margin;
        }
      }
      deposits_.Place(counts(), points_, deposit_bandwidths_, kExact.reach);
      for (int output = 0; output < design_.output_count; ++output) {
        for (size_t row = 0; row < points_.rows(); ++row) {
          const size_t from = output * old_nodes + first + row;
          deposits_.Add(row, amplitude * weights[from], &iterate_.weights[output * nodes_]);
          deposits_.Add(row, amplitude * average[from], &average_[output * nodes_]);
          deposits_.Add(row, visit_amplitude * visits[from], &visits_[output * nodes_]);
        }
      }
    }
  }

  Box box_;
  Fidelity fidelity_;
  double spacing_ = 0;
  size_t nodes_ = 0;
  std::vector<double> visits_;
  // For averages: the targets, weighted as the visits are.
  std::vector<double> targets_;
  size_t rows_unaveraged_ = 0;

  const TransitionBatch* batch_ = nullptr;
  Columns points_;
  LatticeStencils at_state_;
  LatticeStencils at_next_;
  LatticeStencils deposits_;
  std::vector<double> deposit_bandwidths_;
  std::vector<double> amplitudes_;
};

}  // namespace

std::unique_ptr<GrowingSum> MakeLatticeSum(const FeatureSpace& space, GrowingSum::Design design) {
  return std::make_unique<LatticeSum>(space, std::move(design));
}

double NarrowestLatticeBandwidth(const FeatureSpace& space, const GrowingSum::Design& design) {
  double spacing = std::ranges::max(space.box, {}, &Interval::width).width();
  if (spacing == 0) return 0;
  while (Fits(space.box, design, spacing / sqrt2)) spacing /= sqrt2;
  // A bandwidth is between 2 and 2 sqrt(2) spacings.
  return 2 * sqrt2 * spacing;
}

}  // namespace kerneltd
