#ifndef CORE_MARKOV_PROBLEM_MARKOV_PROBLEM_H_
#define CORE_MARKOV_PROBLEM_MARKOV_PROBLEM_H_

#include <memory>

#include "absl/status/statusor.h"

namespace kerneltd {

struct MarkovSpec;
struct MarkovPrograms;

// A chain or decision process whose formulas have been checked and compiled. Immutable, and cheap
// to copy.
class MarkovProblem {
 public:
  // INVALID_ARGUMENT names the field as markov.proto does, with the value and the rule.
  static absl::StatusOr<MarkovProblem> Create(MarkovSpec spec);

  const MarkovSpec& spec() const { return *spec_; }
  const MarkovPrograms& programs() const { return *programs_; }

 private:
  MarkovProblem() = default;

  std::shared_ptr<const MarkovSpec> spec_;
  std::shared_ptr<const MarkovPrograms> programs_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_MARKOV_PROBLEM_H_
