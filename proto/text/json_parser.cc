#include "proto/text/json_parser.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/reflection.h>
#include <google/protobuf/struct.pb.h>
#include <simdjson.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/support/status_macros.h"
#include "proto/text/json_scalars.h"

namespace kerneltd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
// On-Demand, because the DOM does not know where in the text a value or a mistake is.
namespace json = simdjson::ondemand;

// Of lists in lists. The server allows fewer, and says so.
constexpr int kDeepestTable = 8;

// The user's text, cut short and made printable.
std::string Shown(std::string_view text) {
  constexpr size_t kLongest = 40;
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace_if(shown, std::not_fn(absl::ascii_isprint), '?');
  return text.size() > kLongest ? shown + "..." : shown;
}

// Where a value stands in the request. It is spelled out only for an error.
struct Path {
  std::string Spelled() const {
    if (parent == nullptr) return "the request";
    if (index >= 0) return absl::StrCat(parent->Spelled(), "[", index, "]");
    return parent->parent == nullptr ? Shown(key)
                                     : absl::StrCat(parent->Spelled(), ".", Shown(key));
  }

  const Path* parent = nullptr;
  std::string_view key;
  int index = -1;
};

const FieldDescriptor* FindField(const Descriptor& type, std::string_view name) {
  for (int index = 0; index < type.field_count(); ++index) {
    const FieldDescriptor* field = type.field(index);
    if (field->name() == name || field->json_name() == name) return field;
  }
  return nullptr;
}

std::string ListFields(const Descriptor& type) {
  std::string names;
  for (int index = 0; index < type.field_count(); ++index) {
    absl::StrAppend(&names, index > 0 ? ", " : "", type.field(index)->name());
  }
  return names;
}

// The first token of a value: all of a scalar, or an opening bracket.
std::string_view TokenOf(json::value& value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && absl::ascii_isspace(token.back())) token.remove_suffix(1);
  return token;
}

