#include "core/markov/lattice/analysis/input_sample.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/linalg/column_math.h"
#include "core/sampling/random_stream.h"

namespace kerneltd::lattice {
namespace {

void Spread(Interval range, bool whole, double at_ends, std::span<double> uniforms) {
  // Each whole number stands for the unit interval around it.
  const double margin = whole ? 0.5 : 0;
  for (double& value : uniforms) {
    const double share = (value - at_ends / 2) / (1 - at_ends);
    value = range.low - margin + share * (range.width() + 2 * margin);
    value = std::clamp(whole ? std::round(value) : value, range.low, range.high) + 0.0;
  }
}

}  // namespace

Columns SampleInputs(const Formulas& formulas, const Box& box, const SamplePlan& plan) {
  Columns inputs(formulas.inputs().size(), plan.count);
  RandomStream(0).Uniforms(0, inputs);
  for (size_t variable = 0; variable < box.size(); ++variable) {
    Spread(box[variable], formulas.spec().state[variable].integer, plan.at_ends, inputs[variable]);
  }
  for (size_t draw = 0; draw < formulas.draw_count(); ++draw) {
    const std::span<double> values = inputs[formulas.draw_input(draw)];
    if (plan.scores.empty()) {
      NormalQuantileEach(values, values);
      for (double& value : values) value *= plan.deviation;
    } else {
      Spread(plan.scores[draw], false, plan.at_ends, values);
    }
    formulas.programs().noise[draw].FromNormals(values, values);
  }
  Spread({0, formulas.step_count() - 1.0}, true, plan.at_ends, inputs[formulas.step_input()]);
  for (size_t row = 0; row < plan.count; ++row) {
    SetAction(formulas, row % formulas.programs().actions.size(), row, inputs);
  }
  SampleControls(formulas, plan.at_ends, inputs);
  return inputs;
}

void SampleControls(const Formulas& formulas, double at_ends, Columns& inputs, size_t period) {
  Columns uniforms(formulas.control_count(), std::min(inputs.rows(), period));
  RandomStream(1).Uniforms(0, uniforms);
  for (size_t control = 0; control < formulas.control_count(); ++control) {
    const auto [low, high] = formulas.programs().controls[control];
    const Columns bounds = formulas.Evaluate(std::array{low, high}, inputs);
    for (size_t row = 0; row < inputs.rows(); ++row) {
      const Interval range{bounds[0][row], std::max(bounds[0][row], bounds[1][row])};
      const std::span<double> own = inputs[formulas.control_input(control)].subspan(row, 1);
      own[0] = uniforms[control][row % period];
      Spread(range, formulas.spec().controls[control].integer, at_ends, own);
    }
  }
}

void DrawStep(const Formulas& formulas, int step, double deviation, Columns& inputs) {
  Columns normals(formulas.draw_count(), inputs.rows());
  RandomStream(step).Normals(0, normals);
  for (double& normal : normals.all()) normal *= deviation;
  for (size_t draw = 0; draw < normals.count(); ++draw) {
    formulas.programs().noise[draw].FromNormals(normals[draw], inputs[formulas.draw_input(draw)]);
  }
  std::ranges::fill(inputs[formulas.step_input()], step);
}

void SetAction(const Formulas& formulas, size_t action, size_t row, Columns& inputs) {
  inputs[formulas.action_input()][row] = formulas.programs().actions[action].value;
  inputs[formulas.index_input()][row] = action;
}

Columns Along(const Columns& settings, size_t input, const RowPoints& points) {
  Columns inputs(settings.count(), points.size());
  for (size_t i = 0; i < inputs.count(); ++i) {
    std::ranges::transform(points, inputs[i].begin(), [&](const RowPoint& point) {
      return i == input ? point.at : settings[i][point.row];
    });
  }
  return inputs;
}

std::vector<double> FirstAlong(const Program& program, const Columns& settings, size_t input,
                               const RowPoints& points) {
  const Columns values = program.Run(Along(settings, input, points));
  return {values[0].begin(), values[0].end()};
}

}  // namespace kerneltd::lattice
