#include "server/main/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

constexpr int kUsageError = 2;

constexpr char kFooter[] =
    R"(Tokens come from the two files, or as lists in KTD_FULL_TOKENS and KTD_READ_TOKENS. They are not
flags, because every user of a machine can see its command lines.

Examples:
  ktd-server
  ktd-server --store=/var/lib/kerneltd --http_listen=127.0.0.1:8080
  ktd-server --listen=0.0.0.0:50051 --full_tokens_file=tokens --tls_cert=cert.pem --tls_key=key.pem
  KTD_STORE=postgresql://ktd@db/ktd ktd-server --workers=0)";

// As the XDG base directory specification has it. Empty if the user has no home.
std::string DefaultStore() {
  const char* data = std::getenv("XDG_DATA_HOME");
  if (data != nullptr && *data == '/') return absl::StrCat(data, "/kerneltd");
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? absl::StrCat(home, "/.local/share/kerneltd") : "";
}

Flags Defaults(const Resources& resources) {
  Flags flags;
  flags.host.store = DefaultStore();
  flags.host.workers = flags.query_threads = resources.cores;
  flags.in_flight_bytes = resources.memory_bytes / 4;
  flags.host.memory_budget_bytes = resources.memory_bytes / 2;
  flags.host.cache_bytes = std::min(flags.host.cache_bytes, resources.memory_bytes / 4);
  return flags;
}

// Adds flags to one section of the help, each with its KTD_* variable.
class Section {
 public:
  Section(CLI::App& app, std::string title) : app_(app), title_(std::move(title)) {}

  CLI::Option* Text(const std::string& name, const char* kind, std::string& value,
                    const char* help) {
    return File(app_.add_option(name, value, help))->type_name(kind)->capture_default_str();
  }

  CLI::Option* Count(const std::string& name, auto& value, const char* help) {
    return File(app_.add_option(name, value, help))->type_name("N")->capture_default_str();
  }

  CLI::Option* Size(const std::string& name, uint64_t& bytes, const char* help) {
    return File(app_.add_option(name, bytes, help))
        ->type_name("SIZE")
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
        // A negative size arrives here as a huge one.
        ->check(CLI::Range(uint64_t{0}, uint64_t{1} << 60).description(""))
        ->default_str(absl::StrCat(bytes >> 20, "MiB"));
  }

  void Time(const std::string& name, absl::Duration& value, const char* help) {
    const auto parse = [name, &value](const std::string& text) {
      if (absl::ParseDuration(text, &value)) return;
      throw CLI::ValidationError(name, text + " is not a time with a unit, as 30s, 15m or 24h are");
    };
    File(app_.add_option_function<std::string>(name, parse, help))
        ->type_name("TIME")
        ->default_str(absl::FormatDuration(value));
  }

  void Switch(const std::string& name, bool& value, const char* help) {
    File(app_.add_flag(name, value, help));
  }

 private:
  CLI::Option* File(CLI::Option* option) {
    const std::string variable = "KTD_" + absl::AsciiStrToUpper(option->get_lnames().front());
    return option->group(title_)->envname(variable)->take_last();
  }

  CLI::App& app_;
  std::string title_;
};

