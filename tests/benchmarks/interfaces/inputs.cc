#include "tests/benchmarks/interfaces/inputs.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/server/test_requests.h"

namespace kerneltd {
namespace {

v1::TrainRequest Request(const auto&... text) {
  return ParseText<v1::TrainRequest>(absl::StrCat("model: 'trained' ", text...));
}

}  // namespace

v1::TrainRequest FlatPut(int dates) {
  return Request("option { contract { right: RIGHT_PUT strike: 62 expiry { years: 1.4 } ",
                 "exercise_count: ", dates,
                 "} market { rate: 0.037 assets { spot: 60 volatility: 0.31 } } }");
}

v1::TrainRequest DividendCall(int dates) {
  return Request("option { contract { right: RIGHT_CALL strike: 58 expiry { years: 1.4 } ",
                 "exercise_count: ", dates, R"(} market {
      rate_curve [{ time { years: 0.5 } value: 0.031 }, { time { years: 2 } value: 0.042 }]
      assets {
        spot: 60
        volatility_curve [{ time { years: 0.3 } value: 0.34 }, { time { years: 1.5 } value: 0.28 }]
        dividends [{ ex_time { years: 0.2 } amount: 0.7 }, { ex_time { years: 0.55 } amount: 0.7 },
                   { ex_time { years: 0.9 } amount: 0.8 }, { ex_time { years: 1.25 } amount: 0.8 }]
      } } })");
}

v1::TrainRequest AmericanPut(int dividends) {
  v1::TrainRequest request = FlatPut(0);
  v1::OptionProblem& option = *request.mutable_option();
  option.mutable_contract()->set_american(true);
  for (int index = 0; index < dividends; ++index) {
    v1::Dividend& dividend = *option.mutable_market()->mutable_assets(0)->add_dividends();
    dividend.mutable_ex_time()->set_years(1.4 * (index + 0.6) / dividends);
    dividend.set_amount(2.3 / dividends);
  }
  return request;
}

v1::TrainRequest BatesPut(int dates) {
  v1::TrainRequest request = FlatPut(dates);
  *request.mutable_option()->mutable_market()->mutable_assets(0) = ParseText<v1::Asset>(R"(
      spot: 60
      heston { variance: 0.08 mean_reversion: 1.7 long_run_variance: 0.07
               volatility_of_variance: 0.45 correlation: -0.6 }
      jumps { intensity: 0.3 log_mean: -0.09 log_deviation: 0.13 })");
  return request;
}

v1::TrainRequest Sampled(v1::TrainRequest request, v1::Method method, int samples) {
  request.mutable_solver()->set_method(method);
  request.mutable_solver()->set_samples(samples);
  return request;
}

v1::TrainRequest BasketPut(int assets) {
  v1::TrainRequest request = FlatPut(7);
  request.mutable_option()->mutable_contract()->set_basket(v1::BASKET_ARITHMETIC);
  v1::Market& market = *request.mutable_option()->mutable_market();
  market.set_correlation(0.35);
  while (market.assets_size() < assets) {
    v1::Asset& asset = *market.add_assets();
    asset.set_spot(60);
    asset.set_volatility(0.2 + 0.03 * (market.assets_size() % 5));
  }
  return request;
}

v1::TrainRequest Reservoir(int horizon) {
  return Request("markov { horizon: ", horizon, R"pb(
      state { name: "level" next: "min(level - sold + 0.8 * exp(0.4 * rain), 10)" min: 0 max: 10 }
      noise { name: "rain" normal {} }
      definitions { name: "sold" formula: "min(action, level)" }
      actions [{ name: "hold" }, { name: "some" }, { name: "much" }]
      reward: "sqrt(1 + sold) + 0.02 * level"
      discount: 0.93 })pb");
}

v1::TrainRequest ControlledReservoir(int horizon) {
  v1::TrainRequest request = Reservoir(horizon);
  v1::MarkovProblem& problem = *request.mutable_markov();
  problem.clear_actions();
  problem.clear_definitions();
  *problem.add_controls() = ParseText<v1::Control>("name: 'sold' min: '0' max: 'level'");
  return request;
}

v1::TrainRequest RecordedReservoir(int rows) {
  v1::TrainRequest request = Request(
      "recorded { state_names: 'level' action_names: ['hold', 'some', 'much'] discount: 0.93 }");
  v1::RecordedProblem& problem = *request.mutable_recorded();
  std::mt19937 random(1);
  std::lognormal_distribution<double> rain(-0.2, 0.4);
  for (const double level : RandomNumbers(rows, 0, 10)) {
    const int action = problem.actions_size() % 3;
    const double sold = std::min<double>(action, level);
    problem.add_states(level);
    problem.add_actions(action);
    problem.add_rewards(Rounded(std::sqrt(1 + sold) + 0.02 * level));
    problem.add_next_states(Rounded(std::min(level - sold + rain(random), 10.0)));
  }
  return request;
}

v1::TrainRequest WeightedReservoir(int rows) {
  v1::TrainRequest request = RecordedReservoir(rows);
  for (int row = 0; row < rows; ++row) request.mutable_recorded()->add_weights(1 + row % 7);
  return request;
}

double Rounded(double number) { return std::round(number * 1e4) / 1e4; }

std::vector<double> RandomNumbers(int count, double low, double high) {
  std::mt19937 random(count);
  std::vector<double> numbers(count);
  for (double& number : numbers) {
    number = Rounded(std::uniform_real_distribution(low, high)(random));
  }
  return numbers;
}

std::string ToCsv(const std::vector<std::string>& names,
                  const google::protobuf::RepeatedField<double>& cells) {
  std::string text = absl::StrJoin(names, ",");
  for (int cell = 0; cell < cells.size(); ++cell) {
    absl::StrAppend(&text, cell % names.size() == 0 ? "\n" : ",", cells[cell]);
  }
  return text;
}

std::string ToCsv(const v1::RecordedProblem& problem) {
  const bool is_weighted = !problem.weights().empty();
  std::string text = absl::StrCat("level,action,reward,next_level", is_weighted ? ",count" : "");
  for (int row = 0; row < problem.actions_size(); ++row) {
    absl::StrAppend(&text, "\n", problem.states(row), ",",
                    problem.action_names(problem.actions(row)), ",", problem.rewards(row), ",",
                    problem.next_states(row));
    if (is_weighted) absl::StrAppend(&text, ",", problem.weights(row));
  }
  return text;
}

}  // namespace kerneltd
