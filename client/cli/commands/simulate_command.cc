#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/commands/evaluate_rows.h"
#include "client/cli/output.h"
#include "client/cli/tables/query_rows.h"
#include "client/cli/tables/table_reader.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using enum Flag::Type;

absl::Status PrintEstimates(const Arguments& arguments, const v1::Model& model,
                            const QueryRows& rows, const v1::SimulateResponse& response) {
  std::vector<Column> columns;
  if (!rows.source) AppendColumns(StateNames(model), rows.numbers, columns);
  AppendColumns({"mean_return"}, response.mean_return(), columns);
  AppendColumns({"standard_error"}, response.standard_error(), columns);
  AppendColumns({model.summary().has_gain() ? "gain" : "value"}, response.value(), columns);
  AppendColumns({"remainder"}, response.remainder(), columns);
  AppendColumns({"mean_steps"}, response.mean_steps(), columns);
  AppendColumns({"outside_share"}, response.outside_share(), columns);
  return PrintColumns(arguments, columns, rows.source ? &*rows.source : nullptr);
}

// One line for each state that a kept path visits.
absl::Status PrintPaths(const Arguments& arguments, const v1::Model& model,
                        const v1::SimulateRequest& request, const v1::SimulateResponse& response) {
  v1::SimulatedPath joined;
  std::vector<double> places;
  for (int index = 0; index < response.kept_paths_size(); ++index) {
    const v1::SimulatedPath& path = response.kept_paths(index);
    joined.MergeFrom(path);
    const size_t start = index / request.kept_paths();
    for (int visit = 0; visit < path.reward_size(); ++visit) {
      places.insert(places.end(), {static_cast<double>(start), static_cast<double>(index),
                                   static_cast<double>(request.step()) + visit});
    }
  }
  std::vector<Column> columns;
  AppendColumns({"start", "path", "step"}, places, columns);
  AppendColumns(StateNames(model), joined.states(), columns);
  AppendActions(response, joined, columns);
  AppendColumns({response.control_names().begin(), response.control_names().end()},
                joined.controls(), columns);
  AppendColumns({model.markov().has_cost() ? "cost" : "reward"}, joined.reward(), columns);
  AppendColumns({"discount"}, joined.discount(), columns);
  return PrintColumns(arguments, columns);
}

absl::Status Simulate(const Client& client, const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(const v1::Model model, ChosenModel(client, arguments));
  if (!model.has_markov()) {
    return BadValue(model.name(), "is not a Markov problem, whose formulas a simulation needs");
  }
  KTD_ASSIGN_OR_RETURN(const QueryRows rows, ReadStates(arguments, model));
  // Evaluate takes each row's step from such a column, so passing over it would mislead.
  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> steps_column, FindStepColumn(model, rows));
  if (steps_column) {
    return absl::InvalidArgumentError(
        "all paths start at one step, not at the file's: pass --step and --ignore=" +
        rows.source->table.header()[*steps_column]);
  }

  v1::SimulateRequest request;
  request.set_model(model.name());
  request.set_version(model.version());
  request.mutable_states()->Add(rows.numbers.begin(), rows.numbers.end());
  request.set_step(arguments.Count("--step").value_or(0));
  if (const auto steps = arguments.Count("--steps")) request.set_steps(*steps);
  if (const auto paths = arguments.Count("--paths")) request.set_paths(*paths);
  request.set_seed(arguments.Count("--seed").value_or(0));
  request.set_kept_paths(arguments.Count("--kept_paths").value_or(0));
  const absl::StatusOr<v1::SimulateResponse> response = client.Simulate(request);
  if (!response.ok()) return WithLine(rows, response.status());
  if (arguments.Has("--json")) return PrintJson(*response);
  return request.kept_paths() > 0 ? PrintPaths(arguments, model, request, *response)
                                  : PrintEstimates(arguments, model, rows, *response);
}

}  // namespace

Command SimulateCommand() {
  return {
      .name = "simulate",
      .summary = "Run a Markov model's policy, and see what it earns",
      .flags = ModelFlags() + StateFlags() +
               std::vector<Flag>{
                   {"--step", kCount, "With a horizon: the step to start at; default 0"},
                   {"--steps", kCount, "The most to take; default: until the rest hardly counts"},
                   {"--paths", kCount, "From each state; default 1000, or 1 if there is no noise"},
                   {"--seed", kLargeCount, "Of the random draws; default 0"},
                   {"--kept_paths", kCount, "Print this many paths from each state instead"},
               } +
               TableFlags(),
      .examples =
          R"(`value` is the model's own, and `remainder` is what it expects after the last step. If the
model is right, mean_return + remainder is within a few standard errors of the value.

Examples:
  ktd simulate savings --state=2,1 --paths=10000
  ktd simulate savings --state=2,1 --steps=50 --kept_paths=5 --csv > paths.csv)",
      .run = Simulate,
  };
}

}  // namespace kerneltd::cli
