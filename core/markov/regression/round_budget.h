#ifndef CORE_MARKOV_REGRESSION_ROUND_BUDGET_H_
#define CORE_MARKOV_REGRESSION_ROUND_BUDGET_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/markov/regression/dictionary_family.h"
#include "core/mdp/process.h"
#include "core/solvers/accuracy/accuracy.h"

namespace kerneltd {

// What the default number of samples is worth, on one core.
inline constexpr double kDefaultSeconds = 10;

// The size of one round of least-squares TD.
struct Resolution {
  size_t points = 1;
  // In each quadrature rule: a power of two.
  size_t nodes = 1;
};

// Sizes the rounds so that together they keep to a number of samples: transitions from the points,
// at each step. The default number is worth about ten seconds, and rounds that are slower than it
// assumes use it up the sooner. Work is estimated, never timed, so results are reproducible.
class RoundBudget {
 public:
  // The references must outlive this.
  RoundBudget(const Process& process, const DictionaryFamily& family,
              std::optional<uint64_t> samples);

  uint64_t limit() const { return limit_; }
  uint64_t fewest_samples() const;
  double Samples(Resolution size) const;

  // A payoff's kinks need more nodes than the values that later steps have smoothed. This is how
  // many times as many the last step of a horizon gets.
  size_t LastStepFactor(Resolution size) const;

  // What all the rounds take if none converges.
  double MostSeconds() const;
  // What the search in a round may take.
  double SearchNanoseconds() const;

  // The next round's size, unless there has been one and there is no room for a larger. Requires a
  // limit of at least fewest_samples().
  std::optional<Resolution> Next() const;

  // Charges a round whose search took `nanoseconds`, and whose error was `excess` times the
  // tolerance.
  void Spend(Resolution size, double nanoseconds, const Accuracy& accuracy, double excess);

 private:
  double Remaining() const { return (1 - spent_) * limit_; }
  double SampleNanoseconds(size_t points) const;
  // What a round whose search is of the usual length takes from the budget.
  double Charge(Resolution size) const;
  Resolution WantedFirst() const;
  Resolution Wanted(Resolution size, const Accuracy& accuracy, double excess) const;
  // The largest size from `least` up to `wanted` whose charge is within `room`, or else `least`.
  Resolution Shrink(Resolution wanted, Resolution least, double room) const;

  const Process& process_;
  const DictionaryFamily& family_;
  Resolution least_;
  Resolution most_;
  bool by_default_;
  uint64_t limit_;
  // The share of the limit that is gone.
  double spent_ = 0;
  std::optional<Resolution> last_;
  Resolution wanted_;
  // The last round's charge over the usual one.
  double slowness_ = 1;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_ROUND_BUDGET_H_
