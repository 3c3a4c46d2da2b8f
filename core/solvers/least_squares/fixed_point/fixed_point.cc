#include "core/solvers/least_squares/fixed_point/fixed_point.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/linalg/anderson.h"
#include "core/mdp/lifetime.h"
#include "core/mdp/noise_quadrature.h"
#include "core/solvers/accuracy/evaluation_cost.h"
#include "core/solvers/least_squares/fixed_point/collocation.h"
#include "core/solvers/least_squares/fixed_point/newton_step.h"
#include "core/support/interval.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Distinct nodes over all rules. Their common error does not cancel between points.
constexpr size_t kDistinctNodes = 1 << 15;
constexpr size_t kFewestRules = 34;
// A rougher derivative costs more steps, and a finer one costs more than they do.
constexpr size_t kLocalDerivativeEntriesPerRow = 128;
constexpr size_t kDenseDerivativeNodes = 16;
constexpr size_t kFewestDerivativeNodes = 8;

constexpr int kMaxSteps = 60;
// A table has no error of fit, so policy iteration is sure to end, but a policy may spread slowly.
constexpr int kMaxTableSteps = 1000;
// While it does, one step says little of what is left, and must be this much smaller.
constexpr double kSpreadingPrecision = 1e-4;
// Steps in a row that may fail to lower the residual.
constexpr int kPatience = 6;
constexpr size_t kAndersonDepth = 6;
// The work allowed for one linear solve: while the policy changes, and once it has settled.
constexpr double kEffortInPasses = 12;
constexpr double kSettledNanoseconds = 1e9;
// The derivative is taken again once this share of the choices has changed.
constexpr double kPolicyChange = 0.002;

// Without a discount, early policies may never end. They are valued as if life lasted this many
// steps, and the limit grows whenever the policy has settled.
constexpr double kSettledDistance = 1e-3;
constexpr double kFirstLifetime = 128;
constexpr double kLifetimeGrowth = 32;
// A step this damped still shows how far the fixed point is.
constexpr double kTrustedLifetime = 1e5;
constexpr double kEndlessLifetime = 10 * kLongestLife;

size_t EntryCount(const Process::Shape& shape, const Dictionary& dictionary) {
  return dictionary.states().rows() * shape.output_count();
}

size_t RuleCount(const Process& process, const Dictionary& dictionary, size_t nodes) {
  const size_t states = dictionary.states().rows() * process.shape().level_count;
  return std::min(states, std::max(kDistinctNodes / nodes, kFewestRules));
}

NoiseQuadrature MakeRules(const Process& process, const Dictionary& dictionary, size_t nodes,
                          const RandomStream& random) {
  return {process, nodes, RuleCount(process, dictionary, nodes), random};
}

NoiseQuadrature DerivativeRules(const Process& process, const Dictionary& dictionary, size_t nodes,
                                const RandomStream& random) {
  if (!dictionary.local()) {
    return MakeRules(process, dictionary, std::min(nodes, kDenseDerivativeNodes), random);
  }
  const size_t corners = dictionary.entries_per_successor();
  const size_t affordable =
      std::max(kMaxDerivativeEntries / (EntryCount(process.shape(), dictionary) * corners),
               kFewestDerivativeNodes);
  nodes = std::bit_floor(std::min({nodes, kLocalDerivativeEntriesPerRow / corners, affordable}));
  NoiseQuadrature rules = MakeRules(process, dictionary, nodes, random);
  if (rules.size() <= 2 * affordable) return rules;
  // There are too many outcomes to list, so they are sampled.
  const NoiseStructure unlisted{.suits_lattice_rules =
                                    process.noise_structure().suits_lattice_rules};
  return {process.shape().noise_size, unlisted, nodes, RuleCount(process, dictionary, nodes),
          random};
}

class NewtonSearch {
 public:
  NewtonSearch(const Process& process, const Collocation& equation,
               const FixedPointOptions& options, const RandomStream& random,
               ProgressMonitor& monitor)
      : process_(process),
        equation_(equation),
        dictionary_(equation.dictionary()),
        options_(options),
        rules_(MakeRules(process, dictionary_, options.nodes, random)),
        derivative_rules_(DerivativeRules(process, dictionary_, options.nodes, random)),
        monitor_(monitor),
        discount_(process.Discount(0)),
        values_(equation.ValuesOf(options.start)) {}

