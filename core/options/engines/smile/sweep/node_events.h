#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_NODE_EVENTS_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_NODE_EVENTS_H_

#include <span>

#include "core/options/contract.h"
#include "core/options/engines/smile/sweep/smile_nodes.h"
#include "core/options/engines/smile/sweep/smile_schedule.h"

namespace kerneltd {

// Turns the value of holding on after an event into the value just before its cash dividend. The
// rows hold values at the nodes, and `scratch` is as long as they are. `blurs` is as in
// AddExerciseGain, since the next event.
//
// What it leaves near a kink is a quadrature rule's weights, and not values: they are right only
// under an expectation.
void ApplyEvent(const SmileNodes& nodes, Right right, const SmileEvent& event,
                std::span<const double> blurs, SmileValue& value, std::span<double> scratch);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_NODE_EVENTS_H_
