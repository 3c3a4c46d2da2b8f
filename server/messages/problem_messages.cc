#include "server/messages/problem_messages.h"

#include <cmath>

#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/messages/markov_messages.h"
#include "server/messages/options/option_messages.h"
#include "server/messages/recorded_messages.h"

namespace kerneltd {
namespace {

template <typename Message>
absl::StatusOr<Problem> ParseAnyProblem(const Message& message,
                                        decltype(ParseRecordedProblem) parse_recorded) {
  if (message.has_option()) {
    KTD_ASSIGN_OR_RETURN(OptionProblem option, ParseOptionProblem(message.option()));
    return option;
  }
  if (message.has_markov()) {
    KTD_ASSIGN_OR_RETURN(MarkovProblem markov, ParseMarkovProblem(message.markov()));
    return markov;
  }
  if (message.has_recorded()) {
    KTD_ASSIGN_OR_RETURN(RecordedProblem recorded, parse_recorded(message.recorded()));
    return recorded;
  }
  return MissingField("problem", "give one of option, markov and recorded");
}

}  // namespace

absl::StatusOr<Problem> ParseProblem(const v1::TrainRequest& request) {
  return ParseAnyProblem(request, ParseRecordedProblem);
}

absl::StatusOr<Problem> ParseProblem(const v1::Model& description) {
  return ParseAnyProblem(description, ParseRecordedDescription);
}

void DescribeProblem(const v1::TrainRequest& request, v1::Model& description) {
  if (request.has_option()) *description.mutable_option() = request.option();
  if (request.has_markov()) *description.mutable_markov() = request.markov();
  if (request.has_recorded()) {
    v1::RecordedProblem& recorded = *description.mutable_recorded();
    *recorded.mutable_state_names() = request.recorded().state_names();
    *recorded.mutable_action_names() = request.recorded().action_names();
    *recorded.mutable_periodic() = request.recorded().periodic();
    recorded.set_discount(request.recorded().discount());
  }
}

void DescribeCoverage(const Model& model, v1::Model& description) {
  description.clear_exercise_years();
  description.clear_trained_region();
  // A model without them answers everywhere.
  const std::vector<Box>& regions = model.kernels().regions;
  Box region = regions.empty() ? Box() : regions.front();
  if (const auto* option = std::get_if<OptionProblem>(&model.problem())) {
    for (double time : option->contract.exercise_times) description.add_exercise_years(time);
    // An option keeps its regions in log prices.
    for (Interval& side : region) side = {std::exp(side.low), std::exp(side.high)};
    if (regions.empty()) region.assign(option->market.assets.size(), {0, kInfinity});
  }
  for (const Interval& side : region) {
    v1::Interval& interval = *description.add_trained_region();
    interval.set_low(side.low);
    interval.set_high(side.high);
  }
}

}  // namespace kerneltd
