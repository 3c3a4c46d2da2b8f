#include "server/queries/simulation_query.h"

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/simulation/simulation.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/queries/markov_queries.h"

namespace kerneltd {
namespace {

// Over all the states of a request.
constexpr size_t kMaxPaths = 10'000'000;
constexpr size_t kMaxSteps = 100'000'000'000;
// Of a kept path's message and vectors, apart from their numbers.
constexpr size_t kKeptPathBytes = 512;

absl::StatusOr<SimulationPlan> ParsePlan(const v1::Model& description, const Model& model,
                                         const v1::SimulateRequest& request) {
  const auto* problem = std::get_if<MarkovProblem>(&model.problem());
  if (problem == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        "model ", description.name(), description.has_option() ? " is an option" : " is recorded",
        ", but Simulate needs the formulas of a Markov problem to take its steps"));
  }
  KTD_ASSIGN_OR_RETURN(const size_t rows, CountStates(request.states(), *model.evaluator()));
  if (request.has_steps() && request.steps() == 0) {
    return InvalidField("steps", 0, "give at least 1, or leave it out");
  }
  if (request.has_paths() && request.paths() == 0) {
    return InvalidField("paths", 0, "give at least 1, or leave it out");
  }
  const SimulationPlan plan = WithDefaults(*problem, {.first_step = request.step(),
                                                      .steps = request.steps(),
                                                      .paths = request.paths(),
                                                      .kept_paths = request.kept_paths(),
                                                      .seed = request.seed()});
  if (plan.kept_paths > plan.paths) {
    return InvalidField("kept_paths", plan.kept_paths, "there are only ", plan.paths, " paths");
  }
  const size_t paths = rows * plan.paths;
  if (paths > kMaxPaths) {
    return InvalidField("states times paths", paths, "the limit is ", kMaxPaths);
  }
  if (paths * plan.steps > kMaxSteps) {
    return InvalidField("states times paths times steps", paths * plan.steps, "the limit is ",
                        kMaxSteps);
  }
  return plan;
}

void Write(const PathRecord& record, v1::SimulatedPath& path) {
  path.mutable_states()->Add(record.states.begin(), record.states.end());
  path.mutable_action()->Add(record.actions.begin(), record.actions.end());
  path.mutable_controls()->Add(record.controls.begin(), record.controls.end());
  path.mutable_reward()->Add(record.rewards.begin(), record.rewards.end());
  path.mutable_discount()->Add(record.discounts.begin(), record.discounts.end());
  path.set_ended(record.ended);
}

}  // namespace

absl::Status AnswerSimulate(const v1::Model& description, const Model& model,
                            const v1::SimulateRequest& request, const Executor& executor,
                            absl::FunctionRef<absl::Status()> interruption,
                            v1::SimulateResponse& response) {
  KTD_ASSIGN_OR_RETURN(const SimulationPlan plan, ParsePlan(description, model, request));
  const StateEvaluator& policy = *model.evaluator();
  KTD_ASSIGN_OR_RETURN(
      Simulation simulation,
      Simulate({std::get<MarkovProblem>(model.problem()), policy, model.kernels().regions}, plan,
               std::span(request.states().data(), request.states().size()), executor,
               interruption));

  const v1::TrainingSummary& summary = description.summary();
  for (const ReturnEstimate& estimate : simulation.estimates) {
    response.add_mean_return(estimate.mean_return);
    if (estimate.standard_error) response.add_standard_error(*estimate.standard_error);
    response.add_value(summary.has_gain() ? summary.gain() : estimate.value);
    response.add_remainder(estimate.remainder);
    response.add_mean_steps(estimate.mean_steps);
    response.add_outside_share(estimate.outside_share);
  }
  if (request.include_returns()) {
    response.mutable_returns()->Add(simulation.returns.begin(), simulation.returns.end());
  }
  for (PathRecord& record : simulation.records) {
    KTD_RETURN_IF_ERROR(interruption());
    Write(std::exchange(record, {}), *response.add_kept_paths());
  }
  response.set_version(description.version());
  response.set_paths(plan.paths);
  response.set_steps(plan.steps);
  for (const std::string& name : policy.action_names()) response.add_action_names(name);
  for (const std::string& name : policy.control_names()) response.add_control_names(name);
  if (summary.has_error_estimate()) response.set_error_estimate(summary.error_estimate());
  return absl::OkStatus();
}

QueryCost CostOf(const v1::Model& description, const Model& model,
                 const v1::SimulateRequest& request) {
  const absl::StatusOr<SimulationPlan> plan = ParsePlan(description, model, request);
  if (!plan.ok()) return {};
  const auto& problem = std::get<MarkovProblem>(model.problem());
  const MarkovSpec& spec = problem.spec();
  const size_t rows = request.states().size() / spec.state.size();
  const size_t visits = plan->steps + 1;
  const size_t visit_bytes =
      sizeof(int) + (2 + spec.state.size() + spec.controls.size()) * sizeof(double);
  const size_t row_bytes = 2 * sizeof(ReturnEstimate) +
                           plan->paths * (sizeof(PathResult) + 2 * sizeof(double)) +
                           plan->kept_paths * (kKeptPathBytes + visits * visit_bytes);
  return {.seconds = 1e-9 * static_cast<double>(rows * plan->paths * visits) *
                     StepNanoseconds(problem, *model.evaluator()),
          .reply_bytes = rows * row_bytes};
}

}  // namespace kerneltd
