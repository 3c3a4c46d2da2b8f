#ifndef CORE_SUPPORT_MEAN_H_
#define CORE_SUPPORT_MEAN_H_

#include <numeric>
#include <span>

namespace kerneltd {

inline double Mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_MEAN_H_
