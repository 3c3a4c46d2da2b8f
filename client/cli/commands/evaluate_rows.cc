#include "client/cli/commands/evaluate_rows.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/batches.h"
#include "client/cli/tables/csv_input.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using RowsByStep = std::map<uint32_t, std::vector<size_t>>;

absl::StatusOr<RowsByStep> GroupByStep(const CsvSource& source, size_t column, uint32_t usual,
                                       uint32_t horizon) {
  const CsvTable& table = source.table;
  RowsByStep groups;
  for (size_t row = 0; row < table.rows(); ++row) {
    uint64_t step = usual;
    if (!IsBlank(table.cell(row, column))) {
      KTD_ASSIGN_OR_RETURN(step, ReadCell(table, row, column, ParseCount, source.decimal, horizon));
    }
    groups[step].push_back(row);
  }
  return groups;
}

}  // namespace

std::vector<std::string> StateNames(const v1::Model& model) {
  std::vector<std::string> names(model.recorded().state_names().begin(),
                                 model.recorded().state_names().end());
  for (const v1::StateVariable& variable : model.markov().state()) names.push_back(variable.name());
  return names;
}

std::vector<Flag> StateFlags() {
  return {{"[FILE]", Flag::Type::kText, "A CSV with a column for each state variable; prints CSV"},
          {"--state", Flag::Type::kNumbers, "Row after row, in the order of the state variables"}};
}

absl::StatusOr<QueryRows> ReadStates(const Arguments& arguments, const v1::Model& model) {
  const std::vector<std::string> names = StateNames(model);
  TableKind kind;
  for (const std::string& name : names) kind.required.push_back({name});
  KTD_ASSIGN_OR_RETURN(QueryRows rows, ReadQueryRows(arguments, "--state", kind, ParseNumber));
  if (rows.numbers.empty()) {
    return absl::InvalidArgumentError("give a file, or --state=" + absl::StrJoin(names, ","));
  }
  return rows;
}

absl::StatusOr<std::optional<size_t>> FindStepColumn(const v1::Model& model,
                                                     const QueryRows& rows) {
  std::optional<size_t> found;
  if (!rows.source || model.markov().horizon() == 0) return found;
  for (const char* name : {"step", "t"}) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, rows.source->table.FindColumn(name));
    if (!column || std::ranges::count(rows.source->number_columns, *column) > 0) continue;
    if (found)
      return absl::InvalidArgumentError("both step and t give the step; pass --ignore for one");
    found = column;
  }
  return found;
}

absl::StatusOr<v1::EvaluateResponse> EvaluateRows(const Client& client, const v1::Model& model,
                                                  v1::EvaluateRequest request,
                                                  const QueryRows& rows, size_t variables) {
  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> steps, FindStepColumn(model, rows));
  if (!steps) {
    auto reply = EvaluateInBatches(client, std::move(request), rows.numbers, variables);
    if (!reply.ok()) return WithLine(rows, reply.status());
    return reply;
  }
  KTD_ASSIGN_OR_RETURN(const RowsByStep groups,
                       GroupByStep(*rows.source, *steps, request.step(), model.markov().horizon()));
  const size_t count = rows.numbers.size() / variables;
  std::optional<v1::EvaluateResponse> whole;
  for (const auto& [step, group] : groups) {
    std::vector<double> states;
    for (const size_t row : group) {
      std::copy_n(&rows.numbers[row * variables], variables, std::back_inserter(states));
    }
    request.set_step(step);
    const auto part = EvaluateInBatches(client, request, states, variables);
    KTD_RETURN_IF_ERROR(Located(absl::StrCat("among the rows of step ", step), part.status()));
    if (!whole) whole = *part;
    Place(part->value(), group, count, *whole->mutable_value());
    Place(part->action(), group, count, *whole->mutable_action());
    Place(part->action_values(), group, count, *whole->mutable_action_values());
    Place(part->controls(), group, count, *whole->mutable_controls());
    Place(part->gradient(), group, count, *whole->mutable_gradient());
  }
  return *std::move(whole);
}

}  // namespace kerneltd::cli
