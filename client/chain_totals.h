#ifndef CLIENT_CHAIN_TOTALS_H_
#define CLIENT_CHAIN_TOTALS_H_

#include <map>
#include <string>

#include "kerneltd/v1/queries.pb.h"

namespace kerneltd {

// Adds up the totals of a book that is priced in several calls.
class ChainTotals {
 public:
  // `total` is one underlying's, from any call. Its absent fields count as zero.
  void Add(const v1::Total& total);

  // Replaces the totals of `response`.
  void WriteTo(v1::PriceChainResponse& response) const;

 private:
  std::map<std::string, v1::Total> underlyings_;
};

}  // namespace kerneltd

#endif  // CLIENT_CHAIN_TOTALS_H_
