#include "server/http/routes.h"

#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/options/engines/smile/smile_engine.h"
#include "core/support/status_macros.h"
#include "server/http/http_queries.h"
#include "server/http/price_text.h"
#include "server/http/responses.h"
#include "server/http/url_ladder.h"
#include "server/http/url_option.h"
#include "server/http/url_queries.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

constexpr double kSecondsPerJsonByte = 5e-9;

// What a route is served with.
struct Exchange {
  std::shared_ptr<HttpExchange> shared;
  UrlParameters parameters;
  QueryHandler& queries;
  Scheduler& scheduler;
};

// Hands `request` to the query handler, and replies with `render(request, response, executor)`.
template <typename Response, typename Request, typename Render>
void Ask(QueryHandler& queries, std::shared_ptr<HttpExchange> exchange, Request request,
         Render render) {
  const auto query = std::make_shared<HttpQuery<Request, Response, Render>>(
      std::move(exchange), std::move(request), std::move(render));
  queries.Answer(query->request, query->response, query);
}

// The same for a request from the URL, which as a ladder may be far longer than its text.
template <typename Response, typename Request, typename Render>
absl::Status Ask(Exchange& exchange, Request request, Render render) {
  KTD_RETURN_IF_ERROR(exchange.parameters.CheckAllTaken());
  KTD_RETURN_IF_ERROR(exchange.shared->client->memory().Grow(request.ByteSizeLong()));
  Ask<Response>(exchange.queries, exchange.shared, std::move(request), std::move(render));
  return absl::OkStatus();
}

absl::Status ServeNumber(const PriceField& field, Exchange& exchange) {
  v1::PriceRequest request;
  KTD_RETURN_IF_ERROR(ReadPricePoint(exchange.parameters, request));
  KTD_ASSIGN_OR_RETURN(const auto asset, exchange.parameters.Index("asset"));
  KTD_ASSIGN_OR_RETURN(const auto other_asset, exchange.parameters.Index("other_asset"));
  if (field.greek != v1::GREEK_UNSPECIFIED) request.add_greeks(field.greek);
  const auto render = [&field, asset, other_asset](
                          const auto&, const auto& response,
                          const Executor&) -> absl::StatusOr<HttpResponse> {
    KTD_ASSIGN_OR_RETURN(std::string number, WriteNumber(field, asset, other_asset, response));
    return HttpResponse{.content_type = kPlainText, .body = std::move(number)};
  };
  return Ask<v1::PriceResponse>(exchange, std::move(request), render);
}

// A bare number cannot show that it missed its tolerance, so it is not given.
absl::Status CheckConverged(const v1::PriceChainRequest& request,
                            const v1::PriceChainResponse::Row& row) {
  // No engine's default is looser than the smile's.
  const double tolerance = request.has_tolerance() ? request.tolerance() : kDefaultSmileTolerance;
  const double strike = request.rows(0).contract().strike();
  // Allows for the rounding of a share of the strike.
  if (row.has_error() || row.error_estimate() <= tolerance * strike * (1 + 1e-9))
    return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrFormat(
      "the solver did not converge: its error estimate is %.2g of the strike, but the tolerance is "
      "%g; give a larger tolerance, or use /v1/json/chain, which has the estimate",
      row.error_estimate() / strike, tolerance));
}

absl::Status ServeOption(const RowField& field, Exchange& exchange) {
  v1::PriceChainRequest request;
  KTD_RETURN_IF_ERROR(ReadOption(exchange.parameters, request));
  const v1::Asset& asset = request.market().assets(0);
  const bool has_smile = asset.has_heston() || asset.jumps().intensity() > 0;

  if (field.name == kImpliedVolatility && !has_smile && !request.rows(0).has_market_price()) {
    return MissingField("market_price", "give the price to invert");
  }
  if (field.greek != v1::GREEK_UNSPECIFIED) request.add_greeks(field.greek);
  const auto render = [&field](const auto& asked, const auto& response,
                               const Executor&) -> absl::StatusOr<HttpResponse> {
    KTD_RETURN_IF_ERROR(CheckConverged(asked, response.rows(0)));
    KTD_ASSIGN_OR_RETURN(std::string number, WriteNumber(field, response.rows(0)));
    return HttpResponse{.content_type = kPlainText, .body = std::move(number)};
  };
  return Ask<v1::PriceChainResponse>(exchange, std::move(request), render);
}

