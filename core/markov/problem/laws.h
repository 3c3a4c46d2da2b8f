#ifndef CORE_MARKOV_PROBLEM_LAWS_H_
#define CORE_MARKOV_PROBLEM_LAWS_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "core/formula/parser.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"

namespace kerneltd {

// A law as a formula of one plain draw.
struct CompiledLaw {
  Distribution distribution;
  NodeId value = 0;
};

// Adds the law to the graph of `programs`, with its draw as the input `column`. Constant parameters
// give the typed distribution if there is one, so that the value is the draw itself.
// INVALID_ARGUMENT, naming `field`, if there is no such law or constant parameters break its rules.
absl::StatusOr<CompiledLaw> CompileLaw(const std::string& field, const ParsedCall& call,
                                       size_t column, MarkovPrograms& programs);

// Adds the input that holds draws from `distribution`.
NodeId AddDraw(const Distribution& distribution, size_t column, ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_LAWS_H_
