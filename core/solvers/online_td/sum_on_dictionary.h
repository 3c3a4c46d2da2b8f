#ifndef CORE_SOLVERS_ONLINE_TD_SUM_ON_DICTIONARY_H_
#define CORE_SOLVERS_ONLINE_TD_SUM_ON_DICTIONARY_H_

#include <optional>

#include "core/kernels/scattered/kernel_sum.h"
#include "core/solvers/online_td/growing_sum.h"
#include "core/support/columns.h"

namespace kerneltd {

// A sum that is held on kernels of one bandwidth at the first of the pilot's states.
class SumOnDictionary : public GrowingSum {
 protected:
  // `ridge` is added to the Gram matrix's diagonal of ones.
  SumOnDictionary(const FeatureSpace& space, Design design, double ridge);

  // Whether the dictionary's kernels are yet to be made, or too wide for `bandwidth`.
  bool Narrows(double bandwidth) const;
  // Makes them, keeping the sum and its average the same at the centres.
  void Narrow(double bandwidth);

  // Replaces each column of values at the centres by the weights that give them.
  void Project(Columns& values) const;

  // In the metric's coordinates.
  Columns centres_;
  double narrowest_ = 0;
  double bandwidth_ = 0;

 private:
  double ridge_;
  std::optional<KernelSum> kernels_;
  Columns factor_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_SUM_ON_DICTIONARY_H_
