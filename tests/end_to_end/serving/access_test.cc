#include <set>

#include "tests/end_to_end/serving/raw_calls.h"
#include "tests/end_to_end/serving/serving_testing.h"

namespace kerneltd {
namespace {

using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;

grpc::StatusCode CallWithNothing(TestClient& client, const std::string& path) {
  return CallWithBytes(client, path, "").status.error_code();
}

class TokenTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(server_.log(), Not(HasSubstr("secret"))); }

  ScratchDirectory files_;
  TestServer server_{
      {.flags = {kHttpFlag, "--log_level=debug",
                 "--read_tokens_file=" + files_.Write("tokens", "\xEF\xBB\xBFread+secret=\r\n")},
       .environment = {"KTD_FULL_TOKENS=old-secret,full-secret"}}};
  TestClient full_{server_.address(), "full-secret"};
};

TEST_F(TokenTest, EveryMethodChecksItsRole) {
  const std::set<std::string> writers = {"Train", "CancelJob", "DeleteModel", "ImportModel"};
  const auto admitted = AnyOf(grpc::OK, grpc::INVALID_ARGUMENT, grpc::NOT_FOUND);
  TestClient anonymous(server_.address());
  TestClient stranger(server_.address(), "wrong-secret");
  TestClient reader(server_.address(), "read+secret=");
  for (const auto& [name, path] : AllMethods()) {
    SCOPED_TRACE(name);
    EXPECT_EQ(CallWithNothing(anonymous, path), grpc::UNAUTHENTICATED);
    EXPECT_EQ(CallWithNothing(stranger, path), grpc::UNAUTHENTICATED);
    // Not INVALID_ARGUMENT, since a stranger's bytes are never parsed.
    EXPECT_EQ(CallWithBytes(stranger, path, "\xFF").status.error_code(), grpc::UNAUTHENTICATED);
    EXPECT_THAT(CallWithNothing(full_, path), admitted);
    if (writers.contains(name)) {
      EXPECT_EQ(CallWithNothing(reader, path), grpc::PERMISSION_DENIED);
    } else {
      EXPECT_THAT(CallWithNothing(reader, path), admitted);
    }
  }
  EXPECT_EQ(CallWithNothing(anonymous, "/kerneltd.v1.QueryService/Other"), grpc::UNIMPLEMENTED);
  EXPECT_TRUE(Must(IsServing(anonymous)));
}

TEST_F(TokenTest, HttpTakesTheSameTokensButNoFullOneInAUrl) {
  MustTrain(full_, PutRequest("put"));
  const std::string site = "http://" + server_.http_address();
  for (const char* route : {"/v1/price", "/v1/ladder", "/v1/json/price"}) {
    SCOPED_TRACE(route);
    const std::string url = site + route + "?model=put&spot=100";
    EXPECT_EQ(Fetch(url).status, 401);
    EXPECT_EQ(Fetch(url + "&token=wrong-secret").status, 401);
    EXPECT_EQ(Fetch(url + "&token=full-secret").status, 403);
    EXPECT_EQ(Fetch(url + "&token=read+secret=").status, 200);
    EXPECT_EQ(Fetch(url + "&token=read%2Bsecret%3D", {"-H", "Host: desk.example"}).status, 200);
    EXPECT_EQ(Fetch(url, {"-H", "Authorization: Bearer full-secret"}).status, 200);
  }
  EXPECT_EQ(Fetch(site + "/v1/json/chain", {"--json", "{}"}).status, 401);
  const Fetched metrics = Fetch(site + "/metrics");
  EXPECT_EQ(metrics.status, 200);
  EXPECT_THAT(metrics.body, Not(HasSubstr("secret")));
}

class TlsTest : public testing::Test {
 protected:
  TestServerOptions Options(std::vector<std::string> flags = {}) const {
    flags.insert(flags.end(),
                 {kHttpFlag, "--tls_cert=" + ours_.certificate(), "--tls_key=" + ours_.key()});
    return {.flags = flags};
  }

  // Whether each port answers a client that trusts `trusted` and shows `shown`.
  static std::pair<bool, bool> Answers(const TestServer& server, const TestCertificate& trusted,
                                       const TestCertificate* shown = nullptr) {
    TestClient client(server.address(), "", trusted.Credentials(shown));
    std::vector<std::string> arguments = {"--cacert", trusted.authority()};
    if (shown != nullptr) {
      arguments.insert(arguments.end(), {"--cert", shown->certificate(), "--key", shown->key()});
    }
    return {
        client.Call(&v1::ModelService::Stub::ListModels, {}).ok(),
        Fetch("https://" + server.http_address() + "/v1/price?model=a", arguments).status == 404};
  }

  const TestCertificate ours_;
  const TestCertificate other_;
};

TEST_F(TlsTest, BothPortsSpeakOnlyTls) {
  const TestServer server(Options());
  EXPECT_EQ(Answers(server, ours_), std::pair(true, true));
  EXPECT_EQ(Answers(server, other_), std::pair(false, false));
  TestClient plain(server.address());
  EXPECT_FALSE(IsServing(plain).ok());
  EXPECT_EQ(Fetch("http://" + server.http_address() + "/healthz").status, 0);
}

TEST_F(TlsTest, BothPortsRequireAClientCertificateFromTheAuthority) {
  const TestServer server(Options({"--tls_client_ca=" + ours_.authority()}));
  EXPECT_EQ(Answers(server, ours_, &ours_), std::pair(true, true));
  EXPECT_EQ(Answers(server, ours_), std::pair(false, false));
  EXPECT_EQ(Answers(server, ours_, &other_), std::pair(false, false));
}

}  // namespace
}  // namespace kerneltd