  absl::StatusOr<FixedPoint> Run() {
    const bool table = dictionary_.states().rows() == 1;
    FixedPoint best{.shortfall = kInfinity};
    double least_residual = kInfinity;
    int setbacks = 0;
    for (int step = 0; step < (table ? kMaxTableSteps : kMaxSteps); ++step) {
      KernelExpansion expansion = dictionary_.Fit(values_);
      KTD_ASSIGN_OR_RETURN(Columns targets, equation_.Targets(&expansion, rules_));
      pass_nanoseconds_ = PassNanoseconds(expansion, rules_.size());
      nanoseconds_ += pass_nanoseconds_;
      Columns residual = targets;
      std::ranges::transform(targets.all(), values_.all(), residual.data(), std::minus());
      KTD_RETURN_IF_ERROR(FollowPolicy(expansion, targets));
      KTD_ASSIGN_OR_RETURN(const double distance, TakeStep(residual, setbacks));
      const double precision =
          options_.precision * (table && policy_changed_ ? kSpreadingPrecision : 1);
      if (distance <= precision * size_ && Undamped()) {
        return FixedPoint{{dictionary_.Fit(values_)}, std::move(targets), 0, nanoseconds_};
      }
      // Policy iteration's first residuals may rise, so the start sets no record.
      const double length = PowerMean(residual.all(), 2);
      if (length < least_residual || step <= 1) {
        best = {{std::move(expansion)}, std::move(targets), distance};
        least_residual = length;
        setbacks = 0;
      } else if (!table || !policy_changed_) {
        ++setbacks;
      }
      const bool spent = monitor_.out_of_time() || nanoseconds_ > options_.max_nanoseconds;
      if (setbacks > kPatience || !std::isfinite(distance) || (spent && step > 1)) break;
    }
    best.nanoseconds = nanoseconds_;
    return best;
  }

 private:
  bool Undamped() const { return lifetime_ >= kTrustedLifetime || discount_ < 1; }

  double PassNanoseconds(const KernelExpansion& expansion, size_t nodes) {
    const double kernels = EvaluationNanoseconds(expansion, process_.shape().action_count);
    return ValueTable::TransitionNanoseconds(process_, kernels) * nodes * values_.all().size();
  }

  // Takes the derivative again if the policy has changed, and otherwise lengthens the lifetime.
  absl::Status FollowPolicy(const KernelExpansion& expansion, Columns& targets) {
    std::vector<int> choices = equation_.Choices(values_);
    const size_t changed =
        choices_.empty() ? choices.size()
                         : std::transform_reduce(choices.begin(), choices.end(), choices_.begin(),
                                                 size_t{0}, std::plus(), std::not_equal_to());
    const bool table = dictionary_.states().rows() == 1;
    policy_changed_ = changed > (table ? 0 : kPolicyChange * choices.size());
    // Choices between equally good actions never settle, but the values do.
    const bool settled = !policy_changed_ || last_distance_ < kSettledDistance * size_;
    const bool lengthen = discount_ == 1 && settled && lifetime_ < kEndlessLifetime;
    if (lengthen) lifetime_ = std::min(lifetime_ * kLifetimeGrowth, kEndlessLifetime);
    // A search from zero has no scales until its first step is taken.
    if (lengthen || policy_changed_ || (!options_.start && steady_steps_++ == 0)) {
      anderson_.Restart();
      SetScales(targets);
    }
    if (!policy_changed_) return absl::OkStatus();
    choices_ = std::move(choices);
    derivative_.clear();
    nanoseconds_ += 2 * PassNanoseconds(expansion, derivative_rules_.size());
    KTD_ASSIGN_OR_RETURN(derivative_, equation_.Derivative(expansion, derivative_rules_));
    return absl::OkStatus();
  }

