#ifndef CORE_SUPPORT_SORT_UNIQUE_H_
#define CORE_SUPPORT_SORT_UNIQUE_H_

#include <algorithm>
#include <vector>

namespace kerneltd {

// Sorts `values`, and drops the repeats.
template <typename T>
void SortUnique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_SORT_UNIQUE_H_
