#include "core/recorded/learners/step_slope.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "core/linalg/column_products.h"
#include "core/linalg/standardisation.h"
#include "core/linalg/symmetric_matrix.h"
#include "core/mdp/lookahead.h"

namespace kerneltd {
namespace {

constexpr size_t kMostRows = 1 << 14;
// In rows, on the standardised Gram matrix: it shrinks a slope that few rows support.
constexpr double kRidge = 1;

}  // namespace

Metric StepSlope(const Record& record, const RecordedRows& rows, std::span<const uint32_t> listed) {
  const size_t size = rows.states.count();
  Metric slope{std::vector<double>(size * size), std::vector<double>(size)};
  std::vector<size_t> sample;
  const size_t stride = listed.size() / kMostRows + 1;
  for (size_t i = 0; i < listed.size(); i += stride) {
    if (!rows.terminal[listed[i]]) sample.push_back(listed[i]);
  }
  if (sample.empty()) return slope;
  Columns states;
  Columns next_states(size, sample.size());
  SelectRows(rows.states, sample, states);
  for (size_t axis = 0; axis < size; ++axis) {
    for (size_t i = 0; i < sample.size(); ++i) {
      next_states[axis][i] = states[axis][i] + record.Change(rows, axis, sample[i]);
    }
  }
  const Standardisation standardisation = Standardisation::Of(states);
  states = standardisation.Apply(states);
  Columns gram;
  Columns sides;
  InnerProducts(states, states, gram);
  InnerProducts(states, next_states, sides);
  for (size_t i = 0; i < size; ++i) gram[i][i] += kRidge;
  CholeskySolve(CholeskyFactor(std::move(gram)).value(), sides);
  for (size_t next = 0; next < size; ++next) {
    for (size_t i = 0; i < size; ++i) {
      slope.matrix[next * size + i] = sides[next][i] * standardisation.inverse_scales[i];
    }
  }
  return slope;
}

}  // namespace kerneltd
