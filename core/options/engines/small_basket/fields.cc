#include "core/options/engines/small_basket/fields.h"

#include <cmath>
#include <cstdint>

#include "core/support/interval.h"

namespace kerneltd::small_basket {

Fields::Fields(const Timeline& timeline, size_t date)
    : timeline_(timeline),
      date_(date),
      last_asset_(timeline.assets() - 1),
      cash_(timeline[date].cash) {
  const Contract& contract = timeline.problem().contract;
  sign_ = contract.sign();
  strike_ = contract.strike;
  is_geometric_ = contract.basket == Basket::kGeometric;
  pays_most_ = (contract.basket == Basket::kMaximum) == (contract.right == Right::kCall);
  pieces_ = timeline.is_average() ? 1 : timeline.assets();
  for (int i = 0; i < timeline.assets(); ++i) {
    const Asset& asset = timeline.problem().market.assets[i];
    weights_[i] = asset.weight;
    exponents_[i] = is_geometric_ && !pays_cash(i) ? asset.weight : 1;
    scales_[i] = is_geometric_ ? std::pow(asset.spot, asset.weight) : asset.weight * asset.spot;
  }
}

double Fields::TermAfterCash(int asset, double growth) const {
  const double price = timeline_.PriceAfter(date_, asset, growth);
  return scales_[asset] * (is_geometric_ ? std::pow(price, weights_[asset]) : price);
}

LineChoice Fields::AlongLine(const Vector& growths, double scale) const {
  constexpr uint8_t kHeld = kMostAssets;
  double others = Term(0, growths[0]);
  if (pieces_ == 1) {
    for (int asset = 1; asset < last_asset_; ++asset) {
      others = Join(others, Term(asset, growths[asset]));
    }
    return {.slope = sign_ * scale * (is_geometric_ ? others : 1),
            .offset = Piece(is_geometric_ ? 0 : others),
            .constant = -kInfinity,
            .labels = {{{kHeld, kHeld}, {0, 0}}}};
  }
  uint8_t leader = 0;
  const auto last = static_cast<uint8_t>(last_asset_);
  for (uint8_t asset = 1; asset < last; ++asset) {
    const double term = Term(asset, growths[asset]);
    if (!Prevails(Piece(term), Piece(others))) continue;
    others = term;
    leader = asset;
  }
  // Where the least piece is paid, exercise ends in a tip along the ridge of two pieces, and may
  // slip between nodes that both hold on.
  const auto held = [&](uint8_t paid) {
    return static_cast<uint8_t>(kHeld + (pays_most_ ? 0 : paid));
  };
  return {.slope = sign_ * scale,
          .offset = Piece(0),
          .constant = Piece(others),
          .takes_greater = pays_most_,
          .labels = {{{held(leader), held(last)}, {leader, last}}}};
}

}  // namespace kerneltd::small_basket
