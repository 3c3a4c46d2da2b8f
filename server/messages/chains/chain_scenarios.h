#ifndef SERVER_MESSAGES_CHAINS_CHAIN_SCENARIOS_H_
#define SERVER_MESSAGES_CHAINS_CHAIN_SCENARIOS_H_

#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options/risk/scenarios.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/messages/options/option_calendar.h"

namespace kerneltd {

// The valid scenarios of a PriceChainRequest, which must outlive this. Immutable.
class ChainScenarios {
 public:
  static absl::StatusOr<ChainScenarios> Parse(const v1::PriceChainRequest& request);

  const ScenarioSet& set() const { return set_; }
  // The times that ScenarioSet::Price takes, in a market with this calendar.
  absl::StatusOr<std::vector<double>> Times(const OptionCalendar& calendar) const;

 private:
  // The first scenario that has one of the distinct times.
  struct Timed {
    int index;
    const v1::Scenario* scenario;
  };

  ChainScenarios(ScenarioSet set, std::vector<Timed> times)
      : set_(std::move(set)), times_(std::move(times)) {}

  ScenarioSet set_;
  std::vector<Timed> times_;
};

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_CHAINS_CHAIN_SCENARIOS_H_
