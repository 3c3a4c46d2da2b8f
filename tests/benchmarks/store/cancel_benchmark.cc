// A solver sees a cancel at its next report, so the longest gap between two is how long one takes.

#include <algorithm>
#include <ctime>

#include "server/messages/problem_messages.h"
#include "server/messages/solver_messages.h"
#include "tests/benchmarks/store/store_benchmarking.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/sample_models.h"

namespace kerneltd {
namespace {

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Target: 100 ms, in every phase of every solver.
void LongestGapBetweenReports(benchmark::State& state) {
  // After this the solver is told to finish, which takes it through its last phases.
  constexpr double kSecondsEach = 1.5;
  for (auto _ : state) {
    for (v1::TrainRequest request : SampleRequests()) {
      // Large enough that a phase which never reports would show.
      if (request.solver().samples() > 0) request.mutable_solver()->set_samples(1'000'000);
      const Problem problem = Must(ParseProblem(request));
      const double start = CpuSeconds();
      double last = start;
      double longest = 0;
      const auto report = [&](const Progress&) {
        longest = std::max(longest, CpuSeconds() - last);
        last = CpuSeconds();
        return last - start < kSecondsEach ? Directive::kContinue : Directive::kFinish;
      };
      Must(Train(problem, Must(ParseSolverOptions(request.solver())), {.report = report}));
      report({});
      state.counters[request.model() + "_ms"] = 1e3 * longest;
    }
  }
}
BENCHMARK(LongestGapBetweenReports)->Apply(Once);

}  // namespace
}  // namespace kerneltd
