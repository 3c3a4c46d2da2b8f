#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_VALUE_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_VALUE_H_

#include <atomic>
#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options/engines/small_basket/expectation/expectation.h"
#include "core/options/engines/small_basket/sweep.h"
#include "core/options/engines/small_basket/timeline.h"
#include "core/options/option_pricer.h"

namespace kerneltd::small_basket {

// Log prices from `low` to `high`.
struct Region {
  bool Contains(const Vector& log_prices) const;
  friend bool operator==(const Region&, const Region&) = default;

  Vector low = {};
  Vector high = {};
};

struct RowsAtTime {
  double time = 0;
  std::vector<Vector> log_prices;
};

// The value of holding on, at any time before the expiry and any prices. A row reads the layers of
// the first region that holds it, which is swept on first use. A region that is too large for that
// is left out, or if it is the first, shrunk toward today's spots. Any other row has a sweep of its
// own. So an answer depends only on the time and the row. Safe to share between threads.
class LatticeValue {
 public:
  // What the limits on work allow a sweep and its layers to take.
  static constexpr size_t kMostBytes = 700'000'000;

  // What the rows at one time share.
  struct Moment {
    double time = 0;
    size_t date = 0;
    StepLaw law;
    bool is_resolved = false;
  };

  // `timeline` must outlive this. `density` is a Sweep's.
  LatticeValue(const Timeline& timeline, double density, std::span<const Region> regions);

  // Whether every row is within the limits on work.
  bool IsAffordable() const;
  bool shares_layers() const { return !shared_.empty(); }
  // The first region as it is swept, if any is.
  std::optional<Region> shared_region() const {
    return shares_layers() ? std::optional(shared_[0].region) : std::nullopt;
  }
  // Of the sweep behind today's price.
  double SweepNodes() const { return TodaysSweep().nodes(); }
  double SweepSeconds() const;
  // The most that it may come to hold, and that a sweep needs besides.
  size_t KeptBytes() const;
  size_t WorkingBytes() const;

  Moment At(double time) const;
  // CANCELLED if it is Interrupted.
  absl::StatusOr<Jet> Hold(const Moment& moment, const Vector& log_prices, int derivatives) const;
  // Hold's values for rows of the region that is shared first, if any is, one time after another.
  // It sweeps that region once and keeps no layers.
  absl::StatusOr<std::vector<double>> HoldOnce(std::span<const RowsAtTime> batches) const;
  // For rows in the first region.
  PricingCost Cost(const Moment& moment) const;

 private:
  struct Shared {
    ~Shared() { delete layers.load(); }
    absl::StatusOr<const std::vector<Layer>*> Layers() const;

    Region region;
    Sweep sweep;
    // Owned. Null until some query has swept it. No query waits for another, which may be paused.
    mutable std::atomic<const std::vector<Layer>*> layers = nullptr;
  };

  const Sweep& TodaysSweep() const { return shares_layers() ? shared_[0].sweep : todays_row_; }
  // Adds it, unless it needs more than this `share` of the limits on work.
  bool Share(const Region& region, double share);
  // The date whose layer a shared row reads. It is the timeline's size if there is none.
  size_t DateRead(const Moment& moment) const;
  // `layer` is that date's, or null.
  absl::StatusOr<Jet> HoldFrom(const Layer* layer, const Moment& moment, const Vector& log_prices,
                               int derivatives) const;
  // With `has_layers`, it ends at the next exercise date.
  Sweep SweepOfRow(const Moment& moment, const Vector& log_prices, bool has_layers) const;

  const Timeline& timeline_;
  double density_;
  Region first_region_;
  // That of a row at today's spots, had it no layers to read.
  Sweep todays_row_;
  std::deque<Shared> shared_;
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_LATTICE_VALUE_H_
