#ifndef CORE_RECORDED_LIMITS_H_
#define CORE_RECORDED_LIMITS_H_

#include "core/recorded/recorded_rows.h"
#include "core/support/interval.h"

namespace kerneltd {

// How far the process may be followed, given the `box` around its rows. An end of the box where
// steps pile up, as they do at a full store, is a limit of the process. Any other is only where the
// record stops, and is moved out by a few widths. Obeys an InterruptionScope.
Box FindLimits(const RecordedRows& rows, const Box& box);

}  // namespace kerneltd

#endif  // CORE_RECORDED_LIMITS_H_
