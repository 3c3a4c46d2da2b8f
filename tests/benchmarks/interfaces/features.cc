#include "tests/benchmarks/interfaces/features.h"

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/batches.h"
#include "proto/text/json_printer.h"
#include "server/messages/chains/option_chain.h"
#include "server/messages/problem_messages.h"
#include "server/messages/solver_messages.h"
#include "server/queries/markov_queries.h"
#include "server/queries/option_queries.h"
#include "server/queries/simulation_query.h"
#include "server/store/model_file.h"
#include "tests/benchmarks/interfaces/inputs.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using Queries = v1::QueryService::Stub;

constexpr char kModel[] = "trained";

absl::Status NoInterruption() { return absl::OkStatus(); }

StoredModel Publish(Desk& desk, const v1::TrainRequest& request) {
  return Must(DecodeModelFile(desk.Publish(kModel, request)));
}

std::string Save(Desk& desk, const google::protobuf::Message& request) {
  return desk.files.Write("request", request.SerializeAsString());
}

// What every query has. `answer(request, response)` does the work in process.
template <typename Request, typename Response>
Ways Query(Desk& desk, const Request& request, const std::string& route,
           grpc::Status (Queries::*method)(grpc::ClientContext*, const Request&, Response*),
           auto answer) {
  const Response reply = Must(desk.raw.Call(method, request));
  Ways ways = {
      .in_process =
          [=] {
            Response response;
            Must(answer(request, response));
          },
      .echo = desk.Echo(request.ByteSizeLong(), reply.ByteSizeLong()),
      .decimals = Desk::Decimals(request, reply),
      .grpc = [=, &desk] { Must(desk.raw.Call(method, request)); },
      .http_json = desk.Http("/v1/json/" + route, ToJson(request)),
      .python = {route, Save(desk, request)},
  };
  if constexpr (std::is_same_v<Request, v1::PriceRequest>) {
    ways.stream = StreamCall(desk.raw, request);
    ways.stream_echo = desk.StreamEcho(request.ByteSizeLong(), reply.ByteSizeLong());
  }
  return ways;
}

// The same for a query of the model that `problem` trains. `answer` is such as AnswerPrice.
Ways ModelQuery(Desk& desk, const v1::TrainRequest& problem, const auto& request,
                const std::string& route, auto method, auto answer) {
  return Query(desk, request, route, method,
               [&desk, answer, stored = Publish(desk, problem)](const auto& asked, auto& response) {
                 return answer(stored.description, *stored.model, asked, desk.cores, NoInterruption,
                               response);
               });
}

// As flags and URLs have them, but for the spots.
std::vector<std::string> SettingsOf(const v1::PriceRequest& request) {
  std::vector<std::string> settings;
  if (request.has_at()) settings.push_back(absl::StrCat("at=", request.at().years()));
  if (request.greeks().empty()) return settings;
  const auto add_name = [](std::string* names, int greek) {
    *names += absl::AsciiStrToLower(absl::StripPrefix(v1::Greek_Name(greek), "GREEK_"));
  };
  settings.push_back("greeks=" + absl::StrJoin(request.greeks(), ",", add_name));
  return settings;
}

}  // namespace

Ways Training(Desk& desk, const v1::TrainRequest& request) {
  const size_t file_bytes = desk.Publish(kModel, request).size();
  const size_t sent = request.ByteSizeLong();
  const size_t received = Must(desk.library.GetModel(kModel)).summary().ByteSizeLong();
  const bool recorded = request.has_recorded();
  const std::string file = recorded ? desk.files.Write("input.csv", ToCsv(request.recorded()))
                                    : desk.files.Write("input.json", ToJson(request));
  std::vector<std::string> words = {"train", kModel, file};
  if (recorded) words.push_back(absl::StrCat("--discount=", request.recorded().discount()));
  // A job is submitted and then awaited, and is stored and then published.
  const auto both = [](Run first, Run second) { return [=] { first(), second(); }; };
  return {
      .in_process =
          [=, &desk] {
            Must(Train(Must(ParseProblem(request)), Must(ParseSolverOptions(request.solver())),
                       {.executor = &desk.cores}));
          },
      .echo = both(desk.Echo(sent, 0), desk.Echo(0, received)),
      .disk = both(desk.DurableWrite(sent), desk.DurableWrite(file_bytes)),
      .decimals = Desk::Decimals(request, v1::Job()),
      .grpc = [=, &desk] { Must(desk.raw.TrainAndWait(request)); },
      .library = [=, &desk] { Must(desk.library.Train(request)); },
      .ktd = desk.Ktd(words),
      .python = {"train", Save(desk, request), file},
  };
}

