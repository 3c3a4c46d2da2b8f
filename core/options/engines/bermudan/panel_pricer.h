#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_PANEL_PRICER_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_PANEL_PRICER_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/kernels/panel_table.h"
#include "core/options/engines/bermudan/timeline.h"
#include "core/options/option_pricer.h"

namespace kerneltd {

// One row of PriceColumns.
struct Quote {
  double price = 0;
  double continuation = 0;
  double intrinsic = 0;
  bool exercise = false;
  double delta = 0;
  double gamma = 0;
  double theta = 0;
  double vega = 0;
  double rho = 0;
};

// Prices one asset at any spot and time from expansions with PanelCentres.
class PanelPricer : public OptionPricer {
 public:
  // Keeps the contract of OptionPricer::Create.
  static absl::StatusOr<std::unique_ptr<const OptionPricer>> Create(const OptionProblem& problem,
                                                                    const KernelModel& model);

  // `events` is the timeline of `problem` for `coverage`, and `continuation` what SweepBackward
  // gave for it. `problem` and `continuation` must outlive the pricer.
  PanelPricer(const OptionProblem& problem, Coverage coverage, std::vector<Event> events,
              std::span<const KernelExpansion> continuation);
  ~PanelPricer() override;

  absl::Status Price(const SchedulePosition& when, std::span<const double> spots,
                     const PriceColumns& columns) const override;
  bool IsQuick(const SchedulePosition& when, CostlyGreeks greeks) const override;
  absl::StatusOr<std::vector<std::vector<Interval>>> ExerciseRegions() const override;
  size_t CacheBytes() const override;

  // At time zero and the problem's own spot.
  absl::StatusOr<Quote> QuoteToday(CostlyGreeks greeks) const;

 private:
  // The same option in a market with one curve shifted, solved on first use.
  struct ShiftedOption;
  struct LazyShift {
    std::mutex solving;
    // Once this is true, `option` is set and never changes.
    std::atomic<bool> is_solved = false;
    std::unique_ptr<const ShiftedOption> option;
  };
  enum class Curve { kVolatility, kRate };

  // The last event at or before `time`.
  size_t EventAt(double time) const;
  const KernelExpansion& ContinuationAfter(size_t event) const;
  // PriceRows, on the continuation value at `when`.
  absl::Status WriteRows(const SchedulePosition& when, std::span<const double> spots,
                         const PriceColumns& columns, std::optional<PanelTable>& table) const;
  double ShiftOf(Curve curve) const;
  absl::StatusOr<const ShiftedOption*> Shifted(Curve curve) const;
  absl::Status WriteSensitivity(Curve curve, const SchedulePosition& when,
                                std::span<const double> spots, const PriceColumns& base,
                                std::optional<PanelTable>& table) const;

  const OptionProblem& problem_;
  const Coverage coverage_;
  const std::vector<Event> events_;
  const std::span<const KernelExpansion> continuation_;
  bool has_small_steps_ = false;
  mutable LazyShift shifted_volatility_;
  mutable LazyShift shifted_rate_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_PANEL_PRICER_H_
