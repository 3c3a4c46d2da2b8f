#include "server/queries/markov_queries.h"

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/queries/batch_slices.h"

namespace kerneltd {
namespace {

// The work between two looks at the deadline.
constexpr size_t kSliceNanoseconds = 2'000'000;

size_t NanosecondsPerRow(const StateEvaluator& evaluator, const v1::EvaluateRequest& request) {
  return evaluator.work_per_state() *
         (1 + (request.include_gradient() ? 2 * evaluator.state_names().size() : 0));
}

}  // namespace

absl::StatusOr<size_t> CountStates(absl::Span<const double> states,
                                   const StateEvaluator& evaluator) {
  const size_t state_size = evaluator.state_names().size();
  if (states.empty()) return MissingField("states", "give at least one row");
  if (states.size() % state_size != 0) {
    return InvalidField("the length of states", states.size(), "each row needs ", state_size,
                        " numbers, one per state variable");
  }
  return states.size() / state_size;
}

absl::Status AnswerEvaluate(const v1::Model& description, const Model& model,
                            const v1::EvaluateRequest& request, const Executor& executor,
                            absl::FunctionRef<absl::Status()> interruption,
                            v1::EvaluateResponse& response) {
  const StateEvaluator* evaluator = model.evaluator();
  if (evaluator == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("model ", description.name(), " is an option: use Price, not Evaluate"));
  }
  const std::span<const double> states(request.states().data(), request.states().size());
  KTD_ASSIGN_OR_RETURN(const size_t rows, CountStates(request.states(), *evaluator));
  const size_t action_count = evaluator->action_names().size();
  const size_t action_values = request.include_action_values() ? rows * action_count : 0;

  const Decisions decisions{
      .values = Allot(response.mutable_value(), rows),
      .actions = Allot(response.mutable_action(), action_count > 0 ? rows : 0),
      .action_values = Allot(response.mutable_action_values(), action_values),
      .controls = Allot(response.mutable_controls(), rows * evaluator->control_names().size()),
      .gradients =
          Allot(response.mutable_gradient(), request.include_gradient() ? states.size() : 0)};
  const size_t slice_rows = kSliceNanoseconds / NanosecondsPerRow(*evaluator, request) + 1;
  KTD_RETURN_IF_ERROR(
      ForEachSlice(rows, slice_rows, executor, interruption, [&](const BatchSlice& slice) {
        return evaluator->Evaluate(request.step(), slice.Of(states),
                                   {slice.Of(decisions.values), slice.Of(decisions.actions),
                                    slice.Of(decisions.action_values), slice.Of(decisions.controls),
                                    slice.Of(decisions.gradients)},
                                   slice.first_row);
      }));

  response.set_version(description.version());
  for (const std::string& name : evaluator->action_names()) response.add_action_names(name);
  for (const std::string& name : evaluator->control_names()) response.add_control_names(name);
  if (description.summary().has_gain()) response.set_gain(description.summary().gain());
  if (description.summary().has_error_estimate()) {
    response.set_error_estimate(description.summary().error_estimate());
  }
  return absl::OkStatus();
}

QueryCost CostOf(const v1::Model&, const Model& model, const v1::EvaluateRequest& request) {
  const StateEvaluator* evaluator = model.evaluator();
  if (evaluator == nullptr) return {};
  const size_t rows = request.states().size() / evaluator->state_names().size();
  const size_t numbers = 1 + evaluator->control_names().size() +
                         (request.include_action_values() ? evaluator->action_names().size() : 0) +
                         (request.include_gradient() ? evaluator->state_names().size() : 0);
  return {.seconds = 1e-9 * static_cast<double>(rows * NanosecondsPerRow(*evaluator, request)),
          .reply_bytes = rows * (sizeof(int) + numbers * sizeof(double))};
}

}  // namespace kerneltd
