#include "core/sampling/sobol_points.h"

#include <bit>
#include <boost/random/sobol.hpp>
#include <span>

#include "core/linalg/column_math.h"

namespace kerneltd {
namespace {

constexpr int kBits = 32;

}  // namespace

SobolPoints::SobolPoints(size_t dimensions, const RandomStream& shift)
    : directions_(dimensions * kBits), shifts_(dimensions) {
  if (dimensions == 0) return;
  // Boost's engine gives a point at a time. Its point with Gray code 2^bit is that bit's
  // direction, and with those a column can be filled at a time.
  boost::random::sobol_engine<uint32_t, kBits> engine(dimensions);
  for (int bit = 0; bit < kBits; ++bit) {
    engine.seed(static_cast<uint32_t>((uint64_t{2} << bit) - 2));
    for (size_t axis = 0; axis < dimensions; ++axis) directions_[axis * kBits + bit] = engine();
  }
  for (size_t axis = 0; axis < dimensions; ++axis) {
    shifts_[axis] = static_cast<uint32_t>(shift.Bits(axis));
  }
}

void SobolPoints::Uniforms(uint64_t first, size_t count, Columns& points) const {
  points.Resize(shifts_.size(), count);
  for (size_t axis = 0; axis < shifts_.size(); ++axis) {
    const uint32_t* directions = &directions_[axis * kBits];
    auto index = static_cast<uint32_t>(first);
    uint32_t bits = shifts_[axis];
    for (uint32_t gray = index ^ (index >> 1); gray != 0; gray &= gray - 1) {
      bits ^= directions[std::countr_zero(gray)];
    }
    for (double& coordinate : points[axis]) {
      coordinate = UniformFromBits(bits);
      bits ^= directions[std::countr_zero(++index | uint32_t{1} << (kBits - 1))];
    }
  }
}

void SobolPoints::Normals(uint64_t first, size_t count, Columns& points) const {
  Uniforms(first, count, points);
  const std::span all(points.data(), points.count() * count);
  NormalQuantileEach(all, all);
}

}  // namespace kerneltd
