#include "core/mdp/noise_quadrature.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/linalg/column_math.h"
#include "core/linalg/column_products.h"
#include "core/mdp/lattice_rules.h"
#include "core/sampling/sobol_points.h"
#include "core/support/normal.h"

namespace kerneltd {
namespace {

// Discrete draws are enumerated up to this many joint outcomes, or as many as the nodes allow: more
// if that leaves no draw to sample.
constexpr size_t kMaxOutcomes = 256;
constexpr size_t kMaxOutcomesBesideSampling = 8;
constexpr size_t kLeastSampledNodes = 16;

// The first of several draws is sampled from a normal law this much wider, and reweighted, because
// the outermost strata cause most of a stratified rule's error.
constexpr double kWidening = 1.15;

// A single draw is z = kReach * v * (kCentralSlope + (1 - kCentralSlope) * v^2), for v on a grid
// over (-1, 1). The mass beyond the reach is 1e-10, and the slope puts nodes where the mass is.
constexpr double kReach = 6.5;
constexpr double kCentralSlope = 0.4;

// A smaller part of a direction only ranks its draw.
constexpr double kNegligiblePart = 1e-3;

// Rule after rule, each of `size` nodes.
struct Rules {
  size_t size = 1;
  Columns normals;
  std::vector<double> weights;
};

// The trapezoid rule under a random shift. Its error falls exponentially for a smooth function,
// and with the square of the spacing at a kink. Shifts a golden ratio apart fill the period evenly.
Rules TrapezoidRules(size_t nodes, size_t rule_count, const RandomStream& random) {
  Rules rules{nodes + 1, Columns(1, rule_count * (nodes + 1))};
  rules.weights.resize(rules.normals.rows());
  const double spacing = 2 / static_cast<double>(nodes);
  double shift = UniformFromBits(random.Bits(0));
  for (size_t rule = 0; rule < rule_count; ++rule) {
    shift = std::fmod(shift + std::numbers::phi, 1);
    for (size_t node = 0; node < nodes; ++node) {
      const double v = (static_cast<double>(node) + shift) * spacing - 1;
      const double bend = (1 - kCentralSlope) * v * v;
      const double z = kReach * v * (kCentralSlope + bend);
      rules.normals[0][rule * rules.size + 1 + node] = z;
      rules.weights[rule * rules.size + 1 + node] =
          NormalDensity(z) * kReach * (kCentralSlope + 3 * bend) * spacing;
    }
  }
  return rules;
}

// Consecutive runs of one shifted Sobol sequence, each with its mirror image.
Rules SobolRules(size_t draws, size_t nodes, size_t rule_count, const RandomStream& random) {
  const size_t pairs = nodes / 2;
  Columns points;
  SobolPoints(draws, random).Normals(0, rule_count * pairs, points);
  std::vector<double> ratios;
  for (double& z : points[0]) {
    ratios.push_back((1 - kWidening * kWidening) * z * z / 2);
    z *= kWidening;
  }
  ExpEach(ratios, ratios);
  for (double& ratio : ratios) ratio *= kWidening / static_cast<double>(2 * pairs);

  Rules rules{2 * pairs + 1, Columns(draws, rule_count * (2 * pairs + 1))};
  rules.weights.resize(rules.normals.rows());
  const auto mirror = [&](std::span<const double> half, double sign, std::span<double> whole) {
    for (size_t rule = 0; rule < rule_count; ++rule) {
      const double* from = &half[rule * pairs];
      double* to = &whole[rule * rules.size + 1];
      std::copy_n(from, pairs, to);
      std::transform(from, from + pairs, to + pairs, [sign](double x) { return sign * x; });
    }
  };
  for (size_t draw = 0; draw < draws; ++draw) mirror(points[draw], -1, rules.normals[draw]);
  mirror(ratios, 1, rules.weights);
  return rules;
}

// Each starts with a node at zero that takes the weight left over: a control variate.
Rules SampledRules(size_t draws, size_t nodes, size_t rule_count, bool on_lattice,
                   const RandomStream& random) {
  if (draws == 0) return {1, Columns(0, 1), {1}};
  Rules rules{nodes + 1};
  if (on_lattice && LatticeRulesSuit(draws, nodes)) {
    MakeLatticeRules(draws, nodes, rule_count, random, rules.normals, rules.weights);
  } else {
    rules = draws == 1 ? TrapezoidRules(nodes, rule_count, random)
                       : SobolRules(draws, nodes, rule_count, random);
  }
  for (size_t rule = 0; rule < rule_count; ++rule) {
    double* weights = &rules.weights[rule * rules.size];
    weights[0] = 1 - std::reduce(weights + 1, weights + rules.size);
  }
  return rules;
}

// A draw's outcomes, or its cells with equal shares.
struct Listing {
  size_t draw = 0;
  std::vector<double> probabilities;
  // Whether the list stands in for sampling the draw.
  bool flat = true;
};

// Repeats each rule once for each entry. A flat draw is inserted as a column.
Rules WithOutcomes(const Rules& rules, const Listing& listing, bool cells) {
  const auto& [draw, probabilities, flat] = listing;
  const size_t outcomes = probabilities.size();
  std::vector<double> middles(outcomes);
  std::partial_sum(probabilities.begin(), probabilities.end(), middles.begin());
  for (size_t k = 0; k < outcomes; ++k) {
    middles[k] = cells ? 0.5 : InsideUnitInterval(middles[k] - probabilities[k] / 2);
  }
  NormalQuantileEach(middles, middles);

  Rules product{rules.size * outcomes,
                Columns(rules.normals.count() + (flat ? 1 : 0), rules.weights.size() * outcomes)};
  for (size_t row = 0; row < product.normals.rows(); ++row) {
    const size_t outcome = row / rules.size % outcomes;
    const size_t source = row / product.size * rules.size + row % rules.size;
    product.weights.push_back(rules.weights[source] * probabilities[outcome]);
    if (flat) product.normals[draw][row] = middles[outcome];
    for (size_t column = 0; column < rules.normals.count(); ++column) {
      product.normals[flat && column >= draw ? column + 1 : column][row] =
          rules.normals[column][source];
    }
  }
  return product;
}

size_t CountFlat(const std::vector<Listing>& listings) {
  return std::ranges::count(listings, true, &Listing::flat);
}

// The draws to enumerate, in ascending order.
std::vector<Listing> EnumeratedDraws(size_t draw_count, const NoiseStructure& structure,
                                     size_t node_count) {
  const auto within = [&](size_t limit) {
    std::vector<Listing> listings;
    size_t joint = 1;
    for (size_t draw = 0; draw < draw_count; ++draw) {
      Listing listing{draw};
      const auto cut = std::ranges::find(structure.cuts, draw, &NoiseStructure::Cut::draw);
      if (structure.IsDiscrete(draw)) {
        listing.probabilities = structure.outcome_probabilities[draw];
      } else if (cut != structure.cuts.end()) {
        listing = {draw, std::vector(cut->cell_count, 1.0 / cut->cell_count), cut->flat};
      }
      const size_t outcomes = listing.probabilities.size();
      if (outcomes == 0 || joint * outcomes > limit) continue;
      joint *= outcomes;
      listings.push_back(std::move(listing));
    }
    return listings;
  };
  const std::vector<Listing> all = within(std::max(kMaxOutcomes, node_count));
  if (CountFlat(all) == draw_count) return all;
  return within(std::max(kMaxOutcomesBesideSampling, node_count / kLeastSampledNodes));
}

// How a rule is turned toward a direction. Its axes go to the draws in order of their parts in the
// direction, and a Householder reflection then takes the first axis onto the direction itself.
struct Turn {
  void Toward(const Columns& directions, size_t row) {
    double length = 0;
    for (size_t draw = 0; draw < draws.size(); ++draw) {
      draws[draw] = draw;
      length += directions[draw][row] * directions[draw][row];
    }
    length = std::sqrt(length);
    std::ranges::sort(
        draws, {}, [&](size_t draw) { return std::pair(-std::abs(directions[draw][row]), draw); });
    double squares = 0;
    for (size_t axis = 0; axis < draws.size(); ++axis) {
      double part = directions[draws[axis]][row];
      if (axis == 0) part += std::copysign(length, part);
      mirror[axis] = std::abs(part) > kNegligiblePart * length ? part : 0;
      squares += mirror[axis] * mirror[axis];
    }
    scale = squares > 0 ? 2 / squares : 0;
  }

