#include "server/messages/chains/chain_calibration.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/options/calibration/smile_fit.h"
#include "core/support/status_macros.h"
#include "server/messages/chains/chain_row.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_field.h"
#include "server/messages/options/option_smile.h"

namespace kerneltd {
namespace {

// More than any one underlying has listed.
constexpr int kMaxCalibratedRows = 50'000;

absl::StatusOr<SmileModel> ParseModel(v1::SmileModel model) {
  switch (model) {
    case v1::SMILE_MODEL_HESTON:
      return SmileModel::kHeston;
    case v1::SMILE_MODEL_MERTON:
      return SmileModel::kMerton;
    case v1::SMILE_MODEL_BATES:
      return SmileModel::kBates;
    default:
      return InvalidField("calibrate", static_cast<int>(model),
                          "must be one of SmileModel's values");
  }
}

absl::Status CannotCalibrate(absl::string_view reason) {
  return absl::InvalidArgumentError(absl::StrCat("calibrate is set, but ", reason));
}

// One underlying may have several names, such as SPX and SPXW, and its quotes several times of day.
absl::Status CheckAlike(const v1::Market& first, const v1::Market& other) {
  const auto refuse = [](const std::string& one, const std::string& another, const char* what) {
    return CannotCalibrate(absl::StrCat("the rows are on both ", Quoted(one), " and ",
                                        Quoted(another), "; fit one ", what, " at a time"));
  };
  const v1::Asset& asset = first.assets(0);
  if (asset.name() != other.assets(0).name() && asset.spot() != other.assets(0).spot()) {
    return refuse(asset.name(), other.assets(0).name(), "underlying");
  }
  constexpr size_t kDayLength = 10;
  if (first.valuation_date().substr(0, kDayLength) !=
      other.valuation_date().substr(0, kDayLength)) {
    return refuse(first.valuation_date(), other.valuation_date(), "day");
  }
  return absl::OkStatus();
}

// A row that cannot be read is left out, and gets its error when the rows are priced.
absl::StatusOr<std::vector<MarketQuote>> QuotesOf(const v1::PriceChainRequest& request,
                                                  const ChainMarkets& markets) {
  std::vector<MarketQuote> quotes;
  const v1::Market* first_market = nullptr;
  absl::Status first_fault;
  for (const v1::PriceChainRequest::Row& message : request.rows()) {
    const absl::StatusOr<const ChainMarket*> market = markets.Find(message.market());
    first_fault.Update(market.status());
    if (!market.ok()) continue;
    if ((*market)->has_volatility || (*market)->market.assets[0].jumps ||
        message.has_volatility_shift()) {
      return CannotCalibrate(
          "the market has a volatility, heston or jumps, or a row has volatility_shift; give only "
          "each row's price or volatility");
    }
    const v1::Market& given =
        message.market().empty() ? request.market() : request.markets().at(message.market());
    if (first_market == nullptr) first_market = &given;
    KTD_RETURN_IF_ERROR(CheckAlike(*first_market, given));
    absl::StatusOr<ChainRow> row = ParseChainRow(message, **market);
    first_fault.Update(row.status());
    if (row.ok() && !row->has_expired)
      quotes.push_back({std::move(row->problem), row->price_to_invert});
  }
  if (quotes.empty()) KTD_RETURN_IF_ERROR(first_fault);
  return quotes;
}

}  // namespace

absl::Status CalibrateChain(const v1::PriceChainRequest& request, const Executor& executor,
                            absl::FunctionRef<bool()> cancelled, ChainMarkets& markets,
                            v1::Calibration& calibration) {
  KTD_ASSIGN_OR_RETURN(const SmileModel model, ParseModel(request.calibrate()));
  if (request.rows_size() > kMaxCalibratedRows)
    return TooLong({"rows"}, request.rows_size(), kMaxCalibratedRows);
  if (!request.scenarios().empty())
    return CannotCalibrate("so are scenarios; price those with the parameters that it gives");
  KTD_ASSIGN_OR_RETURN(const std::vector<MarketQuote> quotes, QuotesOf(request, markets));
  KTD_ASSIGN_OR_RETURN(const SmileFit fit, FitSmile(model, quotes, executor, cancelled));
  markets.SetDynamics(fit.dynamics);
  if (fit.dynamics.heston) {
    *calibration.mutable_heston() = ToMessage(*fit.dynamics.heston);
  } else {
    calibration.set_volatility(fit.dynamics.variance.points().front().value);
  }
  if (fit.dynamics.jumps) *calibration.mutable_jumps() = ToMessage(*fit.dynamics.jumps);
  calibration.set_quotes(fit.quotes);
  calibration.set_converged(fit.converged);
  return absl::OkStatus();
}

void AddFitError(v1::PriceChainResponse& response) {
  double squares = 0;
  int count = 0;
  for (const v1::PriceChainResponse::Row& row : response.rows()) {
    if (!row.has_implied_volatility() || !row.has_quoted_volatility()) continue;
    squares += std::pow(row.implied_volatility() - row.quoted_volatility(), 2);
    ++count;
  }
  response.mutable_calibration()->set_rms_error(std::sqrt(squares / std::max(count, 1)));
}

}  // namespace kerneltd
