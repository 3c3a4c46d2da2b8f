#include "server/store/model_file.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/support/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "server/messages/expansion_messages.h"
#include "server/messages/options/option_messages.h"
#include "server/messages/problem_messages.h"
#include "server/messages/solver_messages.h"
#include "server/store/checksum.h"
#include "server/store/model_layout.h"

namespace kerneltd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr absl::string_view kMagic = "KTDMODEL";
// Any new field in a stored message needs a new format, so that older releases refuse the file.
constexpr uint32_t kFormat = 3;

// Protobuf's wire types.
constexpr uint32_t kVarint = 0, kFixed64 = 1, kLengthDelimited = 2;

CodedInputStream StreamOf(absl::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Reads a length and that many bytes from `input`, which is a stream of `bytes`.
std::optional<absl::string_view> ReadDelimited(CodedInputStream& input, absl::string_view bytes) {
  int size = 0;
  if (!input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) return std::nullopt;
  return bytes.substr(input.CurrentPosition() - size, size);
}

// Whether `bytes` holds only fields of `type`, each once and in order, as our writer leaves them.
// The parser would keep every stray field, at dozens of times its size.
bool HasEachFieldOnce(absl::string_view bytes, const Descriptor& type) {
  CodedInputStream input = StreamOf(bytes);
  int previous = 0;
  while (const uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
    if (field == nullptr || field->number() <= previous) return false;
    previous = field->number();
    const uint32_t wire_type = tag & 7;
    if (wire_type == kLengthDelimited) {
      const std::optional<absl::string_view> value = ReadDelimited(input, bytes);
      const Descriptor* nested = field->message_type();
      if (!value || (nested != nullptr && !HasEachFieldOnce(*value, *nested))) return false;
    } else if (uint64_t value = 0; !(wire_type == kVarint && input.ReadVarint64(&value)) &&
                                   !(wire_type == kFixed64 && input.Skip(sizeof(double)))) {
      return false;
    }
  }
  return true;
}

bool Parse(absl::string_view bytes, Message& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

// Formats 1 and 2 name no engine. Of their options, only a sampled one has regions.
void NameEngine(const v1::Model& description, storage::ModelLayout& layout) {
  layout.set_engine(description.has_option() && layout.region_sizes().empty()
                        ? storage::ModelLayout::ENGINE_BERMUDAN
                        : storage::ModelLayout::ENGINE_SAMPLED);
}

// Nor do they name a sampled option's features. No two sets have the same count, which tells them.
absl::Status NameFeatures(const v1::Model& description, KernelModel& kernels) {
  if (!description.has_option() || kernels.engine != EngineKind::kSampled) return absl::OkStatus();
  KTD_ASSIGN_OR_RETURN(const OptionProblem problem, ParseOptionProblem(description.option()));
  KTD_RETURN_IF_ERROR(CheckSampledSize(problem));
  const size_t count = kernels.continuation.empty() ? 0 : kernels.continuation[0].feature_count;
  kernels.features = FeatureSet();
  for (const FeatureSet set : {FeatureSet{true, true}, {true, false}, {false, true}}) {
    if (ShapeOf(problem, set).feature_count == count) kernels.features = set;
  }
  return absl::OkStatus();
}

// `content` is a whole file's, between its magic number and its checksum.
absl::StatusOr<StoredModel> ReadRecords(absl::string_view content) {
  CodedInputStream input = StreamOf(content);
  uint32_t format = 0;
  if (!input.ReadLittleEndian32(&format) || format == 0) {
    return absl::InvalidArgumentError("it names no format");
  }
  if (format > kFormat) {
    return absl::FailedPreconditionError(absl::StrCat("the model file has format ", format,
                                                      ", but this release reads up to format ",
                                                      kFormat, ": run a newer ktd-server"));
  }
  v1::Model description;
  const std::optional<absl::string_view> head = ReadDelimited(input, content);
  if (!head || head->size() > kMaxDescriptionBytes || !Parse(*head, description)) {
    return absl::InvalidArgumentError("its description cannot be read");
  }
  description.DiscardUnknownFields();

  const auto read_record = [&](Message& message) {
    const std::optional<absl::string_view> record = ReadDelimited(input, content);
    return record && HasEachFieldOnce(*record, *message.GetDescriptor()) && Parse(*record, message);
  };
  storage::ModelLayout layout;
  if (!read_record(layout)) return absl::InvalidArgumentError("its layout cannot be read");
  if (format < 3) NameEngine(description, layout);
  KTD_ASSIGN_OR_RETURN(KernelModel kernels, FromLayout(layout));
  storage::Expansion expansion;
  for (uint32_t step = 0; step < layout.expansion_count(); ++step) {
    if (!read_record(expansion)) {
      return absl::InvalidArgumentError(absl::StrCat("expansion ", step, " cannot be read"));
    }
    KTD_ASSIGN_OR_RETURN(kernels.continuation.emplace_back(), FromMessage(expansion));
  }
  if (input.CurrentPosition() != std::ssize(content)) {
    return absl::InvalidArgumentError("it goes on after its last expansion");
  }
  if (format < 3) KTD_RETURN_IF_ERROR(NameFeatures(description, kernels));
  return AssembleModel(std::move(description), std::move(kernels));
}

void WriteRecord(const Message& message, CodedOutputStream& output) {
  output.WriteVarint64(message.ByteSizeLong());
  message.SerializeWithCachedSizes(&output);
}

}  // namespace

absl::StatusOr<StoredModel> AssembleModel(v1::Model description, KernelModel kernels) {
  KTD_RETURN_IF_ERROR(CheckSummary(description.summary()));
  KTD_ASSIGN_OR_RETURN(Problem problem, ParseProblem(description));
  KTD_ASSIGN_OR_RETURN(auto model, Model::Create(std::move(problem), std::move(kernels)));
  DescribeCoverage(*model, description);
  return StoredModel{std::move(description), std::move(model)};
}

absl::StatusOr<std::string> EncodeModelFile(const v1::Model& description,
                                            const KernelModel& kernels) {
  std::string file(kMagic);
  {
    google::protobuf::io::StringOutputStream stream(&file);
    CodedOutputStream output(&stream);
    output.SetSerializationDeterministic(true);
    output.WriteLittleEndian32(kFormat);
    WriteRecord(description, output);
    WriteRecord(ToLayout(kernels), output);
    for (const KernelExpansion& step : kernels.continuation) WriteRecord(ToMessage(step), output);
  }
  AppendChecksum(file);
  if (file.size() > kMaxModelFileBytes || description.ByteSizeLong() > kMaxDescriptionBytes ||
      std::max(kernels.continuation.size(), kernels.regions.size()) > kMaxStoredSteps) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the model is too large to store: the limits are ", kMaxModelFileBytes, " bytes, ",
        kMaxDescriptionBytes, " of them for its description, and ", kMaxStoredSteps, " steps"));
  }
  return file;
}

absl::Status CheckModelFile(absl::string_view file) {
  if (!absl::StartsWith(file, kMagic) || file.size() > kMaxModelFileBytes) {
    return absl::DataLossError("the file is not a KernelTD model file");
  }
  if (file.size() < kMagic.size() + kChecksumBytes || !StripChecksum(file)) {
    return absl::DataLossError("the model file is cut short or damaged: its checksum is wrong");
  }
  return absl::OkStatus();
}

absl::StatusOr<StoredModel> DecodeModelFile(absl::string_view file) {
  KTD_RETURN_IF_ERROR(CheckModelFile(file));
  file.remove_prefix(kMagic.size());
  file.remove_suffix(kChecksumBytes);
  absl::StatusOr<StoredModel> model = ReadRecords(file);
  if (model.ok() || absl::IsFailedPrecondition(model.status())) return model;
  return absl::DataLossError(
      absl::StrCat("the model file holds no sound model: ", model.status().message()));
}

}  // namespace kerneltd
