#include "core/markov/lattice/nodes/feature_axis.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/markov/lattice/nodes/control_grid.h"
#include "core/markov/lattice/nodes/grid.h"
#include "core/markov/lattice/nodes/mesh.h"
#include "core/sampling/random_stream.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

constexpr size_t kBatchRows = 4096;
constexpr size_t kMostExactValues = 1 << 22;
// A cell this much narrower than one nearby lies between twins.
constexpr double kTwinRatio = 1e-6;
// The share of a sampled axis's nodes that are spread evenly, since a sum has few extreme values.
constexpr double kEvenShare = 0.25;
// At the first level: the cells of a feature that only controls move, and the values of the
// controls to try at each node if the state moves it too.
constexpr size_t kControlCells = 16;
constexpr double kControlPoints = 8;
// A feature of whole numbers that has no more gets them all, even if some were not seen.
constexpr double kMostFilledValues = 1 << 14;

// The values that a feature takes at the nodes.
class Image {
 public:
  // Past `most` distinct values, it keeps an even sample of them.
  explicit Image(size_t most) : most_(most) {}

  void Add(double value, bool smooth) {
    hull_ = Hull(hull_, {value, value});
    whole_ &= value == std::floor(value);
    if (sampled() && Scramble(value) > threshold_) return;
    smooth_.try_emplace(value + 0.0, true).first->second &= smooth;
    if (smooth_.size() <= most_) return;
    threshold_ /= 2;
    absl::erase_if(smooth_, [&](const auto& entry) { return Scramble(entry.first) > threshold_; });
  }

  void Cover(Interval range) { hull_ = Hull(hull_, range); }

  Interval hull() const { return hull_; }
  bool sampled() const { return threshold_ != ~uint64_t{0}; }
  bool whole() const { return whole_; }

  TentAxis ToAxis() const {
    if (hull_.width() < 0) return StraightAxis({0});
    std::vector<std::pair<double, bool>> values(smooth_.begin(), smooth_.end());
    values.insert(values.end(), {{hull_.low, false}, {hull_.high, false}});
    std::ranges::sort(values);
    TentAxis axis;
    for (const auto& [value, smooth] : values) {
      if (axis.size() == 0 || value - axis.nodes.back() > 4e-15 * std::abs(value)) {
        axis.nodes.push_back(value);
        axis.joints.push_back(Joint::kSmooth);
      }
      if (!smooth) axis.joints.back() = Joint::kKink;
    }
    return axis;
  }

 private:
  static uint64_t Scramble(double value) {
    return RandomStream(0).Bits(std::bit_cast<uint64_t>(value));
  }

  size_t most_;
  uint64_t threshold_ = ~uint64_t{0};
  absl::flat_hash_map<double, bool> smooth_;
  Interval hull_{kInfinity, -kInfinity};
  bool whole_ = true;
};

void MarkTwins(TentAxis& axis) {
  const std::vector<double>& nodes = axis.nodes;
  for (size_t cell = 0; cell + 1 < axis.size(); ++cell) {
    const double nearby =
        nodes[std::min(cell + 3, axis.size() - 1)] - nodes[cell < 2 ? 0 : cell - 2];
    if (nodes[cell + 1] - nodes[cell] >= kTwinRatio * nearby) continue;
    axis.joints[cell] = Joint::kJump;
    axis.joints[cell + 1] = Joint::kKink;
  }
}

// About `cells` cells, as dense as the nodes of `image` are.
TentAxis Thinned(const TentAxis& image, double cells, bool whole) {
  const double length = image.nodes.back() - image.nodes.front();
  const double count = image.size() - 1.0 - std::ranges::count(image.joints, Joint::kJump);
  Density density{image.nodes, {0}};
  for (size_t cell = 0; cell + 1 < image.size(); ++cell) {
    const double own = image.joints[cell] == Joint::kJump ? 0 : 1 / count;
    const double even = (image.nodes[cell + 1] - image.nodes[cell]) / length;
    density.counts.push_back(density.total() + cells * std::lerp(own, even, kEvenShare));
  }
  return Fill(StraightAxis({image.nodes.front(), image.nodes.back()}), density, 1, whole);
}

