#include "server/http/url_ladder.h"

#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

// About as many rows as a spreadsheet has. A basket's assets share them.
constexpr int kMaxLadderSteps = 1'000'000;

// The power of ten that makes whole numbers of both, if they were typed with few decimals. Counting
// in those units gives 0.3 where 0.1 + 2 * 0.1 would give 0.30000000000000004.
double DecimalScale(double first, double second) {
  const auto is_whole = [](double value, double scale) {
    return std::round(value * scale) / scale == value;
  };
  for (double scale = 1; scale <= 1e9; scale *= 10) {
    if (is_whole(first, scale) && is_whole(second, scale)) return scale;
  }
  return 0;
}

}  // namespace

absl::StatusOr<std::optional<SteppedLadder>> ReadSteppedLadder(UrlParameters& parameters) {
  KTD_ASSIGN_OR_RETURN(const auto from, parameters.Number("from"));
  KTD_ASSIGN_OR_RETURN(const auto to, parameters.Number("to"));
  KTD_ASSIGN_OR_RETURN(const auto step, parameters.Number("step"));
  KTD_ASSIGN_OR_RETURN(const auto asset, parameters.Index("asset"));
  if (!from && !to && !step && !asset) return std::nullopt;
  if (!from || !to || !step) {
    return absl::InvalidArgumentError(
        "give either spot alone, or all of from, to and step, with asset for a basket");
  }
  if (*to < *from) return InvalidField("to", *to, "it must be at least from, which is ", *from);
  if (*step <= 0) return InvalidField("step", *step, "it must be positive");
  // The margin keeps `to` itself when rounding leaves the quotient just short of a whole number.
  const double steps = std::floor((*to - *from) / *step + 1e-6);
  if (steps > kMaxLadderSteps) {
    return InvalidField("step", *step, "a ladder may have up to ", kMaxLadderSteps, " steps");
  }
  return SteppedLadder{*from, *step, static_cast<int>(steps) + 1, asset};
}

absl::Status SetRungs(const SteppedLadder& ladder, const v1::Model& model,
                      v1::PriceRequest& request) {
  if (!model.has_option()) return InvalidField("model", model.name(), "a ladder needs an option");
  std::vector<double> row;
  for (const v1::Asset& asset : model.option().market().assets()) row.push_back(asset.spot());
  const int assets = static_cast<int>(row.size());
  if (assets > 1 && !ladder.asset) {
    return MissingField("asset", absl::StrCat("a ladder moves one of the ", assets,
                                              " assets; add asset=1 for the first"));
  }
  const size_t moved = ladder.asset.value_or(1);
  if (moved < 1 || moved > row.size()) {
    return InvalidField("asset", moved, "it must be from 1 to ", assets, " here");
  }
  if (ladder.rungs - 1 > kMaxLadderSteps / assets) {
    return InvalidField("step", ladder.step, "a ladder on ", assets, " assets may have up to ",
                        kMaxLadderSteps / assets, " steps");
  }
  if (request.variances_size() == 1) {
    const double variance = request.variances(0);
    request.mutable_variances()->Resize(ladder.rungs, variance);
  }
  if (!request.spots().empty()) {
    if (assets == 1 || request.spots_size() != assets) {
      return absl::InvalidArgumentError(
          "beside from, to and step, spot can only be one row that holds a basket's other assets");
    }
    row.assign(request.spots().begin(), request.spots().end());
    request.clear_spots();
  }
  const double scale = DecimalScale(ladder.from, ladder.step);
  for (int rung = 0; rung < ladder.rungs; ++rung) {
    const double spot = ladder.from + rung * ladder.step;
    row[moved - 1] = scale > 0 ? std::round(spot * scale) / scale : spot;
    request.mutable_spots()->Add(row.begin(), row.end());
  }
  request.set_version(model.version());
  return absl::OkStatus();
}

}  // namespace kerneltd
