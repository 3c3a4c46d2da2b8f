#include "core/options/engines/expected_td_options.h"

#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

absl::Status NoSuchSetting(absl::string_view field) {
  return absl::InvalidArgumentError(
      absl::StrCat("solver.", field,
                   " is set, but METHOD_EXPECTED_TD integrates with the step's own Gaussian kernel "
                   "and samples nothing; leave it out, or choose METHOD_ONLINE_TD"));
}

}  // namespace

absl::Status CheckExpectedTdOptions(const SolverOptions& options) {
  if (options.samples) return NoSuchSetting("samples");
  if (options.step_size) return NoSuchSetting("step_size");
  if (options.bandwidth) return NoSuchSetting("bandwidth");
  if (options.sampling) return NoSuchSetting("sampling");
  if (options.kernel && options.kernel != KernelShape::kGaussian) return NoSuchSetting("kernel");
  return absl::OkStatus();
}

absl::Status CheckTolerance(absl::string_view field, std::optional<double> tolerance,
                            double least) {
  if (tolerance.value_or(least) >= least) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(field, " is ", *tolerance,
                                                 ", but METHOD_EXPECTED_TD can only promise ",
                                                 least, " for this option"));
}

SolverOptions WithExpectedTdDefaults(SolverOptions options, double tolerance) {
  options.method = Method::kExpectedTd;
  options.kernel = KernelShape::kGaussian;
  options.tolerance = options.tolerance.value_or(tolerance);
  return options;
}

}  // namespace kerneltd
