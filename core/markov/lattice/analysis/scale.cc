#include "core/markov/lattice/analysis/scale.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/markov/lattice/analysis/input_sample.h"

namespace kerneltd::lattice {
namespace {

// Cells are this much wider, and one, for each width of the box that they are outside it.
constexpr double kStretch = 4;
constexpr size_t kSampleSize = 64;

// Whether a control at its bound leads to zero, and zero has a value. Eating all of a cake does
// under a square root, but not under a logarithm.
bool MayRunOut(const Formulas& formulas, size_t variable) {
  Columns inputs = SampleInputs(formulas, formulas.spec().box(), {kSampleSize, 0.5});
  const Columns step =
      formulas.Evaluate(std::array{formulas.next()[variable], formulas.goes_on()}, inputs);
  std::ranges::fill(inputs[variable], 0);
  SampleControls(formulas, 0, inputs);
  const Columns at_zero = formulas.Evaluate(
      std::array{formulas.programs().terminal_when.node, formulas.goes_on()}, inputs);
  const auto holds = [](double condition) { return std::abs(condition) > 0; };
  for (size_t row = 0; row < kSampleSize; ++row) {
    if (step[0][row] <= 0 && holds(step[1][row])) return std::ranges::any_of(at_zero.all(), holds);
  }
  return false;
}

// Whether a positive variable stays near zero once it is there.
bool IsProportional(const Formulas& formulas, size_t variable, Columns inputs) {
  const StateVariable& spec = formulas.spec().state[variable];
  if (spec.integer || spec.box.low <= 0) return false;
  if (formulas.control_count() > 0 && MayRunOut(formulas, variable)) return false;
  std::ranges::fill(inputs[variable], 1e-30 * spec.box.low);
  SampleControls(formulas, 0, inputs);
  const Columns next = formulas.Evaluate({&formulas.next()[variable], 1}, inputs);
  return std::ranges::all_of(
      next[0], [&](double value) { return value > 0 && value < 1e-3 * spec.box.low; });
}

}  // namespace

Scale::Scale(Interval box, bool proportional, double least_width)
    : proportional_(proportional), start_(proportional ? std::log(box.low) : box.low) {
  const double own = (proportional ? std::log(box.high) : box.high) - start_;
  width_ = std::max(own, least_width) > 0 ? std::max(own, least_width) : 1;
  box_ = {0, Widths(box.high)};
}

double Scale::Widths(double value) const {
  return ((proportional_ ? std::log(std::max(value, 0.0)) : value) - start_) / width_;
}

double Scale::AtWidths(double widths) const {
  const double value = start_ + widths * width_;
  return proportional_ ? std::exp(value) : value;
}

double Scale::Coordinate(double value) const {
  const double widths = Widths(value);
  const double inside = std::clamp(widths, box_.low, box_.high);
  return inside +
         std::copysign(std::log1p(kStretch * std::abs(widths - inside)), widths) / kStretch;
}

double Scale::AtCoordinate(double coordinate) const {
  const double inside = std::clamp(coordinate, box_.low, box_.high);
  const double outside = std::expm1(kStretch * std::abs(coordinate - inside)) / kStretch;
  return AtWidths(inside + std::copysign(outside, coordinate));
}

std::vector<double> Scale::Spread(Interval range, int count) const {
  const double low = Coordinate(range.low);
  const double high = Coordinate(range.high);
  std::vector<double> values = {range.low};
  for (int i = 1; i < count; ++i) {
    const double value = AtCoordinate(low + (high - low) * i / count);
    if (value > values.back() && value < range.high) values.push_back(value);
  }
  if (range.high > range.low) values.push_back(range.high);
  return values;
}

double Scale::Nearness(double value) const {
  const double widths = Widths(value);
  return 1 / (1 + kStretch * std::abs(widths - std::clamp(widths, box_.low, box_.high)));
}

double Scale::SizeAt(double value) const {
  return proportional_ ? value : std::max(std::abs(value), width_);
}

std::vector<Scale> ChooseScales(const Formulas& formulas) {
  const Columns inputs = SampleInputs(formulas, formulas.spec().box(), {.count = kSampleSize});
  const Columns next = formulas.Evaluate(formulas.next(), inputs);
  std::vector<Scale> scales;
  for (size_t variable = 0; variable < formulas.variable_count(); ++variable) {
    const bool proportional = IsProportional(formulas, variable, inputs);
    // A box that is narrower than a step says little about the sizes that matter.
    std::vector<double> steps;
    for (size_t row = 0; row < kSampleSize; ++row) {
      const double from = inputs[variable][row];
      const double to = next[variable][row];
      const double step = std::abs(proportional ? std::log(to / from) : to - from);
      if (step > 0 && step < kInfinity) steps.push_back(step);
    }
    std::ranges::sort(steps);
    scales.emplace_back(formulas.spec().state[variable].box, proportional,
                        steps.empty() ? 0 : steps[steps.size() / 2]);
  }
  return scales;
}

}  // namespace kerneltd::lattice
