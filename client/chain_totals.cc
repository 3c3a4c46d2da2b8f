#include "client/chain_totals.h"

#include <algorithm>

namespace kerneltd {
namespace {

void AddTo(v1::Total& sum, const v1::Total& part) {
  sum.set_rows(sum.rows() + part.rows());
  sum.set_missing_rows(sum.missing_rows() + part.missing_rows());
  sum.set_value(sum.value() + part.value());
  if (part.has_delta()) sum.set_delta(sum.delta() + part.delta());
  if (part.has_gamma()) sum.set_gamma(sum.gamma() + part.gamma());
  if (part.has_cash_delta()) sum.set_cash_delta(sum.cash_delta() + part.cash_delta());
  if (part.has_cash_gamma()) sum.set_cash_gamma(sum.cash_gamma() + part.cash_gamma());
  if (part.has_theta_per_year())
    sum.set_theta_per_year(sum.theta_per_year() + part.theta_per_year());
  if (part.has_vega()) sum.set_vega(sum.vega() + part.vega());
  if (part.has_rho()) sum.set_rho(sum.rho() + part.rho());
  auto& values = *sum.mutable_scenario_values();
  values.Resize(std::max(values.size(), part.scenario_values_size()), 0);
  for (int index = 0; index < part.scenario_values_size(); ++index) {
    values[index] += part.scenario_values(index);
  }
}

}  // namespace

void ChainTotals::Add(const v1::Total& total) { AddTo(underlyings_[total.underlying()], total); }

void ChainTotals::WriteTo(v1::PriceChainResponse& response) const {
  response.clear_totals();
  v1::Total& book = *response.mutable_book();
  book.Clear();
  for (const auto& [name, total] : underlyings_) {
    *response.add_totals() = total;
    response.mutable_totals()->rbegin()->set_underlying(name);
    AddTo(book, total);
  }
  if (underlyings_.size() > 1) {
    book.clear_delta();
    book.clear_gamma();
  }
}

}  // namespace kerneltd
