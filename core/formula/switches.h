#ifndef CORE_FORMULA_SWITCHES_H_
#define CORE_FORMULA_SWITCHES_H_

#include <optional>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/formula/level_crossings.h"

namespace kerneltd {

// A node that changes branch where its `argument` crosses one of some levels.
struct Switch {
  NodeId node = 0;
  NodeId argument = 0;
  Levels levels;
  // Whether the node jumps there. Otherwise it only kinks.
  bool jumps = false;
  // Whether it is constant between the jumps.
  bool step = false;
};

// How `outputs` depend on one input.
struct Switches {
  // Those that the input moves, inner ones first.
  std::vector<Switch> list;
  // Whether every output is constant between them.
  bool flat = true;
  // For each node that the graph had, whether it moves between them.
  std::vector<bool> moved;
};

// Finds them, and adds their arguments to `graph`. A node for which `unknown` holds cannot be
// computed yet, and so neither switches nor stops the input from moving what reads it.
Switches FindSwitches(
    std::span<const NodeId> outputs, NodeId input, ExpressionGraph& graph,
    absl::FunctionRef<bool(NodeId)> unknown = [](NodeId) { return false; });

}  // namespace kerneltd

#endif  // CORE_FORMULA_SWITCHES_H_