  void SetScales(Columns& targets) {
    size_ = options_.value_size > 0 ? options_.value_size
                                    : std::min(PowerMean(targets.all(), 2), options_.largest_size);
    if (size_ == 0) size_ = 1;
    scales_.clear();
    for (double target : targets.all()) scales_.push_back(std::max(size_, std::abs(target)));
  }

  // Returns the step's size, which estimates how far the fixed point was.
  absl::StatusOr<double> TakeStep(const Columns& residual, int setbacks) {
    const double damping = discount_ < 1 ? 1 : 1 - 1 / lifetime_;
    // A policy that is about to change is not worth valuing exactly.
    const double effort =
        policy_changed_ ? kEffortInPasses * pass_nanoseconds_ : kSettledNanoseconds;
    // What is left of the residual is magnified by up to the lifetime.
    const double reduction = std::clamp(0.01 * (1 - discount_ * damping), 1e-7, 1e-3);
    KTD_ASSIGN_OR_RETURN(NewtonStep step, SolveForStep({dictionary_, derivative_, scales_, damping},
                                                       residual, reduction, effort, monitor_));
    const std::span<double> values = values_.all();
    const std::span<double> change = step.change.all();
    nanoseconds_ += step.nanoseconds;
    std::ranges::transform(change, scales_, change.begin(), std::divides());
    const double distance = Length(change) / std::sqrt(change.size()) * size_;
    last_distance_ = distance;
    // Shorter steps break a cycle between policies.
    if (setbacks > 1 && policy_changed_) {
      for (double& entry : change) entry /= setbacks;
    }
    std::ranges::transform(values, scales_, values.begin(), std::divides());
    anderson_.Advance(values, change);
    std::ranges::transform(values, scales_, values.begin(), std::multiplies());
    return distance;
  }

  const Process& process_;
  const Collocation& equation_;
  const Dictionary& dictionary_;
  const FixedPointOptions& options_;
  NoiseQuadrature rules_;
  NoiseQuadrature derivative_rules_;
  ProgressMonitor& monitor_;
  double discount_;
  Columns values_;

  // The policy that `derivative_` was taken under.
  std::vector<int> choices_;
  std::vector<DerivativeBlock> derivative_;
  bool policy_changed_ = true;
  int steady_steps_ = 0;
  double lifetime_ = kFirstLifetime;
  double nanoseconds_ = 0;
  double pass_nanoseconds_ = 0;
  double last_distance_ = kInfinity;
  double size_ = 1;
  std::vector<double> scales_;
  // Makes up for the derivative's errors while the policy stays the same.
  Anderson anderson_{kAndersonDepth};
};

}  // namespace

absl::StatusOr<FixedPoint> FindFixedPoint(const Process& process, Dictionary& dictionary,
                                          const FixedPointOptions& options,
                                          const RandomStream& random, ProgressMonitor& monitor) {
  const std::optional<int> horizon = process.shape().horizon;
  if (!horizon) {
    KTD_ASSIGN_OR_RETURN(const Collocation equation,
                         Collocation::Create(process, 0, dictionary, monitor));
    KTD_ASSIGN_OR_RETURN(FixedPoint found,
                         NewtonSearch(process, equation, options, random, monitor).Run());
    found.targets = equation.WhereAllowed(found.targets, std::nan(""));
    return found;
  }
  const NoiseQuadrature rules = MakeRules(process, dictionary, options.nodes, random);
  const NoiseQuadrature last_rules =
      MakeRules(process, dictionary, options.nodes * options.last_step_factor, random);
  FixedPoint result{std::vector<KernelExpansion>(*horizon)};
  const KernelExpansion* next = nullptr;
  for (int step = *horizon - 1; step >= 0; --step) {
    KTD_ASSIGN_OR_RETURN(const Collocation equation,
                         Collocation::Create(process, step, dictionary, monitor));
    KTD_ASSIGN_OR_RETURN(result.targets, equation.Targets(next, next ? rules : last_rules));
    result.continuation[step] = dictionary.Fit(result.targets);
    next = &result.continuation[step];
  }
  return result;
}

}  // namespace kerneltd
