#ifndef SERVER_MESSAGES_MARKOV_QUERIES_H_
#define SERVER_MESSAGES_MARKOV_QUERIES_H_

#include "absl/status/status.h"
#include "core/model.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd {

// Validates a request and fills an empty `response`, whatever transport brought it. `description`
// is the stored description of `model`. After an error `response` means nothing.
absl::Status AnswerEvaluate(const v1::Model& description, const Model& model,
                            const v1::EvaluateRequest& request, v1::EvaluateResponse& response);

// Whether AnswerEvaluate is sure to take only microseconds, so that a network thread may call it.
bool IsQuickEvaluate(const Model& model, const v1::EvaluateRequest& request);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_MARKOV_QUERIES_H_