// The values of the formulas' inputs to combine, but for the controls.
TentCentres Settings(const Analysis& analysis, const Reads& reads,
                     std::span<const VariableAxis> variables) {
  const Formulas& formulas = analysis.formulas;
  TentCentres settings{std::vector(formulas.inputs().size(), StraightAxis({0}))};
  for (size_t variable = 0; variable < variables.size(); ++variable) {
    if (Has(reads.variables, variable)) settings.axes[variable] = variables[variable].axis();
  }
  const std::vector<size_t>& going_on = analysis.programs().going_on;
  if (reads.action && !going_on.empty()) {
    settings.axes[formulas.index_input()] = StraightAxis({going_on.begin(), going_on.end()});
  }
  if (reads.step)
    settings.axes[formulas.step_input()] =
        StraightAxis(WholeNumbers({0, formulas.step_count() - 1.0}));
  return settings;
}

// Visits every combination of the nodes and the choices that `outputs` read. They are the feature
// and, if only the pairs that go on count, that condition. `followed` is the variable whose kinks
// and jumps the feature inherits, if there is one.
absl::Status Collect(const Analysis& analysis, std::span<const NodeId> outputs,
                     std::span<const VariableAxis> variables, std::optional<size_t> followed,
                     ControlGrid& grid, Meter& meter, Image& image) {
  const Formulas& formulas = analysis.formulas;
  const TentCentres settings = Settings(analysis, ReadsWithBounds(formulas, outputs), variables);
  const Program program(formulas.graph(), outputs, formulas.inputs());
  const size_t stride = followed ? settings.Stride(*followed) : 1;
  const Batches batches{settings.size(), static_cast<size_t>(std::ceil(kBatchRows / grid.size()))};
  for (size_t batch = 0; batch < batches.parts(); ++batch) {
    Columns inputs = NodesOf(settings, batches.first(batch), batches.size_of(batch));
    for (size_t row = 0; row < inputs.rows(); ++row) {
      SetAction(formulas, static_cast<size_t>(inputs[formulas.index_input()][row]), row, inputs);
    }
    const Columns values = program.Run(grid.Spread(std::move(inputs)));
    KTD_RETURN_IF_ERROR(meter.Spend(values.rows() * (15.0 + program.size() / 2.0)));
    for (size_t row = 0; row < values.rows(); ++row) {
      if (!std::isfinite(values[0][row]) || (outputs.size() > 1 && values[1][row] == 0)) continue;
      const TentAxis* axis = followed ? &settings.axes[*followed] : nullptr;
      image.Add(values[0][row],
                !axis || axis->IsSmoothAt((batches.first(batch) + row) / stride % axis->size()));
    }
  }
  return absl::OkStatus();
}

// Makes the axis of one feature. What the members refer to must outlive this.
struct AxisMaker {
  bool continuous() const {
    return (analysis.formulas.graph()[feature].tags & kContinuousStateTag) != 0;
  }

  // Where a choice is not allowed its feature may be nonsense, which must not be interpolated.
  std::vector<NodeId> Outputs(bool interpolated) const {
    const Formulas& formulas = analysis.formulas;
    const auto limits_controls = [&](const MarkovPrograms::Action& action) {
      return (formulas.ReadsOf(action.allowed_when.node).controls & reads.controls) != 0;
    };
    const bool limited = (reads.action && interpolated) ||
                         std::ranges::any_of(analysis.programs().actions, limits_controls);
    if (!limited || formulas.ReadsOf(formulas.goes_on()).step) return {feature};
    return {feature, formulas.goes_on()};
  }