// Reads one text. It visits every value, since simdjson checks only those that are visited. Only
// a table holds its own type, so the types and a limit on tables bound the depth.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  absl::Status Read(Message& message) {
    if (parser_.iterate(text_).get(document_)) return CharacterError();
    json::object members;
    if (document_.get_object().get(members)) {
      return absl::InvalidArgumentError(
          "the JSON must be one object, which starts with { and ends with }");
    }
    KTD_RETURN_IF_ERROR(ReadFields(members, Path(), message));
    const char* rest = nullptr;
    if (document_.current_location().get(rest)) return absl::OkStatus();
    return ErrorAt(rest, "there is more text after the request's last }");
  }

 private:
  // Calls `read` with the path and the value of each member.
  template <typename ReadMember>
  absl::Status ForEachMember(json::object& members, const Path& path, ReadMember read) {
    for (auto member : members) {
      std::string_view key;
      json::value value;
      if (member.unescaped_key().get(key) || member.value().get(value)) return SyntaxError();
      if (!simdjson::validate_utf8(key)) return SyntaxError();
      KTD_RETURN_IF_ERROR(read(Path{&path, key}, value));
    }
    return absl::OkStatus();
  }

  absl::Status ReadFields(json::object& members, const Path& path, Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    absl::InlinedVector<const FieldDescriptor*, 8> seen;
    return ForEachMember(members, path, [&](const Path& member, json::value& value) {
      const FieldDescriptor* field = FindField(type, member.key);
      if (field == nullptr) {
        return Refuse(value, member, "is not a field; the choices are ", ListFields(type));
      }
      if (std::ranges::count(seen, field) > 0) return Refuse(value, member, "is given twice");
      seen.push_back(field);
      if (TokenOf(value) == "null") return absl::OkStatus();
      if (const auto* oneof = field->real_containing_oneof()) {
        if (const auto* other = message.GetReflection()->GetOneofFieldDescriptor(message, oneof)) {
          return Refuse(value, member, "is given beside ", other->name(), "; keep one of them");
        }
      }
      if (field->is_map()) return ReadMap(value, member, *field, message);
      const bool is_list = field->is_repeated() && TokenOf(value) == "[";
      return is_list ? ReadList(value, member, *field, message)
                     : ReadValue(value, member, *field, message);
    });
  }

  // The API's maps all have strings for keys.
  absl::Status ReadMap(json::value& map, const Path& path, const FieldDescriptor& field,
                       Message& message) {
    json::object members;
    if (map.get_object().get(members)) return Unsuitable(map, path, "an object of named values");
    std::set<std::string_view> keys;
    return ForEachMember(members, path, [&](const Path& member, json::value& value) {
      if (!keys.insert(member.key).second) return Refuse(value, member, "is given twice");
      Message& entry = *message.GetReflection()->AddMessage(&message, &field);
      entry.GetReflection()->SetString(&entry, field.message_type()->map_key(),
                                       std::string(member.key));
      return ReadValue(value, member, *field.message_type()->map_value(), entry);
    });
  }

  absl::Status ReadList(json::value& list, const Path& path, const FieldDescriptor& field,
                        Message& message) {
    json::array entries;
    if (list.get_array().get(entries)) return SyntaxError();
    // Bare numbers are the bulk of a batch, so their field is looked up once.
    std::optional<google::protobuf::MutableRepeatedFieldRef<double>> numbers;
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
      numbers = message.GetReflection()->GetMutableRepeatedFieldRef<double>(&message, &field);
    }
    Path place{&path};
    for (auto entry : entries) {
      json::value value;
      if (entry.get(value)) return SyntaxError();
      ++place.index;
      if (const auto number = numbers ? ToDouble({TokenOf(value)}) : std::nullopt) {
        numbers->Add(*number);
      } else {
        KTD_RETURN_IF_ERROR(ReadValue(value, place, field, message));
      }
    }
    return absl::OkStatus();
  }

  // The API's ListValues are all tables: lists of numbers, or of such lists.
  absl::Status ReadTable(json::value& value, const Path& path, int depth,
                         google::protobuf::ListValue& table) {
    json::array entries;
    if (value.get_array().get(entries))
      return Unsuitable(value, path, "a list of numbers, or of such lists");
    Path place{&path};
    for (auto entry : entries) {
      json::value item;
      if (entry.get(item)) return SyntaxError();
      ++place.index;
      if (TokenOf(item) == "[" && depth < kDeepestTable) {
        KTD_RETURN_IF_ERROR(
            ReadTable(item, place, depth + 1, *table.add_values()->mutable_list_value()));
      } else if (const std::optional<double> number = ToDouble({TokenOf(item)})) {
        table.add_values()->set_number_value(*number);
      } else {
        return Unsuitable(item, place, "a number");
      }
    }
    return absl::OkStatus();
  }

  // Sets `field`, or adds an entry if it is repeated.
  absl::Status ReadValue(json::value& value, const Path& path, const FieldDescriptor& field,
                         Message& message) {
    if (field.message_type() == google::protobuf::ListValue::descriptor()) {
      return ReadTable(value, path, 1,
                       *static_cast<google::protobuf::ListValue*>(
                           message.GetReflection()->MutableMessage(&message, &field)));
    }
    if (const Descriptor* type = field.message_type()) {
      json::object members;
      if (value.get_object().get(members)) {
        return Unsuitable(value, path, "an object with some of " + ListFields(*type));
      }
      const auto& reflection = *message.GetReflection();
      return ReadFields(members, path,
                        field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                            : *reflection.MutableMessage(&message, &field));
    }
    JsonScalar scalar{TokenOf(value), TokenOf(value).starts_with('"')};
    if (scalar.quoted &&
        (value.get_string().get(scalar.text) || !simdjson::validate_utf8(scalar.text))) {
      return Refuse(value, path, "has a backslash that starts no escape of JSON's");
    }
    // A control's bounds are formulas, but a state's are numbers, so either may be written as one.
    const bool is_bound = field.containing_type()->name() == "Control" &&
                          (field.name() == "min" || field.name() == "max");
    scalar.quoted |= is_bound && ToDouble(scalar).has_value();
    if (PutScalar(scalar, field, message)) return absl::OkStatus();
    return Unsuitable(value, path, DescribeValues(field));
  }

  absl::Status Unsuitable(json::value& value, const Path& path, const std::string& wanted) {
    const std::string_view token = TokenOf(value);
    if (token.empty() || token == "," || token == "]" || token == "}") {
      return ErrorAt(token.data(), "this is not JSON: a value is missing, or a comma is extra");
    }
    const std::string found = token == "[" ? "a list" : token == "{" ? "an object" : Shown(token);
    return Refuse(value, path, "is ", found, ", but it must be ", wanted);
  }

  template <typename... Complaint>
  absl::Status Refuse(json::value& value, const Path& path, const Complaint&... complaint) {
    return ErrorAt(TokenOf(value).data(), absl::StrCat(path.Spelled(), " ", complaint...));
  }

  absl::Status SyntaxError() {
    const char* place = nullptr;
    const char* end = text_.data() + text_.size();
    if (document_.current_location().get(place) || place >= end) {
      return ErrorAt(end, "the JSON ends too soon: a } or ] is missing");
    }
    return ErrorAt(place,
                   "this is not JSON: look for a missing or extra comma, colon or bracket, or a "
                   "name without double quotes");
  }

  // simdjson first checks the encoding and the quotes, and does not say where they fail. No string
  // spans two lines, so it is in the first line that fails alone.
  absl::Status CharacterError() {
    for (const absl::string_view line : absl::StrSplit(
             absl::string_view(text_.data(), text_.size()), '\n', absl::SkipWhitespace())) {
      const simdjson::error_code error =
          parser_.iterate(line.data(), line.size(), line.size() + simdjson::SIMDJSON_PADDING)
              .error();
      if (error == simdjson::SUCCESS) continue;
      return ErrorAt(line.data(), simdjson::validate_utf8(line.data(), line.size())
                                      ? "a double quote is not closed, or a tab is inside one"
                                      : "the text is not UTF-8");
    }
    return absl::InvalidArgumentError("the JSON is empty");
  }

  absl::Status ErrorAt(const char* place, const std::string& complaint) const {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", 1 + std::count(text_.data(), place, '\n'), ": ", complaint));
  }

  const simdjson::padded_string text_;
  json::parser parser_;
  json::document document_;
};

}  // namespace

absl::Status FromJson(std::string_view json, Message& message) {
  message.Clear();
  return Reader(json).Read(message);
}

}  // namespace kerneltd
