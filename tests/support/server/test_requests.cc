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

v1::PriceChainRequest PutChain(int rows, int exercise_count) {
  v1::PriceChainRequest chain;
  const v1::OptionProblem put = PutRequest("", 100, exercise_count).option();
  *chain.mutable_market() = put.market();
  for (int index = 0; index < rows; ++index) {
    v1::PriceChainRequest::Row& row = *chain.add_rows();
    *row.mutable_contract() = put.contract();
    row.mutable_contract()->mutable_expiry()->set_years(1 + 1e-4 * index);
  }
  return chain;
}

}  // namespace kerneltd