  // The image's own values if there are at most `most`, and otherwise about `cells` cells.
  TentAxis Fit(const Image& image, size_t most, double cells) const {
    TentAxis axis = image.ToAxis();
    MarkTwins(axis);
    if (axis.size() <= most) return axis;
    axis = Thinned(axis, cells, image.whole() && !(continuous() && reads.controls != 0));
    return narrower ? Splice(*narrower, axis) : axis;
  }

  // For a feature that reads no interpolated variable.
  absl::StatusOr<TentAxis> OfTables() const {
    const std::vector<NodeId> outputs = Outputs(false);
    const size_t cells = kControlCells << control_level;
    ControlGrid grid(analysis.formulas, ReadsWithBounds(analysis.formulas, outputs).controls,
                     4.0 * cells);
    Image image(continuous() && reads.controls != 0 ? 32 * cells : kMostExactValues);
    KTD_RETURN_IF_ERROR(Collect(analysis, outputs, variables, std::nullopt, grid, meter, image));
    if (grid.complete()) {
      if (image.sampled()) return absl::ResourceExhaustedError("a formula takes too many values");
      return StraightAxis(image.ToAxis().nodes);
    }
    if (!continuous() && image.whole() &&
        Interval{0, kMostFilledValues}.Contains(image.hull().width())) {
      return StraightAxis(WholeNumbers(image.hull()));
    }
    return Fit(image, cells, cells);
  }

  absl::StatusOr<TentAxis> OfInterpolated(std::span<const size_t> interpolated) const {
    size_t nodes = 0;
    size_t most = 4;
    for (size_t variable : interpolated) {
      const VariableAxis& own = variables[variable];
      nodes += own.axis().size();
      // Moves on a closed axis lead to its own nodes, or to more like them past its ends.
      most += own.axis().size() * (own.closed() ? 3 : 1);
    }
    const std::vector<NodeId> outputs = Outputs(true);
    const uint64_t controls = ReadsWithBounds(analysis.formulas, outputs).controls;
    const bool follows = interpolated.size() == 1 && controls == 0;
    ControlGrid grid(analysis.formulas, controls, kControlPoints);
    Image image(32 * most);
    KTD_RETURN_IF_ERROR(Collect(analysis, outputs, variables,
                                follows ? std::optional(interpolated[0]) : std::nullopt, grid,
                                meter, image));
    if (!grid.complete() && control_level > 0) {
      // Only the ends move with the level, so that it is not blamed for what moving nodes does.
      ControlGrid finer(analysis.formulas, controls, std::ldexp(kControlPoints, control_level));
      Image ends(1);
      KTD_RETURN_IF_ERROR(Collect(analysis, outputs, variables, std::nullopt, finer, meter, ends));
      image.Cover(ends.hull());
    }
    return Fit(image, most, 1.5 * nodes);
  }

  const Analysis& analysis;
  NodeId feature;
  std::span<const VariableAxis> variables;
  int control_level;
  const TentAxis* narrower;
  Meter& meter;
  // A continuous control takes as many values as its bounds do.
  Reads reads = continuous() ? ReadsWithBounds(analysis.formulas, {&feature, 1})
                             : analysis.formulas.ReadsOf(feature);
};

}  // namespace

absl::StatusOr<TentAxis> FeatureAxis(const Analysis& analysis, NodeId feature,
                                     std::span<const VariableAxis> variables, int control_level,
                                     const TentAxis* narrower, Meter& meter) {
  const AxisMaker maker{analysis, feature, variables, control_level, narrower, meter};
  std::vector<size_t> interpolated;
  for (size_t variable = 0; variable < variables.size(); ++variable) {
    if (feature == analysis.formulas.inputs()[variable]) return variables[variable].axis();
    if (Has(maker.reads.variables, variable) && !variables[variable].exact())
      interpolated.push_back(variable);
  }
  return interpolated.empty() ? maker.OfTables() : maker.OfInterpolated(interpolated);
}

}  // namespace kerneltd::lattice
