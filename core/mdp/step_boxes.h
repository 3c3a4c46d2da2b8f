#ifndef CORE_MDP_STEP_BOXES_H_
#define CORE_MDP_STEP_BOXES_H_

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/support/interval.h"

namespace kerneltd {

// `boxes` runs from step 0 on, and its last box holds for every later step.
inline const Box& BoxAt(const std::vector<Box>& boxes, size_t step) {
  return boxes[std::min(step, boxes.size() - 1)];
}

}  // namespace kerneltd

#endif  // CORE_MDP_STEP_BOXES_H_
