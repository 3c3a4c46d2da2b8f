// Our JSON printer and parser, on random messages of the API and on mistakes.

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/ascii.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"
#include "proto/text/json_parser.h"
#include "proto/text/json_printer.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

namespace util = google::protobuf::util;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

const std::vector<const Message*> kRequests = {
    &v1::PriceRequest::default_instance(), &v1::EvaluateRequest::default_instance(),
    &v1::PriceChainRequest::default_instance(), &v1::TrainRequest::default_instance()};
const std::vector<const Message*> kReplies = {
    &v1::PriceResponse::default_instance(),      &v1::EvaluateResponse::default_instance(),
    &v1::PriceChainResponse::default_instance(), &v1::ExerciseRegionsResponse::default_instance(),
    &v1::ListModelsResponse::default_instance(), &v1::ListJobsResponse::default_instance(),
    &v1::ModelChunk::default_instance()};

class JsonTest : public testing::Test {
 protected:
  template <typename T>
  T OneOf(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  std::unique_ptr<Message> RandomMessage(const std::vector<const Message*>& types) {
    std::unique_ptr<Message> message(OneOf(types)->New());
    Fill(*message);
    return message;
  }

  std::mt19937_64 random_{1};

 private:
  void Fill(Message& message) {
    if (auto* time = dynamic_cast<google::protobuf::Timestamp*>(&message)) {
      time->set_seconds(random_() % 4'000'000'000);
      return time->set_nanos(OneOf<int>({0, 5'000'000, 123'456'789}));
    }
    if (auto* table = dynamic_cast<google::protobuf::ListValue*>(&message)) {
      return FillTable(*table, random_() % 3);
    }
    for (int index = 0; index < message.GetDescriptor()->field_count(); ++index) {
      const FieldDescriptor* field = message.GetDescriptor()->field(index);
      const int most = field->is_repeated() && !field->is_map() ? 3 : 1;
      for (int count = random_() % (most + 1); count > 0; --count) Put(message, field);
    }
  }

  void FillTable(google::protobuf::ListValue& table, size_t depth) {
    for (size_t count = 1 + random_() % 3; count > 0; --count) {
      if (depth == 0) {
        table.add_values()->set_number_value(random_() % 100'000 / -7e3);
      } else {
        FillTable(*table.add_values()->mutable_list_value(), depth - 1);
      }
    }
  }

  void Put(Message& message, const FieldDescriptor* field) {
    using R = google::protobuf::Reflection;
    const R& reflection = *message.GetReflection();
    const auto put = [&]<typename Setter>(std::type_identity_t<Setter> set, Setter add,
                                          auto value) {
      (reflection.*(field->is_repeated() ? add : set))(&message, field, value);
    };
    const uint64_t bits = random_() >> random_() % 64;
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_DOUBLE:
        if (random_() % 20 == 0) {
          return put(&R::SetDouble, &R::AddDouble, OneOf<double>({NAN, INFINITY, -INFINITY, -0.0}));
        }
        return put(
            &R::SetDouble, &R::AddDouble,
            OneOf<double>({0, bits % 100'000 / 100.0, bits / -7e9, std::bit_cast<double>(bits)}));
      case FieldDescriptor::CPPTYPE_INT32:
        return put(&R::SetInt32, &R::AddInt32, bits);
      case FieldDescriptor::CPPTYPE_UINT32:
        return put(&R::SetUInt32, &R::AddUInt32, bits);
      case FieldDescriptor::CPPTYPE_UINT64:
        return put(&R::SetUInt64, &R::AddUInt64, bits);
      case FieldDescriptor::CPPTYPE_BOOL:
        return put(&R::SetBool, &R::AddBool, bits % 2);
      case FieldDescriptor::CPPTYPE_ENUM:
        return put(&R::SetEnum, &R::AddEnum,
                   field->enum_type()->value(bits % field->enum_type()->value_count()));
      case FieldDescriptor::CPPTYPE_STRING:
        return put(&R::SetString, &R::AddString,
                   OneOf<std::string>({"", "put", "2027-01-04", "a \"b\" \\ /", "<b>&'",
                                       "é€😀\u009b", std::string("\0\n\x1b\x7f", 4)}));
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Fill(field->is_repeated() ? *reflection.AddMessage(&message, field)
                                         : *reflection.MutableMessage(&message, field));
      default:
        FAIL() << field->full_name() << " has a type that this test does not cover";
    }
  }
};

std::string ProtobufJson(const Message& message, JsonStyle style, bool proto_names = true) {
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = proto_names;
  options.always_print_primitive_fields = style.zeros;
  options.add_whitespace = style.indented;
  std::string json;
  EXPECT_TRUE(util::MessageToJsonString(message, &json, options).ok());
  return json;
}

// Any JSON object, whatever the order of its members and the spelling of its numbers.
google::protobuf::Struct Tree(const std::string& json) {
  google::protobuf::Struct tree;
  EXPECT_TRUE(util::JsonStringToMessage(json, &tree).ok()) << json;
  return tree;
}

TEST_F(JsonTest, PrintsTheValuesThatProtobufPrints) {
  for (int trial = 0; trial < 2000; ++trial) {
    const auto message = RandomMessage(trial % 3 == 0 ? kRequests : kReplies);
    const JsonStyle style = {.zeros = random_() % 2 == 0, .indented = random_() % 2 == 0};
    const std::string ours = ToJson(*message, style);
    const std::string theirs = ProtobufJson(*message, style);
    ASSERT_TRUE(util::MessageDifferencer::Equals(Tree(ours), Tree(theirs))) << ours << theirs;
    ASSERT_EQ(std::ranges::count(ours, '\n'), std::ranges::count(theirs, '\n')) << ours << theirs;
    ASSERT_EQ(ours.find_first_of("<>\x1b\x7f"), std::string::npos);
  }
}

TEST_F(JsonTest, PrintsProtobufsLayout) {
  v1::PriceResponse response;
  response.add_price(1.5);
  response.add_price(100);
  response.mutable_error();
  for (const JsonStyle style : {JsonStyle{}, {.zeros = true}, {.indented = true}}) {
    EXPECT_EQ(ToJson(response, style), ProtobufJson(response, style));
  }
}

TEST_F(JsonTest, JoinsTheBlocksOfALongListInOrder) {
  struct Backwards : Executor {
    void ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const override {
      while (count > 0) task(--count);
    }
  };
  v1::EvaluateResponse response;
  for (int row = 0; row < 70'000; ++row) response.add_value(row / 4.0);
  for (int row = 0; row < 4096; ++row) response.add_action(row);
  for (const JsonStyle style : {JsonStyle{}, {.indented = true}}) {
    EXPECT_TRUE(ToJson(response, style, Backwards()) == ProtobufJson(response, style));
  }
}

TEST_F(JsonTest, ReadsBackEveryRequest) {
  for (int trial = 0; trial < 2000; ++trial) {
    const auto message = RandomMessage(kRequests);
    const std::string json = ProtobufJson(*message, {.zeros = trial % 2 == 0}, trial % 3 == 0);
    const std::unique_ptr<Message> read(message->New());
    ASSERT_EQ(FromJson(json, *read), absl::OkStatus()) << json;
    ASSERT_EQ(read->DebugString(), message->DebugString()) << json;
  }
}

TEST_F(JsonTest, AcceptsNothingThatIsNotJson) {
  const std::vector<std::string> slips = {"",     ",",  "\"",  "-",    ".", "0", "e",
                                          "e9",   "[",  "]",   "{",    "}", ":", "{}",
                                          "null", "\\", "\\u", "\xff", " ", "\n"};
  simdjson::dom::parser strict;
  int refused = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const auto message = RandomMessage(kRequests);
    std::string json = ToJson(*message);
    json.replace(random_() % json.size(), random_() % 3, OneOf(slips));
    const absl::Status status = FromJson(json, *message);
    ASSERT_TRUE(std::ranges::all_of(status.message(), absl::ascii_isprint)) << status;
    const simdjson::error_code error = strict.parse(json).error();
    // It also fails on a whole number past 64 bits, which is JSON.
    if (error == simdjson::SUCCESS || error == simdjson::NUMBER_ERROR) continue;
    ASSERT_FALSE(status.ok()) << json;
    ++refused;
  }
  EXPECT_GT(refused, 5000);
}

TEST_F(JsonTest, ReadsEachSpellingOfAValue) {
  for (const auto& [json, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"model": null, "spots": null, "at": null, "exerciseIndex": 2})",
            "exercise_index: 2"},
           {R"({"version": "7", "spots": ["1.5", -2e1, "-Infinity"]})",
            "version: 7 spots: [1.5, -20, -inf]"},
           {R"({"version": 1.2e1, "spots": 90})", "version: 12 spots: 90"},
           {R"({"spots": [0.95000000000000000000, 100000000000000000000]})", "spots: [0.95, 1e20]"},
           {R"({"greeks": ["GREEK_RHO", 1], "m\u006fdel": "a\nb"})",
            R"(greeks: [GREEK_RHO, GREEK_DELTA] model: "a\nb")"}}) {
    v1::PriceRequest read;
    v1::PriceRequest expected;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &expected));
    EXPECT_EQ(FromJson(json, read), absl::OkStatus());
    EXPECT_EQ(read.DebugString(), expected.DebugString());
  }
}

