#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_EXPECTED_BACKUP_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_EXPECTED_BACKUP_H_

#include <optional>

#include "absl/status/status.h"
#include "core/kernels/kernel_expansion.h"
#include "core/kernels/panels/panel_outline.h"
#include "core/kernels/panels/panel_sum.h"
#include "core/options/engines/bermudan/exercise_region.h"
#include "core/options/engines/bermudan/timeline.h"

namespace kerneltd {

// Requires an expansion with PanelCentres, which must outlive the result.
inline PanelSum SumOf(const KernelExpansion& expansion) {
  return {std::get<PanelCentres>(expansion.centres), expansion.weights};
}

// The continuation value at the expiry, which is zero.
const KernelExpansion& WorthlessExpansion();

// The TD update of recursion (11) with its expectation integrated, in strikes and log(spot/strike):
//
//   before(x) = discount * E[J(x + drift + bandwidth * Z)],
//   J(y)      = max(payoff, after)(log(exp(y) - dividend)).
//
// J gets quadrature nodes only where it is curved, with panel edges on its kinks.
//
// One object serves one backward sweep, since each boundary suggests the next.
class ExpectedBackup {
 public:
  // `sign` is Contract::sign().
  explicit ExpectedBackup(double sign) : sign_(sign) {
    outline_.reserve(kUsualZones);
    spare_outline_.reserve(kUsualZones);
  }

  // Sets `before`, which must already have PanelCentres, to the continuation value one `step`
  // before `event`, from the one just `after` it. It may be wrong outside the log prices that are
  // `wanted`, and within them does not depend on them, but for rounding.
  absl::Status Apply(const PanelSum& after, const Event& event, const GaussianStep& step,
                     KernelExpansion& before, Interval wanted = {-kInfinity, kInfinity});

  // Starts the first search for a boundary where `before` has it, which an earlier Apply set for
  // the same event.
  void ExpectBoundaryOf(const KernelExpansion& before);

 private:
  static constexpr size_t kUsualZones = 8;

  // The boundary is smooth in the deviation of the log price up to the expiry, so a parabola
  // through the last three finds the next.
  struct BoundaryTrend {
    double At(double deviation) const {
      return x + (deviation - deviations[0]) * (slope + bend * (deviation - deviations[1]));
    }
    void Add(double deviation, double boundary);

    // How many boundaries in a row it has been given.
    int count = 0;
    // Newest first.
    double deviations[2] = {};
    // The newest boundary, and the divided differences that end with it.
    double x = 0;
    double slope = 0;
    double bend = 0;
  };

  absl::Status Exercise(const PanelSum& after, const Event& event, const GaussianStep& step,
                        PriceLine& trend);
  double GuessBoundary(const PanelSum& after, double deviation) const;

  double sign_;
  PanelCoupling coupling_;
  Outline outline_;
  Outline spare_outline_;
  ExerciseRegion region_;
  BoundaryTrend boundaries_;
  std::optional<double> expected_boundary_;
  double variance_to_expiry_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_EXPECTED_BACKUP_H_
