#include <malloc.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "client/cli/command_line.h"
#include "client/cli/output.h"
#include "client/cli/tables/files.h"
#include "client/client.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

constexpr char kFooter[] =
    R"(A token may also be in KTD_TOKEN. `ktd COMMAND --help` has more examples.

Examples:
  ktd train put --right=put --strike=100 --expiry=1 --exercise_count=12 \
      --spot=100 --rate=0.05 --volatility=0.2
  ktd price put --spot=90,100,110 --greeks=delta,gamma

Exit codes: 0 done, 1 failed, 2 bad input, 3 not found, 4 server unavailable or too slow,
5 access denied, 6 some rows failed and the rest were written.)";

int ExitCode(const absl::Status& status) {
  if (IsSomeRowsFailed(status)) return 6;
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
      return 2;
    case absl::StatusCode::kNotFound:
      return 3;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return 4;
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return 5;
    default:
      return 1;
  }
}

std::vector<Flag> CommonFlags() {
  using enum Flag::Type;
  return {
      {"--address", kText, "The server's HOST:PORT; default 127.0.0.1:50051", {}, "KTD_ADDRESS"},
      {"--json", kSwitch, "Print the API's reply as JSON"},
      {"--csv", kSwitch, "Print tables as CSV, with every digit"},
      {"--timeout", kNumber, "Seconds allowed for each call; default 300", {}, "KTD_TIMEOUT"},
      {"--token_file", kText, "A file that holds a bearer token", {}, "KTD_TOKEN_FILE"},
      {"--plaintext", kSwitch, "Send the token to another host without TLS", {}, "KTD_PLAINTEXT"},
      {"--tls", kSwitch, "Use TLS; any --tls_ flag implies it", {}, "KTD_TLS"},
      {"--tls_ca", kText, "PEM file of the authority to trust", {}, "KTD_TLS_CA"},
      {"--tls_client_cert", kText, "PEM file of our certificate", {}, "KTD_TLS_CLIENT_CERT"},
      {"--tls_client_key", kText, "PEM file of its key", {}, "KTD_TLS_CLIENT_KEY"},
      {"--tls_server_name",
       kText,
       "The name in the server's certificate",
       {},
       "KTD_TLS_SERVER_NAME"},
  };
}

absl::StatusOr<ConnectionOptions> ReadConnectionOptions(const Arguments& arguments) {
  ConnectionOptions options{.plaintext = arguments.Has("--plaintext"),
                            .tls = arguments.Has("--tls"),
                            .tls_server_name = arguments.Text("--tls_server_name")};
  if (arguments.Has("--address")) options.address = arguments.Text("--address");
  if (const auto seconds = arguments.Number("--timeout")) options.timeout = absl::Seconds(*seconds);
  // There is no flag for the token itself, which other users would see in the process list.
  if (const char* token = std::getenv("KTD_TOKEN")) options.token = Trim(token);
  for (const auto& [flag, text] :
       {std::pair("--token_file", &options.token), std::pair("--tls_ca", &options.tls_ca),
        std::pair("--tls_client_cert", &options.tls_client_cert),
        std::pair("--tls_client_key", &options.tls_client_key)}) {
    if (!arguments.Has(flag)) continue;
    KTD_ASSIGN_OR_RETURN(const std::string contents, ReadTextFile(arguments.Text(flag)));
    *text = Trim(contents);
    if (text->empty()) return Located(flag, BadValue(arguments.Text(flag), "is an empty file"));
  }
  return options;
}

absl::Status Run(std::vector<std::string> words) {
  std::vector<Command> commands = {TrainCommand(),   PriceCommand(),     RegionsCommand(),
                                   ChainCommand(),   CalibrateCommand(), EvaluateCommand(),
                                   SimulateCommand()};
  for (const std::vector<Command>& more : {JobCommands(), ModelCommands()}) {
    commands.insert(commands.end(), more.begin(), more.end());
  }
  commands.push_back({.name = "health",
                      .summary = "Exit with 0 if the server is serving",
                      .examples = "Example:\n  ktd health --timeout=2",
                      .run = [](const Client& client, const Arguments& arguments) {
                        KTD_RETURN_IF_ERROR(client.CheckHealth());
                        std::cout << (arguments.Has("--json") ? "{\"status\": \"SERVING\"}\n"
                                                              : "serving\n");
                        return absl::OkStatus();
                      }});

  KTD_ASSIGN_OR_RETURN(const Invocation invocation,
                       ReadCommandLine(std::move(words), commands, CommonFlags(), kFooter));
  if (invocation.command == nullptr) return absl::OkStatus();
  const Arguments& arguments = invocation.arguments;
  if (arguments.Has("--json") && arguments.Has("--csv")) {
    return absl::InvalidArgumentError("give --json or --csv, not both");
  }
  KTD_ASSIGN_OR_RETURN(ConnectionOptions options, ReadConnectionOptions(arguments));
  KTD_ASSIGN_OR_RETURN(const Client client, Client::Create(std::move(options)));
  return invocation.command->run(client, arguments);
}

}  // namespace
}  // namespace kerneltd::cli

int main(int argc, char** argv) {
  // Debian builds Abseil with a deadlock detector that slows every gRPC call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Reuse the memory that one stage of a large file frees, rather than fault in more for the next.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  std::ios::sync_with_stdio(false);
  absl::Status status = kerneltd::cli::Run({argv + 1, argv + argc});
  if (!std::cout.flush()) status = absl::InternalError("could not write all of the output");
  if (!status.ok()) kerneltd::cli::PrintError(std::string(status.message()));
  return kerneltd::cli::ExitCode(status);
}
