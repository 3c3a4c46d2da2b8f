#include "core/linalg/gauss_rule.h"

#include <algorithm>
#include <boost/math/special_functions/legendre.hpp>

namespace kerneltd {

std::vector<GaussNode> GaussRule(int count) {
  std::vector<GaussNode> rule;
  for (const double zero : boost::math::legendre_p_zeros<double>(count)) {
    const double slope = boost::math::legendre_p_prime(count, zero);
    const double weight = 1 / ((1 - zero * zero) * slope * slope);
    rule.push_back({(1 - zero) / 2, weight});
    rule.push_back({(1 + zero) / 2, weight});
  }
  std::ranges::sort(rule, {}, &GaussNode::place);
  return rule;
}

}  // namespace kerneltd
