#include "server/messages/solver_messages.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

constexpr std::pair<v1::Method, Method> kMethods[] = {
    {v1::METHOD_ONLINE_TD, Method::kOnlineTd},
    {v1::METHOD_LEAST_SQUARES_TD, Method::kLeastSquaresTd},
    {v1::METHOD_EXPECTED_TD, Method::kExpectedTd},
    {v1::METHOD_KBRL, Method::kKbrl},
    {v1::METHOD_LATTICE_TD, Method::kLatticeTd}};
constexpr std::pair<v1::Kernel, KernelShape> kKernels[] = {
    {v1::KERNEL_GAUSSIAN, KernelShape::kGaussian},
    {v1::KERNEL_LAPLACE, KernelShape::kLaplace},
    {v1::KERNEL_MULTIQUADRIC, KernelShape::kMultiquadric}};
constexpr std::pair<v1::Sampling, Sampling> kSamplings[] = {
    {v1::SAMPLING_PATHS, Sampling::kPaths}, {v1::SAMPLING_REGION, Sampling::kRegion}};
constexpr std::pair<v1::Representation, Representation> kRepresentations[] = {
    {v1::REPRESENTATION_TABLE, Representation::kTable},
    {v1::REPRESENTATION_LATTICE, Representation::kLattice},
    {v1::REPRESENTATION_REGRESSION, Representation::kRegression}};
constexpr std::pair<v1::Termination, Termination> kTerminations[] = {
    {v1::TERMINATION_CONVERGED, Termination::kConverged},
    {v1::TERMINATION_SAMPLES_USED, Termination::kSamplesUsed},
    {v1::TERMINATION_TIME_LIMIT, Termination::kTimeLimit}};

// In each of these enums of the API, zero means unspecified.
template <typename Wire, typename Core, size_t kSize>
absl::StatusOr<std::optional<Core>> ParseChoice(absl::string_view field, Wire choice,
                                                const std::pair<Wire, Core> (&choices)[kSize]) {
  if (choice == 0) return std::optional<Core>();
  for (const auto& [wire, core] : choices) {
    if (wire == choice) return std::optional(core);
  }
  return InvalidField(field, static_cast<int>(choice), "must be one of the values in solver.proto");
}

template <typename Wire, typename Core, size_t kSize>
Wire ToChoice(std::optional<Core> choice, const std::pair<Wire, Core> (&choices)[kSize]) {
  for (const auto& [wire, core] : choices) {
    if (core == choice) return wire;
  }
  return Wire{};
}

absl::Status CheckPositive(absl::string_view field, double value) {
  if (std::isfinite(value) && value > 0) return absl::OkStatus();
  return InvalidField(field, value, "must be positive and finite");
}

absl::StatusOr<PowerLaw> ParsePowerLaw(absl::string_view field, const v1::PowerLaw& message) {
  KTD_RETURN_IF_ERROR(CheckPositive(absl::StrCat(field, ".initial"), message.initial()));
  if (!(message.decay() >= 0 && message.decay() <= 1)) {
    return InvalidField(absl::StrCat(field, ".decay"), message.decay(), "must be from 0 to 1");
  }
  return PowerLaw{message.initial(), message.decay()};
}

void Describe(const PowerLaw& law, v1::PowerLaw& message) {
  message.set_initial(law.initial);
  message.set_decay(law.decay);
}

void Describe(const SolverOptions& options, v1::SolverOptions& message) {
  message.set_method(ToChoice(options.method, kMethods));
  message.set_seed(options.seed);
  message.set_samples(options.samples.value_or(0));
  if (options.tolerance) message.set_tolerance(*options.tolerance);
  message.set_kernel(ToChoice(options.kernel, kKernels));
  if (options.step_size) Describe(*options.step_size, *message.mutable_step_size());
  if (options.bandwidth) Describe(*options.bandwidth, *message.mutable_bandwidth());
  message.set_sampling(ToChoice(options.sampling, kSamplings));
}

