#include "core/markov/regression/dictionary_family.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/markov/regression/state_layout.h"
#include "core/solvers/accuracy/evaluation_cost.h"
#include "core/solvers/accuracy/free_paths.h"
#include "core/solvers/least_squares/fixed_point/basis_tuning.h"
#include "core/solvers/least_squares/fixed_point/lattice_dictionary.h"
#include "core/solvers/least_squares/fixed_point/regression_dictionary.h"
#include "core/solvers/least_squares/kernel_metric.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// By the number of features.
constexpr size_t kFirstLatticePoints[] = {1, 48, 16 * 16};
constexpr double kFreeLatticeValues[] = {1, 512, 1024};
constexpr size_t kMostLatticePoints[] = {1, 1 << 15, 1 << 18};
// The values at one step, which a search holds dozens of copies of, and the weights at all steps.
constexpr double kMaxValues = 1 << 20;
constexpr double kMaxWeights = 1 << 23;
constexpr double kBytesPerValue = 400;

// A larger factorisation would hold off a cancellation for more than 50 ms.
constexpr size_t kMostCentres = 448;
constexpr size_t kMostRegressionPoints = 4096;
// The entries of the derivative, which is dense, and of the design matrices.
constexpr double kMaxDenseEntries = 1 << 24;

class LatticeFamily final : public DictionaryFamily {
 public:
  explicit LatticeFamily(const FormulaProcess& process)
      : DictionaryFamily(TraitsFor(process)), process_(process), box_(*process.FeatureBox()) {}

  absl::StatusOr<std::unique_ptr<Dictionary>> Make(size_t points, const FixedPoint* last,
                                                   const RandomStream& /*random*/,
                                                   ProgressMonitor& /*monitor*/) override {
    const bool informed = last != nullptr && box_.size() > 1;
    const std::vector<int> counts = LatticeDictionary::ShareOutPoints(
        points, informed ? LatticeDictionary::SharesAfter(last->continuation.front())
                         : std::vector<double>(box_.size(), 1));
    return std::make_unique<LatticeDictionary>(process_, box_, counts);
  }

  double EvaluationNanoseconds(size_t /*points*/) const override {
    return LatticeNanoseconds(box_.size(), process_.shape().action_count);
  }

 private:
  static Traits TraitsFor(const FormulaProcess& process) {
    const Process::Shape& shape = process.shape();
    const size_t dimensions = FeatureAxisCount(process.axes());
    const double outputs = shape.output_count();
    const double steps = shape.horizon.value_or(1);
    const size_t fewest = size_t{1} << 2 * dimensions;
    const auto most =
        static_cast<size_t>(std::clamp<double>(std::min(kMaxValues, kMaxWeights / steps) / outputs,
                                               fewest, kMostLatticePoints[dimensions]));
    const double padded =
        std::pow(std::pow(most, 1.0 / std::max<size_t>(dimensions, 1)) + 20, dimensions);
    // The best model so far, the last one and the next.
    const double model_bytes = 3 * sizeof(double) * padded * outputs * steps;
    const double derivative_bytes =
        12 * std::min(2.0 * kMaxDerivativeEntries, 256 * outputs * most);
    return {.fewest_points = fewest,
            .first_points = std::min(kFirstLatticePoints[dimensions], most),
            .free_points = static_cast<size_t>(kFreeLatticeValues[dimensions] / outputs / steps),
            .most_points = most,
            .peak_bytes = model_bytes + derivative_bytes + kBytesPerValue * outputs * most};
  }

  const FormulaProcess& process_;
  Box box_;
};

class RegressionFamily final : public DictionaryFamily {
 public:
  RegressionFamily(const FormulaProcess& process, const SolverOptions& options)
      : DictionaryFamily(TraitsFor(process.shape(), options)), process_(process) {
    tuning_.options.shape = traits().shape;
    if (options.bandwidth) tuning_.options.bandwidth = options.bandwidth->initial;
  }

