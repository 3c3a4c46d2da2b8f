#include "core/options/engines/small_basket/exercise_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/kernels/kink_correction.h"
#include "core/options/engines/small_basket/fields.h"
#include "core/support/interruption.h"

namespace kerneltd::small_basket {
namespace {

constexpr size_t kLinesBetweenPolls = 1024;
// An axis with less than this share of a kink's correction is spared it.
constexpr double kLeastShare = 1e-4;

double Interpolate(const Stencil& weights, const Stencil& values) {
  return std::transform_reduce(weights.begin(), weights.end(), values.begin(), 0.0);
}

// The step from a node to the next along an axis, with the stencil about it.
struct Edge {
  int axis = 0;
  // The first node's place in memory.
  size_t offset = 0;
  std::array<Stencil, kMostAssets> terms;
  std::array<Stencil, Fields::kMost> fields;
};

class Weigher {
 public:
  Weigher(const Timeline& timeline, size_t date, const Lattice& lattice,
          std::span<const double> holding)
      : fields_(timeline, date),
        lattice_(lattice),
        last_(lattice.last_axis()),
        holding_(holding),
        weights_(lattice.size()),
        labels_(lattice.size()),
        along_line_(lattice.counts[last_]) {
    for (int asset = 0; asset <= last_; ++asset) {
      for (int axis = 0; axis <= last_; ++axis) {
        const double ratio = std::exp(fields_.exponent(asset) * lattice.basis[asset][axis]);
        Stencil& growths = about_edge_[axis][asset];
        growths[0] = 1 / (ratio * ratio * ratio);
        for (int k = 1; k < kStencilNodes; ++k) growths[k] = growths[k - 1] * ratio;
      }
    }
    for (size_t place = 0; place < along_line_.size(); ++place) {
      along_line_[place] = std::exp(fields_.exponent(last_) * lattice.basis[last_][last_] *
                                    static_cast<double>(place));
    }
  }

  std::vector<double> Run(std::span<const Line> lines) && {
    std::vector<Vector> growths(lines.size());
    for (size_t i = 0; i < lines.size(); ++i) {
      for (int asset = 0; asset <= last_; ++asset) {
        growths[i][asset] =
            std::exp(fields_.exponent(asset) * lattice_.LogPrice(asset, lines[i].node));
      }
      Choose(lines[i], growths[i]);
    }
    for (size_t i = 0; i < lines.size(); ++i) {
      if (i % kLinesBetweenPolls == 0 && Interrupted()) break;
      for (int axis = 0; axis <= last_; ++axis) CorrectEdges(lines[i], growths[i], axis);
    }
    return std::move(weights_);
  }

 private:
  // `growths` are those at the line's node zero. Only the last asset's changes along it.
  void Choose(const Line& line, const Vector& growths) {
    const Fields fields = fields_;
    const bool is_average = fields.pieces() == 1;
    double others = fields.Term(0, growths[0]);
    int leader = 0;
    for (int asset = 1; asset < last_; ++asset) {
      const double term = fields.Term(asset, growths[asset]);
      if (is_average) {
        others = fields.Join(others, term);
      } else if (fields.Prevails(fields.Piece(term), fields.Piece(others))) {
        others = term;
        leader = asset;
      }
    }
    const int last = last_;
    const double* holding = holding_.data() + line.offset;
    const double* along_line = along_line_.data();
    double* weights = weights_.data() + line.offset;
    uint8_t* labels = labels_.data() + line.offset;
    const double growth = growths[last];
    for (int place = line.begin, end = line.end; place < end; ++place) {
      const double term = fields.Term(last, growth * along_line[place]);
      const double own = fields.Piece(is_average ? fields.Join(others, term) : term);
      const bool is_own = is_average || fields.Prevails(own, fields.Piece(others));
      const double payoff = is_own ? own : fields.Piece(others);
      weights[place] = std::max(payoff, holding[place]);
      labels[place] = fields.Label(is_own ? last : leader, payoff > holding[place]);
    }
  }

  void CorrectEdges(const Line& line, const Vector& growths, int axis) {
    // The stencil, and each middle node's neighbours, must lie within the lattice.
    const auto before = [&](int i) { return i == axis ? kNodeBeforeKink : 1; };
    const auto end_of = [&](int i) { return lattice_.counts[i] - before(i) - (i == axis ? 1 : 0); };
    for (int i = 0; i < last_; ++i) {
      if (line.node[i] < before(i) || line.node[i] >= end_of(i)) return;
    }
    const uint8_t* labels = labels_.data() + line.offset;
    const uint8_t* beyond = labels + lattice_.strides[axis];
    const int end = std::min(line.inner_end, end_of(last_));
    for (int place = std::max(line.inner_begin, before(last_)); place < end; ++place) {
      if (labels[place] == beyond[place]) continue;
      Vector at_node = growths;
      at_node[last_] *= along_line_[place];
      CorrectEdge(EdgeAt(line.offset + place, at_node, axis));
    }
  }

