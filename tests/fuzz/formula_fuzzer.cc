// A libFuzzer target: see scripts/fuzz. The input's lines are the formulas of a small problem.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/markov/problem/dynamics.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/regression/noise_cuts.h"

namespace kerneltd {
namespace {

// Errors go into protobuf strings, which must be valid text.
bool Passed(const absl::Status& status) {
  if (!status.ok() && !absl::IsInvalidArgument(status)) std::abort();
  for (char c : status.message()) {
    if (!absl::ascii_isprint(c)) std::abort();
  }
  return status.ok();
}

void Run(absl::string_view input) {
  std::vector<std::string> lines = absl::StrSplit(input, '\n');
  lines.resize(7, "n");
  const absl::StatusOr<MarkovProblem> problem =
      MarkovProblem::Create({.state = {{"x", lines[2], {-1, 1}}, {"n", lines[3], {0, 2}, true}},
                             .noise = {{"z", NormalNoise{}}, {"u", UniformNoise{}}},
                             .actions = {{"go"}, {"stop", 2.5, lines[4], lines[5]}},
                             .definitions = {{"d", lines[1]}},
                             .objective = lines[0],
                             .discount = 0.9,
                             .horizon = 3,
                             .terminal_when = lines[6],
                             .terminal_value = "x"});
  if (!Passed(problem.status())) return;

  Columns states(2, 3);
  for (size_t row = 0; row < states.rows(); ++row) {
    states[0][row] = row - 1.0;
    states[1][row] = row;
  }
  const NoiseCuts cuts(*problem, states);
  Columns edges;
  for (size_t cut = 0; cut < cuts.cuts().size(); ++cut) {
    cuts.FindEdges(1, states, 0, cut, Columns(2, states.rows()), edges);
  }
  Observation observation;
  if (Passed(ObserveRewards(*problem, 1, states, Stops::kMerged, observation))) {
    for (double value : observation.stop_values) {
      if (!(value < kInfinity)) std::abort();
    }
  }
  Transition transition;
  if (Passed(TakeStep(*problem, 1, states, 0, states, transition))) {
    for (size_t row = 0; row < states.rows(); ++row) {
      if (!std::isfinite(transition.next_states[0][row]) ||
          !std::isfinite(transition.drawn_rewards[row])) {
        std::abort();
      }
    }
  }
}

}  // namespace
}  // namespace kerneltd

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  kerneltd::Run({reinterpret_cast<const char*>(data), size});
  return 0;
}
