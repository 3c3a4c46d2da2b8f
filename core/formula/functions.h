#ifndef CORE_FORMULA_FUNCTIONS_H_
#define CORE_FORMULA_FUNCTIONS_H_

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/formula/expression_graph.h"

namespace kerneltd {

struct Argument {
  NodeId node = 0;
  // If it is a row of a table: its length. The node then gives its handle.
  size_t row_length = 0;
};

// Adds a call of one of the functions that formulas have. The error, if there is no such function
// or it takes other arguments, gives only the cause.
absl::StatusOr<NodeId> MakeCall(absl::string_view name, std::span<const Argument> arguments,
                                ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_FORMULA_FUNCTIONS_H_
