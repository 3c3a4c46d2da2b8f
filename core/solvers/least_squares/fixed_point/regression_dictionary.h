#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_REGRESSION_DICTIONARY_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_REGRESSION_DICTIONARY_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "core/solvers/least_squares/fixed_point/dictionary.h"
#include "core/solvers/least_squares/kernel_basis.h"
#include "core/solvers/least_squares/kernel_regression.h"

namespace kerneltd {

// Kernels of any shape on scattered centres, with a trend, fitted by least squares at scattered
// points. It works in any number of dimensions, but every point feels every kernel.
class RegressionDictionary final : public Dictionary {
 public:
  RegressionDictionary(Columns states, Columns features, KernelBasis basis, double ridge);

  const Columns& states() const override { return states_; }
  const Columns& features() const override { return features_; }
  // Outputs that use the same points share one factorisation.
  absl::Status UseOnly(const std::vector<bool>& used, ProgressMonitor& monitor) override;
  KernelExpansion Fit(const Columns& values) const override;
  void Coefficients(const Columns& values, Columns& coefficients) const override;
  void Linearise(const Successors& successors, RowBuilder& rows) const override;
  size_t entries_per_successor() const override { return 0; }
  bool local() const override { return false; }

 private:
  struct Group {
    std::vector<size_t> outputs;
    std::optional<KernelRegression> regression;
  };

  Columns states_;
  Columns features_;
  KernelBasis basis_;
  double ridge_;
  std::vector<Group> groups_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_REGRESSION_DICTIONARY_H_
