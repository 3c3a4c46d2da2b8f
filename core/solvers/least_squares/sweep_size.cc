#include "core/solvers/least_squares/sweep_size.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kerneltd {
namespace {

constexpr size_t kLeastStates = 32;
constexpr size_t kLeastNodes = 16;
// With kMostCentres, this keeps one regression, which is not interrupted, to tens of milliseconds.
constexpr size_t kMostStates = 16384;
constexpr size_t kMostNodes = 16384;

// Samples for each output in the first sweep: the fewest that give a useful model.
constexpr uint64_t kFirstSamplesInOneDimension = 1 << 10;
constexpr uint64_t kFirstSamples = 1 << 16;
// With so few steps each one is long and noisy, and a larger first sweep is still quick.
constexpr int kFewSteps = 3;
// Each sweep costs three times all those before it.
constexpr uint64_t kGrowth = 4;

}  // namespace

SweepSize SweepSize::For(const Process::Shape& shape, uint64_t samples) {
  const uint64_t each = samples / shape.output_count();
  SweepSize size;
  // With nodes and states both growing as the root of the samples, their errors fall together.
  const auto balanced = static_cast<size_t>(std::sqrt(static_cast<double>(each)) / 4);
  size.nodes = shape.noise_size == 0
                   ? 1
                   : std::clamp(std::bit_floor(std::max(balanced, each / kMostStates)), kLeastNodes,
                                kMostNodes);
  size.states = std::clamp(each / size.nodes, kLeastStates, kMostStates);
  // More features need more centres, which each sample then pays for.
  const double density = std::clamp(1.5 + 0.3 * static_cast<double>(shape.feature_count), 2.0, 4.0);
  size.centres = std::min(
      static_cast<size_t>(density * std::sqrt(static_cast<double>(size.states))), kMostCentres);
  // A function of one feature is fitted closely enough for single precision's rounding to show.
  size.precision = shape.noise_size > 1 ? Precision::kSingle : Precision::kDouble;
  return size;
}

uint64_t FirstSamples(const Process::Shape& shape, uint64_t limit) {
  const bool simple = shape.noise_size <= 1 && shape.feature_count == 1;
  const uint64_t each =
      simple || shape.noise_size == 0 ? kFirstSamplesInOneDimension : kFirstSamples;
  const uint64_t boost = *shape.horizon <= kFewSteps ? kGrowth : 1;
  return std::min(boost * each * shape.output_count(), limit);
}

uint64_t NextSamples(uint64_t samples, uint64_t limit) {
  // A last sweep only a little larger than the one before it would be wasted.
  return 2 * kGrowth * samples > limit ? limit : kGrowth * samples;
}

uint64_t MostSamples(const Process::Shape& shape) {
  return shape.output_count() * kMostStates * (shape.noise_size == 0 ? 1 : kMostNodes);
}

TrainingCost SweepCost(const Process::Shape& shape, uint64_t samples, double seconds_per_sample) {
  const SweepSize size = SweepSize::For(shape, samples);
  const uint64_t outputs = shape.output_count();
  const uint64_t steps = *shape.horizon;
  const uint64_t terms = size.centres + shape.feature_count * (shape.feature_count + 1);
  const uint64_t regression = size.states * (2 * terms + 3 * outputs + 6 * shape.state_size);
  // The bounds hold the most rules at once.
  const uint64_t rules = 2048 * std::clamp<size_t>(size.nodes, 64, 512) * shape.noise_size;
  // The model being made, and the one before it with its evaluators.
  const uint64_t models = 3 * steps * terms * (outputs + shape.feature_count + 1);
  const auto transitions = static_cast<double>(steps * outputs * size.states * size.nodes);
  return {.peak_bytes = sizeof(double) * (regression + rules + models),
          .core_seconds = transitions * seconds_per_sample};
}

}  // namespace kerneltd
