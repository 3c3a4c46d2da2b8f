#include "core/options/engines/small_basket/fields.h"

#include <cmath>

namespace kerneltd::small_basket {

Fields::Fields(const Timeline& timeline, size_t date) : timeline_(timeline), date_(date) {
  const Contract& contract = timeline.problem().contract;
  sign_ = contract.sign();
  strike_ = contract.strike;
  is_geometric_ = contract.basket == Basket::kGeometric;
  pays_most_ = (contract.basket == Basket::kMaximum) == (contract.right == Right::kCall);
  pieces_ = is_geometric_ || contract.basket == Basket::kArithmetic ? 1 : timeline.assets();
  for (int i = 0; i < timeline.assets(); ++i) {
    const Asset& asset = timeline.problem().market.assets[i];
    exponents_[i] = is_geometric_ && timeline[date].cash[i] == 0 ? asset.weight : 1;
    scales_[i] = is_geometric_ ? std::pow(asset.spot, asset.weight) : asset.weight * asset.spot;
  }
}

double Fields::TermAfterCash(int asset, double growth) const {
  const double price = timeline_.PriceAfter(date_, asset, growth);
  const double weight = timeline_.problem().market.assets[asset].weight;
  return scales_[asset] * (is_geometric_ ? std::pow(price, weight) : price);
}

Vector Fields::Gradient(int piece, const Vector& terms) const {
  Vector gradient = {};
  const Vector& cash = timeline_[date_].cash;
  double product = sign_;
  for (int i = 0; is_geometric_ && i < timeline_.assets(); ++i) product *= terms[i];
  for (int i = 0; i < timeline_.assets(); ++i) {
    if (is_geometric_) {
      const double weight = timeline_.problem().market.assets[i].weight;
      const double stretch =
          cash[i] == 0 ? 1 : 1 + cash[i] / std::pow(std::abs(terms[i] / scales_[i]), 1 / weight);
      gradient[i] = product * weight * stretch;
    } else if (pieces_ == 1 || i == piece) {
      gradient[i] = sign_ * (terms[i] + scales_[i] * cash[i]);
    }
  }
  return gradient;
}

}  // namespace kerneltd::small_basket
