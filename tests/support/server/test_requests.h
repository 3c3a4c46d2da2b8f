#ifndef TESTS_SUPPORT_SERVER_TEST_REQUESTS_H_
#define TESTS_SUPPORT_SERVER_TEST_REQUESTS_H_

#include <string>

#include "kerneltd/v1/queries.pb.h"
#include "kerneltd/v1/training.pb.h"

namespace kerneltd {

// Fills `message` from Protobuf's text format, or throws.
void ParseTextInto(const std::string& text, google::protobuf::Message& message);
template <typename Message>
Message ParseText(const std::string& text) {
  Message message;
  ParseTextInto(text, message);
  return message;
}

// A one-year put at a spot of 100, a rate of 5% and a volatility of 20%.
v1::TrainRequest PutRequest(const std::string& model, double strike = 100, int exercise_count = 12);
// The same put on so many samples that it runs until it is cancelled.
v1::TrainRequest EndlessRequest(const std::string& model);
// Puts like it with different expiries, so that no row shares its work. With a thousand dates a row
// takes some milliseconds.
v1::PriceChainRequest PutChain(int rows, int exercise_count);

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_SERVER_TEST_REQUESTS_H_
