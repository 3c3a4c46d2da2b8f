#ifndef CORE_OPTIONS_ENGINES_AMERICAN_STRETCHES_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_STRETCHES_H_

#include "absl/container/inlined_vector.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// What a dividend does to a spot in strikes: it becomes kept * spot - cash, but not less than zero.
struct Drop {
  bool is_none() const { return cash == 0 && kept == 1; }

  double cash = 0;
  double kept = 1;
};

// A time over which the rates are flat, and exercise is allowed throughout or not at all.
struct Stretch {
  double years() const { return end - start; }

  double start = 0;
  double end = 0;
  // Yearly.
  LognormalStep rates;
  bool is_exercisable = false;
  // At the end. An exercisable stretch allows exercise in the instant before it.
  Drop drop;
};

using Stretches = absl::InlinedVector<Stretch, 1>;

// Of an American option, in order, from one time to a later one. A dividend at `from` is past.
Stretches StretchesBetween(const OptionProblem& problem, double from, double to);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_STRETCHES_H_
