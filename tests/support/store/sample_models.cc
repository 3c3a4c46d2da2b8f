#include "tests/support/store/sample_models.h"

#include <cmath>
#include <string>

#include "tests/support/server/test_requests.h"

namespace kerneltd {
namespace {

constexpr char kPut[] = R"(
    option {
      contract { right: RIGHT_PUT strike: 100 expiry { years: 1 } exercise_count: 3 }
      market { rate: 0.05 assets { spot: 100 volatility: 0.2 } }
    })";

constexpr char kCallWithDividend[] = R"(
    option {
      contract {
        right: RIGHT_CALL strike: 95 expiry { date: "2027-12-17" }
        exercise_times { date: "2027-03-12" } exercise_times { date: "2027-06-11" }
      }
      market {
        valuation_date: "2027-01-04"
        rate_curve { time { years: 0.5 } value: 0.03 } rate_curve { time { years: 1 } value: 0.04 }
        assets { spot: 100 volatility: 0.25 dividends { ex_time { date: "2027-06-14" } amount: 4 } }
      }
    })";

constexpr char kAmerican[] = R"(
    option {
      contract { right: RIGHT_PUT strike: 100 expiry { years: 1 } american: true exercise_from { years: 0.1 } }
      market {
        rate: 0.05
        assets {
          spot: 100 volatility: 0.25
          dividend_yield_curve { time { years: 0.5 } value: 0.01 }
          dividend_yield_curve { time { years: 1 } value: 0.015 }
          dividends { ex_time { years: 0.4 } amount: 1 fraction: 0.005 }
        }
      }
    })";

constexpr char kBates[] = R"(
    option {
      contract { right: RIGHT_PUT strike: 100 expiry { years: 0.5 } exercise_count: 3 }
      market {
        rate: 0.05
        assets {
          spot: 100
          heston {
            variance: 0.04 mean_reversion: 2 long_run_variance: 0.05 volatility_of_variance: 0.3
            correlation: -0.6
          }
          jumps { intensity: 0.5 log_mean: -0.1 log_deviation: 0.15 }
        }
      }
    })";

constexpr char kAmericanMerton[] = R"(
    option {
      contract { right: RIGHT_PUT strike: 100 expiry { years: 0.5 } american: true }
      market {
        rate: 0.05
        assets {
          spot: 100 volatility: 0.2 dividends { ex_time { years: 0.2 } amount: 1 }
          jumps { intensity: 0.5 log_mean: -0.1 log_deviation: 0.15 }
        }
      }
    })";

constexpr char kSpread[] = R"(
    option {
      contract {
        right: RIGHT_CALL strike: 5 expiry { years: 1 } exercise_count: 2 basket: BASKET_ARITHMETIC
      }
      market {
        rate: 0.05 correlation: 0.5
        assets { spot: 100 weight: 1 volatility: 0.2 dividend_yield: 0.08 }
        assets { spot: 95 weight: -1 volatility: 0.3 }
      }
    })";

constexpr char kBasket[] = R"(
    option {
      contract {
        right: RIGHT_PUT strike: 100 expiry { years: 1 } exercise_count: 2 basket: BASKET_ARITHMETIC
      }
      market {
        rate: 0.05 correlation: 0.3
        assets { spot: 100 volatility: 0.2 } assets { spot: 100 volatility: 0.3 }
      }
    })";

// It has every kind of feature that a maximum or a minimum can.
constexpr char kBestOf[] = R"(
    option {
      contract {
        right: RIGHT_CALL strike: 100 expiry { years: 1 } exercise_count: 2 basket: BASKET_MAXIMUM
      }
      market {
        rate: 0.05 correlation: 0.3
        assets { spot: 100 weight: 1 volatility: 0.2 } assets { spot: 100 weight: 1 volatility: 0.3 }
        assets { spot: 100 weight: 1 volatility: 0.25 dividend_yield: 0.1 }
        assets { spot: 100 weight: 1 volatility: 0.2 } assets { spot: 100 weight: 1 volatility: 0.4 }
        assets { spot: 100 weight: 0.9 volatility: 0.35 }
      }
    })";

// And this has those of a put on few assets, with all that a EuropeanProxy reads of a market.
constexpr char kWorstOf[] = R"(
    option {
      contract {
        right: RIGHT_PUT strike: 100 expiry { years: 1 } exercise_count: 2 basket: BASKET_MINIMUM
      }
      market {
        rate: 0.03 correlation: -0.2
        assets {
          spot: 100 weight: 1
          volatility_curve { time { years: 0.5 } value: 0.4 }
          volatility_curve { time { years: 1 } value: 0.35 }
        }
        assets { spot: 50 weight: 2 volatility: 0.2 dividends { ex_time { years: 0.75 } amount: 2 } }
        assets { spot: 100 weight: 1 volatility: 0.25 dividend_yield: 0.04 }
      }
    })";

