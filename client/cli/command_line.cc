#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

constexpr size_t kHelpColumnWidth = 36;

std::string NameForCli11(const Flag& flag) {
  return flag.name.starts_with('[') ? flag.name.substr(1, flag.name.size() - 2) : flag.name;
}

std::string Placeholder(const Flag& flag) {
  using enum Flag::Type;
  switch (flag.type) {
    case kSwitch:
    case kText:
      break;
    case kNumber:
      return "X";
    case kCount:
    case kLargeCount:
      return "N";
    case kTime:
      return "TIME";
    case kChoice:
    case kChoices:
      return ListChoices(flag, flag.type == kChoice ? "|" : ",");
    case kNumbers:
      return "X,...";
    case kTexts:
      return "TEXT,...";
    case kTimes:
      return "TIME,...";
    case kPoints:
      return "TIME:X,...|FILE";
  }
  return flag.name.starts_with("--") ? "TEXT" : "";
}

void Declare(const Flag& flag, CLI::App& app) {
  const std::string help = flag.help + (flag.variable.empty() ? "" : " [" + flag.variable + "]");
  if (flag.type == Flag::Type::kSwitch) {
    app.add_flag(flag.name, help);
    return;
  }
  CLI::Option* option = app.add_option(NameForCli11(flag), CLI::callback_t(), help);
  option->type_name(Placeholder(flag));
  option->required(!flag.name.starts_with("--") && !flag.name.starts_with('['));
  if (IsList(flag.type)) option->take_all();
}

absl::StatusOr<std::vector<std::string>> WordsGiven(const Flag& flag, const CLI::App& app) {
  std::vector<std::string> words = app.get_option(NameForCli11(flag))->results();
  const char* variable = flag.variable.empty() ? nullptr : std::getenv(flag.variable.c_str());
  if (words.empty() && variable != nullptr && *variable != '\0') words.emplace_back(variable);
  if (flag.type == Flag::Type::kSwitch && !words.empty()) {
    if (std::ranges::count(words, words.back()) < std::ssize(words)) {
      return absl::InvalidArgumentError(flag.name + " is given more than once, in different ways");
    }
    const absl::StatusOr<bool> on = ParseTruth(words.back());
    KTD_RETURN_IF_ERROR(Located(flag.name, on.status()));
    words.assign(*on ? 1 : 0, "true");
  }
  if (words.size() > 1 && !IsList(flag.type)) {
    return absl::InvalidArgumentError(flag.name + " is given more than once");
  }
  return words;
}

// Lets --exercise-count stand for --exercise_count.
void ReplaceHyphens(std::string& word) {
  if (!word.starts_with("--")) return;
  std::replace(word.begin() + 2, std::ranges::find(word, '='), '-', '_');
}

}  // namespace

absl::StatusOr<Invocation> ReadCommandLine(std::vector<std::string> words,
                                           std::span<const Command> commands,
                                           const std::vector<Flag>& common,
                                           const std::string& footer) {
  CLI::App app("Trains and queries the models of a KernelTD server.", "ktd");
  app.get_formatter()->column_width(kHelpColumnWidth);
  app.fallthrough()->require_subcommand(0, 1);
  for (const Flag& flag : common) Declare(flag, app);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    // Declaring every command's flags would take a tenth of a short run.
    if (std::ranges::count(words, command.name) == 0) continue;
    for (const Flag& flag : command.flags) Declare(flag, *subcommand);
    subcommand->footer(command.examples +
                       "\n\n`ktd --help` lists the flags that all commands share.");
  }
  app.footer(footer);
  // After a command, --version means a model's.
  Declare({"--version", Flag::Type::kSwitch, "Print the version of ktd"}, app);

  std::ranges::for_each(words, ReplaceHyphens);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Invocation();
  } catch (const CLI::ParseError& error) {
    return absl::InvalidArgumentError(std::string(error.what()) + "; see --help");
  }
  const bool version = app.count("--version") > 0;
  if (app.get_subcommands().empty()) {
    if (!version) std::cerr << app.help();
    if (!version) return absl::InvalidArgumentError("give a command");
    std::cout << "ktd " KTD_VERSION "\n";
    return Invocation();
  }
  if (version) return absl::InvalidArgumentError("--version does not belong here; see --help");

  const CLI::App& subcommand = *app.get_subcommands().front();
  const Command& command = *std::ranges::find(commands, subcommand.get_name(), &Command::name);
  Arguments::Words given;
  for (const Flag& flag : common) {
    KTD_ASSIGN_OR_RETURN(given[flag.name], WordsGiven(flag, app));
  }
  for (const Flag& flag : command.flags) {
    KTD_ASSIGN_OR_RETURN(given[flag.name], WordsGiven(flag, subcommand));
  }
  KTD_ASSIGN_OR_RETURN(Arguments arguments, Arguments::Read(common + command.flags, given));
  return Invocation{&command, std::move(arguments)};
}

}  // namespace kerneltd::cli
