#include "core/options/engines/small_basket/lattice_value.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>

#include "core/support/status_macros.h"

namespace kerneltd::small_basket {
namespace {

// A region's sweep takes a few seconds at most, and its layers 160 MB. The second region is seldom
// read, and gets a share of that.
constexpr double kMostRegionNodes = 3e8;
constexpr double kMostLatticeNodes = 2e7;
constexpr double kMostKeptNodes = 2e7;
constexpr double kShareOfLaterRegions = 0.25;
// Of the first region's log prices. Most rows are near today's spots.
constexpr std::array kScales = {1.0, 0.5, 0.25};
// Nor is a region swept, unless it has few nodes, if that would take longer than this many rows'
// own sweeps.
constexpr double kMostRowsPerRegion = 200;
constexpr double kFewNodes = 4e6;
// A row's own takes a fraction of a second.
constexpr double kMostRowNodes = 4e7;

constexpr double kSecondsPerNode = 1e-8;
constexpr double kSecondsPerTap = 3e-10;
constexpr double kSecondsPerRow = 3e-7;
// Doubles for each node of a sweep's largest lattice: the weights, the values of holding on, and
// the labels, lines and partial sums.
constexpr double kWorkingLayers = 2.6;

}  // namespace

bool Region::Contains(const Vector& log_prices) const {
  for (int i = 0; i < kMostAssets; ++i) {
    if (log_prices[i] < low[i] || log_prices[i] > high[i]) return false;
  }
  return true;
}

LatticeValue::LatticeValue(const Timeline& timeline, double density,
                           std::span<const Region> regions)
    : timeline_(timeline),
      density_(density),
      first_region_(regions[0]),
      todays_row_(SweepOfRow({}, {}, false)) {
  for (const double scale : kScales) {
    Region scaled = regions[0];
    for (double& log_price : scaled.low) log_price *= scale;
    for (double& log_price : scaled.high) log_price *= scale;
    if (Share(scaled, 1)) break;
  }
  for (const Region& region : regions.subspan(1)) Share(region, kShareOfLaterRegions);
}

bool LatticeValue::Share(const Region& region, double share) {
  Sweep sweep = Sweep::OfRegion(timeline_, density_, region.low, region.high);
  const bool fits =
      sweep.nodes() <= share * kMostRegionNodes &&
      sweep.nodes() <= std::max(kMostRowsPerRegion * todays_row_.nodes(), kFewNodes) &&
      sweep.most_nodes() <= share * kMostLatticeNodes &&
      sweep.kept_nodes() <= share * kMostKeptNodes;
  if (fits) shared_.emplace_back(region, std::move(sweep));
  return fits;
}

bool LatticeValue::IsAffordable() const {
  if (shared_region() == first_region_) return true;
  return todays_row_.nodes() <= kMostRowNodes && todays_row_.most_nodes() <= kMostLatticeNodes;
}

double LatticeValue::SweepSeconds() const { return kSecondsPerNode * SweepNodes(); }

size_t LatticeValue::KeptBytes() const {
  double nodes = 0;
  for (const Shared& shared : shared_) nodes += shared.sweep.kept_nodes();
  return static_cast<size_t>(nodes) * sizeof(double);
}

size_t LatticeValue::WorkingBytes() const {
  return static_cast<size_t>(kWorkingLayers * TodaysSweep().most_nodes()) * sizeof(double);
}

LatticeValue::Moment LatticeValue::At(double time) const {
  const size_t date = timeline_.After(time);
  return {time, date, timeline_.LawTo(date, time), RegionResolves(timeline_, time)};
}

size_t LatticeValue::DateRead(const Moment& moment) const {
  return moment.is_resolved ? moment.date : timeline_.NextExercise(moment.date) + 1;
}

absl::StatusOr<Jet> LatticeValue::Hold(const Moment& moment, const Vector& log_prices,
                                       int derivatives) const {
  const auto shared = std::ranges::find_if(
      shared_, [&](const Shared& candidate) { return candidate.region.Contains(log_prices); });
  const size_t date = DateRead(moment);
  if (shared == shared_.end() || date == timeline_.size()) {
    return HoldFrom(nullptr, moment, log_prices, derivatives);
  }
  KTD_ASSIGN_OR_RETURN(const std::vector<Layer>* layers, shared->Layers());
  return HoldFrom(&(*layers)[date], moment, log_prices, derivatives);
}

absl::StatusOr<Jet> LatticeValue::HoldFrom(const Layer* layer, const Moment& moment,
                                           const Vector& log_prices, int derivatives) const {
  if (layer != nullptr && moment.is_resolved) {
    return ExpectAtPoint(moment.law, *layer, log_prices, derivatives);
  }
  const Sweep sweep = SweepOfRow(moment, log_prices, layer != nullptr);
  // Only prices that a dividend may ruin need so many more nodes than today's.
  if (!(sweep.nodes() <= kMostRegionNodes && sweep.most_nodes() <= 2 * kMostLatticeNodes)) {
    return absl::OutOfRangeError(
        "spots: a row is too far from today's for the lattice. Train at spots nearer to it, or "
        "with METHOD_LEAST_SQUARES_TD");
  }
  Jet jet;
  KTD_RETURN_IF_ERROR(sweep.Run(layer, [&](size_t date, const Layer& own) {
    if (date == moment.date) jet = ExpectAtPoint(moment.law, own, log_prices, derivatives);
    return absl::OkStatus();
  }));
  return jet;
}

absl::StatusOr<std::vector<double>> LatticeValue::HoldOnce(
    std::span<const RowsAtTime> batches) const {
  std::vector<Moment> moments;
  std::vector<size_t> starts = {0};
  for (const auto& [time, rows] : batches) {
    moments.push_back(At(time));
    starts.push_back(starts.back() + rows.size());
  }
  std::vector<double> values(starts.back());
  const auto read = [&](size_t date, const Layer* layer) -> absl::Status {
    for (size_t i = 0; i < batches.size(); ++i) {
      if (shares_layers() && DateRead(moments[i]) != date) continue;
      size_t row = starts[i];
      for (const Vector& log_prices : batches[i].log_prices) {
        KTD_ASSIGN_OR_RETURN(const Jet jet, HoldFrom(layer, moments[i], log_prices, 0));
        values[row++] = jet.value;
      }
    }
    return absl::OkStatus();
  };
  KTD_RETURN_IF_ERROR(read(timeline_.size(), nullptr));
  if (!shares_layers()) return values;
  KTD_RETURN_IF_ERROR(shared_[0].sweep.Run(
      nullptr, [&](size_t date, const Layer& layer) { return read(date, &layer); }));
  return values;
}

PricingCost LatticeValue::Cost(const Moment& moment) const {
  // A kernel spans about this many deviations.
  constexpr double kKernelWidth = 12;
  const bool is_swept = !shares_layers() || shared_[0].layers != nullptr;
  const double own_nodes =
      shares_layers() && moment.is_resolved ? 0 : SweepOfRow(moment, {}, shares_layers()).nodes();
  return {.setup_seconds = is_swept ? 0 : SweepSeconds(),
          .row_seconds = kSecondsPerRow + kSecondsPerNode * own_nodes +
                         kSecondsPerTap * std::pow(kKernelWidth * density_, timeline_.assets())};
}

Sweep LatticeValue::SweepOfRow(const Moment& moment, const Vector& log_prices,
                               bool has_layers) const {
  return Sweep::OfRow(timeline_, density_, moment.time, log_prices,
                      has_layers ? timeline_.NextExercise(moment.date) : timeline_.size());
}

absl::StatusOr<const std::vector<Layer>*> LatticeValue::Shared::Layers() const {
  const std::vector<Layer>* published = layers;
  if (published != nullptr) return published;
  auto mine = std::make_unique<std::vector<Layer>>();
  KTD_RETURN_IF_ERROR(sweep.Run(nullptr, [&](size_t date, const Layer& layer) {
    if (mine->empty()) mine->resize(date + 1);
    (*mine)[date] = sweep.Trim(date, layer);
    return absl::OkStatus();
  }));
  return layers.compare_exchange_strong(published, mine.get()) ? mine.release() : published;
}

}  // namespace kerneltd::small_basket
