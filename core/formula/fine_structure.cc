#include "core/formula/fine_structure.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/formula/switches.h"

namespace kerneltd {
namespace {

using enum Operation;

// Beyond this, a function that levels off has done so to the last bit.
constexpr double kLevelledOff = 40;
constexpr double kZero[] = {0};

class Finder {
 public:
  Finder(std::span<const NodeId> outputs, NodeId input, ExpressionGraph& graph,
         absl::FunctionRef<bool(NodeId)> unknown)
      : outputs_(outputs),
        graph_(graph),
        unknown_(unknown),
        switches_(FindSwitches(outputs, input, graph, unknown)) {}

  FineStructure Find() {
    FineStructure found;
    for (const Switch& own : switches_.list) {
      found.details.push_back({own.node, own.argument, own.levels, own.jumps});
    }
    std::vector<NodeId> awaited;
    for (NodeId id : graph_.Below(outputs_)) {
      if (!Moves(id)) continue;
      if (!unknown_(id)) {
        AddBends(id, found.details);
      } else if (const Operation own = graph_[id].operation; IsOrdering(own) || BendOf(own)) {
        awaited.push_back(own == kDivide ? graph_[id].operands[1] : id);
      }
    }
    std::vector<NodeId> arguments;
    for (const Detail& detail : found.details) arguments.push_back(detail.argument);
    found.winding = Winds(arguments);
    AddFactors(arguments, found.details);
    // A small disc in two draws is seen in the second only where the first is near its centre.
    AddCentres(awaited, found.details);
    std::ranges::stable_sort(found.details, {}, &Detail::node);
    return found;
  }

 private:
  static std::optional<Bend> BendOf(Operation operation) {
    if (operation == kExp || operation == kTanh || operation == kNormalCdf) return Bend::kLevelsOff;
    if (operation == kSin || operation == kCos || operation == kTan) return Bend::kRepeats;
    if (operation == kDivide || operation == kPower) return Bend::kInverts;
    return std::nullopt;
  }

  // Only arguments are newer than the switches' record, and each of those moves.
  bool Moves(NodeId id) const { return id >= std::ssize(switches_.moved) || switches_.moved[id]; }

  void AddBends(NodeId id, std::vector<Detail>& details) {
    const FormulaNode node = graph_[id];
    const std::optional<Bend> bend = BendOf(node.operation);
    const NodeId argument = node.operands[node.operation == kDivide ? 1 : 0];
    if (bend && Moves(argument)) details.push_back({id, argument, *bend});
    if (node.operation == kPower && Moves(node.operands[1])) {
      const NodeId logarithm = graph_.Make(kLog, argument);
      details.push_back(
          {id, graph_.Make(kMultiply, node.operands[1], logarithm), Bend::kLevelsOff});
    }
  }

  void AddFactors(std::span<const NodeId> arguments, std::vector<Detail>& details) const {
    std::vector<bool> added(graph_.size());
    for (NodeId id : graph_.Below(arguments)) {
      const auto [first, second, third] = graph_[id].operands;
      if (graph_[id].operation != kMultiply || !Moves(first) || !Moves(second)) continue;
      for (NodeId factor : {first, second}) {
        if (!added[factor] && MayVanish(factor)) details.push_back({id, factor, Levels{kZero}});
        added[factor] = true;
      }
    }
  }

  // Whether it can be zero other than where an operand is.
  bool MayVanish(NodeId id) const {
    const auto [first, second, third] = graph_[id].operands;
    if (graph_[id].operation == kMultiply) return !Moves(first) || !Moves(second);
    return graph_[id].operation != kExp;
  }

  void AddCentres(std::span<const NodeId> awaited, std::vector<Detail>& details) const {
    for (NodeId id : graph_.Below(awaited)) {
      const auto [first, second, third] = graph_[id].operands;
      const Operation operation = graph_[id].operation;
      const bool distance = operation == kAbs || (operation == kMultiply && first == second);
      if (distance && Moves(id) && !unknown_(id)) details.push_back({id, first, Bend::kInverts});
    }
  }

