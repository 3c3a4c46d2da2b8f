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

TEST(GrpcurlTest, TheWalkThroughPrintsWhatItShowsWithNoProtoFiles) {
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

}  // namespace
}  // namespace kerneltd
