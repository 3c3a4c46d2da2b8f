#ifndef CORE_FORMULA_FUNCTIONS_H_
#define CORE_FORMULA_FUNCTIONS_H_

#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/formula/expression_graph.h"

namespace kerneltd {

// Adds a call of one of the functions that formulas have. The error, if there is no such function
// or it takes another number of arguments, gives only the cause.
absl::StatusOr<NodeId> MakeCall(absl::string_view name, std::span<const NodeId> arguments,
                                ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_FORMULA_FUNCTIONS_H_
