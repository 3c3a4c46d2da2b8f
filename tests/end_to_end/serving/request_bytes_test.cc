#include "tests/end_to_end/serving/raw_calls.h"
#include "tests/end_to_end/serving/serving_testing.h"

namespace kerneltd {
namespace {

using testing::HasSubstr;

constexpr char kChainPath[] = "/kerneltd.v1.QueryService/PriceChain";

std::string Repeated(const std::string& bytes, int count) {
  std::string all;
  for (int copy = 0; copy < count; ++copy) all += bytes;
  return all;
}

class RequestBytesTest : public testing::Test {
 protected:
  TestServer server_;
  TestClient client_{server_.address()};
};

TEST_F(RequestBytesTest, EveryMethodSaysThatARequestIsMalformed) {
  // A tag that never ends, and a first field that is neither UTF-8 nor a message.
  for (const std::string bytes : {"\xFF", "\x0A\x01\xFF"}) {
    for (const auto& [name, path] : AllMethods()) {
      SCOPED_TRACE(name);
      auto [status, reply] = CallWithBytes(client_, path, bytes);
      if (name == "PriceStream") {
        v1::PriceResponse response;
        ASSERT_TRUE(status.ok() && response.ParseFromString(reply));
        status = {static_cast<grpc::StatusCode>(response.error().code()),
                  response.error().message()};
      }
      EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT);
      EXPECT_THAT(status.error_message(), HasSubstr("the request is not a kerneltd.v1."));
    }
  }
}

TEST_F(RequestBytesTest, AFieldOfANewerReleaseIsRefusedByItsNumber) {
  v1::PriceChainRequest request;
  v1::Contract& contract = *request.add_rows()->mutable_contract();
  v1::Contract::GetReflection()->MutableUnknownFields(&contract)->AddVarint(99, 1);
  const grpc::Status status =
      CallWithBytes(client_, kChainPath, request.SerializeAsString()).status;
  EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(status.error_message(), HasSubstr("field 99 of kerneltd.v1.Contract is not known"));
}

TEST_F(RequestBytesTest, AnAbsurdListIsRefusedBeforeItIsParsed) {
  v1::PriceChainRequest one_row;
  one_row.add_rows();
  // Past the list comes a byte that the parser would refuse.
  const std::string rows = Repeated(one_row.SerializeAsString(), 5'000'000) + "\xFF";
  EXPECT_THAT(CallWithBytes(client_, kChainPath, rows).status.error_message(),
              HasSubstr("rows has more than 1000000 entries"));

  v1::PriceChainRequest nested;
  v1::Contract& contract = *nested.add_rows()->mutable_contract();
  for (int time = 0; time <= 1'000'000; ++time) contract.add_exercise_times()->set_years(1);
  EXPECT_THAT(CallWithBytes(client_, kChainPath, nested.SerializeAsString()).status.error_message(),
              HasSubstr("exercise_times has more than 1000000 entries"));
}

TEST_F(RequestBytesTest, ManyShorterListsPass) {
  v1::PriceChainRequest one_row;
  v1::Contract& contract = *one_row.add_rows()->mutable_contract();
  for (int time = 0; time < 1000; ++time) contract.add_exercise_times()->set_years(1);
  const std::string rows = Repeated(one_row.SerializeAsString(), 1100);
  EXPECT_THAT(CallWithBytes(client_, kChainPath, rows).status.error_message(), HasSubstr("market"));
}

}  // namespace
}  // namespace kerneltd