  // Each node is a broken line in some `base`: the input, or a curve. Two in one base have a sum
  // that turns only at their switches, and a product that turns once between those.
  bool Winds(std::span<const NodeId> arguments) const {
    std::vector<NodeId> base(graph_.size());
    for (NodeId id : graph_.Below(arguments)) {
      if (!Moves(id)) continue;
      std::vector<NodeId> bases;
      for (NodeId operand : graph_.Operands(id)) {
        if (Moves(operand)) bases.push_back(base[operand]);
      }
      if (std::ranges::adjacent_find(bases, std::not_equal_to()) != bases.end()) return true;
      base[id] = !bases.empty() && IsStraight(graph_[id], bases.size()) ? bases[0] : id;
    }
    return false;
  }

  bool IsStraight(const FormulaNode& node, size_t moving) const {
    if (node.operation == kMultiply) return moving == 1;
    if (node.operation == kDivide) return !Moves(node.operands[1]);
    constexpr Operation kStraight[] = {kNegate, kAbs,    kAdd,    kSubtract, kMod,        kMin,
                                       kMax,    kChoose, kWithin, kWrap,     kInterpolate};
    return std::ranges::count(kStraight, node.operation) > 0;
  }

  std::span<const NodeId> outputs_;
  ExpressionGraph& graph_;
  absl::FunctionRef<bool(NodeId)> unknown_;
  const Switches switches_;
};

// Whether an argument that goes from one value to another moves by more than `step` scales.
bool IsSteep(Bend bend, double from, double to, double step) {
  const double change = std::abs(to - from);
  if (!std::isfinite(change)) return false;
  if (bend == Bend::kInverts) {
    return change > step * std::min(std::abs(from), std::abs(to)) &&
           (from * to <= 0 || std::abs(std::log(to / from)) > step);
  }
  const auto scales = [](double argument) {
    return 2 * std::asinh(std::clamp(argument, -kLevelledOff, kLevelledOff) / 2);
  };
  return change > step && (bend == Bend::kRepeats || std::abs(scales(to) - scales(from)) > step);
}

std::optional<RowPoints> Halve(RowFunction function, Bend bend, RowPoints scan,
                               const Resolution& resolution) {
  struct Cell {
    RowPoint start;
    double end = 0;
    double from = 0;
    double to = 0;
  };
  std::vector<Cell> cells;
  const auto keep_if_steep = [&](const Cell& cell) {
    if (!IsSteep(bend, cell.from, cell.to, resolution.step)) return;
    if (cell.end - cell.start.at > resolution.narrowest) cells.push_back(cell);
  };
  const std::vector<double> values = FollowTurns(function, scan);
  for (size_t i = 1; i < scan.size(); ++i) {
    if (scan[i - 1].row != scan[i].row) continue;
    keep_if_steep({scan[i - 1], scan[i].at, values[i - 1], values[i]});
  }
  RowPoints found;
  while (!cells.empty()) {
    RowPoints middles;
    for (const Cell& cell : cells)
      middles.push_back({cell.start.row, (cell.start.at + cell.end) / 2});
    MergePoints(middles, found);
    if (found.size() > resolution.most_points) return std::nullopt;
    const std::vector<double> there = function(middles);
    const std::vector<Cell> halved = std::exchange(cells, {});
    for (size_t i = 0; i < halved.size(); ++i) {
      keep_if_steep({halved[i].start, middles[i].at, halved[i].from, there[i]});
      keep_if_steep({middles[i], halved[i].end, there[i], halved[i].to});
    }
  }
  return found;
}

}  // namespace

FineStructure FindFineStructure(std::span<const NodeId> outputs, NodeId input,
                                ExpressionGraph& graph, absl::FunctionRef<bool(NodeId)> unknown) {
  return Finder(outputs, input, graph, unknown).Find();
}

std::optional<RowPoints> Resolve(RowFunction function, const Shape& shape, RowPoints scan,
                                 const Resolution& resolution) {
  if (const auto* levels = std::get_if<Levels>(&shape)) {
    return FindCrossings(function, std::move(scan), *levels, resolution.most_points);
  }
  return Halve(function, std::get<Bend>(shape), std::move(scan), resolution);
}

}  // namespace kerneltd
