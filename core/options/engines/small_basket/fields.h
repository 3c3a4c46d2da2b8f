#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_FIELDS_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_FIELDS_H_

#include <array>
#include <cstddef>
#include <span>

#include "core/kernels/lines/line_choice.h"
#include "core/options/engines/small_basket/timeline.h"

namespace kerneltd::small_basket {

// An option's value on an exercise date, as a choice by comparisons among smooth fields: the
// pieces of its payoff, and then the value of holding on. A maximum or a minimum has a piece for
// each asset, and an average has one. A barrier would be two more fields and one more comparison.
class Fields {
 public:
  // `timeline` must outlive this.
  Fields(const Timeline& timeline, size_t date);

  int pieces() const { return pieces_; }

  // The pieces are made of one term for each asset, which is a function of its price alone: of
  // exp(exponent * log price), which is called its growth.
  double exponent(int asset) const { return exponents_[asset]; }
  bool pays_cash(int asset) const { return cash_[asset] != 0; }
  double Term(int asset, double growth) const {
    return pays_cash(asset) ? TermAfterCash(asset, growth) : scales_[asset] * growth;
  }
  // At `growth` times each of the `ratios`.
  template <size_t kExtent>
  void Terms(int asset, double growth, std::span<const double, kExtent> ratios,
             double* terms) const {
    if (pays_cash(asset)) {
      for (size_t k = 0; k < ratios.size(); ++k)
        terms[k] = TermAfterCash(asset, growth * ratios[k]);
    } else {
      const double term = scales_[asset] * growth;
      for (size_t k = 0; k < ratios.size(); ++k) terms[k] = term * ratios[k];
    }
  }
  double Join(double terms, double term) const {
    return is_geometric_ ? terms * term : terms + term;
  }
  // Of one term, or for an average of all of them joined.
  double Piece(double level) const { return sign_ * (level - strike_); }
  // The derivative, in an asset's log price, of a `piece` that holds its term.
  double Slope(int asset, double growth, double piece) const {
    if (!is_geometric_) return sign_ * scales_[asset] * growth;
    const double stretch =
        pays_cash(asset) ? growth / timeline_.PriceAfter(date_, asset, growth) : 1;
    return (piece + sign_ * strike_) * weights_[asset] * stretch;
  }

  // The field that is the option's value. The last is that of holding on.
  template <size_t kFields>
  int Choose(const std::array<double, kFields>& values) const {
    constexpr int kHolding = kFields - 1;
    int paid = 0;
    for (int piece = 1; piece < kHolding; ++piece) {
      if (Prevails(values[piece], values[paid])) paid = piece;
    }
    return values[paid] > values[kHolding] ? paid : kHolding;
  }
  // The same along a line, on which only the last asset moves and holding on is the rival. The
  // others have these `growths`, and its term is `scale` times the line's shape. The labels are
  // equal at two nodes only if the choice is the same all the way between.
  LineChoice AlongLine(const Vector& growths, double scale) const;

 private:
  // Whether a piece of this value is paid before one of the other.
  bool Prevails(double piece, double other) const {
    return pays_most_ ? piece > other : piece < other;
  }
  double TermAfterCash(int asset, double growth) const;

  const Timeline& timeline_;
  size_t date_;
  int last_asset_;
  double sign_;
  double strike_;
  bool is_geometric_;
  bool pays_most_;
  int pieces_;
  Vector cash_;
  Vector weights_ = {};
  Vector exponents_ = {};
  // Each term at today's spot.
  Vector scales_ = {};
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_FIELDS_H_
