#ifndef CORE_KERNELS_GAP_GAP_CENTRES_H_
#define CORE_KERNELS_GAP_GAP_CENTRES_H_

#include <vector>

#include "core/kernels/panels/panel_centres.h"

namespace kerneltd {

// The stored form of an American option's TimeValue, whose header gives the meaning of each field.
// The expansion's weights are the cash, asset and asset_at_centre of each GapKernel in turn.
struct GapCentres {
  double time = 0;
  std::vector<double> centres;
  std::vector<double> variances;
  PriceLine line;
  // The option is held above the last, and exercised and held in turn below it.
  std::vector<double> edges;
  double smoothness = 0;
  double edge_layer = 0;
  double edge_error = 0;
  double strip_error = 0;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_GAP_GAP_CENTRES_H_