bool AreFinite(std::initializer_list<double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

bool IsFinite(const v1::Progress& point) {
  return AreFinite(
      {point.fraction_done(), point.seconds(), point.error_estimate(), point.episode_steps()});
}

}  // namespace

absl::StatusOr<SolverOptions> ParseSolverOptions(const v1::SolverOptions& message) {
  SolverOptions options{.seed = message.seed()};
  KTD_ASSIGN_OR_RETURN(options.method, ParseChoice("solver.method", message.method(), kMethods));
  KTD_ASSIGN_OR_RETURN(options.kernel, ParseChoice("solver.kernel", message.kernel(), kKernels));
  KTD_ASSIGN_OR_RETURN(options.sampling,
                       ParseChoice("solver.sampling", message.sampling(), kSamplings));
  if (message.samples() != 0) options.samples = message.samples();
  if (message.has_tolerance()) {
    KTD_RETURN_IF_ERROR(CheckPositive("solver.tolerance", message.tolerance()));
    options.tolerance = message.tolerance();
  }
  if (message.has_time_limit_seconds()) {
    KTD_RETURN_IF_ERROR(CheckPositive("solver.time_limit_seconds", message.time_limit_seconds()));
    options.time_limited = true;
  }
  if (message.has_step_size()) {
    KTD_ASSIGN_OR_RETURN(options.step_size, ParsePowerLaw("solver.step_size", message.step_size()));
  }
  if (message.has_bandwidth()) {
    KTD_ASSIGN_OR_RETURN(options.bandwidth, ParsePowerLaw("solver.bandwidth", message.bandwidth()));
  }
  return options;
}

v1::Progress ToMessage(const Progress& progress, double seconds) {
  const auto is_known = [](std::optional<double> value) { return value && std::isfinite(*value); };
  v1::Progress message;
  message.set_fraction_done(std::fmin(std::fmax(progress.fraction_done, 0), 1));
  message.set_samples(progress.samples);
  message.set_seconds(seconds);
  if (is_known(progress.error_estimate)) message.set_error_estimate(*progress.error_estimate);
  if (is_known(progress.episode_steps)) message.set_episode_steps(*progress.episode_steps);
  return message;
}

v1::TrainingSummary Summarise(const Solution& solution) {
  const TrainingSummary& summary = solution.summary;
  v1::TrainingSummary message;
  Describe(summary.options, *message.mutable_options());
  message.set_termination(ToChoice(std::optional(summary.termination), kTerminations));
  for (const KernelExpansion& step : solution.model.continuation) {
    message.set_kernels(message.kernels() + CentreCount(step));
  }
  message.set_error_estimate(summary.error_estimate);
  message.set_representation(ToChoice(summary.representation, kRepresentations));
  message.mutable_lattice_nodes()->Add(summary.lattice_nodes.begin(), summary.lattice_nodes.end());
  if (summary.value_scale) message.set_value_scale(*summary.value_scale);
  if (summary.gain) message.set_gain(*summary.gain);
  if (summary.sampling_error) message.set_sampling_error(*summary.sampling_error);
  if (summary.extrapolation_error) message.set_extrapolation_error(*summary.extrapolation_error);
  if (summary.price) message.set_price(*summary.price);
  if (summary.price_interval) {
    message.mutable_price_interval()->set_low(summary.price_interval->low);
    message.mutable_price_interval()->set_high(summary.price_interval->high);
  }
  return message;
}

absl::Status CheckSummary(const v1::TrainingSummary& summary) {
  const v1::SolverOptions& options = summary.options();
  if (AreFinite({summary.training_seconds(), summary.error_estimate(), summary.price(),
                 summary.value_scale(), summary.gain(), summary.sampling_error(),
                 summary.extrapolation_error(), summary.price_interval().low(),
                 summary.price_interval().high(), options.tolerance(), options.time_limit_seconds(),
                 options.step_size().initial(), options.step_size().decay(),
                 options.bandwidth().initial(), options.bandwidth().decay()}) &&
      std::ranges::all_of(summary.learning_curve(), IsFinite)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("its summary holds a number that is not finite");
}

}  // namespace kerneltd