void Declare(CLI::App& app, Flags& flags) {
  Section serving(app, "Serving");
  serving.Text("--listen", "HOST:PORT", flags.listen, "Address for gRPC; port 0 is any free one");
  serving.Text("--http_listen", "HOST:PORT", flags.http_listen,
               "Address for metrics and read-only HTTP; off unless given");
  serving.Count("--query_threads", flags.query_threads, "Cores for long batches and chains")
      ->check(CLI::Range(1, 1024).description(""));
  serving.Size("--max_request_bytes", flags.max_request_bytes, "Largest gRPC request")
      ->check(CLI::Range(uint64_t{1} << 10, (uint64_t{1} << 31) - 1).description(""));
  serving.Size("--in_flight_bytes", flags.in_flight_bytes, "Memory for all requests and replies")
      ->check(CLI::Range(uint64_t{16} << 20, uint64_t{1} << 60).description(""));
  serving.Time("--stall_timeout", flags.stall_timeout,
               "How long a client may take to send a request or read a reply");
  serving.Text("--log_level", "LEVEL", flags.log_level, "Least severe lines to log")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));

  HostOptions& host = flags.host;
  Section store(app, "Store and training");
  store.Text("--store", "WHERE", host.store, "Directory for SQLite, or a postgresql:// URL");
  store.Size("--cache_bytes", host.cache_bytes, "Memory for loaded models");
  store.Count("--workers", host.workers, "Cores to train on; 0 leaves jobs to other replicas");
  store.Count("--training_niceness", host.training_niceness,
              "How far training gives way to queries, from 0 to 19");
  store.Size("--memory_budget_bytes", host.memory_budget_bytes, "Memory for running jobs");
  store.Count("--max_queued_jobs", host.max_queued_jobs, "Jobs that may wait");
  store.Time("--job_expiry", host.job_expiry, "How long an ended job is kept");
  store.Time("--lease", host.lease, "Silence after which a replica's jobs are taken over");
  store.Text("--salvage_to", "DIRECTORY", flags.salvage_to,
             "Copy what is whole in a damaged SQLite store to this new one, and exit");

  Section access(app, "Access");
  access.Text("--tls_cert", "FILE", flags.tls.certificate,
              "Certificate chain for both ports (PEM)");
  access.Text("--tls_key", "FILE", flags.tls.key, "Its private key (PEM)");
  access.Text("--tls_client_ca", "FILE", flags.tls.client_ca,
              "Require client certificates from this authority (PEM)");
  access.Text("--full_tokens_file", "FILE", flags.full_tokens_file,
              "Tokens that may do anything, one a line");
  access.Text("--read_tokens_file", "FILE", flags.read_tokens_file,
              "Tokens that may only read and query");
  access.Switch("--allow_anonymous", flags.allow_anonymous,
                "Serve beyond loopback with no tokens or client certificates");
}

// A secret that a script failed to fetch arrives as an empty setting. Returns the name of one,
// unless other tokens keep the server closed.
std::optional<std::string> EmptyAuthenticationSetting(const CLI::App& app, const Flags& flags) {
  if (!flags.full_tokens_file.empty() || !flags.read_tokens_file.empty()) return std::nullopt;
  std::optional<std::string> empty;
  for (const char* variable : {"KTD_READ_TOKENS", "KTD_FULL_TOKENS"}) {
    const char* list = std::getenv(variable);
    if (list != nullptr && *list != '\0') return std::nullopt;
    if (list != nullptr) empty = variable;
  }
  for (const char* flag : {"--full_tokens_file", "--read_tokens_file", "--tls_client_ca"}) {
    const CLI::Option& option = *app.get_option(flag);
    if (option.count() > 0) {
      if (option.results().back().empty()) return flag;
    } else if (std::getenv(option.get_envname().c_str()) != nullptr) {
      return option.get_envname();
    }
  }
  return empty;
}

int Refuse(const std::string& cause) {
  std::cerr << "ktd-server: " << cause << "\nRun ktd-server --help for the flags.\n";
  return kUsageError;
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv, const Resources& resources) {
  Flags flags = Defaults(resources);
  CLI::App app("Trains, stores and serves kernel TD models over gRPC.", "ktd-server");
  app.set_version_flag("--version", "ktd-server " KTD_VERSION);
  app.footer(kFooter);
  // CLI11's own refusal would print the whole argument, which may hold a token or a password.
  app.allow_extras();
  Declare(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    return app.exit(answered);
  } catch (const CLI::ParseError& error) {
    return Refuse(error.what());
  }
  for (const std::string& extra : app.remaining()) {
    return Refuse(extra.starts_with("-")
                      ? "unknown flag " + extra.substr(0, extra.find('='))
                      : "every argument must be a flag, as in --store=DIRECTORY");
  }
  if (flags.host.store.empty()) return Refuse("give --store, since HOME names no directory");
  if (const auto setting = EmptyAuthenticationSetting(app, flags)) {
    return Refuse(*setting + " is empty, which would turn its check off: give it a value, or " +
                  "leave it out");
  }
  if (flags.stall_timeout < absl::Milliseconds(1) || flags.stall_timeout > absl::Hours(24)) {
    return Refuse("--stall_timeout must be from 1ms to 24h");
  }
  return flags;
}

}  // namespace kerneltd
