#ifndef CORE_RECORDED_RECORDED_PROBLEM_H_
#define CORE_RECORDED_RECORDED_PROBLEM_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/support/interval.h"

namespace kerneltd {

struct RecordedRows;

// A problem known only through observed transitions. The core takes it as valid.
//
// Its model has one expansion over the raw state, with an output per action (one if there are
// none): the action's whole value, to be maximised. Its one region is the range of the states.
struct RecordedProblem {
  std::vector<std::string> state_names;
  std::vector<std::string> action_names;
  double discount = 0;
  // Null for a stored model.
  std::shared_ptr<const RecordedRows> rows;
  // Empty, or for each state variable the interval whose ends are one point, if it is periodic.
  std::vector<std::optional<Interval>> periods;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_RECORDED_PROBLEM_H_