// Asks for the prices in a URL. A stepped ladder's spots depend on the model, which is found first.
template <typename Render>
absl::Status AskPrices(Exchange& exchange, bool needs_spots, Render render) {
  v1::PriceRequest request;
  KTD_RETURN_IF_ERROR(ReadQuery(exchange.parameters, request));
  KTD_ASSIGN_OR_RETURN(const auto ladder, ReadSteppedLadder(exchange.parameters));
  if (!ladder && needs_spots && request.spots().empty()) {
    return MissingField("spot", "list spots, or give from, to and step");
  }
  if (!ladder) return Ask<v1::PriceResponse>(exchange, std::move(request), render);
  const auto ask = [exchange, request, ladder, render](const auto& stored) mutable {
    absl::Status status =
        stored.ok() ? SetRungs(*ladder, (*stored)->description, request) : stored.status();
    if (status.ok()) status = Ask<v1::PriceResponse>(exchange, std::move(request), render);
    if (!status.ok()) exchange.shared->Finish(status);
  };
  const auto interruption = [shared = exchange.shared] { return shared->Interruption(); };
  exchange.queries.WithModel(request.model(), request.version(), interruption, ask);
  return absl::OkStatus();
}

absl::Status ServeLadder(Exchange& exchange) {
  const auto render = [](const auto& asked, const auto& response, const Executor& executor) {
    return HttpResponse{.content_type = "text/csv", .body = WriteLadder(asked, response, executor)};
  };
  return AskPrices(exchange, /*needs_spots=*/true, render);
}

template <typename Request, typename Response>
absl::Status ServeJson(Exchange& exchange) {
  const auto render = [](const Request&, const Response& response, const Executor& executor) {
    return JsonResponse(response, executor);
  };
  const std::shared_ptr<HttpExchange>& shared = exchange.shared;
  if (shared->http.method != "POST") {
    if constexpr (std::is_same_v<Request, v1::PriceRequest>) {
      return AskPrices(exchange, /*needs_spots=*/false, render);
    }
    Request request;
    KTD_RETURN_IF_ERROR(ReadQuery(exchange.parameters, request));
    return Ask<Response>(exchange, std::move(request), render);
  }
  KTD_RETURN_IF_ERROR(exchange.parameters.CheckAllTaken());
  const auto request = std::make_shared<Request>();
  exchange.scheduler.RunOrSubmit(
      kSecondsPerJsonByte * static_cast<double>(shared->http.body.size()),
      [shared] { return shared->Interruption(); },
      [shared, request] { return ParseJsonBody(shared->http, shared->client->memory(), *request); },
      [shared, request, render, &queries = exchange.queries](const absl::Status& parsed) {
        if (!parsed.ok()) return shared->Finish(parsed);
        Ask<Response>(queries, shared, std::move(*request), render);
      });
  return absl::OkStatus();
}

std::pair<std::string, absl::string_view> PathAndQuery(const HttpRequest& request) {
  return absl::StrSplit(request.target, absl::MaxSplits('?', 1));
}

class Routes final : public HttpHandler {
 public:
  Routes(const AccessRules& access, ListenAddress bound, QueryHandler& queries,
         Scheduler& scheduler, Metrics& metrics)
      : access_(access),
        bound_(std::move(bound)),
        queries_(queries),
        scheduler_(scheduler),
        metrics_(metrics) {
    for (const PriceField& field : PriceFields()) {
      Add(field.name, [&field](Exchange& exchange) { return ServeNumber(field, exchange); });
    }
    for (const RowField& field : RowFields()) {
      Add(absl::StrCat("option/", field.name),
          [&field](Exchange& exchange) { return ServeOption(field, exchange); });
    }
    Add("ladder", ServeLadder);
    Add("json/price", ServeJson<v1::PriceRequest, v1::PriceResponse>);
    Add("json/regions", ServeJson<v1::ExerciseRegionsRequest, v1::ExerciseRegionsResponse>);
    Add("json/evaluate", ServeJson<v1::EvaluateRequest, v1::EvaluateResponse>);
    Add("json/simulate", ServeJson<v1::SimulateRequest, v1::SimulateResponse>);
    Add("json/chain", ServeJson<v1::PriceChainRequest, v1::PriceChainResponse>);
  }

