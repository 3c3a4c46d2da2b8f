#include <benchmark/benchmark.h>

#include <vector>

#include "core/kernels/scattered/kernel_sum.h"
#include "core/sampling/random_stream.h"
#include "core/sampling/sobol_points.h"

namespace kerneltd {
namespace {

constexpr size_t kPoints = 1024;

// Items are kernels evaluated. The arguments are the centres and the coordinates.
void SumKernels(benchmark::State& state, KernelShape shape, Precision precision) {
  Columns centres(state.range(1), state.range(0));
  Columns points(state.range(1), kPoints);
  RandomStream(1).Normals(0, centres);
  RandomStream(2).Normals(0, points);
  const std::vector<double> ones(centres.rows(), 1);
  const KernelSum sum(shape,
                      {{centres.data(), centres.data() + centres.count() * centres.rows()}, ones},
                      precision);
  Columns sums;
  for (auto _ : state) sum.Sum(points, ones, sums);
  state.SetItemsProcessed(state.iterations() * state.range(0) * kPoints);
}
BENCHMARK_CAPTURE(SumKernels, multiquadric_single, KernelShape::kMultiquadric, Precision::kSingle)
    ->Args({64, 2})
    ->Args({64, 6})
    ->Args({256, 8});
BENCHMARK_CAPTURE(SumKernels, multiquadric, KernelShape::kMultiquadric, Precision::kDouble)
    ->Args({64, 6});
BENCHMARK_CAPTURE(SumKernels, gaussian, KernelShape::kGaussian, Precision::kDouble)->Args({512, 4});

void RandomNormals(benchmark::State& state) {
  Columns draws(4, kPoints);
  for (auto _ : state) RandomStream(1).Normals(0, draws);
  state.SetItemsProcessed(state.iterations() * 4 * kPoints);
}
BENCHMARK(RandomNormals);

void SobolNormals(benchmark::State& state) {
  const SobolPoints sobol(4, RandomStream(1));
  Columns draws;
  for (auto _ : state) sobol.Normals(0, kPoints, draws);
  state.SetItemsProcessed(state.iterations() * 4 * kPoints);
}
BENCHMARK(SobolNormals);

}  // namespace
}  // namespace kerneltd
