#include "core/markov/lattice/nodes/state_axis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "core/markov/lattice/analysis/input_sample.h"
#include "core/markov/lattice/nodes/fixed_points.h"
#include "core/markov/lattice/nodes/grid.h"
#include "core/support/sort_unique.h"

namespace kerneltd::lattice {
namespace {

// By the number of interpolated variables: cells across the box at first, and fixed points.
constexpr std::array<double, 3> kFirstCells = {24, 10, 6};
constexpr std::array<size_t, 3> kMostFixedPoints = {1024, 256, 24};
// The narrowest cell, as a share of the box. A steep end would otherwise draw nodes for ever.
constexpr double kNarrowest = 1e-9;
// Outside the box, payoffs that grow by e to this power get the nodes of a whole box.
constexpr double kGrowthPerBox = 8;
// A cubic in a proportional variable is poor unless neighbours are within a small ratio.
constexpr double kLogarithmsPerBox = 4;
// Limits on the settings to try, and on the values found, in listing where a variable can go.
constexpr double kMostSettings = 1 << 16;
constexpr size_t kMostListedValues = 2048;

// Cells by the scale's coordinate, and more where payoffs grow faster than a cubic can follow.
Density EvenDensity(const Analysis& analysis, size_t variable, Interval range, double cells) {
  constexpr size_t kSettings = 4;
  const Scale& scale = analysis.scales[variable];
  const double length = scale.Coordinate(range.high) - scale.Coordinate(range.low);
  Density density{scale.Spread(range, static_cast<int>(96 * length) + 1), {0}};
  const std::vector<double>& points = density.points;
  const Columns settings = SampleInputs(analysis.formulas, analysis.spec().box(), {kSettings});
  Columns inputs(settings.count(), kSettings * points.size());
  for (size_t row = 0; row < inputs.rows(); ++row) {
    for (size_t i = 0; i < inputs.count(); ++i) inputs[i][row] = settings[i][row % kSettings];
    inputs[variable][row] = points[row / kSettings];
  }
  SampleControls(analysis.formulas, 0, inputs, kSettings);
  const Columns payoffs = analysis.formulas.Evaluate(analysis.formulas.payoffs(), inputs);
  std::vector<double> sizes(points.size());
  for (size_t i = 0; i < payoffs.all().size(); ++i) {
    const double size = std::abs(payoffs.all()[i]);
    if (std::isfinite(size)) sizes[i % inputs.rows() / kSettings] += size;
  }
  double usual = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    if (scale.Nearness(points[i]) == 1) usual = std::max(usual, sizes[i]);
  }
  for (size_t i = 1; i < points.size(); ++i) {
    const double growth = std::log(std::max(sizes[i], usual) / std::max(sizes[i - 1], usual));
    double step = scale.Coordinate(points[i]) - scale.Coordinate(points[i - 1]);
    if (std::isinf(scale.Widths(0)))
      step = std::max(step, std::log(points[i] / points[i - 1]) / kLogarithmsPerBox);
    const bool grows = std::isfinite(growth) && sizes[i] > 0 && sizes[i - 1] > 0;
    density.counts.push_back(density.total() +
                             cells * std::max(step, grows ? std::abs(growth) / kGrowthPerBox : 0));
  }
  return density;
}

// The values that a variable's `next` can take, if it reads nothing continuous and they are few.
std::optional<std::vector<double>> ListNextValues(const Analysis& analysis, size_t variable,
                                                  const Box& range) {
  const Formulas& formulas = analysis.formulas;
  const NodeId next = formulas.next()[variable];
  if ((formulas.graph()[next].tags & (kContinuousStateTag | kContinuousNoiseTag | kControlTag)) !=
      0) {
    return std::nullopt;
  }
  const Reads reads = formulas.ReadsOf(next);
  // Each input's values. One that is not read has only one.
  std::vector<std::vector<double>> values(formulas.inputs().size(), {0});
  const auto whole = [](Interval own) {
    return WholeNumbers({own.low, std::min(own.high, own.low + kMostSettings)});
  };
  for (size_t other = 0; other < range.size(); ++other) {
    if (Has(reads.variables, other)) values[other] = whole(range[other]);
  }
  for (size_t draw = 0; draw < formulas.draw_count(); ++draw) {
    if (!Has(reads.draws, draw)) continue;
    values[formulas.draw_input(draw)] =
        analysis.programs().noise[draw].Between(analysis.reaches[draw]).values;
  }
  if (reads.step) values[formulas.step_input()] = whole({0, formulas.step_count() - 1.0});
  if (reads.action) values[formulas.action_input()] = ActionValues(analysis.programs());
  TentCentres settings;
  double count = 1;
  for (std::vector<double>& own : values) {
    count *= settings.axes.emplace_back(StraightAxis(std::move(own))).size();
  }
  if (count > kMostSettings) return std::nullopt;
  const Columns image = formulas.Evaluate({&next, 1}, NodesOf(settings, 0, settings.size()));
  std::vector<double> listed(image[0].begin(), image[0].end());
  std::erase_if(listed, [&](double value) { return !std::isfinite(value); });
  for (double& value : listed) value = std::clamp(value, range[variable].low, range[variable].high);
  SortUnique(listed);
  if (listed.empty() || listed.size() > kMostListedValues) return std::nullopt;
  return listed;
}

// Queries may ask between the listed values, and then need what this variable's features are there.
bool HasInterpolatedFeatures(const Analysis& analysis, size_t variable) {
  const auto reads = [&](std::span<const NodeId> nodes) {
    return Has(analysis.formulas.ReadsOf(nodes).variables, variable);
  };
  return reads({std::array{analysis.formulas.drawn_reward()}}) ||
         std::ranges::any_of(analysis.parts.blocks,
                             [&](const Block& block) { return block.noisy && reads(block.next); });
}

TentAxis FrameOf(std::span<const FixedPoint> points, Interval range, const Scale& scale,
                 bool whole) {
  std::map<double, Joint> nodes;
  const auto add = [&](double node, Joint joint) {
    if (range.Contains(node)) nodes[node] = std::max(nodes[node], joint);
  };
  for (auto [at, joint] : points) {
    const double gap = kTwinGap * scale.SizeAt(at);
    for (double end : {range.low, range.high}) at = std::abs(at - end) < 4 * gap ? end : at;
    if (whole) {
      const bool jumps = joint == Joint::kJump;
      for (double node : {jumps ? std::ceil(at - 1) : std::floor(at), std::round(at),
                          jumps ? std::floor(at + 1) : std::ceil(at)}) {
        add(node, std::min(joint, Joint::kKink));
      }
      continue;
    }
    add(at, joint);
    if (joint != Joint::kJump) continue;
    add(at - gap, Joint::kJump);
    add(at + gap, Joint::kKink);
  }
  add(range.low, Joint::kKink);
  nodes[range.high] = Joint::kKink;
  TentAxis frame;
  for (const auto& [node, joint] : nodes) {
    frame.nodes.push_back(node);
    frame.joints.push_back(joint);
  }
  return frame;
}

size_t StretchCount(const TentAxis& frame) {
  return frame.size() - 1 - std::ranges::count(frame.joints, Joint::kJump);
}

// Stretches that are cut alike must be of about one size.
bool IsRegular(const TentAxis& frame, const Scale& scale) {
  double widest = 0;
  for (size_t node = 1; node < frame.size(); ++node) {
    widest =
        std::max(widest, scale.Widths(frame.nodes[node]) - scale.Widths(frame.nodes[node - 1]));
  }
  const double length = scale.Widths(frame.nodes.back()) - scale.Widths(frame.nodes.front());
  return widest * StretchCount(frame) < 4 * length;
}

std::vector<double> SharesBy(const Density& density, size_t parts) {
  std::vector<double> shares;
  for (size_t part = 0; part <= parts; ++part) {
    shares.push_back(density.PointAt(density.total() * part / parts));
  }
  return shares;
}

const Density& EvenShares() {
  static const auto* const density = new Density{{0, 1}, {0, 1}};
  return *density;
}

}  // namespace

