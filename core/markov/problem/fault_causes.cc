#include "core/markov/problem/fault_causes.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/markov/problem/number_text.h"

namespace kerneltd {
namespace {

// The node at which the fault of `id` starts.
NodeId Origin(const ExpressionGraph& graph, NodeId id, const std::vector<double>& values) {
  while (true) {
    std::span<const NodeId> operands = graph.Operands(id);
    if (graph[id].operation == Operation::kWithin) operands = operands.first(1);
    if (graph[id].operation == Operation::kChoose && !std::isnan(values[operands[0]])) {
      operands = operands.subspan(values[operands[0]] != 0 ? 1 : 2, 1);
    }
    const auto bad =
        std::ranges::find_if(operands, [&](NodeId own) { return !std::isfinite(values[own]); });
    if (bad == operands.end()) return id;
    id = *bad;
  }
}

}  // namespace

std::string CauseOfFault(const MarkovPrograms& programs, NodeId formula, const ProgramInputs& row) {
  const ExpressionGraph& graph = programs.graph;
  const std::vector<NodeId> nodes = graph.Below({&formula, 1});
  Columns results(nodes.size(), 1);
  row.Run(Program(graph, nodes), results);
  std::vector<double> values(graph.size());
  for (size_t i = 0; i < nodes.size(); ++i) values[nodes[i]] = results[i][0];

  const NodeId origin = Origin(graph, formula, values);
  const auto [first, second, third] = graph[origin].operands;
  if (graph[origin].operation == Operation::kEntry) {
    return absl::StrCat("; there an index of ",
                        programs.table_names.lower_bound(values[first])->second, " is ",
                        NumberText(values[second]), ", but it must be a whole number from 0 to ",
                        graph.tables()->Row(values[first]).size() - 1);
  }
  if (const auto rule = programs.rules.find(origin); rule != programs.rules.end()) {
    const bool bounded = graph[origin].operation == Operation::kWithin;
    return absl::StrCat("; ", rule->second,
                        bounded ? ", but there it is " + NumberText(values[first]) : "");
  }
  for (const auto& [name, node] : programs.definitions) {
    if (std::isfinite(values[node])) continue;
    return absl::StrCat("; there the definition ", name, " is ", NumberText(values[node]));
  }
  return "";
}

}  // namespace kerneltd
