#include "core/options/engines/sampled/timed_features.h"

#include <algorithm>
#include <utility>

namespace kerneltd {
namespace {

Columns LastColumns(const Columns& columns, size_t count) {
  Columns rest(count, columns.rows());
  std::ranges::copy(columns.all().last(rest.all().size()), rest.data());
  return rest;
}

}  // namespace

TimedFeatures::TimedFeatures(const OptionProblem& problem, const BasketFeatures& basket)
    : basket_(&basket) {
  if (basket.proxy_count() > 0) proxy_.emplace(problem);
}

TimedFeatures TimedFeatures::Earlier(double time) const {
  TimedFeatures earlier = *this;
  if (proxy_) earlier.proxy_ = proxy_->Earlier(time);
  return earlier;
}

void TimedFeatures::Compute(const Columns& log_spots, Columns& features,
                            std::span<double> levels) const {
  if (!proxy_) return basket_->Compute(log_spots, features, levels);
  thread_local Columns rest;
  basket_->Compute(log_spots, rest, levels);
  features.Resize(Count(*basket_), log_spots.rows());
  std::ranges::copy(rest.all(), features[basket_->proxy_count()].data());
  proxy_->Compute(log_spots, features);
}

void TimedFeatures::PullBack(const Columns& log_spots, const Columns& features, Columns gradient,
                             Columns& slopes) const {
  if (!proxy_) return basket_->PullBack(log_spots, features, std::move(gradient), slopes);
  basket_->PullBack(log_spots, LastColumns(features, basket_->count()),
                    LastColumns(gradient, basket_->count()), slopes);
  proxy_->PullBack(log_spots, gradient, slopes);
}

}  // namespace kerneltd
