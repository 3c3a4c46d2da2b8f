// Changing bytes seldom leaves a file's nested lengths right, so it rarely tries arrays of the
// wrong size or absent fields. Half of the mutations therefore change one field of one record.

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <sstream>
#include <vector>

#include "kerneltd/storage/expansion.pb.h"
#include "kerneltd/storage/model_file.pb.h"
#include "kerneltd/v1/models.pb.h"
#include "server/store/checksum.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace kerneltd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// The magic number and the format.
constexpr size_t kHeaderBytes = 12;
constexpr double kDoubles[] = {0,   -1,    1,      0.5,      1e-9,      5e-324, 1e-300,
                               1e9, 1e300, -1e308, INFINITY, -INFINITY, NAN};
constexpr int kIntegers[] = {0, 1, 2, 3, 4, 16, 257, 10'000, 65'536, 1 << 30, INT32_MAX, -1};

template <typename Value, size_t kSize>
Value Pick(const Value (&values)[kSize], std::minstd_rand& random) {
  return values[random() % kSize];
}

// Sets a single field, or appends to a repeated one.
void Put(Message& message, const FieldDescriptor* field, std::minstd_rand& random) {
  const auto put = [&](auto add, auto set, auto value) {
    (message.GetReflection()->*(field->is_repeated() ? add : set))(&message, field, value);
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&Reflection::AddDouble, &Reflection::SetDouble, Pick(kDoubles, random));
    case FieldDescriptor::CPPTYPE_INT32:
      return put(&Reflection::AddInt32, &Reflection::SetInt32, Pick(kIntegers, random));
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(&Reflection::AddUInt32, &Reflection::SetUInt32, Pick(kIntegers, random));
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(&Reflection::AddEnumValue, &Reflection::SetEnumValue, Pick(kIntegers, random));
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(&Reflection::AddBool, &Reflection::SetBool, true);
    default:
      return message.GetReflection()->ClearField(&message, field);
  }
}

void MutateField(Message& message, std::minstd_rand& random) {
  const auto& type = *message.GetDescriptor();
  const FieldDescriptor* field = type.field(static_cast<int>(random() % type.field_count()));
  const Reflection& reflection = *message.GetReflection();
  const bool nested = field->message_type() != nullptr;
  if (random() % 8 == 0) return reflection.ClearField(&message, field);
  if (!field->is_repeated()) {
    return nested ? MutateField(*reflection.MutableMessage(&message, field), random)
                  : Put(message, field, random);
  }
  // Shrinks it, grows it, or changes one element.
  const int size = reflection.FieldSize(message, field);
  const bool grow = size == 0 || random() % 4 == 0;
  const int index = grow ? size : static_cast<int>(random() % size);
  if (!grow && random() % 3 == 0) return reflection.RemoveLast(&message, field);
  if (nested) {
    if (grow) reflection.AddMessage(&message, field);
    return MutateField(*reflection.MutableRepeatedMessage(&message, field, index), random);
  }
  Put(message, field, random);
  if (grow || reflection.FieldSize(message, field) <= size) return;
  reflection.SwapElements(&message, field, index, size);
  reflection.RemoveLast(&message, field);
}

std::vector<std::unique_ptr<Message>> ReadRecords(const uint8_t* data, size_t size) {
  std::vector<std::unique_ptr<Message>> records;
  if (size < kHeaderBytes + kChecksumBytes) return records;
  google::protobuf::io::ArrayInputStream input(
      data + kHeaderBytes, static_cast<int>(size - kHeaderBytes - kChecksumBytes));
  const Message* const types[] = {&v1::Model::default_instance(),
                                  &storage::ModelLayout::default_instance(),
                                  &storage::Expansion::default_instance()};
  while (true) {
    std::unique_ptr<Message> record(types[std::min<size_t>(records.size(), 2)]->New());
    if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(record.get(), &input, nullptr)) {
      return records;
    }
    records.push_back(std::move(record));
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  const auto records = ReadRecords(data, random() % 2 == 0 ? size : 0);
  if (records.empty()) return LLVMFuzzerMutate(data, size, max_size);
  MutateField(*records[random() % records.size()], random);
  std::ostringstream output;
  for (const auto& record : records) {
    google::protobuf::util::SerializeDelimitedToOstream(*record, &output);
  }
  const std::string body = output.str();
  const size_t new_size = kHeaderBytes + body.size() + kChecksumBytes;
  if (new_size > max_size) return size;
  std::ranges::copy(body, data + kHeaderBytes);
  return new_size;
}

}  // namespace kerneltd
