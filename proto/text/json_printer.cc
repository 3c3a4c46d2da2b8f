#include "proto/text/json_printer.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/reflection.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "proto/text/blocks.h"
#include "proto/text/decimal.h"

namespace kerneltd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using google::protobuf::Timestamp;

// A field of a message, or one entry of it if it is repeated.
struct Value {
  const Message& message;
  const Reflection& reflection;
  const FieldDescriptor* field;
  int index = -1;

  template <typename Single, typename Repeated>
  decltype(auto) Get(Single single, Repeated repeated) const {
    return index < 0 ? (reflection.*single)(message, field)
                     : (reflection.*repeated)(message, field, index);
  }
};

class Printer {
 public:
  // Appends to `text`, inside this many objects and lists.
  Printer(JsonStyle style, const Executor& executor, std::string& text, size_t depth = 0)
      : style_(style), executor_(executor), text_(text), depth_(depth) {}

  void Print(const Message& message) {
    WriteMessage(message);
    NewLine();
  }

 private:
  void WriteMessage(const Message& message) {
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    if (type.well_known_type() == google::protobuf::Descriptor::WELLKNOWNTYPE_TIMESTAMP) {
      return WriteText(
          google::protobuf::util::TimeUtil::ToString(static_cast<const Timestamp&>(message)));
    }
    const Reflection& reflection = *message.GetReflection();
    if (type.well_known_type() == google::protobuf::Descriptor::WELLKNOWNTYPE_LISTVALUE) {
      return WriteList({message, reflection, type.field(0)});
    }
    if (type.well_known_type() == google::protobuf::Descriptor::WELLKNOWNTYPE_VALUE) {
      const FieldDescriptor* kind = reflection.GetOneofFieldDescriptor(message, type.oneof_decl(0));
      return kind != nullptr ? WriteValue({message, reflection, kind})
                             : absl::StrAppend(&text_, "null");
    }
    Open('{');
    for (int index = 0; index < type.field_count(); ++index) {
      const FieldDescriptor* field = type.field(index);
      const bool is_set = field->is_repeated() ? reflection.FieldSize(message, field) > 0
                                               : reflection.HasField(message, field);
      if (!is_set && (!style_.zeros || field->has_presence())) continue;
      StartItem();
      text_ += '"';
      text_ += field->name();
      text_ += '"';
      WriteColon();
      const Value value = {message, reflection, field};
      if (!field->is_repeated()) {
        WriteValue(value);
      } else if (field->is_map()) {
        WriteMap(reflection.GetRepeatedFieldRef<Message>(message, field));
      } else {
        WriteList(value);
      }
    }
    Close('}');
  }

  // The API's maps all have strings for keys.
  void WriteMap(const google::protobuf::RepeatedFieldRef<Message>& entries) {
    Open('{');
    for (const Message& entry : entries) {
      StartItem();
      WriteValue({entry, *entry.GetReflection(), entry.GetDescriptor()->map_key()});
      WriteColon();
      WriteValue({entry, *entry.GetReflection(), entry.GetDescriptor()->map_value()});
    }
    Close('}');
  }

  void WriteList(const Value& list) {
    const size_t size = list.reflection.FieldSize(list.message, list.field);
    Open('[');
    const auto append = [&](size_t first, size_t last, std::string& text) {
      Printer(style_, executor_, text, depth_).WriteEntries(list, first, last);
    };
    AppendInBlocks(size, executor_, append, text_);
    is_empty_ = size == 0;
    Close(']');
  }

  void WriteEntries(Value list, int first, int last) {
    is_empty_ = first == 0;
    if (list.field->type() == FieldDescriptor::TYPE_DOUBLE) {
      // The bulk of a batch, so the field is looked up once.
      const auto numbers = list.reflection.GetRepeatedFieldRef<double>(list.message, list.field);
      for (int index = first; index < last; ++index) {
        StartItem();
        WriteNumber(numbers.Get(index));
      }
      return;
    }
    for (list.index = first; list.index < last; ++list.index) {
      StartItem();
      WriteValue(list);
    }
  }

