#include <cstdlib>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/end_to_end/serving/serving_testing.h"

namespace kerneltd {
namespace {

// The contents of the page's fenced blocks in `language` that hold `text`.
std::vector<std::string> Blocks(const std::string& page, const std::string& language,
                                const std::string& text = "") {
  std::vector<std::string> blocks;
  for (absl::string_view part : absl::StrSplit(page, "```")) {
    if (absl::ConsumePrefix(&part, language + "\n") && absl::StrContains(part, text)) {
      blocks.emplace_back(part);
    }
  }
  return blocks;
}

TEST(ApiPageTest, TheWalkThroughPrintsWhatItShowsWithNoProtoFiles) {
  const std::string path = absl::StrCat(
      "PATH=", std::filesystem::absolute("build/tools/bin").string(), ":", std::getenv("PATH"));
  if (RunCommand({"sh", "-c", "command -v grpcurl"}, {path}).exit_code != 0) {
    GTEST_SKIP() << "grpcurl is missing: run scripts/install-tools grpcurl";
  }
  const TestServer server;
  const std::string page = ReadWholeFile("docs/api.md");
  std::string script;
  for (const std::string& block : Blocks(page, "sh", "grpcurl -plaintext")) {
    script += absl::StrReplaceAll(block, {{"127.0.0.1:50051", server.address()}});
  }
  const CommandResult result = RunCommand({"bash", "-eo", "pipefail", "-c", script}, {path});
  ASSERT_EQ(result.exit_code, 0) << result.err;

  const std::vector<std::string> outputs = Blocks(page, "text");
  ASSERT_GE(outputs.size(), 4);
  for (const std::string& shown : outputs) {
    // Three dots stand for what the page leaves out.
    for (const absl::string_view part : absl::StrSplit(shown, "...")) {
      EXPECT_THAT(result.out, testing::HasSubstr(std::string(part)));
    }
  }
}

TEST(ApiPageTest, StubsGeneratedAsItShowsCallTheServer) {
  const TestServer server;
  const ScratchDirectory scratch;
  const std::string generate = absl::StrReplaceAll(
      Blocks(ReadWholeFile("docs/api.md"), "sh", "protoc").at(0),
      {{"/usr/share/kerneltd/proto", std::filesystem::absolute("proto").string()}});
  const std::string call = R"(
import sys, grpc
from kerneltd.v1 import models_pb2, models_pb2_grpc
channel = grpc.insecure_channel(sys.argv[1], [("grpc.enable_http_proxy", 0)])
print(list(models_pb2_grpc.ModelServiceStub(channel).ListModels(models_pb2.ListModelsRequest()).models))
)";
  const CommandResult result = RunCommand(
      {"bash", "-ec", "cd \"$0\"\n" + generate + "cd stubs && /usr/bin/python3 -c \"$1\" \"$2\"",
       scratch.path(), call, server.address()});
  EXPECT_EQ(result.out, "[]\n") << result.err;
}

}  // namespace
}  // namespace kerneltd
