#ifndef SERVER_MESSAGES_OPTIONS_OPTION_CALENDAR_H_
#define SERVER_MESSAGES_OPTIONS_OPTION_CALENDAR_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kerneltd/v1/option.pb.h"
#include "server/messages/options/option_field.h"

namespace kerneltd {

// Turns the times of one option into years since its valuation date, whatever the host's time zone.
class OptionCalendar {
 public:
  static absl::StatusOr<OptionCalendar> Create(const v1::Market& market);

  // INVALID_ARGUMENT, naming `field`, if the time is absent, not finite or not a date of the same
  // kind as the valuation date. A time within kTimeTolerance of zero is zero.
  absl::StatusOr<double> Years(const v1::Time& time, const OptionField& field) const;

 private:
  struct Instant {
    absl::Time time;
    bool is_plain_date = false;
  };

  static absl::StatusOr<Instant> Parse(absl::string_view text, const OptionField& field);

  std::optional<Instant> valuation_;
};

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_OPTIONS_OPTION_CALENDAR_H_
