#ifndef TESTS_SUPPORT_MARKOV_KNOWN_PROBLEM_H_
#define TESTS_SUPPORT_MARKOV_KNOWN_PROBLEM_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model.h"

namespace kerneltd {

// From a v1::MarkovProblem in text format, or in JSON if it starts with a brace.
absl::StatusOr<MarkovProblem> MarkovFromText(const std::string& text);

struct TrainedModel {
  std::shared_ptr<const Model> model;
  TrainingSummary summary;

  // Row after row.
  std::vector<double> Values(const std::vector<double>& states, size_t step = 0) const;
};

// Plans, trains and loads, as a job does.
absl::StatusOr<TrainedModel> TrainModel(const Problem& problem, const SolverOptions& options = {},
                                        const TrainingContext& context = {});

// For a problem, as MarkovFromText takes it, that must train.
TrainedModel Trained(const std::string& text, const SolverOptions& options = {});

// A problem from problems/ or examples/, with the values that write_answers.py found for it.
struct KnownProblem {
  static KnownProblem Named(const std::string& name);

  // Root mean squares over the states.
  double ValueSize() const;
  double ErrorOf(const TrainedModel& trained) const;

  MarkovProblem problem;
  // Row after row.
  std::vector<double> states;
  std::vector<double> values;
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_MARKOV_KNOWN_PROBLEM_H_