  void WriteValue(const Value& value) {
    using R = Reflection;
    switch (value.field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return WriteNumber(value.Get(&R::GetDouble, &R::GetRepeatedDouble));
      case FieldDescriptor::CPPTYPE_FLOAT:
        return WriteNumber(value.Get(&R::GetFloat, &R::GetRepeatedFloat));
      case FieldDescriptor::CPPTYPE_INT32:
        return absl::StrAppend(&text_, value.Get(&R::GetInt32, &R::GetRepeatedInt32));
      case FieldDescriptor::CPPTYPE_UINT32:
        return absl::StrAppend(&text_, value.Get(&R::GetUInt32, &R::GetRepeatedUInt32));
      case FieldDescriptor::CPPTYPE_INT64:
        return WriteText(absl::StrCat(value.Get(&R::GetInt64, &R::GetRepeatedInt64)));
      case FieldDescriptor::CPPTYPE_UINT64:
        return WriteText(absl::StrCat(value.Get(&R::GetUInt64, &R::GetRepeatedUInt64)));
      case FieldDescriptor::CPPTYPE_BOOL:
        text_ += value.Get(&R::GetBool, &R::GetRepeatedBool) ? "true" : "false";
        return;
      case FieldDescriptor::CPPTYPE_ENUM: {
        const int number = value.Get(&R::GetEnumValue, &R::GetRepeatedEnumValue);
        const auto* known = value.field->enum_type()->FindValueByNumber(number);
        return known != nullptr ? WriteText(std::string(known->name()))
                                : absl::StrAppend(&text_, number);
      }
      case FieldDescriptor::CPPTYPE_STRING: {
        const std::string text = value.Get(&R::GetString, &R::GetRepeatedString);
        const bool is_bytes = value.field->type() == FieldDescriptor::TYPE_BYTES;
        return is_bytes ? WriteText(absl::Base64Escape(text)) : WriteText(text);
      }
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return WriteMessage(
            value.index < 0
                ? value.reflection.GetMessage(value.message, value.field)
                : value.reflection.GetRepeatedMessage(value.message, value.field, value.index));
    }
  }

  void WriteNumber(double number) {
    if (std::isfinite(number)) {
      text_ += speller_.Spell(number);
    } else {
      WriteText(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
    }
  }

  void WriteText(const std::string& text) {
    const auto is_plain = [](char c) {
      return absl::ascii_isprint(c) && c != '"' && c != '\\' && c != '<' && c != '>';
    };
    if (std::ranges::all_of(text, is_plain)) return absl::StrAppend(&text_, "\"", text, "\"");
    google::protobuf::StringValue wrapped;
    wrapped.set_value(text);
    std::string escaped;
    const bool printed = google::protobuf::util::MessageToJsonString(wrapped, &escaped).ok();
    text_ += printed ? escaped : "\"\"";
  }

  void WriteColon() {
    text_ += ':';
    if (style_.indented) text_ += ' ';
  }

  void Open(char bracket) {
    text_ += bracket;
    ++depth_;
    is_empty_ = true;
  }

  void StartItem() {
    if (!std::exchange(is_empty_, false)) text_ += ',';
    NewLine();
  }

  void Close(char bracket) {
    --depth_;
    if (!std::exchange(is_empty_, false)) NewLine();
    text_ += bracket;
  }

  void NewLine() {
    if (style_.indented) text_.append(1, '\n').append(depth_, ' ');
  }

  const JsonStyle style_;
  const Executor& executor_;
  std::string& text_;
  size_t depth_;
  DecimalSpeller speller_;
  // Whether the innermost open object or list has no item yet.
  bool is_empty_ = true;
};

}  // namespace

std::string ToJson(const Message& message, JsonStyle style, const Executor& executor) {
  std::string text;
  // Growing a batch's text would copy it. A double's 8 bytes become about 19 characters.
  text.reserve(message.ByteSizeLong() * 5 / 2);
  Printer(style, executor, text).Print(message);
  return text;
}

}  // namespace kerneltd
