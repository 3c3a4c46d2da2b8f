#include "core/markov/lattice/nodes/fixed_points.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <variant>

#include "core/formula/fine_structure.h"
#include "core/formula/switches.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/markov/lattice/nodes/control_grid.h"
#include "core/support/sort_unique.h"

namespace kerneltd::lattice {
namespace {

constexpr int kScanCells = 64;
// Each of up to half as many actions comes twice.
constexpr size_t kSettings = 64;
// Points that are nearer than this share of their size are one.
constexpr double kSamePoint = 100 * kTwinGap;
// A jump that is discounted to less needs no node.
constexpr double kFaintest = 1e-7;
// Once the noise has spread a feature over this share of the box, any lattice shows it.
constexpr double kVisibleSpread = 1.0 / 64;
// Fewer stretches are better served by nodes that each places for itself.
constexpr size_t kFewestClosedPoints = 8;

// Searches along one variable, with the other inputs at random settings. A point that has to do
// with the other continuous inputs differs in each, so only those found twice are kept.
class Scanner {
 public:
  Scanner(const Analysis& analysis, size_t variable, const Box& range, size_t most)
      : analysis_(analysis),
        formulas_(analysis.formulas),
        scale_(analysis.scales[variable]),
        variable_(variable),
        range_(range[variable]),
        most_(most),
        settings_(SampleInputs(formulas_, range, {.count = kSettings, .deviation = 1.5})) {
    for (double at : scale_.Spread(range_, kScanCells)) scan_.push_back({0, at});
  }

  FixedPoints Switches() {
    ExpressionGraph graph = formulas_.graph();
    std::vector<NodeId> outputs = formulas_.payoffs();
    outputs.insert(outputs.end(), formulas_.next().begin(), formulas_.next().end());
    outputs.push_back(analysis_.programs().terminal_when.node);
    for (const auto& action : analysis_.programs().actions) outputs.push_back(action.allowed.node);
    FixedPoints found;
    const auto add = [&](NodeId node, NodeId argument, const Levels& levels, Joint joint) {
      const Program program(graph, {&argument, 1}, formulas_.inputs());
      const std::optional<std::vector<double>> points = Search(program, RowsFor(node), levels);
      const bool fit = points && Add(*points, joint, found.points);
      found.complete &= fit || joint != Joint::kJump;
      if (!fit) return;
      RowPoints crossings;
      for (double at : *points) crossings.push_back({0, at});
      AddBothSides(crossings, kTwinGap * scale_.SizeAt(LargestOf(*points)), scan_);
    };
    for (const Switch& own : FindSwitches(outputs, formulas_.inputs()[variable_], graph).list) {
      add(own.node, own.argument, own.levels, own.jumps ? Joint::kJump : Joint::kKink);
    }
    const double zero = 0;
    for (NodeId centre : Centres(outputs, graph)) add(centre, centre, {{&zero, 1}}, Joint::kSmooth);
    return found;
  }

