#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <utility>

#include "core/support/status_macros.h"
#include "server/queries/markov_queries.h"
#include "server/queries/option_queries.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/sample_models.h"

namespace kerneltd {
namespace {

// The upgrade test holds recorded answers to these queries, so they must not change.
constexpr double kPositions[] = {0.15, 0.5, 0.9};

void Append(const google::protobuf::RepeatedField<double>& values, std::vector<double>& answers) {
  answers.insert(answers.end(), values.begin(), values.end());
}

absl::Status AddPrices(const StoredModel& stored, std::vector<double>& answers) {
  const v1::Model& description = stored.description;
  v1::PriceRequest request;
  request.set_approximate(true);
  request.add_greeks(v1::GREEK_DELTA);
  request.add_greeks(v1::GREEK_GAMMA);
  for (const double position : kPositions) {
    for (const v1::Asset& asset : description.option().market().assets()) {
      request.add_spots(asset.spot() * (0.9 + 0.2 * position));
    }
  }
  const auto& times = description.exercise_years();
  for (const double time : {0.0, times[0], times[times.size() / 2], *times.rbegin() * 0.9}) {
    request.mutable_at()->set_years(time);
    v1::PriceResponse response;
    KTD_RETURN_IF_ERROR(AnswerPrice(description, *stored.model, request, kSerialExecutor,
                                    absl::OkStatus, response));
    Append(response.price(), answers);
    Append(response.delta(), answers);
    Append(response.gamma(), answers);
  }
  return absl::OkStatus();
}

absl::Status AddValues(const StoredModel& stored, std::vector<double>& answers) {
  const v1::Model& description = stored.description;
  const v1::MarkovProblem& markov = description.markov();
  v1::EvaluateRequest request;
  for (const double position : kPositions) {
    for (int axis = 0; axis < description.trained_region_size(); ++axis) {
      const v1::Interval& side = description.trained_region(axis);
      const double state = std::lerp(side.low(), side.high(), position);
      const bool whole = axis < markov.state_size() && markov.state(axis).integer();
      request.add_states(whole ? std::round(state) : state);
    }
  }
  for (const uint32_t step : std::set{0U, markov.horizon() / 2, markov.horizon()}) {
    request.set_step(step);
    v1::EvaluateResponse response;
    KTD_RETURN_IF_ERROR(AnswerEvaluate(
        description, *stored.model, request, kSerialExecutor, [] { return absl::OkStatus(); },
        response));
    Append(response.value(), answers);
  }
  return absl::OkStatus();
}

// Rows in which the assets stand at different positions.
v1::PriceRequest UnevenRows(const v1::Model& description) {
  constexpr size_t kCount = std::size(kPositions);
  v1::PriceRequest request;
  request.add_greeks(v1::GREEK_DELTA);
  for (size_t row = 0; row < kCount; ++row) {
    size_t turn = row;
    for (const v1::Asset& asset : description.option().market().assets()) {
      request.add_spots(asset.spot() * (0.9 + 0.2 * kPositions[turn++ % kCount]));
    }
  }
  return request;
}

std::vector<PromisedAnswer> PromisesOfSampledOption(const StoredModel& stored) {
  const v1::Model& description = stored.description;
  const auto ask = [&](double time, bool is_approximate) {
    v1::PriceRequest request = UnevenRows(description);
    request.mutable_at()->set_years(time);
    request.set_approximate(is_approximate);
    v1::PriceResponse response;
    Must(AnswerPrice(description, *stored.model, request, kSerialExecutor, absl::OkStatus,
                     response));
    return response;
  };
  std::vector<PromisedAnswer> answers;
  for (const double date : {0.0, description.exercise_years(0)}) {
    const v1::PriceResponse response = ask(date, true);
    for (const auto* column : {&response.price(), &response.continuation(), &response.delta()}) {
      for (const double value : *column) answers.push_back({value});
    }
  }
  const double expiry = *description.exercise_years().rbegin();
  for (const auto& [share, is_approximate] :
       {std::pair(0.13, false), {0.13, true}, {0.93, false}}) {
    const v1::PriceResponse response = ask(share * expiry, is_approximate);
    for (int row = 0; row < std::ssize(kPositions); ++row) {
      answers.push_back({response.price(row), description.summary().error_estimate()});
    }
  }
  return answers;
}

// Format 1's fixtures hold a sampled option's answers to AddPrices, of which some are not promised.
void AllowForLaterMethods(const v1::Model& description, std::span<PromisedAnswer> answers) {
  const size_t rows = std::size(kPositions);
  const size_t spots = rows * description.option().market().assets_size();
  const size_t at_time = rows + 2 * spots;
  for (size_t index = 0; index < answers.size(); ++index) {
    const bool is_between_dates = index + at_time >= answers.size();
    const size_t place = index % at_time;
    if (place >= rows + (is_between_dates ? 0 : spots)) {
      answers[index].leeway = kInfinity;
    } else if (is_between_dates) {
      answers[index].leeway = description.summary().error_estimate();
    }
  }
}

}  // namespace

std::vector<PromisedAnswer> PromisedAnswers(const StoredModel& stored, bool is_of_format_1) {
  const bool is_sampled_option =
      stored.description.has_option() && stored.model->kernels().engine == EngineKind::kSampled;
  if (is_sampled_option && !is_of_format_1) return PromisesOfSampledOption(stored);
  std::vector<PromisedAnswer> answers;
  // These engines solve again for most times.
  const EngineKind engine = stored.model->kernels().engine;
  const double estimates = engine == EngineKind::kAmerican || engine == EngineKind::kSmile ? 2
                           : engine == EngineKind::kSmallBasket                            ? 1
                                                                                           : 0;
  const double leeway =
      estimates > 0 ? estimates * stored.description.summary().error_estimate() : 0;
  for (const double value : Must(SampleAnswers(stored))) answers.push_back({value, leeway});
  if (is_sampled_option) AllowForLaterMethods(stored.description, answers);
  return answers;
}

absl::StatusOr<std::vector<double>> SampleAnswers(const StoredModel& stored) {
  std::vector<double> answers;
  KTD_RETURN_IF_ERROR(stored.description.has_option() ? AddPrices(stored, answers)
                                                      : AddValues(stored, answers));
  return answers;
}

}  // namespace kerneltd
