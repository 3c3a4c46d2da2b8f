#include <algorithm>
#include <cmath>

#include "core/kernels/panels/panel_sum.h"
#include "core/linalg/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panels/panel_sum_at_nodes.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panels/panel_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

HWY_NOINLINE void AddLine(const PanelSum& sum, const Part& part, const PanelRun& targets,
                          double* values) {
  const NodeTag d;
  for (int panel = 0; panel < targets.count; ++panel) {
    const double low = targets.low + panel * targets.width;
    for (int i = 0; i < kPanelNodes; i += kLanes, values += kLanes) {
      const auto share =
          SumLine(sum, part, NodesOf(sum.rule(), targets, panel, i), {low, low + targets.width});
      hn::StoreU(hn::Add(hn::LoadU(d, values), share), d, values);
    }
  }
}

HWY_NOINLINE void Couple(const PanelRule& rule, double source_half, double target_half,
                         PanelCoupling& coupling) {
  const NodeTag d;
  const PanelValues& nodes = rule.nodes;
  const double product = source_half * target_half;
  coupling.source_half = source_half;
  coupling.target_half = target_half;
  for (int i = 0; i < kPanelNodes; i += kLanes) {
    const auto exponent = hn::Mul(hn::Load(d, &nodes[i]), hn::Set(d, -2 * source_half));
    const auto shared = hn::Set(d, -source_half * source_half);
    hn::Store(FastExp(d, hn::MulAdd(exponent, hn::Set(d, source_half), shared)), d,
              &coupling.source_ratios[i]);
    hn::Store(FastExp(d, hn::MulAdd(exponent, hn::Set(d, target_half), shared)), d,
              &coupling.target_ratios[i]);
  }
  // The nodes are symmetric about zero, so the matrix reads the same backward.
  for (int j = 0; j < kPanelNodes / 2; ++j) {
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto row = FastExp(d, hn::Mul(hn::Load(d, &nodes[i]), hn::Set(d, product * nodes[j])));
      hn::Store(row, d, &coupling.matrix[j][i]);
      hn::Store(hn::Reverse(d, row), d,
                &coupling.matrix[kPanelNodes - 1 - j][kPanelNodes - kLanes - i]);
    }
  }
}

constexpr int kMaxLinePanels = 4;

// The lowest line, such as a put's payoff, is cheaper to sum as more panels of the run above it,
// which share that run's scalings, than in closed form. This is how many would cover its part in
// `reached`, or zero if that would not be cheaper.
HWY_INLINE int LinePanels(const PanelSum& sum, Interval reached) {
  const Part& lowest = sum.parts().front();
  const PanelRun run = lowest.next().run();
  if (lowest.line().is_zero() || run.count == 0 || run.low >= reached.high) return 0;
  const double depth = (run.low - reached.low) * run.density;
  return depth > 0 && depth < kMaxLinePanels ? static_cast<int>(depth) + 1 : 0;
}

// A run of panels, continued downward over the line below it.
class Sources {
 public:
  HWY_INLINE Sources(const PanelSum& sum, const Part& part, int line_panels)
      : run_(part.run()), values_(part.values), begin_(-line_panels) {
    const NodeTag d;
    const PriceLine line = part.previous().line();
    for (int panel = begin_; panel < 0; ++panel) {
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        hn::Store(LineAt(line, NodesOf(sum.rule(), run_, panel, i)), d, &line_[panel - begin_][i]);
      }
    }
  }

  // The line's panels have negative indices.
  int begin() const { return begin_; }
  int end() const { return run_.count; }
  const PanelRun& run() const { return run_; }
  const double* Values(int panel) const {
    return panel < 0 ? line_[panel - begin_].data() : values_ + panel * kPanelNodes;
  }

 private:
  alignas(64) std::array<PanelValues, kMaxLinePanels> line_;
  const PanelRun run_;
  const double* values_;
  int begin_;
};

