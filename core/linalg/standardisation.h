#ifndef CORE_LINALG_STANDARDISATION_H_
#define CORE_LINALG_STANDARDISATION_H_

#include <vector>

#include "core/support/columns.h"

namespace kerneltd {

// Gives each column of a sample a mean of 0 and a variance of 1. A constant column becomes zeros.
struct Standardisation {
  static Standardisation Of(const Columns& sample);

  // (value - mean) * inverse_scale.
  Columns Apply(const Columns& columns) const;

  std::vector<double> means;
  std::vector<double> inverse_scales;
};

}  // namespace kerneltd

#endif  // CORE_LINALG_STANDARDISATION_H_
