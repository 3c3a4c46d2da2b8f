#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/command.h"
#include "client/cli/commands/job_display.h"
#include "client/cli/logs/transitions.h"
#include "client/cli/option_flags.h"
#include "client/cli/output.h"
#include "client/cli/tables/csv_input.h"
#include "client/cli/tables/files.h"
#include "client/cli/tables/table_reader.h"
#include "client/csv/numbers.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"
#include "proto/text/json_parser.h"

namespace kerneltd::cli {
namespace {

using enum Flag::Type;

constexpr char kExamples[] =
    R"(Flags override the file. Interrupting ktd leaves the job running; see `ktd jobs` and `ktd cancel`.
In a basket, give one value for all assets or one for each; repeat --dividends and
--volatility_curve for each asset, with `none` for an asset that has none.

Examples:
  ktd train put --right=put --strike=100 --expiry=1 --exercise_count=12 \
      --spot=100 --rate=0.05 --volatility=0.2
  ktd train desk --right=call --strike=50 --valuation_date=2027-01-04 --expiry=2027-12-17 \
      --exercise_dates=2027-06-18,2027-09-17 --spot=52 --rate_curve=0.5:4%,1:4.5% \
      --volatility=25% --dividends=2027-06-21:1.5
  ktd train best --right=call --strike=100 --expiry=3 --exercise_count=9 --basket=maximum \
      --spot=100,100 --weight=1 --volatility=0.2 --dividend_yield=0.1 --correlation=0 --rate=0.05
  ktd train car examples/mountain_car.json --time_limit_seconds=5
  ktd train thrifty examples/savings.json --set=rate=0.03
  ktd train observed transitions.csv --discount=0.9
  ktd train walked steps.csv --discount=0.9 --state_columns=x,y --ignore=info)";

std::vector<Flag> SolverFlags() {
  return {
      {"--method", kChoice, "Default: the best for the problem",
       ChoicesOf(v1::Method_descriptor())},
      {"--tolerance", kNumber, "The absolute error to aim for"},
      {"--samples", kLargeCount, "Transitions to sample, per date or step"},
      {"--time_limit_seconds", kNumber, "Stop here and keep the best model so far"},
      {"--seed", kLargeCount, "Of the random draws"},
      {"--kernel", kChoice, "The kernel's shape", ChoicesOf(v1::Kernel_descriptor())},
      {"--sampling", kChoice, "Where states come from", ChoicesOf(v1::Sampling_descriptor())},
      {"--step_size", kNumbers, "INITIAL,DECAY of a power law"},
      {"--bandwidth", kNumbers, "INITIAL,DECAY of a power law"},
  };
}

absl::Status ApplySolverFlags(const Arguments& arguments, v1::SolverOptions& solver) {
  if (const auto method = arguments.Choice<v1::Method>("--method")) solver.set_method(*method);
  if (const auto kernel = arguments.Choice<v1::Kernel>("--kernel")) solver.set_kernel(*kernel);
  if (const auto from = arguments.Choice<v1::Sampling>("--sampling")) solver.set_sampling(*from);
  if (const auto tolerance = arguments.Number("--tolerance")) solver.set_tolerance(*tolerance);
  if (const auto samples = arguments.Count("--samples")) solver.set_samples(*samples);
  if (const auto seed = arguments.Count("--seed")) solver.set_seed(*seed);
  if (const auto seconds = arguments.Number("--time_limit_seconds")) {
    solver.set_time_limit_seconds(*seconds);
  }
  for (const auto& [flag, field] :
       {std::pair("--step_size", &v1::SolverOptions::mutable_step_size),
        std::pair("--bandwidth", &v1::SolverOptions::mutable_bandwidth)}) {
    const std::vector<double> terms = arguments.List<double>(flag);
    if (terms.empty()) continue;
    if (terms.size() > 2 || arguments.Lists<double>(flag).size() > 1) {
      return absl::InvalidArgumentError(
          absl::StrCat(flag, ": expected INITIAL or INITIAL,DECAY, once"));
    }
    v1::PowerLaw& law = *(solver.*field)();
    law.set_initial(terms[0]);
    law.set_decay(terms.size() == 2 ? terms[1] : 0);
  }
  return absl::OkStatus();
}

bool IsCsvName(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".csv") || absl::EndsWithIgnoreCase(path, ".tsv") ||
         absl::EndsWithIgnoreCase(path, ".txt");
}

absl::StatusOr<v1::TrainRequest> ReadRequestFile(const std::string& path,
                                                 const Arguments& arguments, TableReader& tables) {
  v1::TrainRequest request;
  if (IsCsvName(path)) {
    KTD_ASSIGN_OR_RETURN(*request.mutable_recorded(), ReadTransitions(path, arguments, tables));
    return request;
  }
  KTD_ASSIGN_OR_RETURN(const std::string json, ReadTextFile(path));
  KTD_RETURN_IF_ERROR(InFile(path, FromJson(json, request)));
  return request;
}

absl::Status SetConstant(std::string_view setting, v1::MarkovProblem& problem) {
  const size_t equals = setting.find('=');
  if (equals == std::string_view::npos) return BadValue(setting, "is not NAME=VALUE");
  auto& constants = *problem.mutable_constants();
  const auto constant = constants.find(std::string(setting.substr(0, equals)));
  if (constant == constants.end()) {
    std::set<std::string> names;
    for (const auto& [name, value] : constants) names.insert(name);
    return BadValue(setting.substr(0, equals),
                    "is not one of the problem's constants, which are: " +
                        (names.empty() ? "none" : absl::StrJoin(names, ", ")));
  }
  KTD_ASSIGN_OR_RETURN(constant->second,
                       ParseNumber(setting.substr(equals + 1), DecimalMark::kPoint));
  return absl::OkStatus();
}

