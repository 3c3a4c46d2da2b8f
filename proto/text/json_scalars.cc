#include "proto/text/json_scalars.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

using google::protobuf::EnumValueDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// simdjson 3.0 would misread a number of more than 19 digits.
template <typename Number>
std::optional<Number> FromChars(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Rules out what std::from_chars reads and JSON forbids: inf, nan, .5, 05 and 5.
bool StartsAsJsonNumber(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const auto is_digit = [&](size_t at) {
    return at < text.size() && absl::ascii_isdigit(text[at]);
  };
  size_t whole = 0;
  while (is_digit(whole)) ++whole;
  if (whole == 0 || (whole > 1 && text[0] == '0')) return false;
  return whole == text.size() || text[whole] != '.' || is_digit(whole + 1);
}

template <typename Integer>
std::optional<Integer> ToInteger(JsonScalar scalar) {
  const std::optional<double> number = ToDouble(scalar);
  if (!number) return std::nullopt;
  if (const std::optional<Integer> exact = FromChars<Integer>(scalar.text)) return exact;
  // Such as 1e6 or 12.0. Past 2^53 the double may not be the number that was written.
  if (*number != std::floor(*number) || std::abs(*number) >= 0x1p53) return std::nullopt;
  const auto whole = static_cast<int64_t>(*number);
  return std::in_range<Integer>(whole) ? std::optional(static_cast<Integer>(whole)) : std::nullopt;
}

std::optional<bool> ToBool(JsonScalar scalar) {
  if (scalar.text != "true" && scalar.text != "false") return std::nullopt;
  return scalar.text == "true";
}

std::optional<std::string> ToString(JsonScalar scalar) {
  return scalar.quoted ? std::optional<std::string>(scalar.text) : std::nullopt;
}

std::optional<int> ToEnum(JsonScalar scalar, const google::protobuf::EnumDescriptor& type) {
  const std::optional<int> number = ToInteger<int>(scalar);
  const EnumValueDescriptor* value = number ? type.FindValueByNumber(*number)
                                            : type.FindValueByName(ToString(scalar).value_or(""));
  return value != nullptr ? std::optional(value->number()) : std::nullopt;
}

template <typename Integer>
std::string DescribeIntegers() {
  return absl::StrCat("a whole number from ", std::numeric_limits<Integer>::min(), " to ",
                      std::numeric_limits<Integer>::max());
}

}  // namespace

std::optional<double> ToDouble(JsonScalar scalar) {
  const std::string_view text = scalar.text;
  const bool is_named =
      scalar.quoted && (text == "NaN" || text == "Infinity" || text == "-Infinity");
  return is_named || StartsAsJsonNumber(text) ? FromChars<double>(text) : std::nullopt;
}

bool PutScalar(JsonScalar scalar, const FieldDescriptor& field, Message& message) {
  using R = Reflection;
  // The type comes from `add`, since newer releases of Protobuf overload SetString.
  const auto put = [&]<typename Setter>(auto value, std::type_identity_t<Setter> set, Setter add) {
    if (!value) return false;
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field,
                                                                  *std::move(value));
    return true;
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(ToDouble(scalar), &R::SetDouble, &R::AddDouble);
    case FieldDescriptor::CPPTYPE_INT32:
      return put(ToInteger<int32_t>(scalar), &R::SetInt32, &R::AddInt32);
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(ToInteger<uint32_t>(scalar), &R::SetUInt32, &R::AddUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return put(ToInteger<uint64_t>(scalar), &R::SetUInt64, &R::AddUInt64);
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(ToBool(scalar), &R::SetBool, &R::AddBool);
    case FieldDescriptor::CPPTYPE_STRING:
      return put(ToString(scalar), &R::SetString, &R::AddString);
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(ToEnum(scalar, *field.enum_type()), &R::SetEnumValue, &R::AddEnumValue);
    default:
      return false;
  }
}

std::string DescribeValues(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return "a number, such as 0.5";
    case FieldDescriptor::CPPTYPE_INT32:
      return DescribeIntegers<int32_t>();
    case FieldDescriptor::CPPTYPE_UINT32:
      return DescribeIntegers<uint32_t>();
    case FieldDescriptor::CPPTYPE_UINT64:
      return DescribeIntegers<uint64_t>();
    case FieldDescriptor::CPPTYPE_BOOL:
      return "true or false";
    case FieldDescriptor::CPPTYPE_STRING:
      return "text in double quotes";
    case FieldDescriptor::CPPTYPE_ENUM: {
      // Every enum of the API starts with PREFIX_UNSPECIFIED, which is no choice.
      std::string choices;
      for (int i = 1; i < field.enum_type()->value_count(); ++i) {
        absl::StrAppend(&choices, i == 1 ? "one of \"" : ", \"",
                        field.enum_type()->value(i)->name(), "\"");
      }
      return choices;
    }
    default:
      return "an object";
  }
}

}  // namespace kerneltd
