#include "core/markov/regression/round_budget.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/mdp/noise_quadrature.h"
#include "core/solvers/accuracy/value_table.h"

namespace kerneltd {
namespace {

constexpr double kDefaultNanoseconds = 1e9 * kDefaultSeconds;
// How often a transition is valued in a usual round.
constexpr double kPassesWithoutHorizon = 3;
constexpr double kPassesWithHorizon = 1.1;
// Measuring a round's error takes about as long as this many more points would, and as many more
// again with one action each.
constexpr double kMeasuredStates = 200;
constexpr double kMeasuredPathStates = 800;

constexpr size_t kFewestNodes = 8;
constexpr size_t kFirstNodes = 32;
// Larger rules, or slower ones at one state, would hold off a cancellation for too long.
constexpr size_t kMaxDrawsInARule = 1 << 15;
constexpr double kMaxRuleNanoseconds = 1e7;
// The last step has no kernels to sum, so its extra nodes add about a tenth to a round.
constexpr size_t kStepsPerLastStepFactor = 3;
constexpr size_t kMaxLastStepFactor = 8;
// A first model should come early, in case there is a time limit, and leave room for a better one.
constexpr double kFirstShare = 0.1;
// A round that is not this much larger than the last is not worth running.
constexpr double kLeastGrowth = 1.4;

NoiseQuadrature Rule(const Process& process, Resolution size) {
  return {process, size.nodes, 1, RandomStream(0)};
}

}  // namespace

RoundBudget::RoundBudget(const Process& process, const DictionaryFamily& family,
                         std::optional<uint64_t> samples)
    : process_(process),
      family_(family),
      least_{family.traits().fewest_points, kFewestNodes},
      by_default_(!samples) {
  most_.points = family.traits().most_points;
  const double transition = process.StepNanoseconds() + family.EvaluationNanoseconds(most_.points);
  const size_t nodes = std::min(kMaxDrawsInARule / std::max<size_t>(process.shape().noise_size, 1),
                                static_cast<size_t>(kMaxRuleNanoseconds / transition));
  most_.nodes = std::max(std::bit_floor(nodes), kFewestNodes);
  const auto affordable =
      static_cast<uint64_t>(kDefaultNanoseconds / SampleNanoseconds(least_.points));
  limit_ = samples.value_or(std::max(affordable, fewest_samples()));
}

uint64_t RoundBudget::fewest_samples() const { return static_cast<uint64_t>(Samples(least_)); }

double RoundBudget::Samples(Resolution size) const {
  return static_cast<double>(size.points) * Rule(process_, size).size() *
         process_.shape().output_count();
}

size_t RoundBudget::LastStepFactor(Resolution size) const {
  const size_t affordable = process_.shape().horizon.value_or(0) / kStepsPerLastStepFactor;
  const size_t factor = std::min({affordable, kMaxLastStepFactor, most_.nodes / size.nodes});
  return by_default_ ? std::bit_floor(std::max<size_t>(factor, 1)) : 1;
}

double RoundBudget::SampleNanoseconds(size_t points) const {
  const std::optional<int> horizon = process_.shape().horizon;
  return ValueTable::TransitionNanoseconds(process_, family_.EvaluationNanoseconds(points)) *
         (horizon ? kPassesWithHorizon * *horizon : kPassesWithoutHorizon);
}

double RoundBudget::Charge(Resolution size) const {
  if (!by_default_) return Samples(size);
  const Process::Shape& shape = process_.shape();
  const double measuring = (kMeasuredStates + kMeasuredPathStates / shape.action_count) /
                           (1.0 * size.points * shape.level_count * shape.horizon.value_or(1));
  return Samples(size) * (1 + measuring) * SampleNanoseconds(size.points) /
         SampleNanoseconds(least_.points);
}

double RoundBudget::MostSeconds() const {
  return std::min(Remaining(), 2 * Charge(most_)) *
         SampleNanoseconds(by_default_ ? least_.points : most_.points) / 1e9;
}

double RoundBudget::SearchNanoseconds() const {
  // A few hard steps must not end a search that a small budget would otherwise cover.
  return std::max(Remaining() * SampleNanoseconds(by_default_ ? least_.points : most_.points),
                  kDefaultNanoseconds / 5);
}

Resolution RoundBudget::Shrink(Resolution wanted, Resolution least, double room) const {
  Resolution size = {std::min(wanted.points, most_.points), std::min(wanted.nodes, most_.nodes)};
  while (Charge(size) > room) {
    // Whichever has grown more gives way.
    if (size.nodes > least.nodes && size.nodes * least.points >= size.points * least.nodes) {
      size.nodes /= 2;
    } else if (size.points > least.points) {
      size.points = std::max(size.points * 7 / 8, least.points);
    } else {
      break;
    }
  }
  return size;
}

Resolution RoundBudget::WantedFirst() const {
  const Process::Shape& shape = process_.shape();
  const bool several = shape.noise_size > 2 || ContinuousDraws(process_) > 1;
  const size_t nodes = several ? 2 * kFirstNodes : kFirstNodes;
  return {family_.traits().first_points, nodes};
}

Resolution RoundBudget::Wanted(Resolution size, const Accuracy& accuracy, double excess) const {
  // Fresh residuals hold the quadrature's error twice, from the fit and from the measuring. What is
  // left is for want of kernels.
  const double noise = accuracy.quadrature_error * std::sqrt(1 + family_.traits().kept_noise);
  const double misfit =
      std::sqrt(std::max(accuracy.residual - noise, 0.0)) * std::sqrt(accuracy.residual + noise);
  // A lattice much coarser than a step can miss where paths end, however small its residuals are.
  const bool hopeless = accuracy.error > accuracy.value_size / 2;
  const size_t growth = excess > 3 ? 4 : 2;
  const bool lacks_points =
      size.points < most_.points && (misfit >= noise || size.nodes == most_.nodes || hopeless);
  const bool lacks_nodes = noise > misfit / (lacks_points ? growth : 16);
  const size_t spare_growth = size.points < family_.traits().free_points ? 2 : 1;
  return {
      size.points * (lacks_points ? std::min(growth, family_.traits().point_growth) : spare_growth),
      size.nodes * (lacks_nodes ? growth : 1)};
}

std::optional<Resolution> RoundBudget::Next() const {
  if (!last_) return Shrink(WantedFirst(), least_, Remaining() * (by_default_ ? kFirstShare : 1));
  // A longer search than usual is taken to be less so next time, from a better start.
  const double room = Remaining() / std::sqrt(slowness_);
  const Resolution next = Shrink(wanted_, *last_, room);
  // Listing every outcome may take no more nodes than sampling some did.
  const bool turns_exact = Rule(process_, next).exact() && !Rule(process_, *last_).exact();
  const bool gains = turns_exact || Samples(next) >= kLeastGrowth * Samples(*last_);
  return gains && Charge(next) <= room ? std::optional(next) : std::nullopt;
}

void RoundBudget::Spend(Resolution size, double nanoseconds, const Accuracy& accuracy,
                        double excess) {
  const double usual = Charge(size);
  slowness_ =
      by_default_ ? std::max(1.0, nanoseconds / SampleNanoseconds(least_.points) / usual) : 1;
  spent_ += slowness_ * usual / limit_;
  last_ = size;
  wanted_ = Wanted(size, accuracy, excess);
}

}  // namespace kerneltd