absl::Status AddPeriod(std::string_view text, v1::RecordedProblem& problem) {
  const size_t equals = text.rfind('=');
  const size_t colon = text.find(':', equals);
  if (colon == std::string_view::npos) return BadValue(text, "is not NAME=MIN:MAX");
  v1::PeriodicVariable& variable = *problem.add_periodic();
  variable.set_name(std::string(text.substr(0, equals)));
  KTD_RETURN_IF_ERROR(CheckUtf8(variable.name()));
  KTD_ASSIGN_OR_RETURN(const double min, ParseAmount(text.substr(equals + 1, colon - equals - 1),
                                                     DecimalMark::kPoint));
  KTD_ASSIGN_OR_RETURN(const double max, ParseAmount(text.substr(colon + 1), DecimalMark::kPoint));
  variable.set_min(min);
  variable.set_max(max);
  return absl::OkStatus();
}

absl::Status ApplyProblemFlags(const Arguments& arguments, TableReader& tables,
                               v1::TrainRequest& request) {
  const bool is_option = !request.has_markov() && !request.has_recorded();
  if (const auto discount = arguments.Number("--discount")) {
    if (is_option) {
      return absl::InvalidArgumentError("--discount needs a Markov or recorded problem");
    }
    if (request.has_markov()) {
      request.mutable_markov()->set_discount(*discount);
      request.mutable_markov()->clear_discount_formula();
      request.mutable_markov()->clear_long_run_average();
    }
    if (request.has_recorded()) request.mutable_recorded()->set_discount(*discount);
  }
  for (const std::string& setting : arguments.List<std::string>("--set")) {
    if (!request.has_markov()) return absl::InvalidArgumentError("--set needs a Markov problem");
    KTD_RETURN_IF_ERROR(Located("--set", SetConstant(setting, *request.mutable_markov())));
  }
  for (const std::string& period : arguments.List<std::string>("--periodic")) {
    if (!request.has_recorded()) {
      return absl::InvalidArgumentError("--periodic needs a recorded problem");
    }
    KTD_RETURN_IF_ERROR(Located("--periodic", AddPeriod(period, *request.mutable_recorded())));
  }
  for (const Flag& flag : OptionFlags()) {
    if (!arguments.Has(flag.name)) continue;
    if (!is_option) return absl::InvalidArgumentError(flag.name + " applies only to an option");
    return ApplyOptionFlags(arguments, tables, *request.mutable_option());
  }
  if (request.problem_case() != v1::TrainRequest::PROBLEM_NOT_SET) return absl::OkStatus();
  return absl::InvalidArgumentError("give a problem, as flags or in a file; see ktd train --help");
}

absl::Status Train(const Client& client, const Arguments& arguments) {
  std::string name = arguments.Text("MODEL");
  std::string path = arguments.Text("[FILE]");
  if (path.empty() && (name == "-" || absl::EndsWithIgnoreCase(name, ".json") || IsCsvName(name))) {
    std::swap(name, path);
  }
  if (!IsCsvName(path)) {
    KTD_RETURN_IF_ERROR(arguments.RefuseAny({"--state_columns"}, "needs a .csv of transitions"));
  }
  v1::TrainRequest request;
  KTD_ASSIGN_OR_RETURN(TableReader tables, TableReader::Create(arguments));
  if (!path.empty()) {
    KTD_ASSIGN_OR_RETURN(request, ReadRequestFile(path, arguments, tables));
  }
  if (!name.empty()) request.set_model(name);
  if (request.model().empty()) {
    return absl::InvalidArgumentError("name the model: ktd train MODEL " + path);
  }
  if (arguments.Has("--request_id")) request.set_request_id(arguments.Text("--request_id"));
  KTD_RETURN_IF_ERROR(ApplyProblemFlags(arguments, tables, request));
  KTD_RETURN_IF_ERROR(ApplySolverFlags(arguments, *request.mutable_solver()));
  KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());

  KTD_ASSIGN_OR_RETURN(const v1::Job job, client.Submit(std::move(request)));
  if (arguments.Has("--no_wait")) return PrintJob(arguments, job);
  return FollowJob(client, arguments, job.id());
}

}  // namespace

Command TrainCommand() {
  return {
      .name = "train",
      .summary = "Train an option, a Markov problem or recorded transitions",
      .flags =
          std::vector<Flag>{
              {"MODEL", kText, "The name to store it under; a name in use gains a version"},
              {"[FILE]", kText,
               "A TrainRequest in JSON (- is standard input), or a .csv of transitions"},
          } +
          OptionFlags() + SolverFlags() + TableFlags() +
          std::vector<Flag>{
              {"--discount", kNumber, "Per step of a Markov or recorded problem"},
              {"--set", kTexts, "NAME=VALUE: replaces one of a Markov problem's constants"},
              {"--state_columns", kTexts, "The state, in a log with one row a step"},
              {"--periodic", kTexts,
               "NAME=MIN:MAX: a recorded variable that wraps, as an angle does"},
              {"--request_id", kText, "The same id and request never train twice"},
              {"--no_wait", kSwitch, "Print the queued job and return"},
          },
      .examples = kExamples,
      .run = Train,
  };
}

}  // namespace kerneltd::cli
