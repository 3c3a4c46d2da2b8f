#include "core/mdp/noise_cells.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "core/linalg/column_math.h"
#include "core/support/normal.h"

namespace kerneltd {
namespace {

// A node in a narrower cell could be rounded out of it, into an outcome that cannot happen.
constexpr double kLeastChance = 1e-14;
// About the most that the rare cells of all the sampled draws take of the nodes, between them.
constexpr double kRareShare = 1;

// One draw's cells in one state, in cumulative probability.
class Cells {
 public:
  explicit Cells(size_t count) : edges_(count + 1, 1) { edges_[0] = 0; }

  void Read(const Columns& edges, size_t row) {
    for (size_t i = 1; i <= edges.count(); ++i) {
      // A NaN becomes 0.
      edges_[i] = std::min(std::max(0.0, edges[i - 1][row]), 1.0);
      for (size_t j = i; edges_[j] < edges_[j - 1]; --j) std::swap(edges_[j], edges_[j - 1]);
    }
  }

  // Moves `point` to the same part of `cell` as it was of the whole, and returns the cell's chance.
  double Enter(size_t cell, double& point) const {
    const double chance = Chance(cell);
    point = chance > 0 ? edges_[cell] + point * chance : Usual();
    return chance;
  }

  // Moves `point` to where it falls if each cell's chance is raised to `least`, and returns the
  // ratio of the true density there to that one.
  double Stretch(double least, double& point) const {
    const auto share = [&](size_t cell) {
      return Chance(cell) > 0 ? std::max(Chance(cell), least) : 0;
    };
    double total = 0;
    size_t last = 0;
    for (size_t cell = 0; cell + 1 < edges_.size(); ++cell) {
      total += share(cell);
      if (share(cell) > 0) last = cell;
    }
    double rest = point * total;
    size_t cell = 0;
    for (; cell < last && rest >= share(cell); ++cell) rest -= share(cell);
    point = rest / share(cell);
    return Enter(cell, point) * total / share(cell);
  }

  // The middle of the likeliest cell.
  double Usual() const {
    size_t likeliest = 0;
    for (size_t cell = 1; cell + 1 < edges_.size(); ++cell) {
      if (Chance(cell) > Chance(likeliest)) likeliest = cell;
    }
    return edges_[likeliest] + Chance(likeliest) / 2;
  }

 private:
  double Chance(size_t cell) const {
    const double chance = edges_[cell + 1] - edges_[cell];
    return chance < kLeastChance ? 0 : chance;
  }

  std::vector<double> edges_;
};

}  // namespace

void PlaceInCells(const Process& process, int step, const Columns& states, int action,
                  const NoiseQuadrature& quadrature, Columns& normals, std::span<double> weights) {
  const std::span<const NoiseQuadrature::CutDraw> draws = quadrature.cut_draws();
  if (draws.empty()) return;
  double sampled_cells = 0;
  const std::vector<NoiseStructure::Cut>& cuts = process.noise_structure().cuts;
  for (const auto& [index, stride] : draws) {
    sampled_cells += stride == 0 ? cuts[index].cell_count : 0;
  }
  const double least_chance = kRareShare / (2 + sampled_cells);
  const size_t run = quadrature.sampled_size();
  std::vector<double> listed_chances(weights.size(), 1);
  Columns edges;
  for (const auto& [index, stride] : draws) {
    const NoiseStructure::Cut& cut = cuts[index];
    process.FindEdges(step, states, action, index, normals, edges);
    const std::span<double> points = normals[cut.draw];
    NormalCdfEach(points, points);
    Cells cells(cut.cell_count);
    for (size_t first = 0; first < points.size(); first += run) {
      const size_t listed = stride > 0 ? first / stride % cut.cell_count : 0;
      for (size_t row = first; row < first + run; ++row) {
        cells.Read(edges, row);
        if (stride > 0) {
          listed_chances[row] *= cells.Enter(listed, points[row]) * cut.cell_count;
        } else if (row == first) {
          points[row] = cells.Usual();
        } else {
          // A run's first node takes up what the others gain or lose.
          const double change = weights[row] * (cells.Stretch(least_chance, points[row]) - 1);
          weights[row] += change;
          weights[first] -= change;
        }
      }
    }
    for (double& point : points) point = InsideUnitInterval(point);
    NormalQuantileEach(points, points);
  }
  std::ranges::transform(weights, listed_chances, weights.begin(), std::multiplies());
}

}  // namespace kerneltd
