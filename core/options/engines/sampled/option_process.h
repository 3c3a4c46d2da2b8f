#ifndef CORE_OPTIONS_ENGINES_SAMPLED_OPTION_PROCESS_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_OPTION_PROCESS_H_

#include <vector>

#include "absl/status/status.h"
#include "core/mdp/process.h"
#include "core/options/engines/sampled/basket_events.h"
#include "core/options/engines/sampled/basket_features.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/sampled/timed_features.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// A Bermudan option as a stopping problem. The state is the assets' log prices, and each step goes
// from one event to the next. It never stops for a payoff of zero before the expiry.
//
// A call on one asset has the asset itself as its known reward, which the drawn reward takes back.
// What is left to learn is bounded, like a put.
class OptionProcess final : public Process {
 public:
  // `problem` must outlive this.
  OptionProcess(const OptionProblem& problem, FeatureSet set);
  explicit OptionProcess(const OptionProblem& problem)
      : OptionProcess(problem, ChooseFeatures(problem)) {}
  OptionProcess(const OptionProcess&) = delete;
  OptionProcess& operator=(const OptionProcess&) = delete;

  const Shape& shape() const override { return shape_; }
  double Discount(int step) const override { return steps_[step].discount; }
  size_t trend_feature_count() const override { return basket_.share_count(); }
  size_t spread_size() const override;
  void SpreadStates(int step, const Columns& uniforms, Columns& states) const override;
  absl::Status Observe(int step, const Columns& states, Observation& observation) const override;
  absl::Status Advance(int step, const Columns& states, int action, const Columns& normals,
                       Transition& transition) const override;
  void SteepestNoise(int step, const Columns& states, Columns& directions) const override;

  // Whether `time` is later than the event at which `step` begins.
  bool IsPastStart(int step, double time) const {
    return time > events_[step].time + kTimeTolerance;
  }
  // The law of what is left of `step` at `time`.
  MarketStep LawFrom(int step, double time) const {
    return MarketStep::Between(problem_, time, events_[step + 1].time);
  }
  // Advance and SteepestNoise, under such a law.
  void AdvanceBy(const MarketStep& law, int step, const Columns& states, const Columns& normals,
                 Transition& transition) const;
  void SteepestNoiseOf(const MarketStep& law, const Columns& states, Columns& directions) const;

  // Today's log prices, in each of `rows` rows.
  Columns TodaysStates(size_t rows) const;

  // A column per asset: the derivative of the payoff in its log price.
  void PayoffSlopes(const Columns& states, Columns& slopes) const;

  const OptionProblem& problem() const { return problem_; }
  // One for each step, and the expiry.
  const std::vector<BasketEvent>& events() const { return events_; }
  const BasketFeatures& basket() const { return basket_; }
  // As of the event `step`.
  const TimedFeatures& features(int step) const { return features_[step]; }
  // The known reward at `step` for each unit of the level.
  double hedge(int step) const { return hedges_[step]; }

 private:
  const OptionProblem& problem_;
  std::vector<BasketEvent> events_;
  BasketFeatures basket_;
  std::vector<TimedFeatures> features_;
  Shape shape_;
  std::vector<MarketStep> steps_;
  std::vector<double> hedges_;
};

// INVALID_ARGUMENT, naming the limit, if the option is too large to build a process for.
absl::Status CheckSampledSize(const OptionProblem& problem);

// The shape of the option's process, without the cost of building it.
Process::Shape ShapeOf(const OptionProblem& problem, FeatureSet set);

// The cost of one transition and of valuing its outcome, as measured on a core with AVX-512.
double SecondsPerSample(const OptionProblem& problem, FeatureSet set);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_OPTION_PROCESS_H_
