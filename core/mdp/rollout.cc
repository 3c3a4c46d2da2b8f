#include "core/mdp/rollout.h"

#include <numeric>

#include "core/mdp/lookahead.h"

namespace kerneltd {

void Rollout::Start(const Columns& states, std::span<const size_t> rows) {
  SelectRows(states, rows, states_);
  paths_.resize(rows.size());
  std::iota(paths_.begin(), paths_.end(), 0);
  discounts_.assign(rows.size(), 1);
  sums_.assign(rows.size(), 0);
}

}  // namespace kerneltd