  absl::StatusOr<std::unique_ptr<Dictionary>> Make(size_t points, const FixedPoint* last,
                                                   const RandomStream& random,
                                                   ProgressMonitor& monitor) override {
    const Process::Shape& shape = process_.shape();
    Columns states = SpreadEvenly(process_, 0, points, random);
    Observation observation;
    LocateStates(process_.axes(), states, observation);

    tuning_.options.centre_count = CentreCount(points, shape.feature_count);
    tuning_.options.trend_degree = TrendDegree(points, shape.feature_count);
    if (last != nullptr) {
      KTD_ASSIGN_OR_RETURN(tuning_, TuneBasis(tuning_, features_, last->targets,
                                              last->continuation.front(), random, monitor));
    } else if (!tuning_.options.bandwidth) {
      tuning_.metric = WhiteningMetric(observation.features);
    }
    features_ = std::move(observation.features);
    return std::make_unique<RegressionDictionary>(
        std::move(states), features_,
        KernelBasis(features_, tuning_.metric, tuning_.options, random), tuning_.ridge);
  }

  double EvaluationNanoseconds(size_t points) const override {
    const size_t dimensions = process_.shape().feature_count;
    return ScatteredNanoseconds(CentreCount(points, dimensions), dimensions,
                                process_.shape().action_count) +
           TrendTermCount(TrendDegree(points, dimensions), dimensions) *
               process_.shape().action_count / 2.0;
  }

 private:
  static int TrendDegree(size_t points, size_t dimensions) {
    return TrendTermCount(2, dimensions) <= std::min(points / 3, kMostCentres) ? 2 : 1;
  }

  // Scattered points need to outnumber the kernels by more in more dimensions.
  static size_t CentreCount(size_t points, size_t dimensions) {
    return std::clamp<size_t>(points / (dimensions <= 2 ? 4 : 9), 2, kMostCentres);
  }

  static Traits TraitsFor(const Process::Shape& shape, const SolverOptions& options) {
    const size_t dimensions = shape.feature_count;
    const size_t fewest = 8 * (dimensions + 1);
    // A row of the derivative has a part for each output that its successors go on with.
    const double outputs = shape.output_count();
    const double rows = outputs * std::min(outputs, 3.0);
    const auto entries = [&](size_t points) {
      return rows * points * (CentreCount(points, dimensions) + TrendTermCount(1, dimensions));
    };
    size_t most = kMostRegressionPoints;
    while (most / 2 >= fewest && entries(most) > kMaxDenseEntries) most = most * 3 / 4;
    const size_t first = dimensions == 1 ? 128 : 512;
    return {.shape = options.kernel.value_or(KernelShape::kMultiquadric),
            .fewest_points = fewest,
            .first_points = std::clamp(first, fewest, std::max(most, fewest)),
            .free_points = static_cast<size_t>(2 * first / outputs),
            .most_points = std::max(most, fewest),
            .point_growth = 2,
            .kept_noise = static_cast<double>(CentreCount(most, dimensions)) / most,
            .peak_bytes = 48 * entries(most) + kBytesPerValue * outputs * most};
  }

  const FormulaProcess& process_;
  BasisTuning tuning_;
  // Those of the last dictionary.
  Columns features_;
};

}  // namespace

bool UsesGaussianLattice(const FormulaProcess& process, const SolverOptions& options) {
  const size_t dimensions = FeatureAxisCount(process.axes());
  if (dimensions == 0) return true;
  return dimensions < std::size(kFirstLatticePoints) && process.FeatureBox() &&
         !options.bandwidth &&
         options.kernel.value_or(KernelShape::kGaussian) == KernelShape::kGaussian;
}

std::unique_ptr<DictionaryFamily> DictionaryFamily::Create(const FormulaProcess& process,
                                                           const SolverOptions& options) {
  if (UsesGaussianLattice(process, options)) return std::make_unique<LatticeFamily>(process);
  return std::make_unique<RegressionFamily>(process, options);
}

}  // namespace kerneltd
