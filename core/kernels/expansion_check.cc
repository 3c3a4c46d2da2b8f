#include "core/kernels/expansion_check.h"

#include <algorithm>
#include <cmath>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/lines/lattice_stencils.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Far above any problem's, and small enough that products of sizes cannot overflow.
constexpr int kMaxFeatures = 1 << 12;
constexpr int kMaxOutputs = 1 << 24;
// Squares and reciprocals of bandwidths between these are finite.
constexpr double kMinBandwidth = 1e-150;
constexpr double kMaxBandwidth = 1e150;
// A narrower average's kernels underflow between the nodes.
constexpr double kMinLatticeBandwidth = 0.02;
// A k-d tree's index and share of its nodes, for each centre.
constexpr size_t kTreeBytesPerCentre = 16;

absl::Status Require(bool holds, absl::string_view fault) {
  if (holds) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("a kernel expansion has ", fault));
}

bool AllFinite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

absl::Status CheckCentres(const ScatteredCentres& centres, KernelShape shape, size_t dimensions) {
  KTD_RETURN_IF_ERROR(Require(centres.coordinates.size() == centres.bandwidths.size() * dimensions,
                              "the wrong number of coordinates for its centres"));
  KTD_RETURN_IF_ERROR(Require(AllFinite(centres.coordinates), "a centre that is not finite"));
  const auto in_range = [](double width) { return width > kMinBandwidth && width < kMaxBandwidth; };
  KTD_RETURN_IF_ERROR(
      Require(std::ranges::all_of(centres.bandwidths, in_range), "a bandwidth out of range"));
  KTD_RETURN_IF_ERROR(Require(centres.neighbours >= 0 && centres.neighbours <= kMaxNeighbours,
                              "a number of neighbours out of range"));
  return Require(centres.neighbours == 0 || shape != KernelShape::kMultiquadric,
                 "an average over multiquadrics");
}

absl::Status CheckCentres(const LatticeCentres& lattice, KernelShape shape, size_t dimensions) {
  KTD_RETURN_IF_ERROR(Require(shape == KernelShape::kGaussian, "a lattice that is not Gaussian"));
  KTD_RETURN_IF_ERROR(
      Require(lattice.counts.size() == dimensions && dimensions <= kMaxLatticeDimensions,
              "a lattice with the wrong number of axes"));
  double nodes = 1;
  for (const int count : lattice.counts) nodes *= std::max(count, 0);
  KTD_RETURN_IF_ERROR(
      Require(nodes > 0 && nodes < 0x1p31 && lattice.counts.back() % kLatticeBlock == 0,
              "a lattice with a count out of range"));
  return Require(
      lattice.bandwidth >= kMinLatticeBandwidth && lattice.bandwidth <= kMaxLatticeBandwidth,
      "a bandwidth out of range");
}

absl::Status CheckCentres(const PanelCentres&, KernelShape, size_t) {
  return Require(false, "panels, which only an option on one asset may have");
}

absl::Status CheckCentres(const GapCentres&, KernelShape, size_t) {
  return Require(false, "gap kernels, which only an American option may have");
}

absl::Status CheckCentres(const TentCentres&, KernelShape, size_t) {
  return Require(false, "tents, which only a lattice model may have");
}

absl::Status CheckCentres(const SincCentres&, KernelShape, size_t) {
  return Require(false, "sinc kernels, which only an option with a smile may have");
}

bool IsSound(const TentAxis& axis) {
  if (axis.nodes.empty() || axis.joints.size() != axis.size() || !AllFinite(axis.nodes)) {
    return false;
  }
  for (size_t node = 1; node < axis.size(); ++node) {
    if (axis.nodes[node] <= axis.nodes[node - 1]) return false;
  }
  return !axis.IsSmoothAt(0) && axis.joints.back() == Joint::kKink &&
         std::ranges::max(axis.joints) <= Joint::kJump;
}

}  // namespace

