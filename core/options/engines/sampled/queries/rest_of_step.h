#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_REST_OF_STEP_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_REST_OF_STEP_H_

#include <vector>

#include "absl/status/status.h"
#include "core/mdp/process.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/support/columns.h"
#include "core/support/status_macros.h"

namespace kerneltd {

// An option's process with one step begun late, so that solvers can back a value up to a time
// between two events. It may only be advanced from that step. `whole` must outlive it, as
// must the `features` that it has there.
class RestOfStep final : public Process {
 public:
  RestOfStep(const OptionProcess& whole, int step, double start, const TimedFeatures& features)
      : whole_(whole), step_(step), features_(features), law_(whole.LawFrom(step, start)) {}

  const Shape& shape() const override { return whole_.shape(); }
  double Discount(int /*step*/) const override { return law_.discount; }

  size_t trend_feature_count() const override { return whole_.trend_feature_count(); }

  size_t spread_size() const override { return whole_.spread_size(); }
  // The region only widens, so the next event's states cover it.
  void SpreadStates(int step, const Columns& uniforms, Columns& states) const override {
    whole_.SpreadStates(step + 1, uniforms, states);
  }

  absl::Status Observe(int step, const Columns& states, Observation& observation) const override {
    KTD_RETURN_IF_ERROR(whole_.Observe(step, states, observation));
    if (step != step_) return absl::OkStatus();
    std::vector<double> levels(states.rows());
    features_.Compute(states, observation.features, levels);
    return absl::OkStatus();
  }

  absl::Status Advance(int step, const Columns& states, int /*action*/, const Columns& normals,
                       Transition& transition) const override {
    whole_.AdvanceBy(law_, step, states, normals, transition);
    return absl::OkStatus();
  }

  void SteepestNoise(int /*step*/, const Columns& states, Columns& directions) const override {
    whole_.SteepestNoiseOf(law_, states, directions);
  }

 private:
  const OptionProcess& whole_;
  int step_;
  const TimedFeatures& features_;
  MarketStep law_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_REST_OF_STEP_H_
