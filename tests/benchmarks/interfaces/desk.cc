#include "tests/benchmarks/interfaces/desk.h"

#include <dragonbox/dragonbox_to_chars.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/server/loopback_connection.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using google::protobuf::FieldDescriptor;

std::vector<std::string> WithHttp(std::vector<std::string> flags) {
  flags.emplace_back("--http_listen=127.0.0.1:0");
  return flags;
}

std::string EchoAddress(const ChildProcess& process) {
  Eventually([&] { return process.out().ends_with('\n'); });
  return absl::StrCat("127.0.0.1:", std::stoi(process.out()));
}

v1::PriceRequest EchoRequest(size_t sent, size_t received) {
  v1::PriceRequest request;
  request.mutable_spots()->Resize(static_cast<int>(sent / sizeof(double)), 0);
  request.set_version(received / sizeof(double));
  return request;
}

void CollectDoubles(const google::protobuf::Message& message, std::vector<double>& numbers) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool many = field->is_repeated();
    for (int index = 0; index < (many ? reflection.FieldSize(message, field) : 1); ++index) {
      if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
        numbers.push_back(many ? reflection.GetRepeatedDouble(message, field, index)
                               : reflection.GetDouble(message, field));
      } else if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
        CollectDoubles(many ? reflection.GetRepeatedMessage(message, field, index)
                            : reflection.GetMessage(message, field),
                       numbers);
      }
    }
  }
}

}  // namespace

Desk::Desk(std::vector<std::string> server_flags)
    : server({.flags = WithHttp(std::move(server_flags))}),
      library(Must(Client::Create({.address = server.address()}))),
      cores({.threads = static_cast<int>(std::thread::hardware_concurrency())}),
      echo_process_({KTD_ECHO_PROGRAM}),
      echo_(EchoAddress(echo_process_)) {}

std::string Desk::Publish(const std::string& name, v1::TrainRequest request) {
  request.set_model(name);
  Must(library.Train(std::move(request)));
  return Must(library.ExportModel(name));
}

// ChildProcess forks, which in a program of this size takes longer than ktd does.
Run Desk::Ktd(std::vector<std::string> words) const {
  std::filesystem::remove(files.path() / "errors");
  words.insert(words.begin(), {KTD_PROGRAM, "--address", server.address()});
  return [words, output = files.path() / "output", errors = files.path() / "errors"]() mutable {
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    // Emptying the last run's output would be charged to this one's file.
    std::filesystem::remove(output);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(),
                                     O_WRONLY | O_CREAT | O_APPEND, 0600);
    pid_t pid = 0;
    int status = posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), nullptr);
    posix_spawn_file_actions_destroy(&actions);
    if (status == 0) waitpid(pid, &status, 0);
    if (status == 0) return;
    throw std::runtime_error(absl::StrJoin(words, " ") + " failed:\n" + ReadWholeFile(errors));
  };
}

Run Desk::Http(const std::string& target, const std::string& json) const {
  const std::string request = absl::StrCat(
      json.empty() ? "GET " : "POST ", target, " HTTP/1.1\r\nHost: localhost\r\n",
      "Content-Type: application/json\r\nContent-Length: ", json.size(), "\r\n\r\n", json);
  return [request, connection = std::make_shared<LoopbackConnection>(server.http_address())] {
    connection->Send(request);
    const std::string first = connection->Receive();
    if (!first.starts_with("HTTP/1.1 200")) throw std::runtime_error(first);
    const std::string length = "Content-Length: ";
    const size_t size = first.find("\r\n\r\n") + 4 +
                        std::stoul(first.substr(first.find(length) + length.size(), 20));
    for (size_t received = first.size(); received < size;) {
      const size_t more = connection->Receive().size();
      if (more == 0) throw std::runtime_error("the reply was cut short");
      received += more;
    }
  };
}

std::pair<double, double> Desk::TimePython(std::vector<std::string> words) const {
  words.insert(words.begin(), {KTD_PYTHON, KTD_PYTHON_SCRIPT, server.address()});
  const CommandResult result = RunCommand(words, {"PYTHONPATH=" KTD_PYTHON_PATH});
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  std::pair<double, double> seconds;
  std::istringstream(result.out) >> seconds.first >> seconds.second;
  return seconds;
}

Run Desk::Echo(size_t sent, size_t received) {
  return [this, request = EchoRequest(sent, received)] {
    Must(echo_.Call(&v1::QueryService::Stub::Price, request));
  };
}

Run Desk::StreamEcho(size_t sent, size_t received) {
  return StreamCall(echo_, EchoRequest(sent, received));
}

Run Desk::DurableWrite(size_t bytes) const {
  return [path = files.path() / "durable", data = std::string(bytes, 'x')] {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const bool written =
        write(file, data.data(), data.size()) == std::ssize(data) && fdatasync(file) == 0;
    close(file);
    if (!written) throw std::runtime_error("cannot write " + path.string());
  };
}

Run Desk::Decimals(const google::protobuf::Message& read,
                   const google::protobuf::Message& printed) {
  constexpr size_t kLongestNumber = 25;
  std::vector<double> numbers;
  CollectDoubles(read, numbers);
  std::string input = absl::StrJoin(numbers, ",");
  numbers.clear();
  CollectDoubles(printed, numbers);
  return [input, numbers, output = std::string(kLongestNumber * numbers.size(), ' ')]() mutable {
    const char* const end = input.data() + input.size();
    double number = 0;
    for (const char* at = input.data(); at < end; ++at) at = std::from_chars(at, end, number).ptr;
    char* out = output.data();
    for (const double value : numbers) out = jkj::dragonbox::to_chars_n(value, out);
  };
}

Run StreamCall(TestClient& client, v1::PriceRequest request) {
  const std::shared_ptr context = client.Context();
  const std::shared_ptr stream = client.queries().PriceStream(context.get());
  return [context, stream, request = std::move(request)] {
    v1::PriceResponse reply;
    if (!stream->Write(request) || !stream->Read(&reply) || reply.has_error()) {
      throw std::runtime_error("the stream failed");
    }
  };
}

}  // namespace kerneltd