Ways Pricing(Desk& desk, const v1::TrainRequest& option, int rows, const std::string& fields) {
  constexpr double kLowSpot = 52;
  constexpr double kHighSpot = 68;
  const int assets = option.option().market().assets_size();
  auto request = ParseText<v1::PriceRequest>(absl::StrCat("model: '", kModel, "' ", fields));
  for (const double spot : RandomNumbers(rows * assets, kLowSpot, kHighSpot)) {
    request.add_spots(spot);
  }
  Ways ways = ModelQuery(desk, option, request, "price", &Queries::Price, AnswerPrice);
  ways.library = [=, &desk] { Must(desk.library.Price(request)); };

  std::vector<std::string> names;
  for (int asset = 1; asset <= assets; ++asset) {
    names.push_back(assets == 1 ? "spot" : absl::StrCat("spot_", asset));
  }
  std::vector<std::string> settings = SettingsOf(request);
  std::vector<std::string> words = {"price", kModel,
                                    desk.files.Write("input.csv", ToCsv(names, request.spots()))};
  for (const std::string& setting : settings) words.push_back("--" + setting);
  if (request.approximate()) {
    words.emplace_back("--approximate");
    settings.emplace_back("approximate=true");
  }
  ways.ktd = desk.Ktd(words);

  // A URL cannot list a large batch, so a ladder covers the same range instead.
  if (assets > 1 && rows > 100) return ways;
  settings.push_back(rows <= 100 ? "spot=" + absl::StrJoin(request.spots(), ",")
                                 : absl::StrFormat("from=%g&to=%g&step=%g", kLowSpot, kHighSpot,
                                                   (kHighSpot - kLowSpot) / rows));
  ways.http_text = desk.Http(absl::StrCat(rows == 1 && fields.empty() ? "/v1/price" : "/v1/ladder",
                                          "?model=", kModel, "&", absl::StrJoin(settings, "&")));
  return ways;
}

Ways Regions(Desk& desk, const v1::TrainRequest& option) {
  v1::ExerciseRegionsRequest request;
  request.set_model(kModel);
  Ways ways = ModelQuery(desk, option, request, "regions", &Queries::GetExerciseRegions,
                         AnswerExerciseRegions);
  ways.library = [&desk] { Must(desk.library.GetExerciseRegions(kModel)); };
  ways.ktd = desk.Ktd({"regions", kModel});
  return ways;
}

Ways Evaluating(Desk& desk, const v1::TrainRequest& reservoir, int rows,
                const std::string& fields) {
  auto request = ParseText<v1::EvaluateRequest>(absl::StrCat("model: '", kModel, "' ", fields));
  for (const double level : RandomNumbers(rows, 0.5, 9.5)) request.add_states(level);
  Ways ways = ModelQuery(desk, reservoir, request, "evaluate", &Queries::Evaluate, AnswerEvaluate);
  ways.library = [=, &desk] { Must(desk.library.Evaluate(request)); };
  std::vector<std::string> words = {
      "evaluate", kModel, desk.files.Write("input.csv", ToCsv({"level"}, request.states()))};
  if (request.include_gradient()) words.emplace_back("--gradient");
  ways.ktd = desk.Ktd(words);
  return ways;
}

Ways Simulating(Desk& desk, const v1::TrainRequest& reservoir, int paths, bool keep_paths) {
  v1::SimulateRequest request;
  request.set_model(kModel);
  request.add_states(6.5);
  request.set_paths(paths);
  request.set_kept_paths(keep_paths ? paths : 0);
  Ways ways = ModelQuery(desk, reservoir, request, "simulate", &Queries::Simulate, AnswerSimulate);
  ways.library = [=, &desk] { Must(desk.library.Simulate(request)); };
  ways.ktd = desk.Ktd({"simulate", kModel, "--csv", absl::StrCat("--state=", request.states(0)),
                       absl::StrCat("--paths=", paths),
                       absl::StrCat("--kept_paths=", request.kept_paths())});
  return ways;
}

Ways ChainPricing(Desk& desk, const Chain& chain) {
  const v1::PriceChainRequest& request = chain.request;
  Ways ways = Query(desk, request, "chain", &Queries::PriceChain,
                    [&desk](const auto& asked, auto& response) {
                      return AnswerPriceChain(asked, desk.cores, NoInterruption, response);
                    });
  ways.library = [=, &desk] { Must(PriceChainInBatches(desk.library, request)); };
  std::vector<std::string> words = chain.flags;
  words.insert(words.begin(), desk.files.Write("input.csv", chain.csv));
  if (!chain.markets_csv.empty()) {
    words.push_back("--markets=" + desk.files.Write("markets.csv", chain.markets_csv));
  }
  ways.python.insert(ways.python.end(), words.begin(), words.end());
  const bool calibrates = request.calibrate() != v1::SMILE_MODEL_UNSPECIFIED;
  words.insert(words.begin(), calibrates ? "calibrate" : "chain");
  ways.ktd = desk.Ktd(words);
  return ways;
}

