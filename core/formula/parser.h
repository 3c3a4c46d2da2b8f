#ifndef CORE_FORMULA_PARSER_H_
#define CORE_FORMULA_PARSER_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/formula/expression_graph.h"
#include "core/formula/functions.h"

namespace kerneltd {

inline constexpr size_t kMaxFormulaLength = 16'384;
// Of brackets, calls, conditionals, signs and powers. It bounds the parser's stack.
inline constexpr int kMaxFormulaNesting = 128;

// The names that a formula may use.
using Scope = absl::flat_hash_map<std::string, NodeId>;

// What else a formula may name.
struct Vocabulary {
  struct Table {
    double handle = 0;
    // Its length along each index.
    std::vector<size_t> shape;
  };

  absl::flat_hash_map<std::string, Table> tables;
  // Each action's value. Absent if another has the same, so that `action` cannot tell them apart.
  absl::flat_hash_map<std::string, std::optional<double>> actions;
  // Names that are compiled when they are first met. Their errors are passed on as they are.
  absl::flat_hash_map<std::string, std::function<absl::StatusOr<NodeId>()>> deferred;
};

// Whether `text` is a letter or '_' followed by letters, digits and '_'.
bool IsFormulaName(absl::string_view text);

// Adds `formula`, in the language that markov.proto describes, to `graph`. INVALID_ARGUMENT names
// `field`, the position, counting from 1, and the cause.
absl::StatusOr<NodeId> ParseFormula(absl::string_view field, absl::string_view formula,
                                    const Scope& scope, ExpressionGraph& graph,
                                    const Vocabulary& vocabulary = {});

struct ParsedCall {
  std::string name;
  std::vector<Argument> arguments;
};

// The same for text that is one call, of a name that means something to the caller.
absl::StatusOr<ParsedCall> ParseCall(absl::string_view field, absl::string_view text,
                                     const Scope& scope, ExpressionGraph& graph,
                                     const Vocabulary& vocabulary);

}  // namespace kerneltd

#endif  // CORE_FORMULA_PARSER_H_
