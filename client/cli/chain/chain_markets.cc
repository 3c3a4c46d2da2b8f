#include "client/cli/chain/chain_markets.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/csv/text.h"

namespace kerneltd::cli {
namespace {

void Overlay(const RowMarket& row, v1::Market& market) {
  v1::Asset& asset = *market.mutable_assets(0);
  if (row.spot) asset.set_spot(*row.spot);
  if (row.dividend_yield) {
    asset.clear_dividend_yield_curve();
    asset.set_dividend_yield(*row.dividend_yield);
  }
  if (row.valuation_date) market.set_valuation_date(*row.valuation_date);
  if (row.rate) {
    market.clear_rate_curve();
    market.set_rate(*row.rate);
  }
}

}  // namespace

const v1::Market* KnownMarkets::Find(std::string_view underlying) const {
  if (by_name.empty() || underlying.empty()) return &defaults;
  const auto found = by_name.find(PlainName(underlying));
  return found == by_name.end() ? nullptr : &found->second;
}

std::string KnownMarkets::NameOf(std::string_view underlying) const {
  if (underlying.empty()) return "(unnamed)";
  const auto found = by_name.find(PlainName(underlying));
  return found == by_name.end() ? std::string(underlying) : found->second.assets(0).name();
}

absl::StatusOr<std::string> RequestMarkets::Add(const RowMarket& row, size_t line) {
  if (const auto known = names_.find(row); known != names_.end()) return known->second;
  const v1::Market* base = known_.Find(row.underlying);
  if (base == nullptr) return BadValue(row.underlying, "is not in the markets file");
  v1::Market market = *base;
  market.mutable_assets(0)->set_name(known_.NameOf(row.underlying));
  Overlay(row, market);
  if (!row.spot && market.assets(0).spot() == 0) {
    return absl::InvalidArgumentError("the spot is missing; fill it, or pass --spot");
  }
  if (!market.has_rate() && market.rate_curve().empty()) {
    return absl::InvalidArgumentError("the rate is missing; fill it, or pass --rate");
  }
  // The server's messages show the name.
  std::string name = row == RowMarket() ? "" : absl::StrCat("line ", line);
  // A line may hold a call and a put.
  if (request_.markets().contains(name)) name += ", put";
  (name.empty() ? *request_.mutable_market() : (*request_.mutable_markets())[name]) =
      std::move(market);
  return names_.emplace(row, std::move(name)).first->second;
}

}  // namespace kerneltd::cli
