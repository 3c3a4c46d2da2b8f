#ifndef CORE_SOLVERS_LEAST_SQUARES_SWEEP_SIZE_H_
#define CORE_SOLVERS_LEAST_SQUARES_SWEEP_SIZE_H_

#include <cstddef>
#include <cstdint>

#include "core/kernels/scattered/kernel_sum.h"
#include "core/mdp/process.h"
#include "core/solvers/training.h"
#include "core/support/interval.h"

namespace kerneltd {

// How a backward sweep spends its samples at each step. It regresses on few states whose targets
// are nearly free of noise, which is far more accurate than many states with one draw each.
struct SweepSize {
  static constexpr size_t kMostCentres = 320;

  // For about `samples` transitions a step, over all outputs.
  static SweepSize For(const Process::Shape& shape, uint64_t samples);

  size_t states = 0;
  // Paths to follow, whose states then take the place of most of those that the process spreads.
  size_t paths = 0;
  // For each state and output.
  size_t nodes = 0;
  size_t centres = 0;
  // In which to evaluate the model while sampling.
  Precision precision = Precision::kDouble;
  // Whether fits give up a little closeness to be free of ripples, which their slopes magnify.
  bool smooth = false;
  // Values above the usual one are fitted to a share of their size. That is their mean, or this if
  // it is less: with a heavy tail the mean is far above the values that anyone asks about.
  double most_usual_value = kInfinity;
};

// Refinement starts with this many samples a step, and goes on from `samples` to the next number.
// Neither exceeds `limit`.
uint64_t FirstSamples(const Process::Shape& shape, uint64_t limit);
uint64_t NextSamples(uint64_t samples, uint64_t limit);

// The most samples a step that a sweep can use.
uint64_t MostSamples(const Process::Shape& shape);

// What a sweep of `samples` a step costs, if each transition takes `seconds_per_sample`.
TrainingCost SweepCost(const Process::Shape& shape, uint64_t samples, double seconds_per_sample);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_SWEEP_SIZE_H_
