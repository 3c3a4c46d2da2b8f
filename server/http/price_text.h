#ifndef SERVER_HTTP_PRICE_TEXT_H_
#define SERVER_HTTP_PRICE_TEXT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/support/executor.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd {

// One kind of number in a PriceResponse.
struct PriceField {
  absl::string_view name;
  // What to ask for to get it, if anything.
  v1::Greek greek;
  // Null for the exercise decision, which is written as 0 or 1.
  const google::protobuf::RepeatedField<double>& (v1::PriceResponse::*values)() const;
};

std::span<const PriceField> PriceFields();

// Numbers are written in the fewest digits that read back exactly.

// The field's number in a response of one row. `asset` chooses among a basket's, from 1.
absl::StatusOr<std::string> WriteNumber(const PriceField& field, std::optional<uint32_t> asset,
                                        std::optional<uint32_t> other_asset,
                                        const v1::PriceResponse& response);

// One kind of number in a row of a PriceChainResponse.
struct RowField {
  absl::string_view name;
  v1::Greek greek;
  // Null for the exercise decision.
  double (v1::PriceChainResponse::Row::*value)() const;
};

inline constexpr absl::string_view kImpliedVolatility = "implied_volatility";
std::span<const RowField> RowFields();

// The field's number, or the row's error.
absl::StatusOr<std::string> WriteNumber(const RowField& field,
                                        const v1::PriceChainResponse::Row& row);

// A header, then the spots and every field that the response has, a row to a line.
std::string WriteLadder(const v1::PriceRequest& request, const v1::PriceResponse& response,
                        const Executor& executor);

}  // namespace kerneltd

#endif  // SERVER_HTTP_PRICE_TEXT_H_
