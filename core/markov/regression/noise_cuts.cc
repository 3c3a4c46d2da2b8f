#include "core/markov/regression/noise_cuts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "core/formula/crossings.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/problem/program_inputs.h"
#include "core/markov/problem/value_jumps.h"
#include "core/markov/regression/heavy_tails.h"

namespace kerneltd {
namespace {

// Of one draw. With more, sampling does as well.
constexpr size_t kMaxEdges = 63;
// The comparisons that solving is tried on, since it cannot be interrupted.
constexpr size_t kMaxAttempts = 1024;
// A rounded draw is cut out to this many deviations, beyond which the chance is 4e-11.
constexpr double kRoundedReach = 6.5;
// Each takes up to kMaxEdges solutions, and the cells of more could not be listed anyway.
constexpr size_t kMaxRoundings = 16;
// An outcome this much less likely than the likeliest is rare.
constexpr double kRareRatio = 1e-3;

uint64_t Bit(size_t draw) { return uint64_t{1} << draw; }

std::vector<double> AroundRareOutcomes(const std::vector<double>& probabilities) {
  const double rare = kRareRatio * std::ranges::max(probabilities);
  std::vector<double> edges;
  double below = 0;
  for (size_t i = 1; i < probabilities.size(); ++i) {
    below += probabilities[i - 1];
    if (std::min(probabilities[i - 1], probabilities[i]) < rare) edges.push_back(below);
  }
  return edges.size() <= kMaxEdges ? edges : std::vector<double>();
}

// Shares a step's comparisons out between the draws, by solving each for one of them.
class Comparisons {
 public:
  explicit Comparisons(const MarkovProblem& problem)
      : laws_(problem.programs().noise),
        graph_(problem.programs().graph),
        outputs_(problem.programs().StepNodes()) {
    std::vector<NodeId> watched = NextOrderings(problem.programs(), graph_);
    watched.insert(watched.end(), outputs_.begin(), outputs_.end());
    dependence_ = FindDependence(graph_, problem.spec().state.size());
    for (NodeId output : outputs_) followed_ |= dependence_[output].follows;
    const std::vector<bool> needed = graph_.Needed(watched);
    for (NodeId id = 0; id < std::ssize(needed); ++id) {
      if (needed[id] && dependence_[id].step && Compared(id) != 0) open_.push_back(id);
    }
    SplitExtremes(problem.spec().state.size());
  }

  const ExpressionGraph& graph() const { return graph_; }

  // A threshold may read only earlier draws. So discrete ones come first, and last come those that
  // are compared with the most others, and are good for nothing else.
  std::vector<size_t> DrawsInOrder() const {
    std::vector<int> company(laws_.size(), 1);
    std::vector<size_t> draws(laws_.size());
    std::iota(draws.begin(), draws.end(), 0);
    for (NodeId id : open_) {
      for (size_t draw : draws) {
        if ((Compared(id) & Bit(draw)) == 0) continue;
        company[draw] = std::max(company[draw], std::popcount(dependence_[id].reads));
      }
    }
    std::ranges::stable_sort(draws, {}, [&](size_t draw) {
      return std::tuple(laws_[draw].continuous(), company[draw], (followed_ & Bit(draw)) == 0);
    });
    return draws;
  }

  struct Solved {
    std::set<NodeId> thresholds;
    uint64_t reads = 0;
    // Whether a step sees the draw only through these thresholds.
    bool flat = false;
  };

  // Call it for each draw, in that order.
  Solved SolveFor(size_t draw) {
    const uint64_t bit = Bit(draw);
    placed_ |= bit;
    if (!laws_[draw].continuous()) return {};
    Solved solved{.flat = (followed_ & bit) == 0};
    std::erase_if(open_, [&](NodeId id) {
      if ((Compared(id) & bit) == 0) return false;
      const std::optional<std::vector<NodeId>> crossings = Crossings(id, draw);
      if (!crossings || solved.thresholds.size() + crossings->size() > kMaxEdges) {
        solved.flat = false;
        return false;
      }
      solved.thresholds.insert(crossings->begin(), crossings->end());
      solved.reads |= dependence_[id].reads & ~bit;
      return true;
    });
    return solved;
  }

  bool all_solved() const { return open_.empty() && !unsplit_; }

  // The step's outputs, and the comparisons that no draw has taken.
  std::vector<NodeId> Unsolved() const {
    std::vector<NodeId> nodes = outputs_;
    nodes.insert(nodes.end(), open_.begin(), open_.end());
    return nodes;
  }

 private:
  // The worse of two prices can cross a barrier only where one of them does, and each of those may
  // be solved for a draw of its own.
  void SplitExtremes(size_t state_size) {
    for (const NodeId id : std::exchange(open_, {})) {
      const ExpressionGraph::Node node = graph_[id];
      const size_t side = DrawsInExtreme(node.operands[0]) > 0 ? 0 : 1;
      const int draws = OperandCount(node.operation) == 2 ? DrawsInExtreme(node.operands[side]) : 0;
      // With more, the cells would each get too few nodes.
      if (draws != 2) {
        unsplit_ = unsplit_ || draws > 2;
        open_.push_back(id);
        continue;
      }
      const std::array parts = graph_[node.operands[side]].operands;
      for (const NodeId part : std::span(parts).first(2)) {
        open_.push_back(graph_.Make(node.operation, part, node.operands[1 - side]));
      }
    }
    dependence_ = FindDependence(graph_, state_size);
  }

