// American options against QuantLib and Andersen, Lake and Offengenden, in process, on random
// contracts. Each price is a whole solve. Errors are in strikes, against our own solve to 2e-9.
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "core/kernels/expansion_check.h"
#include "core/options/engines/american/american_option.h"
#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "core/support/columns.h"
#include "tests/benchmarks/american/alo_peer.h"
#include "tests/benchmarks/cpu_seconds.h"
#include "tests/benchmarks/race.h"
#include "tests/support/options/american_options.h"
#include "tests/support/options/quantlib_peer.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

struct Book {
  std::vector<FlatOption> options;
  std::vector<OptionProblem> problems;
  std::vector<double> prices;
};

// Volatility of 8 to 150%, rates and yields of 0 to 10%, and spots of 0.5 to 2 strikes. Without
// dividends, puts and calls of a day to 3 years; with them, puts of up to 2 years with 1 to 8
// quarterly dividends of 0.1 to 2%.
Book RandomBook(int count, bool with_dividends) {
  std::mt19937_64 random(2027);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto log_between = [&](double low, double high) {
    return std::exp(between(std::log(low), std::log(high)));
  };
  Book book;
  for (int index = 0; index < count; ++index) {
    const int days = static_cast<int>(with_dividends ? between(92, 730) : log_between(1, 3 * 365));
    FlatOption option = {.right = with_dividends || index % 2 == 0 ? Right::kPut : Right::kCall,
                         .spot = log_between(50, 200),
                         .rate = between(0.001, 0.1),
                         .dividend_yield = with_dividends && index % 2 == 0
                                               ? 0
                                               : between(0.001, with_dividends ? 0.03 : 0.1),
                         .volatility = log_between(0.08, 1.5),
                         .times = {days / 365.0}};
    const double amount = log_between(0.1, 2);
    for (int day = static_cast<int>(between(1, 91)); with_dividends && day < days; day += 91) {
      option.dividends.push_back({day / 365.0, amount});
    }
    const OptionProblem problem = option.American();
    book.prices.push_back(
        Must(TodaysPrice(problem, *Must(AmericanOption::Solve(problem, {}, 2e-9)))));
    book.problems.push_back(problem);
    book.options.push_back(option);
  }
  return book;
}

struct Pricer {
  std::string name;
  std::function<double(size_t)> price;
};

Pricer Ours(const Book& book, double tolerance) {
  return {"ours", [&book, tolerance](size_t row) {
            return Must(QuoteOnce(book.problems[row], {}, 100 * tolerance)).price;
          }};
}

void RaceOver(benchmark::State& state, const Book& book, const std::vector<Pricer>& pricers) {
  std::vector<Contender> contenders;
  for (const Pricer& pricer : pricers) {
    const auto run = [&] {
      double worst = 0;
      for (size_t row = 0; row < book.prices.size(); ++row) {
        worst = std::max(worst, std::abs(pricer.price(row) - book.prices[row]) / 100);
      }
      state.counters[pricer.name + "_error"] = worst;
    };
    contenders.push_back({pricer.name, run, 1, static_cast<double>(book.prices.size())});
  }
  Race(state, contenders);
}

void NoDividends(benchmark::State& state, double tolerance) {
  const Book book = RandomBook(2000, false);
  RaceOver(state, book,
           {Ours(book, tolerance),
            {"alo6", [&](size_t row) { return AloPrice(book.options[row], 6); }},
            {"alo8", [&](size_t row) { return AloPrice(book.options[row], 8); }},
            {"quantlib_fast",
             [&](size_t row) { return QuantLibFixedPointPrice(book.options[row], false); }},
            {"quantlib_accurate",
             [&](size_t row) { return QuantLibFixedPointPrice(book.options[row], true); }}});
}
BENCHMARK_CAPTURE(NoDividends, 1e_7, 1e-7)->Iterations(5);
BENCHMARK_CAPTURE(NoDividends, 3e_6, 3e-6)->Iterations(5);

