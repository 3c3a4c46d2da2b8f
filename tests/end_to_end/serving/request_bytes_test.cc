#include "tests/end_to_end/serving/raw_calls.h"
#include "tests/end_to_end/serving/serving_testing.h"

namespace kerneltd {
namespace {

using testing::HasSubstr;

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
      CallWithBytes(client_, "/kerneltd.v1.QueryService/PriceChain", request.SerializeAsString())
          .status;
  EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(status.error_message(), HasSubstr("field 99 of kerneltd.v1.Contract is not known"));
}

}  // namespace
}  // namespace kerneltd
