#include "tests/benchmarks/interfaces/inputs.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/civil_time.h"
#include "tests/support/server/test_requests.h"

namespace kerneltd {
namespace {

v1::TrainRequest Request(const auto&... text) {
  return ParseText<v1::TrainRequest>(absl::StrCat("model: 'trained' ", text...));
}

double Rounded(double number) { return std::round(number * 1e4) / 1e4; }

std::string Week(int week) { return absl::FormatCivilTime(absl::CivilDay(2027, 3, 5) + 7 * week); }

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

std::vector<double> RandomNumbers(int count, double low, double high) {
  std::mt19937 random(count);
  std::vector<double> numbers(count);
  for (double& number : numbers) {
    number = Rounded(std::uniform_real_distribution(low, high)(random));
  }
  return numbers;
}

v1::PriceChainRequest Chain(ChainKind kind, int rows) {
  auto chain = ParseText<v1::PriceChainRequest>(
      "market { valuation_date: '2027-03-05' rate: 0.037 assets { spot: 60 } }");
  for (const double strike : RandomNumbers(rows, 48, 72)) {
    const int weeks = 6 + chain.rows_size() % 35;
    v1::PriceChainRequest::Row& row = *chain.add_rows();
    v1::Contract& contract = *row.mutable_contract();
    contract.set_right(weeks % 2 == 0 ? v1::RIGHT_PUT : v1::RIGHT_CALL);
    contract.set_strike(strike);
    if (kind == ChainKind::kMarketPrices) {
      const double gain = contract.right() == v1::RIGHT_PUT ? strike - 60 : 60 - strike;
      row.set_market_price(Rounded(std::max(gain, 0.0) + 0.5 * std::sqrt(weeks)));
    } else {
      row.set_volatility(Rounded(0.27 + 4e-4 * (strike - 60) * (strike - 60)));
    }
    if (kind == ChainKind::kDates) {
      contract.mutable_expiry()->set_date(Week(weeks));
      for (int week = 1; week <= weeks; ++week) contract.add_exercise_times()->set_date(Week(week));
    } else {
      contract.mutable_expiry()->set_years(weeks / 50.0);
      contract.set_exercise_count(weeks);
    }
  }
  return chain;
}

std::vector<std::string> ChainMarketFlags() {
  return {"--valuation_date=2027-03-05", "--rate=0.037", "--spot=60"};
}

std::string ToCsv(const std::vector<std::string>& names,
                  const google::protobuf::RepeatedField<double>& cells) {
  std::string text = absl::StrJoin(names, ",");
  for (int cell = 0; cell < cells.size(); ++cell) {
    absl::StrAppend(&text, cell % names.size() == 0 ? "\n" : ",", cells[cell]);
  }
  return text;
}

std::string ToCsv(const v1::PriceChainRequest& chain) {
  const v1::PriceChainRequest::Row& first = chain.rows(0);
  const bool dated = first.contract().expiry().has_date();
  std::string text =
      absl::StrCat("right,strike,", first.has_volatility() ? "volatility" : "market_price",
                   ",expiry,", dated ? "exercise_dates" : "exercise_count");
  for (const v1::PriceChainRequest::Row& row : chain.rows()) {
    const v1::Contract& contract = row.contract();
    absl::StrAppend(&text, contract.right() == v1::RIGHT_PUT ? "\nput," : "\ncall,",
                    contract.strike(), ",", row.volatility() + row.market_price(), ",");
    if (!dated) {
      absl::StrAppend(&text, contract.expiry().years(), ",", contract.exercise_count());
      continue;
    }
    absl::StrAppend(&text, contract.expiry().date(), ",");
    for (const v1::Time& time : contract.exercise_times()) absl::StrAppend(&text, " ", time.date());
  }
  return text;
}

std::string ToCsv(const v1::RecordedProblem& problem) {
  std::string text = "level,action,reward,next_level";
  for (int row = 0; row < problem.actions_size(); ++row) {
    absl::StrAppend(&text, "\n", problem.states(row), ",",
                    problem.action_names(problem.actions(row)), ",", problem.rewards(row), ",",
                    problem.next_states(row));
  }
  return text;
}

}  // namespace kerneltd
