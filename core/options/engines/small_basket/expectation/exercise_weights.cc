#include "core/options/engines/small_basket/expectation/exercise_weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/kernels/lines/kink_correction.h"
#include "core/kernels/lines/line_choice.h"
#include "core/options/engines/small_basket/expectation/kink_corrector.h"
#include "core/options/engines/small_basket/fields.h"
#include "core/support/interruption.h"

namespace kerneltd::small_basket {
namespace {

constexpr size_t kLinesBetweenPolls = 4096;
// Labels are compared this many at a time.
constexpr int kLabelsAtOnce = 8;

template <int kAssets, int kPieces>
class Weigher {
 public:
  Weigher(const Fields& fields, const Lattice& lattice, std::span<const double> holding,
          std::span<double> weights)
      : fields_(fields),
        lattice_(lattice),
        holding_(holding),
        weights_(weights),
        corrector_(fields, lattice, holding, weights),
        labels_(lattice.size() + kLabelsAtOnce),
        terms_(lattice.counts[kLast]),
        zeros_(lattice.counts[kLast]) {
    for (int axis = 0; axis < kAssets; ++axis) {
      Vector growths = {};
      Vector ratios = {};
      for (int asset = 0; asset < kAssets; ++asset) {
        growths[asset] = axis == 0 ? std::exp(fields.exponent(asset) * lattice.origin[asset]) : 1;
        ratios[asset] = std::exp(fields.exponent(asset) * lattice.basis[asset][axis]);
      }
      if (axis < kLast) across_lines_[axis].resize(lattice.counts[axis]);
      for (int place = 0; place < lattice.counts[axis]; ++place) {
        if (axis < kLast) across_lines_[axis][place] = growths;
        if (axis == kLast) along_line_[place] = growths[kLast];
        for (int asset = 0; asset < kAssets; ++asset) growths[asset] *= ratios[asset];
      }
    }
  }

  void Run(std::span<const Line> lines) {
    // Corrections follow as soon as every node of their stencils has its value, which is then
    // still in cache.
    auto chosen = lines.begin();
    for (size_t i = 0; i < lines.size(); ++i) {
      if (i % kLinesBetweenPolls == 0 && Interrupted()) return;
      const size_t furthest = lines[i].offset + (kStencilNodes / 2) * lattice_.strides[0];
      for (; chosen != lines.end() && chosen->offset <= furthest; ++chosen) Choose(*chosen);
      CorrectEdges(lines[i]);
    }
    corrector_.Flush();
  }

 private:
  static constexpr int kLast = kAssets - 1;

  // At the line's node zero. Only the last asset's changes along it.
  Vector GrowthsOf(const Line& line) const {
    Vector growths = across_lines_[0][line.node[0]];
    for (int axis = 1; axis < kLast; ++axis) {
      for (int asset = axis; asset < kAssets; ++asset) {
        growths[asset] *= across_lines_[axis][line.node[axis]][asset];
      }
    }
    return growths;
  }

  void Choose(const Line& line) {
    const Vector growths = GrowthsOf(line);
    auto shape = std::span<const double>(along_line_).subspan(line.begin, line.end - line.begin);
    double scale = 1;
    if (fields_.pays_cash(kLast)) {
      fields_.Terms(kLast, growths[kLast], shape, terms_.data());
      shape = std::span(terms_).first(shape.size());
    } else {
      scale = fields_.Term(kLast, growths[kLast]);
    }
    const size_t first = line.offset + line.begin;
    ChooseAlongLine(fields_.AlongLine(growths, scale), shape,
                    holding_.empty() ? zeros_.data() : &holding_[first], &weights_[first],
                    &labels_[first]);
  }

  void CorrectEdges(const Line& line) {
    if (line.inner_begin >= line.inner_end) return;
    const Vector growths = GrowthsOf(line);
    const uint8_t* labels = &labels_[line.offset];
    for (int axis = 0; axis < kAssets; ++axis) {
      // The nodes that the corrector reads before and after an edge's start.
      const auto begin_of = [&](int i) { return i == axis ? kNodeBeforeKink : 1; };
      const auto end_of = [&](int i) {
        return lattice_.counts[i] - (i == axis ? kNodeBeforeKink + 1 : 1);
      };
      bool has_room = true;
      for (int i = 0; i < kLast; ++i) {
        has_room = has_room && line.node[i] >= begin_of(i) && line.node[i] < end_of(i);
      }
      if (!has_room) continue;
      const uint8_t* beyond = labels + lattice_.strides[axis];
      const int end = std::min(line.inner_end, end_of(kLast));
      for (int run = std::max(line.inner_begin, begin_of(kLast)); run < end; run += kLabelsAtOnce) {
        if (std::memcmp(labels + run, beyond + run, kLabelsAtOnce) == 0) continue;
        for (int place = run; place < std::min(run + kLabelsAtOnce, end); ++place) {
          if (labels[place] == beyond[place]) continue;
          Vector at_node = growths;
          at_node[kLast] *= along_line_[place];
          corrector_.Correct(line.offset + place, at_node, axis);
        }
      }
    }
  }

  const Fields& fields_;
  const Lattice& lattice_;
  const std::span<const double> holding_;
  const std::span<double> weights_;
  KinkCorrector<kAssets, kPieces> corrector_;
  std::vector<uint8_t> labels_;
  // Each is as long as a line.
  std::vector<double> terms_;
  std::vector<double> zeros_;
  // A node's growths are the products of these, at its place on each axis.
  std::vector<double> along_line_ = zeros_;
  std::array<std::vector<Vector>, kLast> across_lines_;
};

template <int kAssets>
void Weigh(const Fields& fields, const Lattice& lattice, std::span<const Line> lines,
           std::span<const double> holding, std::span<double> weights) {
  if constexpr (kAssets < kMostAssets) {
    if (lattice.axes > kAssets) return Weigh<kAssets + 1>(fields, lattice, lines, holding, weights);
  }
  if (fields.pieces() == 1)
    return Weigher<kAssets, 1>(fields, lattice, holding, weights).Run(lines);
  Weigher<kAssets, kAssets>(fields, lattice, holding, weights).Run(lines);
}

}  // namespace

void ExerciseWeights(const Timeline& timeline, size_t date, const Lattice& lattice,
                     std::span<const Line> lines, std::span<const double> holding,
                     std::vector<double>& weights) {
  weights.assign(lattice.size(), 0);
  Weigh<2>(Fields(timeline, date), lattice, lines, holding, weights);
}

}  // namespace kerneltd::small_basket