  // For each axis.
  absl::InlinedVector<size_t, 64> draws;
  absl::InlinedVector<double, 64> mirror;
  // Of the reflection z - scale * (mirror . z) * mirror.
  double scale = 0;
};

}  // namespace

NoiseQuadrature::NoiseQuadrature(size_t draw_count, const NoiseStructure& structure,
                                 size_t node_count, size_t rule_count, const RandomStream& random) {
  const std::vector<Listing> enumerated = EnumeratedDraws(draw_count, structure, node_count);
  size_t nodes = node_count;
  for (const Listing& listing : enumerated) {
    nodes = std::max(kLeastSampledNodes, std::bit_ceil(nodes / listing.probabilities.size()));
  }
  exact_ = CountFlat(enumerated) == draw_count;
  centred_ = !exact_ && enumerated.empty();
  rule_count_ = exact_ ? 1 : rule_count;
  // Sobol points are the better at the jumps between outcomes or cells that are not listed.
  size_t jumping = 0;
  for (size_t draw = 0; draw < draw_count; ++draw) {
    jumping += structure.IsDiscrete(draw) ||
                       std::ranges::count(structure.cuts, draw, &NoiseStructure::Cut::draw) > 0
                   ? 1
                   : 0;
  }
  const bool on_lattice = structure.suits_lattice_rules && enumerated.size() == jumping;
  Rules rules =
      SampledRules(draw_count - CountFlat(enumerated), nodes, rule_count_, on_lattice, random);
  sampled_size_ = rules.size;
  std::vector<size_t> strides(draw_count);
  for (const Listing& listing : enumerated) {
    strides[listing.draw] = rules.size;
    rules = WithOutcomes(rules, listing, !structure.IsDiscrete(listing.draw));
  }
  for (size_t index = 0; index < structure.cuts.size(); ++index) {
    const NoiseStructure::Cut& cut = structure.cuts[index];
    const size_t stride = strides[cut.draw];
    // Listed outcomes need no cells.
    if (stride == 0 || !structure.IsDiscrete(cut.draw)) cut_draws_.push_back({index, stride});
  }
  size_ = rules.size;
  normals_ = std::move(rules.normals);
  weights_ = std::move(rules.weights);
}

std::span<const double> NoiseQuadrature::Weights(size_t rule) const {
  return std::span(weights_).subspan(rule % rule_count_ * size_, size_);
}

void NoiseQuadrature::Nodes(size_t first_rule, size_t count, const Columns& directions,
                            Columns& normals) const {
  const size_t axes = normals_.count();
  normals.Resize(axes, count * size_);
  const bool turned = centred_ && axes > 1 && directions.count() > 0;
  Turn turn;
  turn.draws.resize(axes);
  turn.mirror.resize(axes);
  std::iota(turn.draws.begin(), turn.draws.end(), 0);
  std::vector<double> heights(turned ? size_ : 0);
  for (size_t row = 0; row < count; ++row) {
    if (turned) turn.Toward(directions, row);
    const size_t source = (first_rule + row) % rule_count_ * size_;
    const auto nodes = [&](size_t axis) {
      return normals[turn.draws[axis]].subspan(row * size_, size_);
    };
    std::ranges::fill(heights, 0);
    for (size_t axis = 0; axis < axes; ++axis) {
      const std::span<const double> unturned = normals_[axis].subspan(source, size_);
      std::ranges::copy(unturned, nodes(axis).begin());
      if (turn.mirror[axis] != 0) AddScaled(unturned, turn.mirror[axis], 0, heights);
    }
    for (size_t axis = 0; axis < axes; ++axis) {
      if (turn.mirror[axis] == 0) continue;
      AddScaled(heights, -turn.scale * turn.mirror[axis], 0, nodes(axis));
    }
  }
}

}  // namespace kerneltd