  Edge EdgeAt(size_t offset, const Vector& growths, int axis) const {
    Edge edge;
    edge.axis = axis;
    edge.offset = offset;
    for (int asset = 0; asset <= last_; ++asset) {
      for (int k = 0; k < kStencilNodes; ++k) {
        edge.terms[asset][k] = fields_.Term(asset, growths[asset] * about_edge_[axis][asset][k]);
      }
    }
    for (int piece = 0; piece < fields_.pieces(); ++piece) {
      Stencil levels = edge.terms[piece];
      for (int asset = fields_.pieces(); asset <= last_; ++asset) {
        for (int k = 0; k < kStencilNodes; ++k)
          levels[k] = fields_.Join(levels[k], edge.terms[asset][k]);
      }
      for (int k = 0; k < kStencilNodes; ++k) edge.fields[piece][k] = fields_.Piece(levels[k]);
    }
    for (int k = 0; k < kStencilNodes; ++k)
      edge.fields[fields_.holding()][k] = holding_[NodeOf(edge, k)];
    return edge;
  }

  size_t NodeOf(const Edge& edge, int k) const {
    return edge.offset + (k - kNodeBeforeKink) * lattice_.strides[edge.axis];
  }

  void CorrectEdge(const Edge& edge) {
    for (int first = 0; first < fields_.pieces(); ++first) {
      for (int second = first + 1; second <= fields_.holding(); ++second) {
        const auto leads = [&](int k) { return edge.fields[first][k] > edge.fields[second][k]; };
        if (leads(kNodeBeforeKink) == leads(kNodeBeforeKink + 1)) continue;
        const bool first_leads = leads(kNodeBeforeKink);
        CorrectCrossing(edge, first_leads ? first : second, first_leads ? second : first);
      }
    }
  }

  // The field `falling` is above `rising` at the edge's first node, and below it at the second.
  void CorrectCrossing(const Edge& edge, int falling, int rising) {
    Stencil jump;
    std::ranges::transform(edge.fields[rising], edge.fields[falling], jump.begin(), std::minus());
    const double root = StencilRoot(jump);
    const Stencil at_root = InterpolationWeights(root);
    Fields::Values values = {};
    for (int field = 0; field <= fields_.holding(); ++field) {
      values[field] = Interpolate(at_root, edge.fields[field]);
    }
    const double nudge = 1e-15 * std::abs(values[falling]) + 1e-300;
    values[rising] = values[falling] - nudge;
    const int left = fields_.Choose(values);
    values[rising] = values[falling] + nudge;
    const int right = fields_.Choose(values);
    if (left == right) return;

    const double share = ShareOf(edge, root, at_root, falling, rising);
    if (!(share > kLeastShare)) return;
    std::ranges::transform(edge.fields[right], edge.fields[left], jump.begin(), std::minus());
    const Stencil correction = KinkCorrection(jump, root);
    for (int k = 0; k < kStencilNodes; ++k) weights_[NodeOf(edge, k)] += share * correction[k];
  }

  // Every axis crosses the surface on which two fields are equal, and each alone would correct all
  // of it. They share it by the sixth powers of its normal, so that none takes what it only grazes.
  double ShareOf(const Edge& edge, double root, const Stencil& at_root, int first,
                 int second) const {
    Vector terms = {};
    for (int asset = 0; asset <= last_; ++asset)
      terms[asset] = Interpolate(at_root, edge.terms[asset]);
    const Vector first_slopes = Slopes(edge, root, terms, first);
    Vector powers = Slopes(edge, root, terms, second);
    for (int axis = 0; axis <= last_; ++axis) {
      const double square =
          (powers[axis] - first_slopes[axis]) * (powers[axis] - first_slopes[axis]);
      powers[axis] = square * square * square;
    }
    return powers[edge.axis] / std::reduce(powers.begin(), powers.end());
  }

  // A field's derivatives along the axes, at the root.
  Vector Slopes(const Edge& edge, double root, const Vector& terms, int field) const {
    if (field != fields_.holding()) return Times(moves_, fields_.Gradient(field, terms));
    Vector slopes = {};
    for (int axis = 0; axis <= last_; ++axis) {
      const auto slope_at = [&](int k) {
        const size_t node = NodeOf(edge, k);
        return (holding_[node + lattice_.strides[axis]] - holding_[node - lattice_.strides[axis]]) /
               2;
      };
      slopes[axis] =
          (0.5 - root) * slope_at(kNodeBeforeKink) + (0.5 + root) * slope_at(kNodeBeforeKink + 1);
    }
    return slopes;
  }

  const Fields fields_;
  const Lattice& lattice_;
  const Matrix moves_ = Transposed(lattice_.basis);
  const int last_;
  const std::span<const double> holding_;
  std::vector<double> weights_;
  std::vector<uint8_t> labels_;
  // Growths relative to a node: the last asset's along a line, and by axis each one's on a stencil.
  std::vector<double> along_line_;
  std::array<std::array<Stencil, kMostAssets>, kMostAssets> about_edge_;
};

}  // namespace

std::vector<double> ExerciseWeights(const Timeline& timeline, size_t date, const Lattice& lattice,
                                    std::span<const Line> lines, std::span<const double> holding) {
  return Weigher(timeline, date, lattice, holding).Run(lines);
}

}  // namespace kerneltd::small_basket
