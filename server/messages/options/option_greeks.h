#ifndef SERVER_MESSAGES_OPTIONS_OPTION_GREEKS_H_
#define SERVER_MESSAGES_OPTIONS_OPTION_GREEKS_H_

#include "absl/status/statusor.h"
#include "core/options/option_pricer.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {

// Which Greeks a request asks for.
class GreekSet {
 public:
  static absl::StatusOr<GreekSet> Parse(const google::protobuf::RepeatedField<int>& greeks) {
    GreekSet set;
    for (const int greek : greeks) {
      if (greek == v1::GREEK_UNSPECIFIED || !v1::Greek_IsValid(greek)) {
        return InvalidField("an entry of greeks", greek,
                            "must be GREEK_DELTA, GREEK_GAMMA, GREEK_THETA, GREEK_VEGA, GREEK_RHO, "
                            "GREEK_CROSS_GAMMA or GREEK_CORRELATION");
      }
      set.bits_ |= 1U << greek;
    }
    return set;
  }

  bool Has(v1::Greek greek) const { return (bits_ & (1U << greek)) != 0; }
  WantedGreeks wanted() const {
    return {Has(v1::GREEK_DELTA),      Has(v1::GREEK_GAMMA), Has(v1::GREEK_THETA),
            Has(v1::GREEK_VEGA),       Has(v1::GREEK_RHO),   Has(v1::GREEK_CROSS_GAMMA),
            Has(v1::GREEK_CORRELATION)};
  }
  bool empty() const { return bits_ == 0; }

 private:
  unsigned bits_ = 0;
};

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_OPTIONS_OPTION_GREEKS_H_
