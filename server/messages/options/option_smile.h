#ifndef SERVER_MESSAGES_OPTIONS_OPTION_SMILE_H_
#define SERVER_MESSAGES_OPTIONS_OPTION_SMILE_H_

#include "absl/status/status.h"
#include "core/options/market.h"
#include "kerneltd/v1/option.pb.h"
#include "server/messages/options/option_field.h"

namespace kerneltd {

absl::Status CheckVariance(double variance, const OptionField& field);

// Reads `heston` and `jumps`, for one of this many assets. Jumps that never come are none.
absl::Status ParseSmile(const v1::Asset& message, int assets, const OptionField& field,
                        Asset& asset);

v1::Heston ToMessage(const Heston& heston);
v1::Jumps ToMessage(const Jumps& jumps);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_OPTIONS_OPTION_SMILE_H_
