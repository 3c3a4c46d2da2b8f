// Reads arbitrary bytes as a model file and queries whatever model results. Nothing may crash,
// hang, allocate without bound or answer with a number that is not finite.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "server/queries/option_queries.h"
#include "server/store/checksum.h"
#include "server/store/model_file.h"
#include "tests/support/store/sample_models.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < kerneltd::kChecksumBytes) return 0;
  // Whoever forges a file can also put its checksum right.
  std::string file(data, data + size - kerneltd::kChecksumBytes);
  kerneltd::AppendChecksum(file);
  const absl::StatusOr<kerneltd::StoredModel> stored = kerneltd::DecodeModelFile(file);
  if (!stored.ok()) return 0;

  for (const double answer : kerneltd::SampleAnswers(*stored).value_or(std::vector<double>())) {
    if (!std::isfinite(answer)) std::abort();
  }
  kerneltd::v1::ExerciseRegionsResponse regions;
  if (kerneltd::AnswerExerciseRegions(stored->description, *stored->model, {},
                                      kerneltd::kSerialExecutor, absl::OkStatus, regions)
          .ok()) {
    for (const auto& region : regions.regions()) {
      for (const auto& spots : region.spots()) {
        if (std::isnan(spots.low()) || std::isnan(spots.high())) std::abort();
      }
    }
  }
  for (const auto& side : stored->description.trained_region()) {
    if (std::isnan(side.low()) || std::isnan(side.high())) std::abort();
  }
  return 0;
}
