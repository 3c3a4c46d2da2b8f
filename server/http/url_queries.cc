#include "server/http/url_queries.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/support/status_macros.h"
#include "server/http/url_option.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

constexpr char kAllGreeks[] = "delta,gamma,theta,vega,rho";

absl::Status ReadModel(UrlParameters& parameters, auto& request) {
  const std::optional<std::string> model = parameters.Text("model");
  if (!model) return MissingField("model", "add model=NAME to the URL");
  request.set_model(*model);
  KTD_ASSIGN_OR_RETURN(const auto version, parameters.Index("version"));
  request.set_version(version.value_or(0));
  return absl::OkStatus();
}

absl::Status ReadStates(UrlParameters& parameters, auto& request) {
  KTD_RETURN_IF_ERROR(ReadModel(parameters, request));
  KTD_ASSIGN_OR_RETURN(const std::vector<double> states, parameters.Numbers("state"));
  request.mutable_states()->Add(states.begin(), states.end());
  KTD_ASSIGN_OR_RETURN(const auto step, parameters.Index("step"));
  request.set_step(step.value_or(0));
  return absl::OkStatus();
}

absl::Status ReadTime(UrlParameters& parameters, v1::PriceRequest& request) {
  const std::optional<std::string> at = parameters.Text("at");
  KTD_ASSIGN_OR_RETURN(const auto exercise_index, parameters.Index("exercise_index"));
  if (at && exercise_index) {
    return absl::InvalidArgumentError("give at or exercise_index, not both");
  }
  if (exercise_index) request.set_exercise_index(*exercise_index);
  if (at) *request.mutable_at() = TimeOf(*at);
  return absl::OkStatus();
}

absl::Status ReadGreeks(UrlParameters& parameters, auto& request) {
  std::optional<std::string> names = parameters.Text("greeks");
  if (!names) return absl::OkStatus();
  if (absl::EqualsIgnoreCase(*names, "all")) names = kAllGreeks;
  for (const absl::string_view name : absl::StrSplit(*names, ',')) {
    const std::string upper = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(name));
    v1::Greek greek = v1::GREEK_UNSPECIFIED;
    if (!v1::Greek_Parse("GREEK_" + upper, &greek)) {
      return InvalidField("greeks", Quoted(*names), "it must be all, or some of ", kAllGreeks,
                          ",cross_gamma,correlation");
    }
    request.add_greeks(greek);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> ReadSwitch(UrlParameters& parameters, absl::string_view name) {
  const std::string text = parameters.Text(name).value_or("false");
  if (bool is_on = false; absl::SimpleAtob(text, &is_on)) return is_on;
  return InvalidField(name, text, "it must be true or false");
}

}  // namespace

absl::Status ReadPricePoint(UrlParameters& parameters, v1::PriceRequest& request) {
  KTD_RETURN_IF_ERROR(ReadModel(parameters, request));
  KTD_ASSIGN_OR_RETURN(const std::vector<double> spots, parameters.Numbers("spot"));
  request.mutable_spots()->Add(spots.begin(), spots.end());
  KTD_ASSIGN_OR_RETURN(const bool approximate, ReadSwitch(parameters, "approximate"));
  request.set_approximate(approximate);
  KTD_ASSIGN_OR_RETURN(const std::vector<double> variances, parameters.Numbers("variance"));
  request.mutable_variances()->Add(variances.begin(), variances.end());
  if (variances.size() == 1 && spots.size() > 1)
    request.mutable_variances()->Resize(request.spots_size(), variances[0]);
  return ReadTime(parameters, request);
}

absl::Status ReadQuery(UrlParameters& parameters, v1::PriceRequest& request) {
  KTD_RETURN_IF_ERROR(ReadPricePoint(parameters, request));
  return ReadGreeks(parameters, request);
}

absl::Status ReadQuery(UrlParameters& parameters, v1::ExerciseRegionsRequest& request) {
  KTD_ASSIGN_OR_RETURN(const std::optional<double> variance, parameters.Number("variance"));
  if (variance) request.set_variance(*variance);
  return ReadModel(parameters, request);
}

absl::Status ReadQuery(UrlParameters& parameters, v1::EvaluateRequest& request) {
  KTD_RETURN_IF_ERROR(ReadStates(parameters, request));
  KTD_ASSIGN_OR_RETURN(const bool action_values, ReadSwitch(parameters, "include_action_values"));
  request.set_include_action_values(action_values);
  KTD_ASSIGN_OR_RETURN(const bool gradient, ReadSwitch(parameters, "include_gradient"));
  request.set_include_gradient(gradient);
  return absl::OkStatus();
}

absl::Status ReadQuery(UrlParameters& parameters, v1::SimulateRequest& request) {
  KTD_RETURN_IF_ERROR(ReadStates(parameters, request));
  KTD_ASSIGN_OR_RETURN(const auto steps, parameters.Index("steps"));
  if (steps) request.set_steps(*steps);
  KTD_ASSIGN_OR_RETURN(const auto paths, parameters.Index("paths"));
  if (paths) request.set_paths(*paths);
  KTD_ASSIGN_OR_RETURN(const auto seed, parameters.Index("seed"));
  request.set_seed(seed.value_or(0));
  KTD_ASSIGN_OR_RETURN(const auto kept_paths, parameters.Index("kept_paths"));
  request.set_kept_paths(kept_paths.value_or(0));
  KTD_ASSIGN_OR_RETURN(const bool returns, ReadSwitch(parameters, "include_returns"));
  request.set_include_returns(returns);
  return absl::OkStatus();
}

absl::Status ReadQuery(UrlParameters& parameters, v1::PriceChainRequest& request) {
  KTD_RETURN_IF_ERROR(ReadOption(parameters, request));
  return ReadGreeks(parameters, request);
}

}  // namespace kerneltd
