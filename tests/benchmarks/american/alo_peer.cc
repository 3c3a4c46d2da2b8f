#include "tests/benchmarks/american/alo_peer.h"

#include <array>
#include <cmath>
#include <numbers>

#include "core/kernels/gap/gap_math-inl.h"
#include "core/linalg/gauss_rule.h"

namespace kerneltd::HWY_NAMESPACE {
namespace {

constexpr int kNodes = 8;
constexpr int kPriceNodes = 16;
using Column = std::array<double, kNodes>;

// Times are z^2 of the option's life. The squared depth of the boundary is a polynomial in z that
// starts at zero.
struct Tables {
  // One node of a quadrature, for eight integrals or eight nodes of one.
  struct Node {
    Column root_gaps, weights;
    std::array<Column, kNodes> basis;
  };

  Tables() {
    for (int node = 0; node < kNodes; ++node)
      times[node] = (1 - std::cos(std::numbers::pi * (node + 1) / kNodes)) / 2;
    int index = 0;
    for (const auto [place, weight] : GaussRule(kNodes)) {
      const double angle = std::numbers::pi / 2 * place;
      for (int lane = 0; lane < kNodes; ++lane) {
        const double z = times[lane];
        Set(boundary[index], lane, z * std::cos(angle), z * std::sin(angle),
            z * z * std::sin(2 * angle) * std::numbers::pi / 2 * weight);
      }
      ++index;
    }
    index = 0;
    for (const auto [place, weight] : GaussRule(kPriceNodes)) {
      const double rest = std::pow(place, 4);
      Set(price[index / kNodes], index % kNodes, 1 - rest, std::sqrt(rest * (2 - rest)),
          8 * (1 - rest) * rest / place * weight);
      ++index;
    }
  }

  void Set(Node& node, int lane, double z, double root_gap, double weight) const {
    node.root_gaps[lane] = root_gap;
    node.weights[lane] = weight;
    for (int own = 0; own < kNodes; ++own) {
      double& product = node.basis[own][lane] = z / times[own];
      for (int other = 0; other < kNodes; ++other) {
        if (other != own) product *= (z - times[other]) / (times[own] - times[other]);
      }
    }
  }