  // Noise that is continuous blurs a jump or a kink, and any other passes it back.
  void AddEchoes(FixedPoints& found) {
    const NodeId next = formulas_.next()[variable_];
    if (!Has(ReadsWithBounds(formulas_, {&next, 1}).variables, variable_)) return;
    const Program program = WithControlsAtBounds(next);
    const MarkovSpec& spec = analysis_.spec();
    double steps = spec.horizon > 0 ? spec.horizon : kInfinity;
    if (spec.discount < 1) steps = std::min(steps, std::log(kFaintest) / std::log(spec.discount));
    const std::vector<FixedPoint> own = found.points;
    const auto echo = [&](Joint joint, Joint as, double count, std::vector<FixedPoint>& points) {
      std::vector<double> latest;
      for (const FixedPoint& point : own) {
        if (point.joint == joint) latest.push_back(point.at);
      }
      for (int step = 0; step < count && !latest.empty(); ++step) {
        const std::optional<std::vector<double>> earlier = Search(program, RowsFor(next), {latest});
        if (!earlier) return false;
        latest = *earlier;
        std::erase_if(latest, [&](double at) { return Holds(points, at, as); });
        if (!Add(latest, as, points)) return false;
      }
      return true;
    };
    found.closed = echo(Joint::kJump, Joint::kJump, steps, found.points);
    // Refinement copes with kinks, so their echoes are worth nodes only if they are all there.
    std::vector<FixedPoint> with_kinks = found.points;
    found.closed = found.closed && echo(Joint::kKink, Joint::kKink, steps, with_kinks);
    if (found.closed) found.points = with_kinks;
    found.closed &= found.points.size() >= own.size() + kFewestClosedPoints;

    const double spread = SetContinuousDrawsToMedians(program);
    if (spread == 0) return;
    // One echo is always needed. Without it, no step from a coarse lattice may cross an exit, and
    // the values look straight right up to it.
    steps = std::min(steps, std::max(std::floor(std::pow(kVisibleSpread / spread, 2)), 1.0));
    const size_t sharp = found.points.size();
    for (Joint joint : {Joint::kSmooth, Joint::kJump})
      echo(joint, Joint::kSmooth, steps, found.points);
    found.closed &= found.points.size() == sharp;
  }

 private:
  static double LargestOf(const std::vector<double>& points) {
    return points.empty() ? 0 : std::max(-points.front(), points.back());
  }

  // A control that is free to move blurs a jump or a kink, and one at a bound passes it back. From
  // here on, the settings of each control say only which bound.
  Program WithControlsAtBounds(NodeId node) {
    ExpressionGraph graph = formulas_.graph();
    for (size_t control = formulas_.control_count(); control-- > 0;) {
      const NodeId input = formulas_.inputs()[formulas_.control_input(control)];
      const auto [low, high] = analysis_.programs().controls[control];
      const NodeId bound = graph.Make(Operation::kChoose, input, high, low);
      node = graph.Substitute({&node, 1}, [&](NodeId id) {
        return id == input ? std::optional(bound) : std::nullopt;
      })[0];
      for (size_t row = 0; row < kSettings; ++row) {
        settings_[formulas_.control_input(control)][row] =
            row / analysis_.programs().actions.size() >> control & 1;
      }
    }
    return {graph, {&node, 1}, formulas_.inputs()};
  }

  size_t RowsFor(NodeId node) const {
    const Reads reads = formulas_.ReadsOf(node);
    if (reads.variables != Bit(variable_) || reads.draws != 0 || reads.step || reads.controls != 0)
      return kSettings;
    return reads.action ? std::min(2 * analysis_.programs().actions.size(), kSettings) : 1;
  }

  // A narrow peak, ramp or disc is a function of the distance from its centre. So under the
  // function, or in a square under the comparison, is something that is zero there.
  std::vector<NodeId> Centres(std::span<const NodeId> outputs, ExpressionGraph& graph) const {
    std::vector<NodeId> centres;
    std::vector<NodeId> arguments;
    for (const Detail& detail :
         FindFineStructure(outputs, formulas_.inputs()[variable_], graph).details) {
      const auto* bend = std::get_if<Bend>(&detail.shape);
      if (bend && *bend != Bend::kRepeats) arguments.push_back(detail.argument);
      if (graph[detail.node].operation == Operation::kMultiply) centres.push_back(detail.argument);
    }
    for (NodeId id : graph.Below(arguments)) {
      const Operation operation = graph[id].operation;
      if (operation == Operation::kAdd || operation == Operation::kSubtract) centres.push_back(id);
    }
    SortUnique(centres);
    std::erase_if(centres, [&](NodeId id) {
      const Reads reads = formulas_.ReadsOf(id);
      return reads.variables != Bit(variable_) || reads.draws != 0;
    });
    return centres;
  }

