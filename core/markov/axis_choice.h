#ifndef CORE_MARKOV_AXIS_CHOICE_H_
#define CORE_MARKOV_AXIS_CHOICE_H_

#include <optional>
#include <span>
#include <vector>

#include "core/markov/markov_spec.h"
#include "core/markov/survey.h"
#include "core/solvers/kernel_model.h"
#include "core/support/columns.h"

namespace kerneltd {

// Decides how each state variable enters the kernels: which integer variables get levels, and which
// others get a scale that is finest where answers are wanted. Without `may_warp`, features keep the
// state's own units.
std::vector<StateAxis> ChooseAxes(const MarkovSpec& spec, const Survey& survey, bool may_warp);

// Gives each integer variable that has no levels a scale that tells single units apart at one `end`
// of its box, and is logarithmic further away. Absent if there is no such variable.
std::optional<std::vector<StateAxis>> FinestAtEnd(const MarkovSpec& spec,
                                                  std::vector<StateAxis> axes,
                                                  double Interval::* end);

// An end of the box in one continuous variable.
struct BoxEnd {
  size_t variable = 0;
  double value = 0;
};

// Gives that variable a scale that is logarithmic in the distance from `end`, down to a billionth
// of the box.
std::vector<StateAxis> FinestAtEnd(const MarkovSpec& spec, std::vector<StateAxis> axes, BoxEnd end);

// Such a scale stretches what is nearer still, which it cannot resolve, into a large part of the
// features. This moves the states there to the end itself.
void CloseUpToEnds(const MarkovSpec& spec, std::span<const StateAxis> axes, Columns& states);

}  // namespace kerneltd

#endif  // CORE_MARKOV_AXIS_CHOICE_H_