absl::Status CheckTents(const KernelExpansion& expansion) {
  const auto* tents = std::get_if<TentCentres>(&expansion.centres);
  KTD_RETURN_IF_ERROR(Require(tents != nullptr, "no tents"));
  KTD_RETURN_IF_ERROR(Require(std::ssize(tents->axes) == expansion.feature_count &&
                                  std::ranges::all_of(tents->axes, IsSound),
                              "an unsound axis"));
  double count = expansion.output_count;
  for (const TentAxis& axis : tents->axes) count *= axis.size();
  return Require(count > 0 && count < 0x1p31 && count == expansion.weights.size(),
                 "the wrong number of weights");
}

absl::Status CheckExpansion(const KernelExpansion& expansion) {
  KTD_RETURN_IF_ERROR(
      Require(expansion.feature_count >= 0 && expansion.feature_count <= kMaxFeatures &&
                  expansion.output_count >= 1 && expansion.output_count <= kMaxOutputs,
              "a number of features or outputs out of range"));
  const size_t features = expansion.feature_count;
  const size_t outputs = expansion.output_count;
  const Metric& metric = expansion.metric;
  KTD_RETURN_IF_ERROR(Require(metric.matrix.size() == metric.offset.size() * features &&
                                  metric.offset.size() <= kMaxFeatures,
                              "a metric of the wrong size"));
  const size_t dimensions = CoordinateCount(metric, features);
  KTD_RETURN_IF_ERROR(
      Require(dimensions > 0 || (expansion.weights.empty() && expansion.centres.index() == 0),
              "kernels but no coordinates"));
  KTD_RETURN_IF_ERROR(std::visit(
      [&](const auto& centres) { return CheckCentres(centres, expansion.shape, dimensions); },
      expansion.centres));
  KTD_RETURN_IF_ERROR(Require(expansion.weights.size() == CentreCount(expansion) * outputs,
                              "the wrong number of weights"));
  const Trend& trend = expansion.trend;
  KTD_RETURN_IF_ERROR(
      Require(trend.degree >= 0 && trend.degree <= 2 &&
                  (trend.coefficients.empty() ||
                   trend.coefficients.size() == TrendTermCount(trend.degree, features) * outputs),
              "a trend of the wrong size"));
  return Require(AllFinite(metric.matrix) && AllFinite(metric.offset) &&
                     AllFinite(expansion.weights) && AllFinite(trend.coefficients),
                 "a number that is not finite");
}

size_t CentreCount(const KernelExpansion& expansion) {
  if (const auto* centres = std::get_if<ScatteredCentres>(&expansion.centres)) {
    return centres->bandwidths.size();
  }
  if (const auto* lattice = std::get_if<LatticeCentres>(&expansion.centres)) {
    size_t nodes = 1;
    for (const int count : lattice->counts) nodes *= count;
    return nodes;
  }
  if (const auto* gaps = std::get_if<GapCentres>(&expansion.centres)) return gaps->centres.size();
  return expansion.weights.size();
}

size_t ExpansionBytes(const KernelExpansion& expansion) {
  size_t bytes = sizeof(KernelExpansion) + sizeof(ExpansionEvaluator) +
                 sizeof(double) * (expansion.metric.matrix.size() + expansion.metric.offset.size() +
                                   expansion.weights.size() + expansion.trend.coefficients.size());
  if (const auto* centres = std::get_if<ScatteredCentres>(&expansion.centres)) {
    // The evaluator keeps the centres again, in its own layout.
    bytes += 2 * sizeof(double) * (centres->coordinates.size() + centres->bandwidths.size());
    if (centres->neighbours > 0) bytes += kTreeBytesPerCentre * centres->bandwidths.size();
  } else if (const auto* panels = std::get_if<PanelCentres>(&expansion.centres)) {
    bytes += sizeof(Piece) * panels->pieces.size();
  } else if (const auto* gaps = std::get_if<GapCentres>(&expansion.centres)) {
    bytes += 2 * sizeof(double) * gaps->centres.size();
  } else if (const auto* tents = std::get_if<TentCentres>(&expansion.centres)) {
    // The evaluator keeps a curvature for each weight along each smooth axis.
    for (const TentAxis& axis : tents->axes) {
      const bool smooth = std::ranges::count(axis.joints, Joint::kSmooth) > 0;
      bytes += sizeof(double) * (2 * axis.size() + (smooth ? expansion.weights.size() : 0));
    }
  }
  return bytes;
}

}  // namespace kerneltd
