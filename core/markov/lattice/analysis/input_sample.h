#ifndef CORE_MARKOV_LATTICE_ANALYSIS_INPUT_SAMPLE_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_INPUT_SAMPLE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/formula/level_crossings.h"
#include "core/formula/program.h"
#include "core/markov/lattice/analysis/formulas.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

struct SamplePlan {
  size_t count = 0;
  // The share of each input's values that lie at an end of its range.
  double at_ends = 0;
  // For each draw, a range over which to spread its normal scores evenly. If empty, the scores are
  // normal with this deviation.
  std::span<const Interval> scores;
  double deviation = 1;
};

// Random values of the formulas' inputs, a column for each, with states in `box` and controls
// between their bounds. The actions take turns. The draws behind them are the same on every call.
Columns SampleInputs(const Formulas& formulas, const Box& box, const SamplePlan& plan);

// Draws the controls again, for the other inputs as they now are. Rows that are `period` apart take
// the same places between their bounds.
void SampleControls(const Formulas& formulas, double at_ends, Columns& inputs,
                    size_t period = SIZE_MAX);

// For each point, its row of `settings` with one input moved to it.
Columns Along(const Columns& settings, size_t input, const RowPoints& points);
// The first output of a program there.
std::vector<double> FirstAlong(const Program& program, const Columns& settings, size_t input,
                               const RowPoints& points);

// Moves the inputs to a step, with draws of its own, whose normal scores have this deviation.
void DrawStep(const Formulas& formulas, int step, double deviation, Columns& inputs);

// Gives a row of inputs the action of this index.
void SetAction(const Formulas& formulas, size_t action, size_t row, Columns& inputs);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_INPUT_SAMPLE_H_