// In bandwidths, a source node lies z = gap + a c_j - b c_i from a target node, where a and b are
// the panels' half-widths and c the rule's nodes. So the Gaussian factors into two diagonal
// scalings around the coupling, which is the same for every pair of panels:
//
//   exp(-z^2 / 2) = f(a c_j) * exp(a b c_i c_j) * f(-b c_i),  f(u) = exp(-gap^2/4 - gap u - u^2/2).
struct PairScalings {
  alignas(64) PanelValues source;
  alignas(64) PanelValues target;
};

// A full-width target meets three full-width sources.
constexpr int kGroup = 3;

// What every pair of a source panel and a target panel from two runs has in common.
struct RunPair {
  const PanelRule& rule;
  const PanelCoupling& coupling;
  double source_half;
  double target_half;
  double scale;

  // For kGroup neighbouring sources, of which the middle one is at `gap`. From one source to the
  // next, f(u) grows by exp(-a gap) times a ratio that the coupling keeps, exp(-2 a u - a^2).
  HWY_INLINE void Scale(double gap, PairScalings* scalings) const {
    const NodeTag d;
    const NodeVector rise = FastExp(d, hn::Set(d, -source_half * gap));
    const NodeVector fall = hn::Div(hn::Set(d, 1), rise);
    const auto factors = [&](double half, const PanelValues& ratios, int i,
                             NodeVector* result) HWY_ATTR {
      const auto u = hn::Mul(hn::Load(d, &rule.nodes[i]), hn::Set(d, half));
      const auto slope = hn::MulSub(u, hn::Set(d, -0.5), hn::Set(d, gap));
      const auto mirrored = hn::Reverse(d, hn::Load(d, &ratios[kPanelNodes - kLanes - i]));
      result[1] = FastExp(d, hn::MulAdd(u, slope, hn::Set(d, -0.25 * gap * gap)));
      result[0] = hn::Mul(hn::Mul(result[1], mirrored), fall);
      result[2] = hn::Mul(hn::Mul(result[1], hn::Load(d, &ratios[i])), rise);
    };
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto weight = hn::Mul(hn::Load(d, &rule.weights[i]), hn::Set(d, scale));
      NodeVector f[kGroup];
      factors(source_half, coupling.source_ratios, i, f);
      for (int k = 0; k < kGroup; ++k) hn::Store(hn::Mul(f[k], weight), d, &scalings[k].source[i]);
      if (target_half != source_half) factors(target_half, coupling.target_ratios, i, f);
      for (int k = 0; k < kGroup; ++k) {
        hn::Store(hn::Reverse(d, f[k]), d, &scalings[k].target[kPanelNodes - kLanes - i]);
      }
    }
  }

  // Adds kCount neighbouring source panels to a target panel. They share each load of the coupling.
  template <int kCount>
  HWY_INLINE void Add(const PairScalings* scalings, const Sources& sources, int first,
                      double* target) const {
    const NodeTag d;
    alignas(64) PanelValues scaled[kCount];
    NodeVector sums[kCount][kPanelNodes / kLanes];
    for (int k = 0; k < kCount; ++k) {
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        const auto source = hn::LoadU(d, sources.Values(first + k) + i);
        hn::Store(hn::Mul(source, hn::Load(d, &scalings[k].source[i])), d, &scaled[k][i]);
        sums[k][i / kLanes] = hn::Zero(d);
      }
    }
    // Fully unrolled, it would pick `scaled` out of registers, which is slower than loading it.
