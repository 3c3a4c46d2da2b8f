#ifndef CORE_MARKOV_REGRESSION_DICTIONARY_FAMILY_H_
#define CORE_MARKOV_REGRESSION_DICTIONARY_FAMILY_H_

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "core/markov/regression/formula_process.h"
#include "core/solvers/least_squares/fixed_point/dictionary.h"
#include "core/solvers/least_squares/fixed_point/fixed_point.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Whether least squares puts Gaussians on a lattice, which is far the faster up to two features,
// and a table with none. Otherwise it fits scattered kernels by regression.
bool UsesGaussianLattice(const FormulaProcess& process, const SolverOptions& options);

// Dictionaries of one kind, of any size, for one process.
class DictionaryFamily {
 public:
  struct Traits {
    KernelShape shape = KernelShape::kGaussian;
    size_t fewest_points = 1;
    size_t first_points = 1;
    // Up to here, solving takes no longer than measuring the result does.
    size_t free_points = 1;
    size_t most_points = 1;
    // The most by which the points grow in a round.
    size_t point_growth = 4;
    // The share of the variance of the targets' quadrature errors that a fit keeps.
    double kept_noise = 1;

    // The memory that solving takes at the largest size.
    double peak_bytes = 0;
  };

  // `process` must outlive the result.
  static std::unique_ptr<DictionaryFamily> Create(const FormulaProcess& process,
                                                  const SolverOptions& options);

  virtual ~DictionaryFamily() = default;

  const Traits& traits() const { return traits_; }

  // What evaluating every action in one state takes, to within a small factor.
  virtual double EvaluationNanoseconds(size_t points) const = 0;

  // A dictionary of about `points` points, shaped by `last`, which is null or was found on the
  // dictionary that this made last.
  virtual absl::StatusOr<std::unique_ptr<Dictionary>> Make(size_t points, const FixedPoint* last,
                                                           const RandomStream& random,
                                                           ProgressMonitor& monitor) = 0;

 protected:
  explicit DictionaryFamily(const Traits& traits) : traits_(traits) {}

 private:
  Traits traits_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_DICTIONARY_FAMILY_H_
