#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_LATTICE_DICTIONARY_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_LATTICE_DICTIONARY_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/mdp/process.h"
#include "core/solvers/least_squares/fixed_point/dictionary.h"
#include "core/solvers/least_squares/fixed_point/lattice_fit.h"
#include "core/support/interval.h"

namespace kerneltd {

// A Gaussian at each point of a lattice over a few features. A point feels only the kernels near
// it, so fitting, evaluating and linearising all cost the same per point however many there are.
// With no axes it is a table of one value per output.
class LatticeDictionary final : public Dictionary {
 public:
  // No feature that the process gives is a spacing or more outside `box`, and `counts` has at least
  // 2 for each side. The process's features must determine its states.
  LatticeDictionary(const Process& process, Box box, std::vector<int> counts);

  // Counts whose product is at most `points`, if that allows 4 for each, in proportion to `shares`.
  static std::vector<int> ShareOutPoints(size_t points, std::span<const double> shares);
  // The shares of a fit on such a dictionary, moved toward the axes along which it is rough.
  static std::vector<double> SharesAfter(const KernelExpansion& coarser);

  const Columns& states() const override { return states_; }
  const Columns& features() const override { return features_; }
  absl::Status UseOnly(const std::vector<bool>& used, ProgressMonitor& monitor) override;
  KernelExpansion Fit(const Columns& values) const override;
  void Coefficients(const Columns& values, Columns& coefficients) const override;
  // Interpolates linearly between the corners of each successor's cell.
  void Linearise(const Successors& successors, RowBuilder& rows) const override;
  size_t entries_per_successor() const override { return size_t{1} << counts_.size(); }
  bool local() const override { return true; }

 private:
  Box box_;
  std::vector<int> counts_;
  // Spacings per unit of each feature.
  std::vector<double> densities_;
  Columns features_;
  Columns states_;
  LatticeExtension extension_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_LATTICE_DICTIONARY_H_
