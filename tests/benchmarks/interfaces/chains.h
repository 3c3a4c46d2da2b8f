#ifndef TESTS_BENCHMARKS_INTERFACES_CHAINS_H_
#define TESTS_BENCHMARKS_INTERFACES_CHAINS_H_

#include <string>
#include <vector>

#include "kerneltd/v1/queries.pb.h"

namespace kerneltd {

// One chain as a request, and as a user of ktd would hold it.
struct Chain {
  v1::PriceChainRequest request;
  std::string csv;
  // Empty unless it has several underlyings.
  std::string markets_csv;
  std::vector<std::string> flags;
};

// Puts and calls that expire in 6 to 40 weeks. No test or other benchmark uses them.

// Exercised weekly.
Chain ChainWithCounts(int rows);
Chain ChainWithDates(int rows);
Chain ChainOfPrices(int rows);

Chain AmericanChain(int rows);
// European quotes under a vendor's headings, with symbols, and columns that are only copied.
Chain VendorExport(int rows);
// American positions in four underlyings, with five Greeks and fifteen scenarios.
Chain Book(int rows);
// Under Bates's model.
Chain SmileChain(int rows);
// Volatilities to which Heston's model is fitted.
Chain ChainToCalibrate(int rows);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_INTERFACES_CHAINS_H_
