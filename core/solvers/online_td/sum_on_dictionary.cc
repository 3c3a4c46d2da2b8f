#include "core/solvers/online_td/sum_on_dictionary.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/scattered/neighbour_search.h"
#include "core/linalg/symmetric_matrix.h"
#include "core/mdp/lookahead.h"

namespace kerneltd {
namespace {

// Each narrowing costs a factorisation, so it goes in steps of this ratio.
constexpr double kNarrowing = std::numbers::sqrt2;
// Kernels narrower than this many times the distance between centres would leave gaps. Laplace
// kernels have a point at the top, and need to overlap more.
constexpr double kGaussianOverlap = 1.3;
constexpr double kLaplaceOverlap = 8;

double MeanSpacing(const Columns& centres) {
  Neighbours nearest;
  NeighbourSearch(centres).Find(centres, 2, nearest);
  double sum = 0;
  for (const double square : nearest.squared_distances) sum += std::sqrt(square);
  return sum / static_cast<double>(centres.rows());
}

}  // namespace

SumOnDictionary::SumOnDictionary(const FeatureSpace& space, Design design, double ridge)
    : GrowingSum(space, std::move(design)), ridge_(ridge) {
  iterate_.metric = AxisMetric(space.box, design_.units);
  Columns features;
  SliceRows(space.pilot.features, 0, std::min(design_.max_centres, space.pilot.features.rows()),
            features);
  ApplyMetric(iterate_.metric, features, centres_);
  narrowest_ = MeanSpacing(centres_) *
               (design_.shape == KernelShape::kGaussian ? kGaussianOverlap : kLaplaceOverlap);
  iterate_.weights.resize(centres_.rows() * design_.output_count);
  average_ = iterate_.weights;
}

bool SumOnDictionary::Narrows(double bandwidth) const {
  return !kernels_ ||
         std::max(bandwidth, narrowest_) < bandwidth_ / (design_.exact_bandwidths ? 1 : kNarrowing);
}

void SumOnDictionary::Narrow(double bandwidth) {
  const double wanted = std::max(bandwidth, narrowest_);
  bandwidth_ = kernels_ ? std::max(std::min(wanted, bandwidth_ / kNarrowing), narrowest_) : wanted;
  const std::optional<KernelSum> before = std::move(kernels_);
  ScatteredCentres centres{Flatten(centres_), std::vector<double>(centres_.rows(), bandwidth_)};
  kernels_.emplace(design_.shape, centres);
  iterate_.centres = std::move(centres);
  Columns gram;
  kernels_->Matrix(centres_, gram);
  for (size_t centre = 0; centre < gram.rows(); ++centre) gram[centre][centre] += ridge_;
  factor_ = CholeskyFactor(std::move(gram)).value();
  if (!before) return;
  for (std::vector<double>* weights : {&iterate_.weights, &average_}) {
    Columns values;
    before->Sum(centres_, *weights, values);
    Project(values);
    *weights = Flatten(values);
  }
}

void SumOnDictionary::Project(Columns& values) const { CholeskySolve(factor_, values); }

}  // namespace kerneltd
