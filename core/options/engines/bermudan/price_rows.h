#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_PRICE_ROWS_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_PRICE_ROWS_H_

#include <optional>
#include <span>

#include "core/kernels/panels/panel_sum.h"
#include "core/kernels/panels/panel_table.h"
#include "core/options/engines/bermudan/timeline.h"
#include "core/options/option_pricer.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// The log prices at which PriceRows, given these, reads a continuation value whose panels do not
// interpolate.
Interval LogPricesRead(const Contract& contract, std::span<const double> spots,
                       const std::optional<PanelTable>& table);

// Turns the continuation value at `when`, in strikes, into prices, decisions, delta, gamma and
// theta. `event` is the last one at or before that time.
//
// `bounded`, unless it is empty, gets the value less a call's trend above the strike, which does
// not depend on rates or volatility, and whose rounding would swamp a difference. If
// `columns.price` is empty, that is all that it writes.
//
// It makes `table`, or refills one that was made for the same spots in a slightly different market.
void PriceRows(const OptionProblem& problem, const SchedulePosition& when, const Event& event,
               const PanelSum& continuation, std::span<const double> spots,
               const PriceColumns& columns, std::span<double> bounded,
               std::optional<PanelTable>& table);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_PRICE_ROWS_H_