VariableAxis VariableAxis::Table(Interval range) {
  VariableAxis table;
  table.axis_ = StraightAxis(WholeNumbers(range));
  table.exact_ = true;
  return table;
}

VariableAxis VariableAxis::Coarsest(const Analysis& analysis, size_t variable, const Box& range,
                                    size_t dimensions) {
  if (range[variable].width() == 0) return Table(range[variable]);
  VariableAxis made;
  const std::optional<std::vector<double>> listed = ListNextValues(analysis, variable, range);
  if (listed && !HasInterpolatedFeatures(analysis, variable)) {
    made.axis_ = StraightAxis(*listed);
    made.exact_ = true;
    return made;
  }
  const size_t crowding = std::clamp<size_t>(dimensions, 1, kFirstCells.size()) - 1;
  const Scale& scale = analysis.scales[variable];
  FixedPoints fixed = FindFixedPoints(analysis, variable, range, kMostFixedPoints[crowding]);
  if (listed && listed->size() <= kMostFixedPoints[crowding]) {
    for (double value : *listed) fixed.points.push_back({value, Joint::kKink});
  }
  made.complete_ = fixed.complete;
  made.whole_ = analysis.spec().state[variable].integer;
  if (!made.whole_) {
    made.narrowest_ = kNarrowest * std::min(scale.AtWidths(1) - scale.AtWidths(0),
                                            scale.SizeAt(range[variable].low));
  }
  made.frame_ = FrameOf(fixed.points, range[variable], scale, made.whole_);
  made.even_ = EvenDensity(analysis, variable, range[variable], kFirstCells[crowding]);
  if (fixed.closed && !made.whole_ && IsRegular(made.frame_, scale)) {
    const auto cells = static_cast<size_t>(kFirstCells[crowding]);
    made.shares_ = SharesBy(EvenShares(), std::max<size_t>(cells / StretchCount(made.frame_), 1));
    made.axis_ = FillAlike(made.frame_, made.shares_);
  } else {
    made.axis_ = Fill(made.frame_, made.even_, made.LeastParts(), made.whole_);
  }
  return made;
}

