#include "tests/support/server/test_requests.h"

#include <google/protobuf/text_format.h>

#include <stdexcept>

namespace kerneltd {

void ParseTextInto(const std::string& text, google::protobuf::Message& message) {
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::runtime_error("cannot parse " + text);
  }
}

v1::TrainRequest PutRequest(const std::string& model, double strike, int exercise_count) {
  auto request = ParseText<v1::TrainRequest>(R"(
      option {
        contract { right: RIGHT_PUT expiry { years: 1 } }
        market { rate: 0.05 assets { spot: 100 volatility: 0.2 } }
      })");
  request.set_model(model);
  request.mutable_option()->mutable_contract()->set_strike(strike);
  request.mutable_option()->mutable_contract()->set_exercise_count(exercise_count);
  return request;
}

v1::TrainRequest EndlessRequest(const std::string& model) {
  v1::TrainRequest request = PutRequest(model);
  request.mutable_solver()->set_method(v1::METHOD_ONLINE_TD);
  request.mutable_solver()->set_samples(1'000'000'000);
  return request;
}

}  // namespace kerneltd
