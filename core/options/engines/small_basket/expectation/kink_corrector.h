#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_KINK_CORRECTOR_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_KINK_CORRECTOR_H_

#include <array>
#include <cmath>
#include <cstddef>
#include <span>

#include "core/kernels/lines/kink_correction.h"
#include "core/options/engines/small_basket/fields.h"
#include "core/options/engines/small_basket/lattice.h"

namespace kerneltd::small_basket {

// Adds to a layer's weights the corrections about the edges that kinks cross. The counts of assets
// and of pieces are constants, because this is the inner loop of a sweep.
template <int kAssets, int kPieces>
class KinkCorrector {
 public:
  // `holding` is the value of holding on at each node, or empty if that is zero. All must outlive
  // this.
  KinkCorrector(const Fields& fields, const Lattice& lattice, std::span<const double> holding,
                std::span<double> weights)
      : fields_(fields), lattice_(lattice), holding_(holding), weights_(weights) {
    for (int axis = 0; axis < kAssets; ++axis) {
      for (int asset = 0; asset < kAssets; ++asset) {
        const double ratio = std::exp(fields.exponent(asset) * lattice.basis[asset][axis]);
        Stencil& ratios = ratios_[axis][asset];
        ratios[0] = 1 / (ratio * ratio * ratio);
        for (int k = 1; k < kStencilNodes; ++k) ratios[k] = ratios[k - 1] * ratio;
      }
    }
  }

  // For the edge from the node at `offset` in memory, which has these `growths`, to the next along
  // `axis`. Its stencil, and the neighbours of its ends, must lie within the lattice.
  void Correct(size_t offset, const Vector& growths, int axis) {
    const Edge edge = {offset, lattice_.strides[axis], growths, axis};
    FieldStencils values;
    Evaluate(edge, values);
    for (int first = 0; first < kPieces; ++first) {
      for (int second = first + 1; second <= kHolding; ++second) {
        const bool leads = values[first][kStart] > values[second][kStart];
        if (leads == (values[first][kEnd] > values[second][kEnd])) continue;
        CorrectCrossing(edge, values, leads ? first : second, leads ? second : first);
      }
    }
  }

  // Adds the corrections that are still waiting for a batch to fill.
  void Flush() {
    CorrectKinks(waiting_, jumps_);
    for (size_t i = 0; i < waiting_; ++i) {
      const auto [first, stride] = targets_[i];
      for (size_t k = 0; k < kStencilNodes; ++k) {
        weights_[first + k * stride] += jumps_[k * kKinksAtOnce + i];
      }
    }
    waiting_ = 0;
  }

 private:
  static constexpr int kHolding = kPieces;
  // An edge's ends, in its stencil.
  static constexpr int kStart = kNodeBeforeKink;
  static constexpr int kEnd = kNodeBeforeKink + 1;
  // An axis with less than this share of a kink's correction is spared it.
  static constexpr double kLeastShare = 1e-4;

  using FieldStencils = std::array<Stencil, kPieces + 1>;

  struct Edge {
    size_t Node(int k) const { return offset + (k - kStart) * stride; }

    size_t offset;
    size_t stride;
    const Vector& growths;
    int axis;
  };
  // A stencil's nodes in memory.
  struct Target {
    size_t first;
    size_t stride;
  };

  void Evaluate(const Edge& edge, FieldStencils& values) const {
    std::array<Stencil, kAssets> terms;
    for (int asset = 0; asset < kAssets; ++asset) {
      fields_.Terms(asset, edge.growths[asset], std::span(ratios_[edge.axis][asset]),
                    terms[asset].data());
    }
    for (int piece = 0; piece < kPieces; ++piece) {
      for (int k = 0; k < kStencilNodes; ++k) {
        double level = terms[piece][k];
        for (int asset = kPieces; asset < kAssets; ++asset) {
          level = fields_.Join(level, terms[asset][k]);
        }
        values[piece][k] = fields_.Piece(level);
      }
    }
    for (int k = 0; k < kStencilNodes; ++k) {
      values[kHolding][k] = holding_.empty() ? 0 : holding_[edge.Node(k)];
    }
  }