// So short that it has a EuropeanProxy of the sum.
constexpr char kShortBasket[] = R"(
    option {
      contract {
        right: RIGHT_CALL strike: 100 expiry { years: 0.2 } exercise_count: 2 basket: BASKET_ARITHMETIC
      }
      market {
        rate: 0.05 correlation: 0.3
        assets { spot: 100 volatility: 0.3 dividend_yield: 0.1 } assets { spot: 100 volatility: 0.2 }
      }
    })";

constexpr char kChain[] = R"(
    markov {
      state { name: "x" next: "0.7 * x + 0.3 * z" min: -1 max: 1 }
      noise { name: "z" normal {} }
      cost: "x ^ 2" discount: 0.8
    })";

// In file format 2, the comparison is a branch indicator.
constexpr char kReset[] = R"(
    markov {
      state { name: "x" next: "(x < 0.2 ? 0.7 : 0.5 * x) + 0.3 * z" min: -1 max: 1 }
      noise { name: "z" normal {} }
      cost: "x ^ 2" discount: 0.8
    })";

constexpr char kSwing[] = R"(
    markov {
      state { name: "x" next: "0.7 * x + 0.3 * z" min: -1 max: 1 }
      state { name: "rights" next: "rights - action" min: 0 max: 2 integer: true }
      noise { name: "z" normal {} }
      actions { name: "wait" } actions { name: "take" allowed_when: "rights > 0" }
      reward: "action * x" discount: 1 horizon: 3
    })";

constexpr char kSavings[] = R"end(
    markov {
      state { name: "wealth" next: "wealth - spent + pay[job]" min: 1 max: 4 }
      state { name: "job" next: "offer" min: 0 max: 1 integer: true }
      tables { key: "pay" value { values { number_value: 1 } values { number_value: 2 } } }
      noise { name: "offer" law: "bernoulli(0.3 + 0.4 * job)" }
      controls { name: "spent" min: "0.1" max: "wealth" }
      reward: "log(spent)" discount_formula: "0.8 + 0.05 * job"
    })end";

constexpr char kAverage[] = R"end(
    markov {
      state { name: "angle" next: "angle + 0.5 + z" min: 0 max: 6.283185307179586 periodic: true }
      noise { name: "z" normal {} }
      cost: "1 + cos(angle)" long_run_average: true
    })end";

v1::TrainRequest Request(const std::string& name, const std::string& problem,
                         const std::string& solver = "") {
  return ParseText<v1::TrainRequest>("model: '" + name + "' solver {" + solver + "}" + problem);
}

v1::TrainRequest Recorded(const std::string& name, const std::string& solver, int count,
                          const std::string& more = "") {
  v1::TrainRequest request = Request(
      name,
      "recorded { state_names: 'x' action_names: ['left', 'right'] discount: 0.8 " + more + "}",
      solver);
  v1::RecordedProblem& rows = *request.mutable_recorded();
  for (int row = 0; row < count; ++row) {
    const double state = std::sin(row);
    rows.add_states(state);
    rows.add_actions(row % 2);
    rows.add_next_states(0.7 * state + (row % 2 == 0 ? -0.2 : 0.2));
    rows.add_costs(state * state);
  }
  return request;
}

}  // namespace

std::vector<v1::TrainRequest> SampleRequests(int recorded_rows) {
  return {Request("put", kPut),
          Request("call-with-dividend", kCallWithDividend),
          Request("american", kAmerican),
          Request("bates", kBates),
          Request("american-merton", kAmericanMerton),
          Request("spread", kSpread),
          Request("put-online", kPut, "method: METHOD_ONLINE_TD samples: 5000"),
          Request("basket", kBasket, "samples: 2000"),
          Request("small-basket", kWorstOf),
          Request("best-of", kBestOf, "samples: 2000"),
          Request("worst-of", kWorstOf, "samples: 2000"),
          Request("short-basket", kShortBasket, "samples: 2000"),
          Request("chain", kChain, "samples: 2000"),
          Request("chain-least-squares", kChain, "method: METHOD_LEAST_SQUARES_TD samples: 2000"),
          Request("chain-online", kChain, "method: METHOD_ONLINE_TD samples: 5000"),
          Request("chain-kbrl", kChain, "method: METHOD_KBRL samples: 1000"),
          Request("reset", kReset, "samples: 2000"),
          Request("swing", kSwing, "samples: 2000"),
          Request("savings", kSavings),
          Request("average", kAverage),
          Recorded("recorded-periodic", "", recorded_rows, "periodic { name: 'x' min: -1 max: 1 }"),
          Recorded("recorded", "", recorded_rows),
          Recorded("recorded-kbrl", "method: METHOD_KBRL", recorded_rows)};
}

}  // namespace kerneltd
