#ifndef CORE_OPTIONS_ENGINES_SAMPLED_SPOT_SPREAD_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_SPOT_SPREAD_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/options/engines/sampled/market_step.h"
#include "core/options/option_problem.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// A sampled model's `spot_range`.
inline double SpotRangeOf(const OptionProblem& problem) { return problem.spot_range.value_or(0.2); }

// Where the log prices may be at one time, if they start within `spot_range` of today's.
class SpotSpread {
 public:
  SpotSpread(const OptionProblem& problem, double time);

  // The uniforms that Sample needs for this many assets.
  static size_t UniformCount(size_t assets);

  // The log prices that a model answers for, at this time and on each event.
  Box Region() const;
  static std::vector<Box> Regions(const OptionProblem& problem);

  // Log prices over the region and a little beyond it, mostly where paths go.
  void Sample(const Columns& uniforms, Columns& log_spots) const;

 private:
  // The log prices of one asset that volatility and dividends aside are within reach.
  struct Reach {
    double centre = 0;
    double half_width = 0;
    // The cash dividends so far, with interest.
    double paid = 0;
    // From `centre` to where today's spot drifts.
    double to_expected = 0;
    // Of the log price over the option's whole life.
    double life_deviation = 0;
  };

  // Where in its range an asset starts, from about -1 to 1.
  double Position(const Columns& uniforms, size_t asset, size_t row) const;
  void DriftIntoTails(std::span<const double> kinds, Columns& normals) const;
  void SampleBasket(const Columns& uniforms, Columns& positions, Columns& log_spots) const;

  bool extreme_;
  // Whether some samples set one asset against the rest, and whether some are corners.
  bool loners_;
  bool corners_;
  MarketStep since_today_;
  // As TailDrifts has them.
  std::vector<double> tail_drifts_;
  std::vector<Reach> reaches_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_SPOT_SPREAD_H_