  // The field `falling` is above `rising` at the edge's start, and below it at the end.
  void CorrectCrossing(const Edge& edge, const FieldStencils& values, int falling, int rising) {
    const double before = values[falling][kStart] - values[rising][kStart];
    // The share of the edge at which their chords cross.
    const double place = before / (before + values[rising][kEnd] - values[falling][kEnd]);
    const double turn = kPieces == 1 ? 1 : TurnAt(place, values, falling, rising);
    if (turn == 0) return;
    const double share = ShareOf(edge, place, values, falling, rising);
    if (!(share > kLeastShare)) return;
    for (size_t k = 0; k < kStencilNodes; ++k) {
      jumps_[k * kKinksAtOnce + waiting_] = turn * share * (values[rising][k] - values[falling][k]);
    }
    targets_[waiting_] = {edge.Node(0), edge.stride};
    if (++waiting_ == kKinksAtOnce) Flush();
  }

  // 1 if the choice turns from `falling` to `rising` where they cross, -1 if it turns the other
  // way, and 0 if a third field is chosen there.
  double TurnAt(double place, const FieldStencils& values, int falling, int rising) const {
    const double rest = 1 - place;
    const std::array<double, 4> cubic = {
        -place * rest * (1 + rest) / 6, rest * (1 + place) * (1 + rest) / 2,
        place * (1 + place) * (1 + rest) / 2, -place * rest * (1 + place) / 6};
    std::array<double, kPieces + 1> there = {};
    for (int field = 0; field <= kHolding; ++field) {
      for (int k = 0; k < 4; ++k) there[field] += cubic[k] * values[field][kStart - 1 + k];
    }
    const double nudge = 1e-15 * std::abs(there[falling]) + 1e-300;
    there[rising] = there[falling] - nudge;
    const int left = fields_.Choose(there);
    there[rising] = there[falling] + nudge;
    if (left == fields_.Choose(there)) return 0;
    return left == falling ? 1 : -1;
  }

  // Every axis crosses the surface on which two fields are equal, and each alone would correct all
  // of it. They share it by the sixth powers of its normal, so that none takes what it only grazes.
  double ShareOf(const Edge& edge, double place, const FieldStencils& values, int first,
                 int second) const {
    std::array<double, kAssets> normal = {};
    AddSlopes(edge, place, values[first], first, 1, normal);
    AddSlopes(edge, place, values[second], second, -1, normal);
    double total = 0;
    for (double& part : normal) {
      const double square = part * part;
      total += part = square * square * square;
    }
    return normal[edge.axis] / total;
  }

  // Adds `sign` times a field's derivatives along the axes, at a `place` on the edge.
  void AddSlopes(const Edge& edge, double place, const Stencil& values, int field, double sign,
                 std::array<double, kAssets>& slopes) const {
    const auto between = [place](double start, double end) {
      return start + place * (end - start);
    };
    if (field == kHolding) {
      for (int axis = 0; axis < kAssets && !holding_.empty(); ++axis) {
        const size_t stride = lattice_.strides[axis];
        const auto rise = [&](int k) {
          return holding_[edge.Node(k) + stride] - holding_[edge.Node(k) - stride];
        };
        slopes[axis] += sign / 2 * between(rise(kStart), rise(kEnd));
      }
      return;
    }
    const double piece = between(values[kStart], values[kEnd]);
    for (int asset = field; asset < (kPieces == 1 ? kAssets : field + 1); ++asset) {
      const double growth = edge.growths[asset] * between(1, ratios_[edge.axis][asset][kEnd]);
      const double slope = sign * fields_.Slope(asset, growth, piece);
      for (int axis = 0; axis < kAssets; ++axis)
        slopes[axis] += slope * lattice_.basis[asset][axis];
    }
  }

  const Fields fields_;
  const Lattice& lattice_;
  const std::span<const double> holding_;
  const std::span<double> weights_;
  // By axis, each asset's growths on a stencil, over that at the edge's start.
  std::array<std::array<Stencil, kAssets>, kAssets> ratios_;
  size_t waiting_ = 0;
  Stencils jumps_ = {};
  std::array<Target, kKinksAtOnce> targets_;
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_KINK_CORRECTOR_H_
