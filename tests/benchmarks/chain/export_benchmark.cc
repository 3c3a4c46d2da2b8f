// `ktd chain` on a vendor's export, from starting the program to the last line of its output.
#include <cmath>
#include <stdexcept>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "core/support/normal.h"
#include "tests/benchmarks/race.h"
#include "tests/support/server/process.h"
#include "tests/support/server/test_server.h"

namespace kerneltd {
namespace {

constexpr double kSpot = 100;
constexpr double kRate = 0.04;
constexpr int kRowsPerExpiry = 400;

double BlackScholes(double sign, double strike, double volatility, double years) {
  const double deviation = volatility * std::sqrt(years);
  const double bond = strike * std::exp(-kRate * years);
  const double d = std::log(kSpot / bond) / deviation + deviation / 2;
  return sign * (kSpot * NormalCdf(sign * d) - bond * NormalCdf(sign * (d - deviation)));
}

// European calls and puts in an end-of-day layout, each with a bid and an ask.
std::string MakeExport(int rows) {
  std::string text =
      "UnderlyingSymbol,UnderlyingPrice,OptionSymbol,Type,Expiration,DataDate,Strike,Last,Bid,Ask,"
      "Volume,OpenInterest,IV,Delta\n";
  for (int row = 0; row < rows; ++row) {
    const int days = 60 + 7 * (row / kRowsPerExpiry);
    const absl::CivilDay expiry = absl::CivilDay(2027, 1, 14) + days;
    const bool is_call = row % 2 == 0;
    const int step = row % kRowsPerExpiry / 2;
    const double strike = 75 + 0.25 * step;
    const auto price = [&](double volatility) {
      return BlackScholes(is_call ? 1 : -1, strike, volatility, days / 365.0);
    };
    absl::StrAppendFormat(
        &text,
        "ACME,%g,ACME%02d%02d%02d%c%08.0f,%s,%02d/%02d/%d,01/14/2027,%g,0,%.4f,%.4f,0,0,30,0.5\n",
        kSpot, expiry.year() % 100, expiry.month(), expiry.day(), is_call ? 'C' : 'P',
        1000 * strike, is_call ? "call" : "put", expiry.month(), expiry.day(), expiry.year(),
        strike, price(0.29), price(0.31));
  }
  return text;
}

void VendorExport(benchmark::State& state) {
  const TestServer server;
  const ScratchDirectory folder;
  const std::string file = folder.Write("export.csv", MakeExport(static_cast<int>(state.range(0))));
  const auto run = [&] {
    const CommandResult result =
        RunCommand({KTD_PROGRAM, "chain", file, "--rate=0.04", "--exercise=european",
                    "--address=" + server.address()});
    if (result.exit_code != 0) throw std::runtime_error(result.err);
  };
  Race(state, {{"file", run}});
}
BENCHMARK(VendorExport)->Arg(20'000)->Arg(200'000)->Iterations(5);

}  // namespace
}  // namespace kerneltd
