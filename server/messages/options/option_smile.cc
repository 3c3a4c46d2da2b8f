#include "server/messages/options/option_smile.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "core/options/risk/implied_volatility.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

// A required field of a message, the member that it fills, and the values that it may have. Each
// range is well beyond what markets are fitted with.
template <typename Parsed>
struct Parameter {
  const char* name;
  double Parsed::* member;
  Interval range;
  const char* hint = "";
};

constexpr Interval kVariances = {0, kMaxVolatility* kMaxVolatility};
constexpr char kVarianceHint[] = " (0.04 is a volatility of 20%)";

constexpr std::array<Parameter<Heston>, 5> kHestonParameters = {{
    {"variance", &Heston::variance, kVariances, kVarianceHint},
    {"mean_reversion", &Heston::mean_reversion, {0, 1000}},
    {"long_run_variance", &Heston::long_run_variance, kVariances, kVarianceHint},
    {"volatility_of_variance", &Heston::volatility_of_variance, {0, 20}},
    {"correlation", &Heston::correlation, {-1, 1}},
}};
constexpr std::array<Parameter<Jumps>, 3> kJumpParameters = {{
    {"intensity", &Jumps::intensity, {0, 1000}, " jumps a year"},
    {"log_mean", &Jumps::log_mean, {-5, 2}, " (-0.1 is a fall of about 10%)"},
    {"log_deviation", &Jumps::log_deviation, {0, 2}},
}};

absl::Status CheckRange(double value, Interval range, const char* hint, const OptionField& field) {
  if (range.Contains(value)) return absl::OkStatus();
  return InvalidField(field.Path(), value, "must be from ", range.low, " to ", range.high, hint);
}

template <typename Parsed, size_t kCount>
absl::StatusOr<Parsed> Parse(const google::protobuf::Message& message,
                             const std::array<Parameter<Parsed>, kCount>& parameters,
                             const OptionField& parent) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  Parsed parsed;
  for (const auto& [name, member, range, hint] : parameters) {
    const auto* field = message.GetDescriptor()->FindFieldByName(name);
    if (!reflection.HasField(message, field))
      return MissingField(parent.Child(name).Path(), "give it, even if it is 0");
    parsed.*member = reflection.GetDouble(message, field);
    KTD_RETURN_IF_ERROR(CheckRange(parsed.*member, range, hint, parent.Child(name)));
  }
  return parsed;
}

template <typename Message, typename Parsed, size_t kCount>
Message Write(const Parsed& parsed, const std::array<Parameter<Parsed>, kCount>& parameters) {
  Message message;
  for (const Parameter<Parsed>& parameter : parameters) {
    Message::GetReflection()->SetDouble(&message,
                                        Message::GetDescriptor()->FindFieldByName(parameter.name),
                                        parsed.*parameter.member);
  }
  return message;
}

}  // namespace

absl::Status CheckVariance(double variance, const OptionField& field) {
  return CheckRange(variance, kVariances, kVarianceHint, field);
}

absl::Status ParseSmile(const v1::Asset& message, int assets, const OptionField& field,
                        Asset& asset) {
  if (assets > 1 && (message.has_heston() || message.has_jumps())) {
    return absl::InvalidArgumentError(absl::StrCat(
        field.Child(message.has_heston() ? "heston" : "jumps").Path(),
        " is set, but a basket's assets take only volatilities; it is for an option on one asset"));
  }
  if (message.has_heston()) {
    if (message.has_volatility() || !message.volatility_curve().empty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          field.Child("heston").Path(), " is set, but so is ",
          message.has_volatility() ? "volatility" : "volatility_curve", "; give only one"));
    }
    KTD_ASSIGN_OR_RETURN(asset.heston,
                         Parse(message.heston(), kHestonParameters, field.Child("heston")));
  }
  if (message.has_jumps()) {
    KTD_ASSIGN_OR_RETURN(const Jumps jumps,
                         Parse(message.jumps(), kJumpParameters, field.Child("jumps")));
    if (jumps.intensity > 0) asset.jumps = jumps;
  }
  return absl::OkStatus();
}

v1::Heston ToMessage(const Heston& heston) { return Write<v1::Heston>(heston, kHestonParameters); }

v1::Jumps ToMessage(const Jumps& jumps) { return Write<v1::Jumps>(jumps, kJumpParameters); }

}  // namespace kerneltd
