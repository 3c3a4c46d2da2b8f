// Holds our JSON printer and parser to Protobuf's own, on random messages of the API.

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"
#include "proto/text/json_parser.h"
#include "proto/text/json_printer.h"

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
    for (int index = 0; index < message.GetDescriptor()->field_count(); ++index) {
      const FieldDescriptor* field = message.GetDescriptor()->field(index);
      const int most = field->is_repeated() && !field->is_map() ? 3 : 1;
      for (int count = random_() % (most + 1); count > 0; --count) Put(message, field);
    }
  }

  void Put(Message& message, const FieldDescriptor* field) {
    using R = google::protobuf::Reflection;
    const R& reflection = *message.GetReflection();
    const auto put = [&](auto set, auto add, auto value) {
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
        return put(&R::SetEnumValue, &R::AddEnumValue, bits % 7);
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

void ExpectParsedAsByProtobuf(const std::string& json, const Message& type) {
  const std::unique_ptr<Message> ours(type.New());
  const std::unique_ptr<Message> theirs(type.New());
  const absl::Status status = FromJson(json, *ours);
  const auto expected = util::JsonStringToMessage(json, theirs.get());
  ASSERT_EQ(status.ok(), expected.ok()) << json << "\n" << expected;
  EXPECT_EQ(status.message(), std::string(expected.message()));
  if (status.ok()) {
    EXPECT_EQ(ours->DebugString(), theirs->DebugString()) << json;
  }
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

TEST_F(JsonTest, ReadsMostRequestsQuicklyAndAllAsProtobufDoes) {
  constexpr int kTrials = 2000;
  int plain = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto message = RandomMessage(kRequests);
    const std::string json = ProtobufJson(*message, {.zeros = trial % 2 == 0}, trial % 3 == 0);
    ExpectParsedAsByProtobuf(json, *message);
    plain += ReadPlainJson(json, *std::unique_ptr<Message>(message->New()));
  }
  EXPECT_GT(plain, kTrials / 2);
}

TEST_F(JsonTest, JudgesMistypedRequestsAsProtobufDoes) {
  const std::vector<std::string> slips = {"",   ",",   "\"",   "-", ".",          "0",
                                          "e",  "e9",  "[",    "]", "{}",         "null",
                                          "\\", "\\u", "\xff", " ", "99999999999"};
  for (int trial = 0; trial < 20'000; ++trial) {
    const auto message = RandomMessage(kRequests);
    std::string json = ToJson(*message);
    json.replace(random_() % json.size(), random_() % 3, OneOf(slips));
    ExpectParsedAsByProtobuf(json, *message);
  }
}

TEST_F(JsonTest, JudgesEachSpellingOfAValueAsProtobufDoes) {
  for (const char* value : {"0",
                            "-0",
                            "-0.0",
                            "-1",
                            "7",
                            "1.0",
                            "1e2",
                            "01",
                            "1.",
                            "4294967296",
                            "9007199254740993",
                            "18446744073709551615",
                            "100000000000000000000",
                            "0.95000000000000000000",
                            "0.184467440737095516159",
                            "1e-400",
                            "1e400",
                            "true",
                            "null",
                            "{}",
                            "[]",
                            "\"1\"",
                            "\"NaN\"",
                            "\"GREEK_RHO\"",
                            "\"greek_rho\"",
                            "\"\\ud800\"",
                            "\"\\udc00\"",
                            "\"\\uffff\""}) {
    for (const char* field : {"model", "version", "spots", "greeks", "at"}) {
      for (const std::string& given : {std::string(value), absl::StrCat("[", value, "]")}) {
        ExpectParsedAsByProtobuf(absl::StrCat("{\"", field, "\":", given, "}"), v1::PriceRequest());
      }
    }
  }
  for (const char* json :
       {"", "[]", "{} {}", "{model: 'put',}", R"({"spots": [1], "spots": [2]})",
        R"({"at": {}, "exercise_index": 1})", R"({"exerciseIndex": 1, "exercise_index": 2})"}) {
    ExpectParsedAsByProtobuf(json, v1::PriceRequest());
  }
}

}  // namespace
}  // namespace kerneltd