  bool WantsBody(const HttpRequest& head) const override {
    const auto route = routes_.find(PathAndQuery(head).first);
    return head.method == "POST" && route != routes_.end() && Admit(route->second, head).ok();
  }

  void Handle(HttpRequest request, std::shared_ptr<HttpClient> client) override {
    const std::string path = PathAndQuery(request).first;
    const auto found = routes_.find(path);
    // These reserve nothing, so that they answer when the budget is used up.
    if (found == routes_.end()) return client->Reply(OpenPage(path));

    const Route& route = found->second;
    const auto exchange = std::make_shared<HttpExchange>(
        HttpExchange{std::move(request), std::move(client), route.json, route.meter});
    if (const absl::Status status = Start(route, exchange); !status.ok()) exchange->Finish(status);
  }

 private:
  // Returns an error, or else sees to it that the exchange is finished.
  using Serve = std::function<absl::Status(Exchange&)>;
  struct Route {
    Serve serve;
    bool json;
    CallMeter& meter;
  };

  void Add(absl::string_view name, Serve serve) {
    const std::string path = absl::StrCat("/v1/", name);
    routes_.emplace(path, Route{std::move(serve), path.starts_with("/v1/json/"),
                                metrics_.AddMeter("http", path)});
  }

  // Returns the parameters besides the token.
  absl::StatusOr<UrlParameters> Admit(const Route& route, const HttpRequest& request) const {
    KTD_ASSIGN_OR_RETURN(auto parameters, UrlParameters::Parse(PathAndQuery(request).second));
    const std::optional<std::string> token = parameters.Text("token");
    KTD_RETURN_IF_ERROR(
        AuthorizeHttpQuery(access_, bound_, {request.host, request.authorization, token}));
    const std::string& method = request.method;
    if (method != "POST" && request.announces_body) {
      return InvalidField("the method", method, "a body is read only with POST");
    }
    if (method == "GET" || method == "HEAD" || (method == "POST" && route.json)) return parameters;
    return InvalidField("the method", method, "this route takes GET", route.json ? " or POST" : "");
  }

  absl::Status Start(const Route& route, const std::shared_ptr<HttpExchange>& shared) const {
    KTD_ASSIGN_OR_RETURN(UrlParameters parameters, Admit(route, shared->http));
    KTD_RETURN_IF_ERROR(shared->client->memory().GrowTo(HttpClient::kConnectionBytes));
    Exchange exchange{shared, std::move(parameters), queries_, scheduler_};
    return route.serve(exchange);
  }

  HttpResponse OpenPage(const std::string& path) const {
    if (path == "/metrics") return {200, "text/plain; version=0.0.4", metrics_.Render()};
    if (path == "/healthz") return {200, kPlainText, "ok\n"};
    const auto write_path = [](std::string* text, const auto& route) { *text += route.first; };
    return TextError(absl::NotFoundError("no such route; there are /metrics, /healthz, " +
                                         absl::StrJoin(routes_, ", ", write_path)));
  }

  const AccessRules& access_;
  const ListenAddress bound_;
  QueryHandler& queries_;
  Scheduler& scheduler_;
  Metrics& metrics_;
  std::map<std::string, Route> routes_;
};

}  // namespace

std::unique_ptr<HttpHandler> MakeRoutes(const AccessRules& access, const ListenAddress& bound,
                                        QueryHandler& queries, Scheduler& scheduler,
                                        Metrics& metrics) {
  return std::make_unique<Routes>(access, bound, queries, scheduler, metrics);
}

}  // namespace kerneltd
