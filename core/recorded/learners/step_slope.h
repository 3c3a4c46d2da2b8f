#ifndef CORE_RECORDED_LEARNERS_STEP_SLOPE_H_
#define CORE_RECORDED_LEARNERS_STEP_SLOPE_H_

#include <cstdint>
#include <span>

#include "core/kernels/kernel_expansion.h"
#include "core/recorded/record.h"

namespace kerneltd {

// The slope B of the next state on the state, over the `listed` rows, as a map with no offset. With
// it, a row from x to y stands for one from a nearby c to y + B (c - x).
Metric StepSlope(const Record& record, const RecordedRows& rows, std::span<const uint32_t> listed);

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_STEP_SLOPE_H_
