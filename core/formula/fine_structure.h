#ifndef CORE_FORMULA_FINE_STRUCTURE_H_
#define CORE_FORMULA_FINE_STRUCTURE_H_

#include <cstddef>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/formula/expression_graph.h"
#include "core/formula/level_crossings.h"

// What formulas may do between the points at which they are sampled. Arithmetic alone hides nothing
// there. A band, a peak or a ripple takes a switch or a function, and each function has a scale of
// its own, so a scan misses nothing once no function's argument moves far across any of its cells.

namespace kerneltd {

// How a smooth function sets its scale.
enum class Bend {
  // As exp and tanh do: by 1 near zero, and ever more widely away from it.
  kLevelsOff,
  // As sin does: by 1 everywhere.
  kRepeats,
  // As a reciprocal does: by the argument's own size.
  kInverts,
};

// The levels of an argument that matter, or the function that reads it.
using Shape = std::variant<Levels, Bend>;

struct Detail {
  NodeId node = 0;
  NodeId argument = 0;
  Shape shape;
  // Whether the node jumps at the levels.
  bool jumps = false;
};

struct FineStructure {
  // The switches and functions that one input moves, and the zeros of the factors in their
  // arguments, which are where those turn. Inner ones come first.
  std::vector<Detail> details;
  // Whether an argument joins unlike curves, so that it may turn at places that no detail marks.
  bool winding = false;
};

// The arguments are those of FindSwitches.
FineStructure FindFineStructure(
    std::span<const NodeId> outputs, NodeId input, ExpressionGraph& graph,
    absl::FunctionRef<bool(NodeId)> unknown = [](NodeId) { return false; });

struct Resolution {
  // How far an argument may move across a cell, in units of its function's scale.
  double step = 1;
  // No narrower cell is split.
  double narrowest = 0;
  size_t most_points = 0;
};

// The points that resolve one detail, whose argument is `function`: where it meets its levels, or
// else the points that halve the cells of `scan` until they are fine enough. `scan` must already
// resolve the inner details. Ascending, and absent if there are too many.
std::optional<RowPoints> Resolve(RowFunction function, const Shape& shape, RowPoints scan,
                                 const Resolution& resolution);

}  // namespace kerneltd

#endif  // CORE_FORMULA_FINE_STRUCTURE_H_