Ways Quoting(Desk& desk) {
  const Chain chain = AmericanChain(1);
  const v1::PriceChainRequest::Row& row = chain.request.rows(0);
  std::string url =
      absl::StrCat("/v1/option/price?right=put&strike=", row.contract().strike(),
                   "&expiry=", row.contract().expiry().date(), "&volatility=", row.volatility());
  for (const std::string& flag : chain.flags) absl::StrAppend(&url, "&", flag.substr(2));
  Ways ways = ChainPricing(desk, chain);
  ways.http_text = desk.Http(url);
  // They have no such call, but a chain of one row.
  ways.ktd = nullptr;
  ways.python.clear();
  return ways;
}

Ways Exporting(Desk& desk, const v1::TrainRequest& problem) {
  const std::string file = desk.Publish(kModel, problem);
  v1::ModelRequest request;
  request.set_model(kModel);
  return {
      .in_process = [=] { Must(CheckModelFile(file)); },
      .echo = desk.Echo(0, file.size()),
      .disk = [path = desk.files.Write("input.ktd", file)] { ReadWholeFile(path); },
      .ktd_disk = desk.DurableWrite(file.size()),
      .grpc =
          [=, &desk] {
            const auto context = desk.raw.Context();
            const auto chunks = desk.raw.models().ExportModel(context.get(), request);
            for (v1::ModelChunk chunk; chunks->Read(&chunk);) continue;
            Must(FromGrpc(chunks->Finish()));
          },
      .library = [&desk] { Must(desk.library.ExportModel(kModel)); },
      .ktd = desk.Ktd({"export", kModel, desk.files.path() / "output.ktd"}),
      .python = {"export", Save(desk, request)},
  };
}

Ways Importing(Desk& desk, const v1::TrainRequest& problem) {
  v1::ModelChunk chunk;
  chunk.set_model(kModel);
  chunk.set_data(desk.Publish(kModel, problem));
  return {
      .in_process = [=] { Must(DecodeModelFile(chunk.data())); },
      .echo = desk.Echo(chunk.data().size(), Must(desk.library.GetModel(kModel)).ByteSizeLong()),
      .disk = desk.DurableWrite(chunk.data().size()),
      .grpc =
          [=, &desk] {
            v1::Model model;
            const auto context = desk.raw.Context();
            const auto chunks = desk.raw.models().ImportModel(context.get(), &model);
            chunks->WriteLast(chunk, {});
            Must(FromGrpc(chunks->Finish()));
          },
      .library = [=, &desk] { Must(desk.library.ImportModel(kModel, chunk.data())); },
      .ktd = desk.Ktd({"import", kModel, desk.files.Write("input.ktd", chunk.data())}),
      .python = {"import_", Save(desk, chunk)},
  };
}

Ways ColdLoading(const v1::TrainRequest& option) {
  // This cache holds one model, and two versions are asked for in turn.
  const auto desk = std::make_shared<Desk>(std::vector<std::string>{"--cache_bytes=1"});
  const std::string file = desk->Publish(kModel, option);
  Must(desk->library.ImportModel(kModel, file));
  v1::PriceRequest request;
  request.set_model(kModel);
  return {
      .in_process =
          [=] {
            const StoredModel stored = Must(DecodeModelFile(file));
            v1::PriceResponse response;
            Must(AnswerPrice(stored.description, *stored.model, request, kSerialExecutor,
                             NoInterruption, response));
          },
      .echo = desk->Echo(0, 0),
      .disk = [path = desk->files.Write("input.ktd", file)] { ReadWholeFile(path); },
      .grpc =
          [=]() mutable {
            request.set_version(request.version() % 2 + 1);
            Must(desk->raw.Call(&Queries::Price, request));
          },
  };
}

Ways Listing(Desk& desk, int versions) {
  v1::ListModelsRequest request;
  request.set_model(absl::StrCat("listed_", versions));
  request.set_page_size(versions);
  const std::string file = desk.Publish(request.model(), FlatPut(9));
  for (int version = 1; version < versions; ++version) {
    Must(desk.library.ImportModel(request.model(), file));
  }
  const std::string page = Must(desk.library.ListModels(request)).SerializeAsString();
  return {
      // Stored descriptions are parsed and sent, and the client parses them again.
      .in_process =
          [=] {
            v1::ListModelsResponse stored;
            stored.ParseFromString(page);
            v1::ListModelsResponse().ParseFromString(stored.SerializeAsString());
          },
      .echo = desk.Echo(0, page.size()),
      .grpc = [=, &desk] { Must(desk.raw.Call(&v1::ModelService::Stub::ListModels, request)); },
      .library = [=, &desk] { Must(desk.library.ListModels(request)); },
      .ktd = desk.Ktd({"models", request.model()}),
      .python = {"listing", Save(desk, request)},
  };
}

}  // namespace kerneltd
