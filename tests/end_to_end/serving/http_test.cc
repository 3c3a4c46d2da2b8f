#include <google/protobuf/util/json_util.h>

#include "absl/strings/str_split.h"
#include "tests/end_to_end/serving/serving_testing.h"
#include "tests/support/server/loopback_connection.h"

namespace kerneltd {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

template <typename Message>
Message FromJson(const Fetched& fetched) {
  EXPECT_EQ(fetched.content_type, "application/json");
  Message message;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(fetched.body, &message).ok());
  return message;
}

class HttpTest : public testing::Test {
 protected:
  HttpTest() { MustTrain(client_, PutRequest("desk-put")); }

  Fetched Get(const std::string& target, const std::vector<std::string>& arguments = {}) const {
    return Fetch("http://" + server_.http_address() + target, arguments);
  }
  // Everything that comes back before the server closes the connection.
  std::string Exchange(const std::string& bytes) const {
    const LoopbackConnection connection(server_.http_address());
    connection.Send(bytes);
    std::string received;
    for (std::string more; !(more = connection.Receive()).empty();) received += more;
    return received;
  }

  TestServer server_{{.flags = {kHttpFlag}}};
  TestClient client_{server_.address()};
};

TEST_F(HttpTest, ANumberIsExactlyWhatGrpcGives) {
  const std::string point = "?model=desk-put&spot=97.5&at=0.3";
  const auto over_grpc = [&](const std::string& greeks) {
    return Must(Price(client_, "model: 'desk-put' spots: 97.5 at { years: 0.3 } " + greeks));
  };
  EXPECT_EQ(std::stod(Get("/v1/price" + point).body), over_grpc("").price(0));
  EXPECT_EQ(std::stod(Get("/v1/delta" + point).body), over_grpc("greeks: GREEK_DELTA").delta(0));
  EXPECT_EQ(std::stod(Get("/v1/theta" + point).body),
            over_grpc("greeks: GREEK_THETA").theta_per_year(0));
  EXPECT_EQ(Get("/v1/price?Model=desk-put&spot=%2060&exercise_index=3").body, "40");
  EXPECT_EQ(Get("/v1/exercise?model=desk-put&spot=60&exercise_index=3").body, "1");
}

TEST_F(HttpTest, ALadderIsCsvWithTheSpotsAsTyped) {
  const Fetched ladder =
      Get("/v1/ladder?model=desk-put&from=0.1&to=0.3&step=0.1&at=0.5&greeks=Gamma,delta");
  EXPECT_EQ(ladder.content_type, "text/csv");
  const std::vector<std::string> lines = absl::StrSplit(ladder.body, '\n');
  EXPECT_THAT(lines, ElementsAre("spot,price,continuation,intrinsic,exercise,delta,gamma",
                                 AllOf(StartsWith("0.1,99.9,"), EndsWith(",99.9,1,-1,0")),
                                 StartsWith("0.2,"), StartsWith("0.3,"), ""));
  EXPECT_THAT(Get("/v1/ladder?model=desk-put&spot=100&greeks=all").body,
              HasSubstr(",delta,gamma,theta,vega,rho\n"));
}

