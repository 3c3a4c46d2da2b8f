#include "tests/benchmarks/interfaces/chains.h"

#include <algorithm>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "tests/benchmarks/interfaces/inputs.h"
#include "tests/support/server/test_requests.h"

namespace kerneltd {
namespace {

using Row = v1::PriceChainRequest::Row;

constexpr double kSpot = 60;
constexpr char kHeadings[] = "right,strike,expiry,";

absl::CivilDay Week(int week) { return absl::CivilDay(2027, 3, 5) + 7 * week; }

struct Listing {
  int index;
  int weeks;
  bool is_put;
  double strike;

  double volatility() const {
    return Rounded(0.27 + (strike - kSpot) * (4e-4 * (strike - kSpot) - 3e-3));
  }
  double price() const {
    return Rounded(std::max(is_put ? strike - kSpot : kSpot - strike, 0.0) + std::sqrt(weeks) / 2);
  }
  // A line of a file whose first columns are kHeadings.
  std::string Line(const auto&... more) const {
    return absl::StrCat(is_put ? "put," : "call,", strike, ",", absl::FormatCivilTime(Week(weeks)),
                        ",", more...);
  }
};

// `finish` gives a row all but its right, strike and expiry, and returns its line of the file.
Chain Listed(int rows, const std::string& header, const std::vector<std::string>& flags,
             absl::FunctionRef<std::string(const Listing&, Row&)> finish) {
  Chain chain = {.request = ParseText<v1::PriceChainRequest>(
                     "market { valuation_date: '2027-03-05' rate: 0.037 assets { spot: 60 } }"),
                 .csv = header,
                 .flags = {"--valuation_date=2027-03-05", "--rate=0.037", "--spot=60"}};
  chain.flags.insert(chain.flags.end(), flags.begin(), flags.end());
  for (const double strike : RandomNumbers(rows, 48, 72)) {
    const int index = chain.request.rows_size();
    // A symbol's strike has three decimals.
    const Listing listing = {index, 6 + index % 35, index % 2 == 0, std::round(strike * 1e3) / 1e3};
    Row& row = *chain.request.add_rows();
    v1::Contract& contract = *row.mutable_contract();
    contract.set_right(listing.is_put ? v1::RIGHT_PUT : v1::RIGHT_CALL);
    contract.set_strike(listing.strike);
    contract.mutable_expiry()->set_date(absl::FormatCivilTime(Week(listing.weeks)));
    absl::StrAppend(&chain.csv, "\n", finish(listing, row));
  }
  return chain;
}

std::string Headed(const char* more) { return absl::StrCat(kHeadings, more); }

}  // namespace

Chain ChainWithCounts(int rows) {
  return Listed(rows, Headed("volatility,exercise_count"), {}, [](const Listing& one, Row& row) {
    row.set_volatility(one.volatility());
    row.mutable_contract()->set_exercise_count(one.weeks);
    return one.Line(one.volatility(), ",", one.weeks);
  });
}

Chain ChainWithDates(int rows) {
  return Listed(rows, Headed("volatility,exercise_dates"), {}, [](const Listing& one, Row& row) {
    row.set_volatility(one.volatility());
    std::string line = one.Line(one.volatility(), ",");
    for (int week = 1; week <= one.weeks; ++week) {
      const std::string date = absl::FormatCivilTime(Week(week));
      row.mutable_contract()->add_exercise_times()->set_date(date);
      absl::StrAppend(&line, " ", date);
    }
    return line;
  });
}

Chain ChainOfPrices(int rows) {
  return Listed(rows, Headed("market_price,exercise_count"), {}, [](const Listing& one, Row& row) {
    row.set_market_price(one.price());
    row.mutable_contract()->set_exercise_count(one.weeks);
    return one.Line(one.price(), ",", one.weeks);
  });
}

Chain AmericanChain(int rows) {
  return Listed(rows, Headed("volatility"), {"--exercise=american"},
                [](const Listing& one, Row& row) {
                  row.set_volatility(one.volatility());
                  row.mutable_contract()->set_american(true);
                  return one.Line(one.volatility());
                });
}

Chain VendorExport(int rows) {
  const std::string header =
      "Contract Name,Type,Expiration Date,Strike Price,Bid,Ask,Volume,Open Interest,Exchange";
  return Listed(rows, header, {"--exercise=european"}, [](const Listing& one, Row& row) {
    row.mutable_contract()->set_exercise_count(1);
    row.set_bid(Rounded(one.price() - 0.04));
    row.set_ask(Rounded(one.price() + 0.04));
    const absl::CivilDay day = Week(one.weeks);
    return absl::StrFormat("WXYZ%02d%02d%02d%c%08.0f,%s,%02d/%02d/%d,%g,%g,%g,%d,%d,PHLX",
                           day.year() % 100, day.month(), day.day(), one.is_put ? 'P' : 'C',
                           1000 * one.strike, one.is_put ? "Put" : "Call", day.month(), day.day(),
                           day.year(), one.strike, row.bid(), row.ask(), one.index % 97, one.index);
  });
}

Chain Book(int rows) {
  constexpr int kUnderlyings = 4;
  const auto name = [](int index) { return std::string(3, "ABCD"[index % kUnderlyings]); };
  Chain book = Listed(rows, Headed("underlying,quantity"), {}, [&](const Listing& one, Row& row) {
    row.mutable_contract()->set_american(true);
    row.set_market(name(one.index));
    row.set_quantity(100 * (one.index % 17) - 750);
    return one.Line(row.market(), ",", row.quantity());
  });
  book.flags = {"--valuation_date=2027-03-05",
                "--rate=0.037",
                "--exercise=american",
                "--greeks=all",
                "--spot_shifts=-0.08,-0.04,0,0.04,0.08",
                "--volatility_shifts=-0.03,0,0.03"};
  book.markets_csv = "market,spot,volatility";
  for (int index = 0; index < kUnderlyings; ++index) {
    v1::Market& market = (*book.request.mutable_markets())[name(index)] = book.request.market();
    v1::Asset& asset = *market.mutable_assets(0);
    asset.set_spot(57 + 2 * index);
    asset.set_volatility(0.22 + 0.04 * index);
    absl::StrAppend(&book.markets_csv, "\n", name(index), ",", asset.spot(), ",",
                    asset.volatility());
  }
  book.request.clear_market();
  book.request.MergeFrom(ParseText<v1::PriceChainRequest>("greeks: [1, 2, 3, 4, 5]"));
  for (const double volatility_shift : {-0.03, 0.0, 0.03}) {
    for (const double spot_shift : {-0.08, -0.04, 0.0, 0.04, 0.08}) {
      v1::Scenario& scenario = *book.request.add_scenarios();
      scenario.set_spot_shift(spot_shift);
      scenario.set_volatility_shift(volatility_shift);
    }
  }
  return book;
}

Chain SmileChain(int rows) {
  Chain chain = Listed(rows, Headed("exercise_count"),
                       {"--heston=0.08,1.7,0.07,0.45,-0.6", "--jumps=0.3,-0.09,0.13"},
                       [](const Listing& one, Row& row) {
                         row.mutable_contract()->set_exercise_count(one.weeks / 4);
                         return one.Line(one.weeks / 4);
                       });
  *chain.request.mutable_market()->mutable_assets(0) = BatesPut(1).option().market().assets(0);
  return chain;
}

Chain ChainToCalibrate(int rows) {
  Chain chain = Listed(rows, Headed("volatility"), {"--exercise=european", "--model=heston"},
                       [](const Listing& one, Row& row) {
                         row.set_volatility(one.volatility());
                         row.mutable_contract()->set_exercise_count(1);
                         return one.Line(one.volatility());
                       });
  chain.request.set_calibrate(v1::SMILE_MODEL_HESTON);
  return chain;
}

}  // namespace kerneltd