  Column times;
  std::array<Node, kNodes> boundary;
  std::array<Node, kPriceNodes / kNodes> price;
};

HWY_INLINE Vector Cdf(Vector z) { return CdfTimes(z, Each(1), Gaussian(z)); }

HWY_INLINE Vector DepthAt(const Tables::Node& node, int lane, const Column& squared_depths) {
  Vector sum = Each(0);
  for (int own = 0; own < kNodes; ++own)
    sum += Read(&node.basis[own][lane]) * Each(squared_depths[own]);
  return hn::Sqrt(hn::Max(sum, Each(0)));
}

// With a strike of 1 and a life of 1.
double Put(double spot, double rate, double yield, double deviation, int rounds) {
  static const Tables kTables;
  const double start = yield > rate ? std::log(rate / yield) : 0;
  const double tilt = (rate - yield) / (deviation * deviation) - 0.5;
  const auto score = [&](Vector distance, Vector spread) {
    return distance / spread + Each(tilt) * spread;
  };
  Column edges, squared_depths, discounts, retentions;
  std::array<Column, kNodes> interest, income;
  for (int lane = 0; lane < kNodes; lane += kGapLanes) {
    const Vector z = Read(&kTables.times[lane]);
    const Vector spread = z * Each(deviation);
    const Vector discount = Exp(z * z * Each(-rate)), retention = Exp(z * z * Each(-yield));
    // Barone-Adesi and Whaley's boundary, by Newton's method.
    const Vector power =
        Each(-tilt) - hn::Sqrt(Each(tilt * tilt) +
                               Each(2 * rate / (deviation * deviation)) / (Each(1) - discount));
    Vector edge = Each(start) - Each(1.5) * spread;
    for (int step = 0; step < 4; ++step) {
      const Vector low = score(edge, spread), level = Exp(edge);
      const Vector exposure =
          (Each(1) - retention * Cdf(hn::Neg(low + spread))) * (Each(1) - Each(1) / power);
      const Vector miss = level * exposure - Each(1) + discount * Cdf(hn::Neg(low));
      const Vector slope = level * (exposure - retention * Each(kNormalPeak) *
                                                   Gaussian(low + spread) / (spread * power));
      edge =
          hn::Min(edge - Clamp(miss / slope, Each(-0.2) - spread, Each(0.2) + spread), Each(start));
    }
    Write(edge, &edges[lane]);
    Write(discount, &discounts[lane]);
    Write(retention, &retentions[lane]);
    for (int k = 0; k < kNodes; ++k) {
      const Vector root = Read(&kTables.boundary[k].root_gaps[lane]),
                   weight = Read(&kTables.boundary[k].weights[lane]);
      Write(weight * Each(rate) * Exp(root * root * Each(-rate)), &interest[k][lane]);
      Write(weight * Each(yield) * Exp(root * root * Each(-yield)), &income[k][lane]);
    }
  }
  for (int round = 0;; ++round) {
    for (int node = 0; node < kNodes; ++node)
      squared_depths[node] = (edges[node] - start) * (edges[node] - start);
    if (round == rounds) break;
    for (int lane = 0; lane < kNodes; lane += kGapLanes) {
      const Vector edge = Read(&edges[lane]), spread = Read(&kTables.times[lane]) * Each(deviation);
      Vector above = Read(&discounts[lane]) * Cdf(score(edge, spread));
      Vector below = Read(&retentions[lane]) * Cdf(score(edge, spread) + spread);
      std::array<Vector, kNodes> scores;
      const auto spread_to = [&](int k) {
        return Read(&kTables.boundary[k].root_gaps[lane]) * Each(deviation);
      };
      for (int k = 0; k < kNodes; ++k) {
        scores[k] = score(edge - Each(start) + DepthAt(kTables.boundary[k], lane, squared_depths),
                          spread_to(k));
      }
      for (int k = 0; k < kNodes; ++k) above += Read(&interest[k][lane]) * Cdf(scores[k]);
      for (int k = 0; yield != 0 && k < kNodes; ++k)
        below += Read(&income[k][lane]) * Cdf(scores[k] + spread_to(k));
      Write(hn::Min(Log(above / below), Each(start)), &edges[lane]);
    }
  }

  const double log_spot = std::log(spot);
  if (log_spot <= edges.back()) return 1 - spot;
  Vector premium = Each(0);
  for (const Tables::Node& node : kTables.price) {
    for (int lane = 0; lane < kNodes; lane += kGapLanes) {
      const Vector root = Read(&node.root_gaps[lane]), spread = root * Each(deviation);
      const Vector low =
          score(Each(log_spot - start) + DepthAt(node, lane, squared_depths), spread);
      premium +=
          Read(&node.weights[lane]) *
          (Each(rate) * Exp(root * root * Each(-rate)) * Cdf(hn::Neg(low)) -
           Each(yield * spot) * Exp(root * root * Each(-yield)) * Cdf(hn::Neg(low + spread)));
    }
  }
  const double low = log_spot / deviation + tilt * deviation;
  return Total(premium) + discounts.back() * kerneltd::NormalCdf(-low) -
         spot * retentions.back() * kerneltd::NormalCdf(-low - deviation);
}

}  // namespace
}  // namespace kerneltd::HWY_NAMESPACE

namespace kerneltd {

double AloPrice(const FlatOption& option, int rounds) {
  const double life = option.times.back();
  const double deviation = option.volatility * std::sqrt(life);
  // A rate of zero is the limit of small ones.
  const auto accrued = [&](double rate) { return std::max(rate * life, 1e-12); };
  using HWY_NAMESPACE::Put;
  return option.right == Right::kPut
             ? option.strike * Put(option.spot / option.strike, accrued(option.rate),
                                   option.dividend_yield * life, deviation, rounds)
             : option.spot * Put(option.strike / option.spot, accrued(option.dividend_yield),
                                 option.rate * life, deviation, rounds);
}

}  // namespace kerneltd