TEST_F(HttpTest, ALongLadderKeepsItsRowsInOrder) {
  const std::vector<std::string> lines =
      absl::StrSplit(Get("/v1/ladder?model=desk-put&from=1&to=40000&step=1&at=0.5").body, '\n');
  ASSERT_EQ(lines.size(), 40'002);
  for (int spot = 1; spot <= 40'000; ++spot) ASSERT_EQ(std::stoi(lines[spot]), spot);
}

TEST_F(HttpTest, ABasketHasADeltaForEachAsset) {
  v1::TrainRequest request = PutRequest("basket", 100, 2);
  request.mutable_solver()->set_tolerance(0.1);
  request.mutable_option()->mutable_contract()->set_basket(v1::BASKET_ARITHMETIC);
  v1::Market& market = *request.mutable_option()->mutable_market();
  market.set_correlation(0.3);
  *market.add_assets() = ParseText<v1::Asset>("spot: 90 volatility: 0.3");
  MustTrain(client_, request);

  const auto expected =
      Must(Price(client_, "model: 'basket' spots: [101, 92] greeks: GREEK_DELTA"));
  const std::string point = "?model=basket&spot=101,92";
  // A price that comes with its delta is summed in another order.
  const double price = Must(Price(client_, "model: 'basket' spots: [101, 92]")).price(0);
  EXPECT_NEAR(price, expected.price(0), 1e-12);
  EXPECT_EQ(std::stod(Get("/v1/price" + point).body), price);
  const std::string second_delta = Get("/v1/delta" + point + "&asset=2").body;
  EXPECT_EQ(std::stod(second_delta), expected.delta(1));
  EXPECT_THAT(Get("/v1/delta" + point).body, HasSubstr("asset is missing"));
  EXPECT_THAT(Get("/v1/ladder" + point + "&greeks=delta").body,
              AllOf(StartsWith("spot_1,spot_2,price,continuation,intrinsic,exercise,"
                               "delta_1,delta_2\n101,92,"),
                    EndsWith("," + second_delta + "\n")));
  EXPECT_THAT(Get("/v1/price" + point + "&asset=1").body, HasSubstr("the whole option's"));
  EXPECT_EQ(Get("/v1/cross_gamma" + point + "&asset=2&other_asset=2").body,
            Get("/v1/gamma" + point + "&asset=2").body);
  EXPECT_THAT(Get("/v1/ladder" + point + "&greeks=cross_gamma,correlation&approximate=true").body,
              HasSubstr("cross_gamma_1_2,cross_gamma_2_1,cross_gamma_2_2,correlation\n"));

  const std::string steps = "&from=90&to=95&step=5";
  EXPECT_THAT(Get("/v1/ladder?model=basket" + steps).body, HasSubstr("asset is missing"));
  EXPECT_THAT(Get("/v1/json/price?model=basket" + steps).body, HasSubstr("asset is missing"));
  EXPECT_THAT(Get("/v1/ladder?model=basket&asset=3" + steps).body, HasSubstr("from 1 to 2"));
  EXPECT_EQ(Get("/v1/ladder" + point + "&asset=2" + steps).body,
            Get("/v1/ladder?model=basket&spot=101,90,101,95").body);
}

TEST_F(HttpTest, JsonServesEveryQueryCall) {
  const auto expected = Must(Price(client_, "model: 'desk-put' spots: [90, 110]"));
  const Fetched by_get = Get("/v1/json/price?model=desk-put&spot=90,110");
  EXPECT_EQ(FromJson<v1::PriceResponse>(by_get).DebugString(), expected.DebugString());
  EXPECT_THAT(by_get.body, HasSubstr("\"exercisable\":false"));
  EXPECT_EQ(Get("/v1/json/price", {"--json", R"({"model": "desk-put", "spots": [90, 110]})", "-H",
                                   "Transfer-Encoding: chunked", "-H", "Expect: 100-continue"})
                .body,
            by_get.body);
  EXPECT_EQ(
      FromJson<v1::ExerciseRegionsResponse>(Get("/v1/json/regions?model=desk-put")).regions_size(),
      12);

  const auto chain = FromJson<v1::PriceChainResponse>(Get("/v1/json/chain", {"--json", R"({
      "market": {"rate": 0.05, "assets": [{"spot": 90, "volatility": 0.2}]},
      "rows": [{"contract": {"right": "RIGHT_PUT", "strike": 100, "expiry": {"years": 1},
                             "exercise_count": 12}}]})"}));
  ASSERT_EQ(chain.rows_size(), 1);
  EXPECT_NEAR(chain.rows(0).price(), expected.price(0), 1e-5);

  MustTrain(client_, TwoActionRequest("choice"));
  EXPECT_THAT(FromJson<v1::EvaluateResponse>(
                  Get("/v1/json/evaluate?model=choice&state=0.5&include_action_values=true"))
                  .action_values(),
              ElementsAre(testing::DoubleNear(3, 0.01), testing::DoubleNear(4, 0.01)));
}

TEST_F(HttpTest, AMistakeIsAnErrorThatNamesItsCause) {
  for (const auto& [target, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"/v1/price?spot=100", "model is missing"},
           {"/v1/price?model=desk-put&spot=100,5", "decimals with a point"},
           {"/v1/price?model=desk-put&spot=", "spot is \"\""},
           {"/v1/price?model=desk-put&spot=nan", "finite number"},
           {"/v1/price?model=desk-put&sport=90", "sport is not known"},
           {"/v1/price?model=desk-put&spot=90&spot=95", "given twice"},
           {"/v1/price?model=desk-put&at=0.5&exercise_index=1", "not both"},
           {"/v1/price?model=desk-put&at=46391", "OUT_OF_RANGE"},
           {"/v1/price?model=desk-put&version=-1", "whole number"},
           {"/v1/price?model=%FF", "printable ASCII"},
           {"/v1/price?model=%4", "hex digits"},
           {"/v1/delta?model=desk-put&asset=2", "from 1 to 1"},
           {"/v1/ladder?model=desk-put", "spot is missing"},
           {"/v1/ladder?model=desk-put&from=1&to=2", "all of from, to and step"},
           {"/v1/ladder?model=desk-put&from=1&to=2&step=1e-300", "1000000 steps"},
           {"/v1/ladder?model=desk-put&spot=1&greeks=vanna", "greeks is \"vanna\""},
           {"/v1/ladder?model=desk-put&spot=1&greeks=", "greeks is \"\""},
           {"/v1/ladder?model=desk-put&spot=1&from=1&to=2&step=1", "beside from, to and step"},
           {"/v1/ladder?model=desk-put&spot=1&asset=1", "spot alone"},
           {"/v1/json/chain", "put or call"}}) {
    const Fetched fetched = Get(target);
    EXPECT_EQ(fetched.status, 400) << target;
    EXPECT_THAT(fetched.body, HasSubstr(cause)) << target;
  }
  EXPECT_EQ(FromJson<v1::ErrorStatus>(Get("/v1/json/price?model=absent")).code(), grpc::NOT_FOUND);
  EXPECT_THAT(Get("/v1/json/price", {"--json", "{\"spot\": 1}"}).body,
              HasSubstr("line 1: spot is not a field"));
  EXPECT_THAT(Get("/v1/json/price", {"--data", "{}"}).body, HasSubstr("Content-Type"));
  EXPECT_THAT(Get("/v1/json/price?model=desk-put", {"-X", "GET", "--json", "{}"}).body,
              HasSubstr("only with POST"));
  EXPECT_EQ(Get("/v1/price?model=desk-put", {"-X", "DELETE"}).status, 400);
  EXPECT_THAT(Get("/").body, HasSubstr("/v1/ladder"));
}

TEST_F(HttpTest, WithoutTokensAnswersOnlyALoopbackHost) {
  EXPECT_EQ(Get("/v1/price?model=desk-put", {"-H", "Host: rebound.example"}).status, 403);
  EXPECT_EQ(Get("/metrics", {"-H", "Host: rebound.example"}).status, 200);
}

TEST_F(HttpTest, MetricsCountCallsAndNameNoModel) {
  Must(Price(client_, "model: 'desk-put'"));
  EXPECT_FALSE(Price(client_, "model: 'desk-absent'").ok());
  Get("/v1/price?model=desk-put");
  Get("/desk-route");
  EXPECT_THAT(
      Get("/metrics").body,
      AllOf(HasSubstr("ktd_calls_total{transport=\"grpc\",method=\"Price\",code=\"OK\"} 1\n"),
            HasSubstr("method=\"Price\",code=\"NOT_FOUND\"} 1\n"),
            HasSubstr("{transport=\"http\",method=\"/v1/price\",code=\"OK\"} 1\n"),
            HasSubstr("ktd_call_seconds_count{transport=\"grpc\",method=\"Price\"} 2\n"),
            HasSubstr("ktd_jobs_ended_total{state=\"succeeded\"} 1\n"),
            HasSubstr("ktd_cache_models 1\n"), HasSubstr("ktd_jobs_queued "),
            Not(HasSubstr("desk"))));
}

TEST_F(HttpTest, AnswersPipelinedRequestsInOrder) {
  const std::string rest = " HTTP/1.1\r\nHost: localhost\r\n";
  EXPECT_THAT(Exchange("GET /v1/price?model=absent" + rest + "\r\nHEAD /metrics" + rest +
                       "\r\nGET /healthz" + rest + "Connection: close\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 404"), Not(HasSubstr("ktd_")), EndsWith("\r\n\r\nok\n")));
}

TEST_F(HttpTest, RefusesWhatIsTooLargeOrNotHttp) {
  const std::string post = "POST /v1/json/price HTTP/1.1\r\nHost: localhost\r\n";
  EXPECT_THAT(Exchange("GET /" + std::string(100'000, 'a')), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(Exchange(post + "Content-Length: 1000000000\r\n\r\n"), StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(Exchange(post + "Transfer-Encoding: chunked\r\n\r\nfffffff\r\n"),
              StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(Exchange("\x16\x03\x01 hello\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  // An unread body is never taken for the next request.
  EXPECT_THAT(Exchange("GET / HTTP/1.1\r\nContent-Length: 25\r\n\r\nGET /healthz HTTP/1.1\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 404"), Not(HasSubstr("200 OK"))));
}

TEST_F(HttpTest, StalledConnectionsHoldUpNeitherRequestsNorShutdown) {
  std::vector<std::unique_ptr<LoopbackConnection>> stalled;
  for (int count = 0; count < 50; ++count) {
    stalled.emplace_back(std::make_unique<LoopbackConnection>(server_.http_address()))
        ->Send("GET /v");
  }
  EXPECT_EQ(Get("/v1/price?model=desk-put", {"--max-time", "10"}).status, 200);
  EXPECT_EQ(server_.Terminate(), 0);
}

}  // namespace
}  // namespace kerneltd