#pragma GCC unroll 4
    for (int j = 0; j < kPanelNodes; ++j) {
      for (int i = 0; i < kPanelNodes; i += kLanes) {
        const auto row = hn::Load(d, &coupling.matrix[j][i]);
        for (int k = 0; k < kCount; ++k) {
          sums[k][i / kLanes] = hn::MulAdd(hn::Set(d, scaled[k][j]), row, sums[k][i / kLanes]);
        }
      }
    }
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      auto total = hn::LoadU(d, target + i);
      for (int k = 0; k < kCount; ++k) {
        total = hn::MulAdd(sums[k][i / kLanes], hn::Load(d, &scalings[k].target[i]), total);
      }
      hn::StoreU(total, d, target + i);
    }
  }

  // Adds those of the kGroup sources from `first` on that are in `range`.
  HWY_INLINE void AddGroup(const PairScalings* scalings, const Sources& sources, int first,
                           PanelRange range, double* target) const {
    const int begin = std::max({first, range.begin, sources.begin()});
    const int count = std::min({first + kGroup, range.end, sources.end()}) - begin;
    if (count == 3) Add<3>(scalings + (begin - first), sources, begin, target);
    if (count == 2) Add<2>(scalings + (begin - first), sources, begin, target);
    if (count == 1) Add<1>(scalings + (begin - first), sources, begin, target);
  }
};

HWY_INLINE void AddKernels(const PanelSum& sum, const Sources& sources, const PanelRun& targets,
                           PanelCoupling& coupling, double* values) {
  const PanelCentres& centres = sum.centres();
  const PanelRun& run = sources.run();
  const bool is_aligned = AreAlike(run.width, targets.width);
  const double source_half = 0.5 * run.width * sum.sharpness();
  const double target_half = is_aligned ? source_half : 0.5 * targets.width * sum.sharpness();
  if (!AreAlike(coupling.source_half, source_half) ||
      !AreAlike(coupling.target_half, target_half)) {
    Couple(sum.rule(), source_half, target_half, coupling);
  }
  const RunPair runs = {sum.rule(), coupling, source_half, target_half,
                        kNormalPeak * source_half * centres.discount};
  const double reach = 0.5 * targets.width + kGaussianReach * centres.bandwidth;

  // If the widths are equal, each target meets its sources at the first one's gaps, so one pass
  // with one set of scalings serves them all.
  const int batch = is_aligned ? targets.count : 1;
  PairScalings scalings[kGroup];
  for (int target = 0; target < targets.count; target += batch) {
    const double mean = targets.Middle(target) + centres.drift;
    const PanelRange near =
        run.Meeting({mean - reach, mean + reach}, {sources.begin() - (batch - 1), sources.end()});
    for (int first = near.begin; first < near.end; first += kGroup) {
      const double gap = (run.Middle(first + 1) - mean) * sum.sharpness();
      runs.Scale(gap, scalings);
      for (int step = 0; step < batch; ++step) {
        runs.AddGroup(scalings, sources, first + step, {near.begin + step, near.end + step},
                      values + (target + step) * kPanelNodes);
      }
    }
  }
}

}  // namespace

void SumPanelsAtNodes(const PanelSum& sum, const PanelRun& targets, PriceLine line,
                      PanelCoupling& coupling, double* values) {
  std::fill_n(values, targets.node_count(), 0.0);
  if (!line.is_zero()) AddAtNodes(sum.rule(), line, targets, values);
  const PanelCentres& centres = sum.centres();
  const double reach = kGaussianReach * centres.bandwidth;
  const double low = targets.low + centres.drift;
  const Interval reached = {low - reach, low + targets.width * targets.count + reach};
  int line_panels = LinePanels(sum, reached);
  for (const Part* part = line_panels > 0 ? &sum.parts()[1] : sum.PartAt(reached.low);
       part->low < reached.high; ++part, line_panels = 0) {
    if (part->count > 0) {
      AddKernels(sum, Sources(sum, *part, line_panels), targets, coupling, values);
    } else if (!part->line().is_zero()) {
      AddLine(sum, *part, targets, values);
    }
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtNodes);

void PanelSum::AtNodes(const PanelRun& targets, PriceLine line, PanelCoupling& coupling,
                       std::span<double> values) const {
  if (centres_.interpolating) {
    for (int node = 0; node < targets.node_count(); ++node) values[node] = targets.Node(node);
    return AtPoints(values, line, values);
  }
  if (AtAlignedNodes(targets, line, values)) return;
  HWY_DYNAMIC_DISPATCH(SumPanelsAtNodes)(*this, targets, line, coupling, values.data());
}

}  // namespace kerneltd
#endif
