#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_PROBES_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_PROBES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/options/engines/small_basket/lattice_value.h"

namespace kerneltd::small_basket {

// Fixed times and prices throughout a region, at which lattices of two densities are compared. Half
// lie about the kinks, where the errors are largest.
class Probes {
 public:
  // Of those that each take a sweep.
  static constexpr int kMostDearRows = 13;

  // There are fewer unless `rows_are_cheap`.
  Probes(const Timeline& timeline, const Region& region, bool rows_are_cheap);

  // The value of holding on at each. The first is at today's spots. CANCELLED if it is Interrupted.
  absl::StatusOr<std::vector<double>> Read(const LatticeValue& value) const;

 private:
  struct AtTime {
    double time = 0;
    std::vector<Vector> rows;
  };

  std::vector<AtTime> probes_;
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_PROBES_H_