void PutsWithDividends(benchmark::State& state) {
  const Book book = RandomBook(100, true);
  RaceOver(state, book,
           {Ours(book, 1e-7),
            {"quantlib_400",
             [&](size_t row) { return QuantLibAmericanPrice(book.options[row], {400, 400}); }},
            {"quantlib_1600",
             [&](size_t row) { return QuantLibAmericanPrice(book.options[row], {1600, 1600}); }}});
}
BENCHMARK(PutsWithDividends)->Iterations(2);

// The ratios are in solves. Only options that have a volatility to imply count.
void GreeksAndImpliedVolatility(benchmark::State& state, bool with_dividends) {
  std::vector<std::pair<OptionProblem, double>> rows;
  for (const OptionProblem& problem :
       RandomBook(with_dividends ? 200 : 2000, with_dividends).problems) {
    const Quote quote = Must(QuoteOnce(problem, {.vega = true}));
    if (quote.vega > 2) rows.emplace_back(problem, quote.price);
  }
  const auto each = [&](const std::string& name, auto work) {
    const auto run = [&rows, work] {
      for (const auto& [problem, price] : rows) benchmark::DoNotOptimize(work(problem, price));
    };
    return Contender{name, run, 1, static_cast<double>(rows.size())};
  };
  Race(state,
       {each("price", [](const OptionProblem& problem, double) { return QuoteOnce(problem, {}); }),
        each("greeks", [](const OptionProblem& problem,
                          double) { return QuoteOnce(problem, {true, true, true, true, true}); }),
        each("implied", [](const OptionProblem& problem, double price) {
          return ImpliedVolatility(problem, price);
        })});
}
BENCHMARK_CAPTURE(GreeksAndImpliedVolatility, no_dividends, false)->Iterations(5);
BENCHMARK_CAPTURE(GreeksAndImpliedVolatility, dividends, true)->Iterations(5);

// With delta and gamma. Each call of `alone` is at a time that was not asked just before.
void StoredModel(benchmark::State& state, bool with_dividends) {
  constexpr size_t kRows = 1024;
  FlatOption option = {.dividend_yield = 0.01, .volatility = 0.3, .times = {2}};
  for (int quarter = 0; with_dividends && quarter < 8; ++quarter)
    option.dividends.push_back({0.1 + quarter / 4.0, 0.5});
  const TrainedOption trained(option.American());
  std::vector<double> spots;
  for (size_t row = 0; row < kRows; ++row) spots.push_back(80 + 40.0 * row / kRows);
  Columns out(5, kRows);
  const auto exercise = std::make_unique<bool[]>(kRows);
  const auto batch = [&] {
    Must(trained.pricer().Price({.time = 0.4, .exercisable = true}, spots,
                                {out[0], out[1], out[2], {exercise.get(), kRows}, out[3], out[4]}));
  };
  const auto alone = [&] {
    Quote quote;
    for (int day = 1; day < 730; day += 7) {
      Must(trained.pricer().Price({.time = day / 365.0, .exercisable = true}, {&option.spot, 1},
                                  quote.Columns({true, true})));
    }
  };
  Race(state, {{"batch", batch, 10, kRows}, {"alone", alone, 1, 105}});
  for (const KernelExpansion& expansion : trained.solution().model.continuation) {
    state.counters["bytes"] += static_cast<double>(ExpansionBytes(expansion));
  }
}
BENCHMARK_CAPTURE(StoredModel, no_dividends, false);
BENCHMARK_CAPTURE(StoredModel, dividends, true);

// For every spot, as training solves it.
void SlowestContract(benchmark::State& state) {
  const AmericanFamily family = kAmericanFamilies[state.range(0)];
  std::vector<double> seconds;
  for ([[maybe_unused]] auto iteration : state) {
    const OptionProblem problem = RandomAmerican(family, seconds.size());
    const double start = CpuSeconds();
    Must(AmericanOption::Solve(problem, {}, 1e-7));
    seconds.push_back(CpuSeconds() - start);
  }
  state.counters["slowest_s"] = std::ranges::max(seconds);
  state.counters["over_20ms"] = static_cast<double>(
      std::ranges::count_if(seconds, [](double taken) { return taken > 0.02; }));
}
BENCHMARK(SlowestContract)->DenseRange(0, kAmericanFamilies.size() - 1)->Iterations(2000);

}  // namespace
}  // namespace kerneltd
