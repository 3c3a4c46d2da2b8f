#include "core/mdp/lattice_rules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/sampling/sobol_points.h"

namespace kerneltd {
namespace {

constexpr size_t kMostDraws = 4;
// A node is z = kReach * v * (kCentralSlope + (1 - kCentralSlope) * |v|^2), for v in the unit ball.
// The mass beyond the reach is 1e-9 to 3e-8, and the slope puts nodes where the mass is.
constexpr double kReach = 6.4;
constexpr double kCentralSlope = 0.45;
// In radians. No row of the lattice then runs along a kink in one draw, or in a sum of them.
constexpr double kTilt = 0.39;

using Point = std::array<double, kMostDraws>;

double SquaredLength(const Point& point) {
  return std::inner_product(point.begin(), point.end(), point.begin(), 0.0);
}

// The corners and centres of boxes, whose sides make it the densest packing of spheres that a
// lattice has in 2, 3 or 4 dimensions.
class CentredLattice {
 public:
  // It has about `count` points in the unit ball.
  CentredLattice(size_t draws, size_t count) : draws_(draws) {
    const double half = static_cast<double>(draws) / 2;
    volume_ = std::pow(std::numbers::pi, half) / std::tgamma(half + 1) / static_cast<double>(count);
    const double stretch = draws == 2 ? std::numbers::sqrt3 : 1;
    std::fill_n(sides_.begin(), draws, std::pow(2 * volume_ / stretch, 0.5 / half));
    sides_[0] *= stretch;
  }

  // Of space, for each point.
  double volume() const { return volume_; }

  // The points in the unit ball, when the lattice is moved by these shares of a box.
  void ListBall(const Point& shift, std::vector<Point>& points) const {
    points.clear();
    for (const double centring : {0.0, 0.5}) {
      Point offset = shift;
      for (double& share : offset) share += centring;
      Point point = {};
      List(0, 1, offset, point, points);
    }
  }

 private:
  // `room` is what the earlier axes have left of the squared radius.
  void List(size_t axis, double room, const Point& offset, Point& point,
            std::vector<Point>& points) const {
    if (axis == draws_ || axis == kMostDraws) return points.push_back(point);
    const double limit = std::sqrt(std::max(room, 0.0)) / sides_[axis];
    for (double at = std::ceil(-limit - offset[axis]) + offset[axis]; at < limit; ++at) {
      point[axis] = at * sides_[axis];
      List(axis + 1, room - point[axis] * point[axis], offset, point, points);
    }
  }

  size_t draws_;
  double volume_ = 0;
  Point sides_ = {};
};

Point Tilted(Point point, size_t draws) {
  for (size_t first = 0; first < draws; ++first) {
    for (size_t second = first + 1; second < draws; ++second) {
      const auto [x, y] = std::pair(point[first], point[second]);
      point[first] = std::cos(kTilt) * x - std::sin(kTilt) * y;
      point[second] = std::sin(kTilt) * x + std::cos(kTilt) * y;
    }
  }
  return point;
}

}  // namespace

bool LatticeRulesSuit(size_t draws, size_t nodes) {
  return draws >= 2 && draws <= kMostDraws && nodes >= size_t{4} << 2 * draws;
}

void MakeLatticeRules(size_t draws, size_t nodes, size_t rule_count, const RandomStream& random,
                      Columns& normals, std::vector<double>& weights) {
  normals = Columns(draws, rule_count * (nodes + 1));
  weights.assign(normals.rows(), 0);
  const CentredLattice lattice(draws, nodes);
  const double scale =
      lattice.volume() / std::pow(2 * std::numbers::pi, static_cast<double>(draws) / 2);
  Columns shifts;
  SobolPoints(draws, random).Uniforms(0, rule_count, shifts);
  std::vector<Point> points;
  for (size_t rule = 0; rule < rule_count; ++rule) {
    Point shift = {};
    for (size_t draw = 0; draw < draws; ++draw) shift[draw] = shifts[draw][rule];
    lattice.ListBall(shift, points);
    // A shift may bring in a few points too many, at the rim, where they weigh next to nothing.
    while (points.size() > nodes) points.erase(std::ranges::max_element(points, {}, SquaredLength));
    size_t row = rule * (nodes + 1);
    for (const Point& point : points) {
      const double square = SquaredLength(point);
      const double bend = (1 - kCentralSlope) * square;
      const double stretch = kReach * (kCentralSlope + bend);
      double weight =
          scale * std::exp(-stretch * stretch * square / 2) * kReach * (kCentralSlope + 3 * bend);
      for (size_t across = 1; across < draws; ++across) weight *= stretch;
      weights[++row] = weight;
      const Point tilted = Tilted(point, draws);
      for (size_t draw = 0; draw < draws; ++draw) normals[draw][row] = stretch * tilted[draw];
    }
  }
}

}  // namespace kerneltd
