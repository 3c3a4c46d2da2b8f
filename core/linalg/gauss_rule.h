#ifndef CORE_LINALG_GAUSS_RULE_H_
#define CORE_LINALG_GAUSS_RULE_H_

#include <vector>

namespace kerneltd {

struct GaussNode {
  double place;
  double weight;
};

// Gauss-Legendre on (0, 1), ascending. `count` is even.
std::vector<GaussNode> GaussRule(int count);

}  // namespace kerneltd

#endif  // CORE_LINALG_GAUSS_RULE_H_
