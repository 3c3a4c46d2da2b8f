#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_FIELDS_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_FIELDS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/options/engines/small_basket/timeline.h"

namespace kerneltd::small_basket {

// An option's value on an exercise date, as a choice by comparisons among smooth fields: the
// pieces of its payoff, and then the value of holding on. A maximum or a minimum has a piece for
// each asset, and an average has one. A barrier would be two more fields and one more comparison.
class Fields {
 public:
  static constexpr int kMost = kMostAssets + 1;
  using Values = std::array<double, kMost>;

  // `timeline` must outlive this.
  Fields(const Timeline& timeline, size_t date);

  int pieces() const { return pieces_; }
  int holding() const { return pieces_; }

  // The pieces are made of one term for each asset, which is a function of its price alone: of
  // exp(exponent * log price), which is called its growth.
  double exponent(int asset) const { return exponents_[asset]; }
  double Term(int asset, double growth) const {
    return timeline_[date_].cash[asset] == 0 ? scales_[asset] * growth
                                             : TermAfterCash(asset, growth);
  }
  double Join(double terms, double term) const {
    return is_geometric_ ? terms * term : terms + term;
  }
  // Of one term, or for an average of all of them joined.
  double Piece(double level) const { return sign_ * (level - strike_); }
  // The piece's derivatives in the log prices.
  Vector Gradient(int piece, const Vector& terms) const;

  // Whether a piece of this value is paid before one of the other.
  bool Prevails(double piece, double other) const {
    return pays_most_ ? piece > other : piece < other;
  }
  // The field that is the option's value.
  int Choose(const Values& values) const {
    int paid = 0;
    for (int piece = 1; piece < pieces_; ++piece) {
      if (Prevails(values[piece], values[paid])) paid = piece;
    }
    return values[paid] > values[holding()] ? paid : holding();
  }
  // Equal at two nodes only if the choice is the same all the way between. Where the least piece
  // is paid, exercise ends in a tip along the ridge of two pieces, and may slip between nodes that
  // both hold on.
  uint8_t Label(int paid, bool is_exercised) const {
    return static_cast<uint8_t>(is_exercised ? paid : kMost + (pays_most_ ? 0 : paid));
  }

 private:
  double TermAfterCash(int asset, double growth) const;

  const Timeline& timeline_;
  size_t date_;
  double sign_;
  double strike_;
  bool is_geometric_;
  bool pays_most_;
  int pieces_;
  Vector exponents_ = {};
  // Each term at today's spot.
  Vector scales_ = {};
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_FIELDS_H_
