#include "core/solvers/duality/path_tilts.h"

#include <cmath>
#include <numeric>
#include <span>

#include "core/linalg/column_products.h"

namespace kerneltd {

TiltedPaths::TiltedPaths(const PathTilts& tilts, size_t paths, const RandomStream& random)
    : tilts_(tilts), first_drift_(random.Bits(0) >> 1), likelihoods_(paths, 1) {}

void TiltedPaths::Shift(int step, Columns& normals) {
  if (tilts_.empty()) return;
  const std::span<const double> matrix = tilts_[step];
  const size_t draws = normals.count();
  const size_t drifts = matrix.size() / draws;
  const size_t paths = likelihoods_.size();
  for (size_t path = 0; path < paths / 2; ++path) {
    const size_t drift = (first_drift_ + path) % drifts;
    for (size_t draw = 0; draw < draws; ++draw) normals[draw][path] += matrix[drift * draws + draw];
  }
  if (step == 0) exponents_ = Columns(drifts, paths);
  Columns products;
  CombineColumns(normals, matrix, products);
  for (size_t drift = 0; drift < drifts; ++drift) {
    const std::span<const double> row = matrix.subspan(drift * draws, draws);
    const double square = std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0);
    AddScaled(products[drift], 1, -square / 2, exponents_[drift]);
  }
  for (size_t path = 0; path < paths; ++path) {
    double sum = 0;
    for (size_t drift = 0; drift < drifts; ++drift) sum += std::exp(exponents_[drift][path]);
    likelihoods_[path] = 2 / (1 + sum / static_cast<double>(drifts));
  }
}

}  // namespace kerneltd
