#ifndef CORE_MARKOV_MARKOV_PROBLEM_H_
#define CORE_MARKOV_MARKOV_PROBLEM_H_

#include <cstddef>
#include <memory>
#include <optional>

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

  // The same problem with its sides, as sides.h describes them, as further state variables.
  // Absent if it has none.
  std::optional<MarkovProblem> WithSides() const;

 private:
  MarkovProblem() = default;

  // The last `side_count` state variables are placeholders.
  static absl::StatusOr<MarkovProblem> Compile(MarkovSpec spec, size_t side_count);

  std::shared_ptr<const MarkovSpec> spec_;
  std::shared_ptr<const MarkovPrograms> programs_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_MARKOV_PROBLEM_H_
