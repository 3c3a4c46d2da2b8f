#ifndef CORE_OPTIONS_ENGINES_AMERICAN_VALUES_VALUE_AT_TIME_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_VALUES_VALUE_AT_TIME_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/kernels/panels/panel_sum.h"
#include "core/options/engines/american/values/time_value.h"
#include "core/options/engines/coverage.h"
#include "core/options/option_problem.h"
#include "core/support/interval.h"

namespace kerneltd {

// An American option at one time before its expiry, as a function of the spot. Spots, values and
// errors are in strikes. Immutable.
class ValueAtTime {
 public:
  enum class Method { kKernels, kSurePath, kBermudans };
  struct Reading {
    // Means nothing if it is exercised.
    Jet holding;
    bool is_exercised = false;
  };

  virtual ~ValueAtTime() = default;

  virtual Reading At(double spot) const = 0;
  // The same, to within 1e-10, and often much quicker.
  virtual void AtEach(std::span<const double> spots, std::span<Reading> readings) const {
    for (size_t row = 0; row < spots.size(); ++row) readings[row] = At(spots[row]);
  }
  // Disjoint and ascending.
  virtual std::vector<Interval> ExerciseRegion() const = 0;
  virtual Method method() const = 0;
  virtual double error() const = 0;
  // The kernels, or as much other work, that a reading takes.
  virtual size_t size() const = 0;
};

// From what AmericanSweep gave for `time`, with `error` as its estimate.
std::unique_ptr<const ValueAtTime> KernelValue(const OptionProblem& problem, double time,
                                               TimeValue value, double error);

// With no volatility the spot has one path, on which the best time to exercise has a formula.
std::unique_ptr<const ValueAtTime> SurePathValue(const OptionProblem& problem, double time);
// A bound on what that misses of the volatility that there is.
double SurePathError(const OptionProblem& problem, double time);

// Extrapolates from two Bermudan options with hundreds of dates. It takes milliseconds, and serves
// where the sweep gives up. CANCELLED if it is Interrupted.
absl::StatusOr<std::unique_ptr<const ValueAtTime>> BermudansValue(const OptionProblem& problem,
                                                                  const Coverage& coverage,
                                                                  double time);
double BermudansError(const OptionProblem& problem, double time);

// The spots in the money at which `is_exercised`, by a scan. It may miss a band narrower than 1% of
// its distance from the strike.
std::vector<Interval> ScanForRegion(Right right, absl::FunctionRef<bool(double)> is_exercised);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_VALUES_VALUE_AT_TIME_H_
