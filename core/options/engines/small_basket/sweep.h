#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_SWEEP_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_SWEEP_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/options/engines/small_basket/lattice.h"
#include "core/options/engines/small_basket/timeline.h"

namespace kerneltd::small_basket {

// A backward sweep over some dates, which is laid out, and can be measured, before it is run. Its
// `density` is in nodes for each deviation of the gap between two exercise dates. The timeline must
// outlive it.
class Sweep {
 public:
  // Over every date, for log prices from `low` to `high` at any time.
  static Sweep OfRegion(const Timeline& timeline, double density, const Vector& low,
                        const Vector& high);
  // For one row at `time`, from the date `last` back.
  static Sweep OfRow(const Timeline& timeline, double density, double time,
                     const Vector& log_prices, size_t last);

  // Nodes in all, on the largest lattice, and in a region's trimmed layers.
  double nodes() const { return nodes_; }
  double most_nodes() const { return most_nodes_; }
  double kept_nodes() const { return kept_nodes_; }

  // Shows each date's layer to `visit`, from the last back, and stops at its first error. `beyond`
  // is the layer of the date after the last, if there is one. CANCELLED if it is Interrupted.
  absl::Status Run(const Layer* beyond,
                   absl::FunctionRef<absl::Status(size_t date, const Layer&)> visit) const;
  // What a region's rows read of a date's layer.
  Layer Trim(size_t date, const Layer& layer) const;

 private:
  struct Stage {
    Matrix basis;
    Domain domain;
    // For a region.
    Domain kept;
  };

  Sweep(const Timeline& timeline, double density, double time, const Domain& start, size_t last,
        bool is_region);

  const Timeline& timeline_;
  size_t first_;
  std::vector<Stage> stages_;
  double nodes_ = 0;
  double most_nodes_ = 0;
  double kept_nodes_ = 0;
};

// Whether rows at `time` can read a region's layers. Late in a gap the kernel is too narrow for the
// next exercise date's lattice, and each row needs a finer one of its own up to that date.
bool RegionResolves(const Timeline& timeline, double time);

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_SWEEP_H_
