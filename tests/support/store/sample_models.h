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

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_STORE_SAMPLE_MODELS_H_