// However narrow a stretch is, it must get finer at each level, or its error would not show.
size_t VariableAxis::LeastParts() const {
  constexpr size_t kFewStretches = 8;
  return level_ + (StretchCount(frame_) <= kFewStretches ? 3 : 1);
}

VariableAxis VariableAxis::Finer(std::span<const double> errors) const {
  const Interval range{axis_.nodes.front(), axis_.nodes.back()};
  const double cells = 2.0 * StretchCount(axis_);
  if (whole_ && 2 * cells > range.width()) return Table(range);
  VariableAxis finer = *this;
  ++finer.level_;
  if (!closed()) {
    finer.axis_ = Fill(frame_, Adapted(axis_.nodes, even_, errors, cells, narrowest_),
                       finer.LeastParts(), whole_);
    return finer;
  }
  std::vector<double> pooled(shares_.size() - 1);
  for (size_t cell = 0, part = 0; cell < errors.size(); ++cell) {
    if (!axis_.IsSmoothAt(cell)) part = 0;
    if (part < pooled.size()) pooled[part++] += errors[cell];
  }
  finer.shares_ =
      SharesBy(Adapted(shares_, EvenShares(), pooled, 1, kNarrowest), 2 * pooled.size());
  finer.axis_ = FillAlike(frame_, finer.shares_);
  return finer;
}

VariableAxis VariableAxis::Around(const VariableAxis& narrower) const {
  VariableAxis wider = *this;
  if (!exact_ && !closed()) wider.axis_ = Splice(narrower.axis_, axis_);
  return wider;
}

}  // namespace kerneltd::lattice
