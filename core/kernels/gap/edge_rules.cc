#include "core/kernels/gap/edge_rules.h"

#include <algorithm>
#include <boost/math/special_functions/legendre.hpp>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <numbers>

#include "core/linalg/gauss_rule.h"

namespace kerneltd {
namespace {

// The zeros of P_n - P_(n-1). One lies between each two of Gauss's, and the last is the end.
void FindRadauNodes(EdgeRules& rules) {
  const int count = rules.node_count;
  const std::vector<GaussNode> gauss = GaussRule(count);
  const auto radau = [&](double z) {
    return boost::math::legendre_p(count, 2 * z - 1) -
           boost::math::legendre_p(count - 1, 2 * z - 1);
  };
  for (int node = 0; node + 1 < count; ++node) {
    rules.nodes[node] = boost::math::tools::bisect(radau, gauss[node].place, gauss[node + 1].place,
                                                   boost::math::tools::eps_tolerance<double>())
                            .first;
  }
  rules.nodes[count - 1] = 1;
}

// The Lagrange polynomial of the node `own`, with the factor of any node `skipped` differentiated.
double Lagrange(const EdgeRules& rules, int own, double z, int skipped = -1) {
  double product = 1;
  for (int node = 0; node < rules.node_count; ++node) {
    if (node == own) continue;
    product *=
        (node == skipped ? 1 : z - rules.nodes[node]) / (rules.nodes[own] - rules.nodes[node]);
  }
  return product;
}

void SetLane(const EdgeRules& rules, int lane, double z, double gap, double weight,
             EdgeQuadratureNode& node) {
  node.gaps[lane] = gap;
  node.weights[lane] = weight;
  node.sharpness[lane] = 1 / std::sqrt(gap);
  for (int own = 0; own < rules.node_count; ++own) node.basis[own][lane] = Lagrange(rules, own, z);
}

// With z = time * cos(angle), both the edge and the root of the gap are smooth in the angle.
EdgeQuadrature QuadratureUpTo(const EdgeRules& rules, const GapBlock::Column& times, int count) {
  EdgeQuadrature quadrature = {times};
  for (const auto [place, weight] : GaussRule(count)) {
    const double angle = std::numbers::pi / 2 * place;
    EdgeQuadratureNode& node = quadrature.nodes.emplace_back();
    for (int lane = 0; lane < kGapBlock; ++lane) {
      const double root_gap = times[lane] * std::sin(angle);
      SetLane(rules, lane, times[lane] * std::cos(angle), root_gap * root_gap,
              times[lane] * times[lane] * std::sin(2 * angle) * std::numbers::pi / 2 * weight,
              node);
    }
  }
  return quadrature;
}

// In pairs of neighbouring gaps between Radau nodes, the last of them at the end.
void AddCheck(EdgeRules& rules) {
  const int stride = 2 * rules.node_count / kGapBlock;
  const auto place = [&](int node) { return node < 0 ? 0 : rules.nodes[node]; };
  GapBlock::Column times;
  for (int lane = 0; lane < kGapBlock; ++lane) {
    const int next = (lane / 2 + 1) * stride - 2 + lane % 2;
    const double z = times[lane] = (place(next - 1) + place(next)) / 2;
    SetLane(rules, lane, z, 1 - z * z, stride * z * (place(next) - place(next - 1)),
            rules.at_checks);
  }
  rules.check = QuadratureUpTo(rules, times, rules.node_count * 3 / 4);
}

// At z = 1 - s^4, for Gauss nodes s.
KernelRule KernelsOf(const EdgeRules& rules, int count, double layer) {
  KernelRule rule = {std::vector<EdgeQuadratureNode>(count / kGapBlock), 0, layer};
  int index = 0;
  for (const auto [place, weight] : GaussRule(count)) {
    const double rest = std::pow(place, 4);
    const double years = 8 * (1 - rest) * rest / place * weight;
    SetLane(rules, index % kGapBlock, 1 - rest, rest * (2 - rest), years,
            rule.blocks[index / kGapBlock]);
    rule.spacing = std::max(rule.spacing, years);
    ++index;
  }
  return rule;
}

EdgeRules MakeRules(int node_count) {
  EdgeRules rules = {.node_count = node_count};
  FindRadauNodes(rules);
  EdgeRules coarse = {.node_count = kGapBlock};
  FindRadauNodes(coarse);
  rules.from_coarse.resize(node_count / kGapBlock);
  for (int node = 0; node < node_count; ++node) {
    SetLane(coarse, node % kGapBlock, rules.nodes[node], 1, 0, rules.from_coarse[node / kGapBlock]);
  }
  for (int first = 0; first < node_count; first += kGapBlock) {
    GapBlock::Column times;
    std::copy_n(&rules.nodes[first], kGapBlock, times.begin());
    rules.collocation.push_back(QuadratureUpTo(rules, times, node_count));
  }
  AddCheck(rules);
  // Beyond these layers, gamma is within 1e-2, 1e-3 and 4e-4 of itself.
  rules.few_kernels =
      node_count == kGapBlock ? KernelsOf(rules, 16, 0.1) : KernelsOf(rules, 32, 0.04);
  rules.many_kernels = KernelsOf(rules, 48, 0.01);
  for (int own = 0; own < node_count; ++own) {
    for (int other = 0; other < node_count; ++other) {
      if (other != own) rules.end_slopes[own] += Lagrange(rules, own, 1, other);
    }
  }
  return rules;
}

}  // namespace

const EdgeRules& EdgeRules::For(int node_count) {
  static const EdgeRules kCoarse = MakeRules(kGapBlock);
  static const EdgeRules kFine = MakeRules(kMostEdgeNodes);
  return node_count == kGapBlock ? kCoarse : kFine;
}

}  // namespace kerneltd