TEST_F(JsonTest, ARefusalGivesTheLineTheFieldAndTheChoices) {
  for (const auto& [json, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"{\"recorded\": {\"costs\": [90,\nnull, 110]}}", "line 2: recorded.costs[1] is null"},
           {R"({"recorded": {"costs": [[1], [2]]}})", "recorded.costs[0] is a list"},
           {R"({"markov": {"state": [{}, null]}})", "markov.state[1] is null, but it must be an"},
           {R"({"markov": {"constants": {"a": null}}})", "markov.constants.a is null"},
           {R"({"markov": {"constants": {"a": 1, "a": 2}}})", "markov.constants.a is given twice"},
           {"{\"request_id\": \"a\",\n\n\"requestId\": null}", "line 3: requestId is given twice"},
           {R"({"markov": {"cost": "1", "reward": "1"}})", "markov.reward is given beside cost"},
           {R"({"markov": {"cost": 0}})", "markov.cost is 0, but it must be text in double quotes"},
           {R"({"solver": {"sed": 1}})", "solver.sed is not a field; the choices are method, "},
           {R"({"option": {"contract": {"right": "put"}}})",
            R"(right is "put", but it must be one of "RIGHT_PUT", "RIGHT_CALL")"},
           {R"({"option": {"contract": {"right": 9}}})", "right is 9"},
           {R"({"option": {"contract": {"expiry": 1}}})", "an object with some of years, date"},
           {R"({"solver": {"seed": -1}})", "a whole number from 0 to 18446744073709551615"},
           {R"({"markov": {"horizon": 1.5}})", "horizon is 1.5"},
           {R"({"markov": {"horizon": 4294967296}})", "horizon is 4294967296"},
           {R"({"markov": {"discount": .9}})", "discount is .9"},
           {R"({"markov": {"discount": 1.}})", "discount is 1."},
           {R"({"markov": {"discount": 01}})", "discount is 01"},
           {R"({"markov": {"discount": NaN}})", "discount is NaN"},
           {R"({"markov": {"discount": 1e400}})", "discount is 1e400"},
           {R"({"markov": {"discount": true}})", "discount is true"},
           {R"({"model": "\udc00"})", "model has a backslash"},
           {"{\"markov\": {\n\"cost\": \"x\"\n\"discount\": 0.9\n}}", "line 3: this is not JSON"},
           {"{\"model\": \"a\",\n\"solver\": {\"seed\": 1,}\n}", "line 2: this is not JSON"},
           {"{\"recorded\": {\"costs\": [1,\n2,]\n}}", "line 2: this is not JSON"},
           {"{\nmodel: 'put'\n}", "line 2: this is not JSON"},
           {"{\n\"model\": \"put,\n\"solver\": {}}", "line 2: a double quote is not closed"},
           {"{\n\n\"model\": \"\xff\"}", "line 3: the text is not UTF-8"},
           {"{\"solver\": {\n}", "line 2: the JSON ends too soon"},
           {"{}\n{}", "line 2: there is more text"},
           {"[]", "one object"},
           {" \n", "empty"}}) {
    v1::TrainRequest request;
    EXPECT_THAT(FromJson(json, request), FailsWith(absl::StatusCode::kInvalidArgument, cause))
        << json;
  }
}

}  // namespace
}  // namespace kerneltd
