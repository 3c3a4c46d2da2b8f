#include "proto/text/json_parser.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/reflection.h>
#include <google/protobuf/util/json_util.h>
#include <simdjson.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

namespace kerneltd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
// The DOM, because the On-Demand parser of simdjson 3.0 misreads numbers with over 19 digits.
using simdjson::dom::element;

constexpr int kMostFields = 64;

// Where a value goes: into a field, or after its entries if it is repeated.
struct Slot {
  Message& message;
  const Reflection& reflection;
  const FieldDescriptor* field;

  template <typename T, typename Setter>
  bool Put(T value, Setter set, Setter add) const {
    (reflection.*(field->is_repeated() ? add : set))(&message, field, std::move(value));
    return true;
  }
};

bool ReadMessage(element json, Message& message);

bool ReadDouble(element json, double& number) {
  // Protobuf refuses a whole number that a double would round.
  return !json.get(number) &&
         (std::abs(number) < 0x1p53 || json.type() == simdjson::dom::element_type::DOUBLE);
}

template <typename Integer, typename Setter>
bool ReadInteger(element json, const Slot& slot, Setter set, Setter add) {
  int64_t number = 0;
  return !json.get(number) && std::in_range<Integer>(number) &&
         slot.Put(static_cast<Integer>(number), set, add);
}

bool ReadValue(element json, const Slot& slot) {
  using R = Reflection;
  std::string_view text;
  switch (slot.field->type()) {
    case FieldDescriptor::TYPE_DOUBLE: {
      double number = 0;
      return ReadDouble(json, number) && slot.Put(number, &R::SetDouble, &R::AddDouble);
    }
    case FieldDescriptor::TYPE_UINT32:
      return ReadInteger<uint32_t>(json, slot, &R::SetUInt32, &R::AddUInt32);
    case FieldDescriptor::TYPE_UINT64:
      return ReadInteger<uint64_t>(json, slot, &R::SetUInt64, &R::AddUInt64);
    case FieldDescriptor::TYPE_BOOL: {
      bool truth = false;
      return !json.get(truth) && slot.Put(truth, &R::SetBool, &R::AddBool);
    }
    case FieldDescriptor::TYPE_STRING:
      return !json.get(text) && slot.Put(std::string(text), &R::SetString, &R::AddString);
    case FieldDescriptor::TYPE_ENUM: {
      if (json.get(text)) return ReadInteger<int>(json, slot, &R::SetEnumValue, &R::AddEnumValue);
      const auto* value = slot.field->enum_type()->FindValueByName(std::string(text));
      return value != nullptr && slot.Put(value, &R::SetEnum, &R::AddEnum);
    }
    case FieldDescriptor::TYPE_MESSAGE:
      return ReadMessage(json, slot.field->is_repeated()
                                   ? *slot.reflection.AddMessage(&slot.message, slot.field)
                                   : *slot.reflection.MutableMessage(&slot.message, slot.field));
    default:
      return false;
  }
}

bool ReadField(element json, const Slot& slot) {
  if (!slot.field->is_repeated()) return ReadValue(json, slot);
  simdjson::dom::array entries;
  if (slot.field->is_map() || json.get(entries)) return false;
  if (slot.field->type() == FieldDescriptor::TYPE_DOUBLE) {
    // The bulk of a batch, so the field is looked up once.
    const auto numbers =
        slot.reflection.GetMutableRepeatedFieldRef<double>(&slot.message, slot.field);
    for (const element entry : entries) {
      double number = 0;
      if (!ReadDouble(entry, number)) return false;
      numbers.Add(number);
    }
    return true;
  }
  for (const element entry : entries) {
    if (!ReadValue(entry, slot)) return false;
  }
  return true;
}

const FieldDescriptor* FindField(const Descriptor& type, std::string_view name) {
  for (int index = 0; index < std::min(type.field_count(), kMostFields); ++index) {
    const FieldDescriptor* field = type.field(index);
    if (field->name() == name || field->json_name() == name) return field;
  }
  return nullptr;
}

bool ReadMessage(element json, Message& message) {
  const Descriptor& type = *message.GetDescriptor();
  simdjson::dom::object members;
  if (type.well_known_type() != Descriptor::WELLKNOWNTYPE_UNSPECIFIED || json.get(members)) {
    return false;
  }
  const Reflection& reflection = *message.GetReflection();
  std::bitset<kMostFields> seen;
  for (const auto [name, value] : members) {
    const FieldDescriptor* field = FindField(type, name);
    if (field == nullptr) return false;
    // The fields of a oneof exclude each other, so they share the place of its first.
    const auto* oneof = field->containing_oneof();
    const int place = (oneof != nullptr ? oneof->field(0) : field)->index();
    if (seen[place] || !ReadField(value, {message, reflection, field})) return false;
    seen[place] = true;
  }
  return true;
}

}  // namespace

bool ReadPlainJson(std::string_view json, Message& message) {
  simdjson::dom::parser parser;
  element root;
  return !parser.parse(json.data(), json.size()).get(root) && ReadMessage(root, message);
}

absl::Status FromJson(std::string_view json, Message& message) {
  message.Clear();
  if (ReadPlainJson(json, message)) return absl::OkStatus();
  message.Clear();
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message);
  return status.ok() ? absl::OkStatus() : absl::InvalidArgumentError(std::string(status.message()));
}

}  // namespace kerneltd
