#include "server/access/access_rules.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using absl::StatusCode;
using testing::HasSubstr;
using testing::Not;

AccessRules WithTokens() {
  AccessRules rules;
  Must(rules.tokens.Add(Role::kFull, "full-secret", "the full list"));
  Must(rules.tokens.Add(Role::kRead, "read-secret", "the read list"));
  return rules;
}

ListenAddress Address(const char* text) { return Must(ParseListenAddress("--listen", text)); }

TEST(TokensTest, ReadsListsAsPeopleSaveThem) {
  Tokens tokens;
  Must(tokens.Add(Role::kRead, "# desk, London\r\n one \r\n\r\ntwo, a+b/c==,\n", "the list"));
  for (const char* token : {"one", "two", "a+b/c=="}) EXPECT_EQ(tokens.RoleOf(token), Role::kRead);
  for (const char* other : {"", "on", "one1", "ONE", "London", "# desk"}) {
    EXPECT_EQ(tokens.RoleOf(other), Role::kNone) << other;
  }
}

TEST(TokensTest, RefusesBadListsWithoutQuotingThem) {
  for (const auto& [list, cause] : {std::pair{" \n# none\n", "the list holds no token"},
                                    {"fine\nsecret word", "token 2 of the list holds a space"},
                                    {"full-secret", "both read-only and full"}}) {
    const absl::Status status = WithTokens().tokens.Add(Role::kRead, list, "the list");
    EXPECT_THAT(status, FailsWith(StatusCode::kInvalidArgument, cause));
    EXPECT_THAT(status.ToString(), Not(HasSubstr("secret")));
  }
}

TEST(TokensTest, GrantsEachRoleWhatItMayDo) {
  const Tokens tokens = WithTokens().tokens;
  EXPECT_TRUE(tokens.Authorize("Bearer full-secret", Role::kFull).ok());
  EXPECT_TRUE(tokens.Authorize("Bearer full-secret", Role::kRead).ok());
  EXPECT_TRUE(tokens.Authorize("bearer  read-secret", Role::kRead).ok());
  EXPECT_THAT(tokens.Authorize("Bearer read-secret", Role::kFull),
              FailsWith(StatusCode::kPermissionDenied, "read-only"));
  for (const char* header : {"", "Bearer ", "Bearer full", "full-secret", "Basic full-secret"}) {
    EXPECT_EQ(tokens.Authorize(header, Role::kRead).code(), StatusCode::kUnauthenticated) << header;
  }
}

TEST(ListenAddressTest, NamesWhatIsWrong) {
  EXPECT_EQ(Address("[::1]:80").ToString(), "[::1]:80");
  EXPECT_EQ(Address("LocalHost:0").ToString(), "127.0.0.1:0");
  for (const char* text : {"", "50051", ":50051", "host", "host:", "host:65536", "host:-1",
                           "::1:80", "[::1:80", "http://127.0.0.1:80", "unix:/tmp/socket"}) {
    EXPECT_THAT(ParseListenAddress("--listen", text),
                FailsWith(StatusCode::kInvalidArgument, "must be HOST:PORT"))
        << text;
  }
}

TEST(ListenGuardTest, LoopbackNeedsNothing) {
  for (const char* text : {"127.0.0.1:1", "127.8.9.10:1", "[::1]:1", "localhost:1"}) {
    EXPECT_TRUE(CheckListenAddress({}, Address(text)).ok()) << text;
  }
}

TEST(ListenGuardTest, AnythingElseNeedsTokensCertificatesOrConsent) {
  const AccessRules encrypted{.tls = {.certificate = "pem", .key = "pem"}};
  const AccessRules mutual{.tls = {.certificate = "pem", .key = "pem", .client_ca = "pem"}};
  for (const char* text : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[2001:db8::1]:1", "0:1",
                           "128.0.0.1:1", "127.0.0.1.example:1", "localhost.example:1"}) {
    SCOPED_TRACE(text);
    const auto refused = FailsWith(StatusCode::kFailedPrecondition, "--allow_anonymous");
    EXPECT_THAT(CheckListenAddress({}, Address(text)), refused);
    EXPECT_THAT(CheckListenAddress(encrypted, Address(text)), refused);
    EXPECT_TRUE(CheckListenAddress(mutual, Address(text)).ok());
    EXPECT_TRUE(CheckListenAddress(WithTokens(), Address(text)).ok());
    EXPECT_TRUE(CheckListenAddress({.allow_anonymous = true}, Address(text)).ok());
  }
}

TEST(HttpAccessTest, WithoutTokensNeedsALoopbackBindAndHost) {
  const ListenAddress loopback = Address("127.0.0.1:8080");
  for (const char* host : {"localhost", "localhost:8080", "127.0.0.1:8080", "[::1]", "[::1]:80"}) {
    EXPECT_TRUE(AuthorizeHttpQuery({}, loopback, {.host = host}).ok()) << host;
  }
  for (const char* host : {"", "a.example", "localhost.example:80", "127.0.0.1@a.example"}) {
    EXPECT_THAT(AuthorizeHttpQuery({}, loopback, {.host = host}),
                FailsWith(StatusCode::kPermissionDenied, "Host header"));
  }
  const ListenAddress everywhere = Address("0.0.0.0:8080");
  EXPECT_THAT(AuthorizeHttpQuery({}, everywhere, {.host = "localhost"}),
              FailsWith(StatusCode::kPermissionDenied, "--allow_anonymous"));
  EXPECT_TRUE(
      AuthorizeHttpQuery({.allow_anonymous = true}, everywhere, {.host = "a.example"}).ok());
}

TEST(HttpAccessTest, OnlyAReadTokenMayComeInTheUrl) {
  AccessRules rules = WithTokens();
  rules.allow_anonymous = true;
  const auto code = [&](const HttpCredentials& credentials) {
    return AuthorizeHttpQuery(rules, Address("127.0.0.1:8080"), credentials).code();
  };
  EXPECT_EQ(code({.url_token = "read-secret"}), StatusCode::kOk);
  EXPECT_EQ(code({.authorization = "Bearer full-secret"}), StatusCode::kOk);
  EXPECT_EQ(code({.url_token = "full-secret"}), StatusCode::kPermissionDenied);
  EXPECT_EQ(code({.url_token = " full-secret"}), StatusCode::kPermissionDenied);
  EXPECT_EQ(code({.authorization = "Bearer read-secret", .url_token = "full-secret"}),
            StatusCode::kPermissionDenied);
  EXPECT_EQ(code({.url_token = ""}), StatusCode::kUnauthenticated);
  EXPECT_EQ(code({.host = "localhost"}), StatusCode::kUnauthenticated);
}

}  // namespace
}  // namespace kerneltd
