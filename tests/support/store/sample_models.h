#ifndef TESTS_SUPPORT_STORE_SAMPLE_MODELS_H_
#define TESTS_SUPPORT_STORE_SAMPLE_MODELS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "kerneltd/v1/training.pb.h"
#include "server/store/stored_model.h"

namespace kerneltd {

// A quick request, under a name of its own, for each solver and each layout of stored model.
std::vector<v1::TrainRequest> SampleRequests(int recorded_rows = 300);

// The numbers that a model gives for a fixed set of queries across its region and its steps, or the
// first query's error.
absl::StatusOr<std::vector<double>> SampleAnswers(const StoredModel& stored);

// A number that a stored model gives, and how far beyond rounding a later release may move it.
struct PromisedAnswer {
  double value = 0;
  double leeway = 0;
};

// What docs/storage.md promises of this model, on a fixed set of queries. Throws on an error.
std::vector<PromisedAnswer> PromisedAnswers(const StoredModel& stored, bool is_of_format_1 = false);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_STORE_SAMPLE_MODELS_H_