  // Zero unless it is the lesser or greater of two things that follow different draws.
  int DrawsInExtreme(NodeId id) const {
    const ExpressionGraph::Node& node = graph_[id];
    if (node.operation != Operation::kMin && node.operation != Operation::kMax) return 0;
    const uint64_t first = dependence_[node.operands[0]].follows;
    const uint64_t second = dependence_[node.operands[1]].follows;
    return first != 0 && second != 0 && first != second ? std::popcount(first | second) : 0;
  }

  std::optional<std::vector<NodeId>> Crossings(NodeId step, size_t draw) {
    if ((dependence_[step].reads & ~placed_) != 0) return std::nullopt;
    if (IsOrdering(graph_[step].operation)) {
      if (attempts_++ >= kMaxAttempts) return std::nullopt;
      return SolveForCrossings(step, Bit(draw), dependence_, graph_);
    }
    if (roundings_++ >= kMaxRoundings) return std::nullopt;
    std::array<double, 2> ends;
    laws_[draw].FromNormals(std::array{-kRoundedReach, kRoundedReach}, ends);
    return SolveForJumps(step, {ends[0], ends[1]}, kMaxEdges, dependence_, graph_);
  }

  uint64_t Compared(NodeId id) const {
    const ExpressionGraph::Node& node = graph_[id];
    uint64_t draws = 0;
    for (NodeId side : std::span(node.operands).first(OperandCount(node.operation))) {
      draws |= dependence_[side].follows;
    }
    return draws;
  }

  const std::vector<NoiseLaw>& laws_;
  ExpressionGraph graph_;
  std::vector<NodeId> outputs_;
  std::vector<Dependence> dependence_;
  std::vector<NodeId> open_;
  bool unsplit_ = false;
  uint64_t followed_ = 0;
  uint64_t placed_ = 0;
  size_t attempts_ = 0;
  size_t roundings_ = 0;
};

}  // namespace

NoiseCuts::NoiseCuts(const MarkovProblem& problem, const Columns& states) : problem_(problem) {
  const std::vector<NoiseLaw>& laws = problem.programs().noise;
  if (laws.empty()) return;
  Comparisons comparisons(problem);
  std::vector<std::pair<size_t, Comparisons::Solved>> draws;
  for (size_t draw : comparisons.DrawsInOrder()) {
    draws.emplace_back(draw, comparisons.SolveFor(draw));
  }
  leave_jumps_ = !comparisons.all_solved();
  const TailSearch tails(problem, states, comparisons.graph(), comparisons.Unsolved());
  for (const auto& [draw, solved] : draws) {
    const std::vector<NodeId> nodes(solved.thresholds.begin(), solved.thresholds.end());
    Edges edges{Program(comparisons.graph(), nodes), solved.reads};
    if (std::holds_alternative<DiscreteNoise>(problem.spec().noise[draw].distribution)) {
      edges.fixed = AroundRareOutcomes(laws[draw].probabilities());
    } else if (!solved.flat && laws.size() > 1) {
      // The rule for a single draw reaches far enough by itself.
      edges.fixed = tails.Cuts(draw);
    }
    const size_t cell_count = nodes.size() + edges.fixed.size() + 1;
    if (cell_count == 1 && !solved.flat) continue;
    cuts_.push_back({draw, cell_count, solved.flat});
    edges_.push_back(std::move(edges));
  }
}

double NoiseCuts::Nanoseconds() const {
  double nanoseconds = 0;
  for (size_t i = 0; i < cuts_.size(); ++i) {
    nanoseconds += 8 + 4.0 * cuts_[i].cell_count + edges_[i].thresholds.size() / 2.0;
  }
  return nanoseconds;
}

void NoiseCuts::FindEdges(int step, const Columns& states, size_t action, size_t cut,
                          const Columns& normals, Columns& edges) const {
  const MarkovPrograms& programs = problem_.programs();
  const auto& [thresholds, reads, fixed] = edges_[cut];
  const size_t threshold_count = thresholds.output_count();
  edges.Resize(threshold_count + fixed.size(), states.rows());
  Columns noise(std::popcount(reads), states.rows());
  ProgramInputs inputs(step, states);
  inputs.SetAction(programs.actions[action]);
  for (size_t draw = 0, column = 0; draw < normals.count(); ++draw) {
    const bool read = (reads & Bit(draw)) != 0;
    if (read) programs.noise[draw].FromNormals(normals[draw], noise[column]);
    inputs.AddColumn(read ? noise[column++].data() : nullptr);
  }
  inputs.Run(thresholds, edges);
  for (size_t i = 0; i < threshold_count; ++i) programs.noise[cuts_[cut].draw].ToChances(edges[i]);
  for (size_t i = 0; i < fixed.size(); ++i) std::ranges::fill(edges[threshold_count + i], fixed[i]);
}

}  // namespace kerneltd