  // Returns how far they move the next value, in widths of the box.
  double SetContinuousDrawsToMedians(const Program& next) {
    const Columns before = next.Run(settings_);
    for (size_t draw = 0; draw < formulas_.draw_count(); ++draw) {
      const NoiseLaw& law = analysis_.programs().noise[draw];
      if (!law.continuous()) continue;
      const std::span<double> values = settings_[formulas_.draw_input(draw)];
      std::ranges::fill(values, 0);
      law.FromNormals(values, values);
    }
    const Columns after = next.Run(settings_);
    double spread = 0;
    for (size_t row = 0; row < kSettings; ++row) {
      const double own = std::abs(scale_.Widths(before[0][row]) - scale_.Widths(after[0][row]));
      if (std::isfinite(own)) spread += own / kSettings;
    }
    return spread;
  }

  std::optional<std::vector<double>> Search(const Program& program, size_t rows,
                                            const Levels& levels) const {
    const auto function = [&](const RowPoints& points) {
      return FirstAlong(program, settings_, variable_, points);
    };
    const std::optional<RowPoints> crossings =
        FindCrossings(function, ForEachRow(scan_, rows), levels, 4 * most_ * rows);
    if (!crossings) return std::nullopt;
    RowPoints sorted = *crossings;
    std::ranges::sort(sorted, {}, &RowPoint::at);
    std::vector<double> points;
    for (size_t first = 0, last = 0; first < sorted.size(); first = last) {
      bool twice = rows == 1;
      for (; last < sorted.size() && AreSame(sorted[first].at, sorted[last].at); ++last) {
        twice |= sorted[last].row != sorted[first].row;
      }
      if (twice) points.push_back(Rounded(sorted[(first + last) / 2].at));
    }
    return points;
  }

  bool AreSame(double left, double right) const {
    return std::abs(left - right) <= kSamePoint * scale_.SizeAt(left);
  }

  // A point that is meant to be a round number must compare as one.
  double Rounded(double at) const {
    const double size = scale_.SizeAt(at);
    const double power = std::pow(10, std::clamp(10 - std::ceil(std::log10(size)), 0.0, 22.0));
    const double rounded = std::round(at * power) / power + 0.0;
    const bool near = std::abs(rounded - at) < 2 * kTwinGap * size;
    return std::clamp(near ? rounded : at, range_.low, range_.high);
  }

  template <typename Points>
  auto Find(Points& points, double at) const {
    const double low = at - kSamePoint * scale_.SizeAt(at);
    return std::ranges::lower_bound(points, low, {}, &FixedPoint::at);
  }

  bool Holds(const std::vector<FixedPoint>& points, double at, Joint joint) const {
    const auto point = Find(points, at);
    return point != points.end() && AreSame(at, point->at) && point->joint >= joint;
  }

  // Adds none if there is no room for all.
  bool Add(const std::vector<double>& more, Joint joint, std::vector<FixedPoint>& points) const {
    const auto is_new = [&](double at) { return !Holds(points, at, Joint::kSmooth); };
    if (points.size() + std::ranges::count_if(more, is_new) > most_) return false;
    for (double at : more) {
      const auto point = Find(points, at);
      if (is_new(at)) {
        points.insert(point, {at, joint});
      } else {
        point->joint = std::max(point->joint, joint);
      }
    }
    return true;
  }

  const Analysis& analysis_;
  const Formulas& formulas_;
  const Scale& scale_;
  const size_t variable_;
  const Interval range_;
  const size_t most_;
  Columns settings_;
  RowPoints scan_;
};

}  // namespace

FixedPoints FindSwitchingPoints(const Analysis& analysis, size_t variable, const Box& range,
                                size_t most) {
  return Scanner(analysis, variable, range, most).Switches();
}

FixedPoints FindFixedPoints(const Analysis& analysis, size_t variable, const Box& range,
                            size_t most) {
  Scanner scanner(analysis, variable, range, most);
  FixedPoints found = scanner.Switches();
  if (!found.points.empty()) scanner.AddEchoes(found);
  return found;
}

}  // namespace kerneltd::lattice
