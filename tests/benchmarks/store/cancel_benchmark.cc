// A solver sees a cancel at its next report, so the longest gap between two is how long one takes.

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <filesystem>

#include "server/messages/problem_messages.h"
#include "server/messages/solver_messages.h"
#include "tests/benchmarks/cpu_seconds.h"
#include "tests/benchmarks/store/store_benchmarking.h"
#include "tests/support/status_testing.h"
#include "tests/support/store/sample_models.h"

namespace kerneltd {
namespace {

// Large enough that a phase which never reports would show.
std::vector<v1::TrainRequest> LargeRequests() {
  std::vector<v1::TrainRequest> requests = SampleRequests(/*recorded_rows=*/1'000'000);
  for (v1::TrainRequest& request : requests) {
    if (request.solver().samples() > 0) request.mutable_solver()->set_samples(2'000'000);
    if (request.model() == "put") {
      request.mutable_option()->mutable_contract()->set_exercise_count(5000);
    }
  }
  for (const std::filesystem::path& path : std::filesystem::directory_iterator("examples")) {
    if (path.extension() != ".json") continue;
    v1::TrainRequest& request = requests.emplace_back();
    if (!google::protobuf::util::JsonStringToMessage(ReadWholeFile(path), &request).ok()) {
      throw std::runtime_error("cannot read " + path.string());
    }
    request.set_model(path.filename());
  }
  return requests;
}

// Target: 100 ms, in every phase of every solver.
void LongestGapBetweenReports(benchmark::State& state) {
  // After this the solver is told to finish, which takes it through its last phases.
  constexpr double kSecondsEach = 1.5;
  for (auto _ : state) {
    for (const v1::TrainRequest& request : LargeRequests()) {
      const double start = CpuSeconds();
      const Problem problem = Must(ParseProblem(request));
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
