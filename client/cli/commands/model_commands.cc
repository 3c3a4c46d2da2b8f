#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/command.h"
#include "client/cli/commands/listing.h"
#include "client/cli/tables/files.h"
#include "client/cli/tables/query_rows.h"

namespace kerneltd::cli {
namespace {

using enum Flag::Type;

std::string DescribeProblem(const v1::Model& model) {
  if (model.has_markov()) return "markov";
  if (model.has_recorded()) return "recorded";
  const v1::Contract& contract = model.option().contract();
  const std::string basket = ShortName(contract.basket());
  return absl::StrFormat("%s%s %.10g", basket.empty() ? "" : basket + " ",
                         ShortName(contract.right()), contract.strike());
}

absl::Status PrintModel(const Arguments& arguments, const v1::Model& model) {
  if (arguments.Has("--json")) return PrintJson(model);
  Facts facts = {
      {"model", model.name()},
      {"version", absl::StrCat(model.version())},
      {"problem", DescribeProblem(model)},
      {"created", FormatTimestamp(model.create_time().seconds())},
      {"valuation_date", model.option().market().valuation_date()},
      {"exercise_years", absl::StrJoin(model.exercise_years(), " ")},
      {"trained_region",
       absl::StrJoin(model.trained_region(), ", ", [](std::string* out, const v1::Interval& range) {
         absl::StrAppend(out, range.low(), " to ", range.high());
       })}};
  AppendSummary(model.summary(), facts);
  return PrintFacts(arguments, facts);
}

absl::Status Models(const Client& client, const Arguments& arguments) {
  if (const auto version = arguments.Count("--version")) {
    KTD_RETURN_IF_ERROR(
        arguments.RefuseAny({"--limit"}, "is for a list, but one version is named"));
    KTD_ASSIGN_OR_RETURN(const v1::Model model,
                         client.GetModel(arguments.Text("[MODEL]"), *version));
    return PrintModel(arguments, model);
  }
  v1::ListModelsRequest request;
  request.set_model(arguments.Text("[MODEL]"));
  KTD_ASSIGN_OR_RETURN(
      const v1::ListModelsResponse list,
      ListUpTo(arguments.Count("--limit").value_or(std::numeric_limits<int>::max()), client,
               &Client::ListModels, request, &v1::ListModelsResponse::models_size));
  if (arguments.Has("--json")) return PrintJson(list);
  const auto& models = list.models();
  const Column columns[] = {
      ColumnOf("model", models, &v1::Model::name),
      ColumnOf("version", models, &v1::Model::version),
      ColumnOf("problem", models, DescribeProblem),
      ColumnOf(
          "method", models,
          [](const v1::Model& model) { return ShortName(model.summary().options().method()); }),
      ColumnOf("price", models,
               [](const v1::Model& model) {
                 return model.summary().has_price() ? model.summary().price() : NAN;
               }),
      ColumnOf("error_estimate", models,
               [](const v1::Model& model) {
                 const v1::TrainingSummary& summary = model.summary();
                 return summary.has_error_estimate()
                            ? absl::StrFormat("%.2g", summary.error_estimate())
                            : "";
               }),
      ColumnOf(
          "created", models,
          [](const v1::Model& model) { return FormatTimestamp(model.create_time().seconds()); }),
  };
  return PrintColumns(arguments, columns);
}

absl::Status Export(const Client& client, const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(
      const std::string file,
      client.ExportModel(arguments.Text("MODEL"), arguments.Count("--version").value_or(0)));
  return WriteFile(arguments.Text("FILE"), file);
}

absl::Status Import(const Client& client, const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(const std::string file, ReadFile(arguments.Text("FILE")));
  KTD_ASSIGN_OR_RETURN(const v1::Model model, client.ImportModel(arguments.Text("MODEL"), file));
  return PrintModel(arguments, model);
}

absl::Status Delete(const Client& client, const Arguments& arguments) {
  const auto version = arguments.Count("--version");
  const auto keep = arguments.Count("--keep_newest");
  const bool all = arguments.Has("--all_versions");
  if (version.has_value() + keep.has_value() + all != 1) {
    return absl::InvalidArgumentError(
        "give exactly one of --version, --all_versions and --keep_newest");
  }
  v1::DeleteModelRequest request;
  request.set_model(arguments.Text("MODEL"));
  if (version) request.set_version(*version);
  if (keep) request.set_keep_newest(*keep);
  if (all) request.set_all_versions(true);
  KTD_ASSIGN_OR_RETURN(const v1::DeleteModelResponse response, client.DeleteModel(request));
  if (arguments.Has("--json")) return PrintJson(response);
  const std::string deleted = absl::StrJoin(response.deleted_versions(), " ");
  return PrintFacts(arguments, {{"model", request.model()},
                                {"deleted_versions", deleted.empty() ? "none" : deleted}});
}

}  // namespace

std::vector<Command> ModelCommands() {
  return {
      {.name = "models",
       .summary = "List stored models, or the versions of one",
       .flags = {{"[MODEL]", kText, "List every version of this model"},
                 {"--version", kCount, "Show this version in full; 0 is the newest"},
                 {"--limit", kCount, "At most this many; default: all"}},
       .examples = "Examples:\n  ktd models\n  ktd models put --version=1 --json",
       .run = Models},
      {.name = "export",
       .summary = "Save a model to a file",
       .flags = ModelFlags() + std::vector<Flag>{{"FILE", kText, "- is standard output"}},
       .examples = "Example:\n  ktd export put put.ktd",
       .run = Export},
      {.name = "import",
       .summary = "Publish a model file as a new version",
       .flags = {{"MODEL", kText, "The name to store it under"},
                 {"FILE", kText, "From ktd export; - is standard input"}},
       .examples = "Example:\n  ktd import copy put.ktd",
       .run = Import},
      {.name = "delete",
       .summary = "Delete versions of a model",
       .flags = {{"MODEL", kText, "The model's name"},
                 {"--version", kCount, "Only this one"},
                 {"--all_versions", kSwitch, "Every one; also cancels the model's jobs"},
                 {"--keep_newest", kCount, "All but this many"}},
       .examples = "Examples:\n  ktd delete put --keep_newest=3\n  ktd delete copy --all_versions",
       .run = Delete},
  };
}

}  // namespace kerneltd::cli
