#ifndef CORE_FORMULA_PARSER_H_
#define CORE_FORMULA_PARSER_H_

#include <cstddef>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/formula/expression_graph.h"

namespace kerneltd {

inline constexpr size_t kMaxFormulaLength = 16'384;
// Of brackets, calls, conditionals, signs and powers. It bounds the parser's stack.
inline constexpr int kMaxFormulaNesting = 128;

// The names that a formula may use.
using Scope = absl::flat_hash_map<std::string, NodeId>;

// Whether `text` is a letter or '_' followed by letters, digits and '_'.
bool IsFormulaName(absl::string_view text);

// Adds `formula`, in the language that markov.proto describes, to `graph`. INVALID_ARGUMENT names
// `field`, the position, counting from 1, and the cause.
absl::StatusOr<NodeId> ParseFormula(absl::string_view field, absl::string_view formula,
                                    const Scope& scope, ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_FORMULA_PARSER_H_
