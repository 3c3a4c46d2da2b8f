#include "server/messages/expansion_messages.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <variant>
#include <vector>

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

using Message = storage::Expansion;

template <typename T>
void Write(const std::vector<T>& values, google::protobuf::RepeatedField<T>* field) {
  field->Add(values.begin(), values.end());
}

template <typename T>
std::vector<T> Read(const google::protobuf::RepeatedField<T>& field) {
  return {field.begin(), field.end()};
}

void WriteCentres(const ScatteredCentres& centres, Message& message) {
  Message::Scattered& scattered = *message.mutable_scattered();
  Write(centres.coordinates, scattered.mutable_coordinates());
  Write(centres.bandwidths, scattered.mutable_bandwidths());
  scattered.set_neighbours(centres.neighbours);
}

void WriteCentres(const LatticeCentres& centres, Message& message) {
  Message::Lattice& lattice = *message.mutable_lattice();
  Write(centres.counts, lattice.mutable_counts());
  lattice.set_bandwidth(centres.bandwidth);
  lattice.set_normalised(centres.normalised);
}

void WriteCentres(const PanelCentres& centres, Message& message) {
  Message::Panels& panels = *message.mutable_panels();
  for (const Piece& piece : centres.pieces) {
    panels.add_lows(piece.low);
    panels.add_panel_counts(piece.panels);
    panels.add_constants(piece.line.constant);
    panels.add_slopes(piece.line.slope);
  }
  panels.set_trend_constant(centres.trend.constant);
  panels.set_trend_slope(centres.trend.slope);
  panels.set_drift(centres.drift);
  panels.set_bandwidth(centres.bandwidth);
  panels.set_discount(centres.discount);
  panels.set_interpolating(centres.interpolating);
}

void WriteCentres(const GapCentres& centres, Message& message) {
  Message::Gaps& gaps = *message.mutable_gaps();
  gaps.set_time(centres.time);
  Write(centres.centres, gaps.mutable_centres());
  Write(centres.variances, gaps.mutable_variances());
  gaps.set_line_constant(centres.line.constant);
  gaps.set_line_slope(centres.line.slope);
  Write(centres.edges, gaps.mutable_edges());
  gaps.set_smoothness(centres.smoothness);
  gaps.set_edge_layer(centres.edge_layer);
  gaps.set_edge_error(centres.edge_error);
  gaps.set_strip_error(centres.strip_error);
}

GapCentres ReadGaps(const Message::Gaps& gaps) {
  return {.time = gaps.time(),
          .centres = Read(gaps.centres()),
          .variances = Read(gaps.variances()),
          .line = {gaps.line_constant(), gaps.line_slope()},
          .edges = Read(gaps.edges()),
          .smoothness = gaps.smoothness(),
          .edge_layer = gaps.edge_layer(),
          .edge_error = gaps.edge_error(),
          .strip_error = gaps.strip_error()};
}

void WriteCentres(const TentCentres& centres, Message& message) {
  Message::Tents& tents = *message.mutable_tents();
  for (const TentAxis& axis : centres.axes) {
    tents.add_counts(axis.size());
    Write(axis.nodes, tents.mutable_nodes());
    for (const Joint joint : axis.joints)
      tents.mutable_joints()->push_back(static_cast<char>(joint));
  }
}

absl::StatusOr<TentCentres> ReadTents(const Message::Tents& tents) {
  const int64_t count = std::accumulate(tents.counts().begin(), tents.counts().end(), int64_t{0});
  if (tents.nodes_size() != count || std::ssize(tents.joints()) != count ||
      std::cmp_greater(tents.counts_size(), kMaxTentAxes)) {
    return absl::InvalidArgumentError("an expansion's axes have fields of unequal lengths");
  }
  TentCentres centres;
  int node = 0;
  for (const uint32_t size : tents.counts()) {
    for (TentAxis& axis = centres.axes.emplace_back(); axis.size() < size; ++node) {
      axis.nodes.push_back(tents.nodes(node));
      axis.joints.push_back(static_cast<Joint>(tents.joints()[node]));
    }
  }
  return centres;
}

// In their stored order.
std::array<double*, 17> NumbersOf(SincCentres& centres) {
  PriceLayout& prices = centres.grid.prices;
  VarianceLayout& variances = centres.grid.variances;
  return {&prices.window.low,      &prices.window.high,      &prices.centre,
          &variances.range.low,    &variances.range.high,    &variances.offset,
          &variances.low_exponent, &variances.high_exponent, &variances.shear,
          &variances.anchor,       &centres.grid.start,      &centres.grid.tick,
          &centres.time,           &centres.left.constant,   &centres.left.slope,
          &centres.right.constant, &centres.right.slope};
}

void WriteCentres(SincCentres centres, Message& message) {
  Message::Sincs& sincs = *message.mutable_sincs();
  sincs.set_price_nodes(centres.grid.prices.nodes);
  sincs.set_crowding(centres.grid.prices.crowding);
  sincs.set_variance_nodes(centres.grid.variances.nodes);
  for (const double* number : NumbersOf(centres)) sincs.add_numbers(*number);
}

absl::StatusOr<SincCentres> ReadSincs(const Message::Sincs& sincs) {
  SincCentres centres = {
      .grid = {.prices = {.nodes = sincs.price_nodes(), .crowding = sincs.crowding()},
               .variances = {.nodes = sincs.variance_nodes()}}};
  const auto numbers = NumbersOf(centres);
  if (sincs.numbers_size() != std::ssize(numbers)) {
    return absl::InvalidArgumentError("an expansion's grid has the wrong number of fields");
  }
  for (int i = 0; i < sincs.numbers_size(); ++i) *numbers[i] = sincs.numbers(i);
  return centres;
}

bool FitsAFloat(double weight) {
  return std::abs(weight) <= std::numeric_limits<float>::max() &&
         static_cast<float>(weight) == weight;
}

absl::StatusOr<PanelCentres> ReadPanels(const Message::Panels& panels) {
  const int count = panels.lows_size();
  if (panels.panel_counts_size() != count || panels.constants_size() != count ||
      panels.slopes_size() != count) {
    return absl::InvalidArgumentError("an expansion's pieces have fields of unequal lengths");
  }
  PanelCentres centres;
  for (int i = 0; i < count; ++i) {
    centres.pieces.push_back({.low = panels.lows(i),
                              .panels = panels.panel_counts(i),
                              .line = {panels.constants(i), panels.slopes(i)}});
  }
  centres.trend = {panels.trend_constant(), panels.trend_slope()};
  centres.drift = panels.drift();
  centres.bandwidth = panels.bandwidth();
  centres.discount = panels.discount();
  centres.interpolating = panels.interpolating();
  return centres;
}

Message::Shape WriteShape(KernelShape shape) {
  switch (shape) {
    case KernelShape::kGaussian:
      return Message::SHAPE_GAUSSIAN;
    case KernelShape::kLaplace:
      return Message::SHAPE_LAPLACE;
    case KernelShape::kMultiquadric:
      return Message::SHAPE_MULTIQUADRIC;
  }
  return Message::SHAPE_UNSPECIFIED;
}

absl::StatusOr<KernelShape> ReadShape(Message::Shape stored) {
  for (const KernelShape shape :
       {KernelShape::kGaussian, KernelShape::kLaplace, KernelShape::kMultiquadric}) {
    if (WriteShape(shape) == stored) return shape;
  }
  return absl::InvalidArgumentError("an expansion has an unknown kernel shape");
}

}  // namespace

storage::Expansion ToMessage(const KernelExpansion& expansion) {
  Message message;
  message.set_feature_count(expansion.feature_count);
  message.set_output_count(expansion.output_count);
  message.set_shape(WriteShape(expansion.shape));
  Write(expansion.metric.matrix, message.mutable_metric_matrix());
  Write(expansion.metric.offset, message.mutable_metric_offset());
  std::visit([&](const auto& centres) { WriteCentres(centres, message); }, expansion.centres);
  if (message.has_tents() && std::ranges::all_of(expansion.weights, FitsAFloat)) {
    message.mutable_short_weights()->Add(expansion.weights.begin(), expansion.weights.end());
  } else {
    Write(expansion.weights, message.mutable_weights());
  }
  message.set_trend_degree(expansion.trend.degree);
  Write(expansion.trend.coefficients, message.mutable_trend_coefficients());
  return message;
}

absl::StatusOr<KernelExpansion> FromMessage(const storage::Expansion& message) {
  KernelExpansion expansion;
  expansion.feature_count = message.feature_count();
  expansion.output_count = message.output_count();
  KTD_ASSIGN_OR_RETURN(expansion.shape, ReadShape(message.shape()));
  expansion.metric = {Read(message.metric_matrix()), Read(message.metric_offset())};
  if (message.has_scattered()) {
    const Message::Scattered& scattered = message.scattered();
    expansion.centres = ScatteredCentres{Read(scattered.coordinates()),
                                         Read(scattered.bandwidths()), scattered.neighbours()};
  } else if (message.has_lattice()) {
    const Message::Lattice& lattice = message.lattice();
    expansion.centres =
        LatticeCentres{Read(lattice.counts()), lattice.bandwidth(), lattice.normalised()};
  } else if (message.has_panels()) {
    KTD_ASSIGN_OR_RETURN(expansion.centres, ReadPanels(message.panels()));
  } else if (message.has_gaps()) {
    expansion.centres = ReadGaps(message.gaps());
  } else if (message.has_tents()) {
    KTD_ASSIGN_OR_RETURN(expansion.centres, ReadTents(message.tents()));
  } else if (message.has_sincs()) {
    KTD_ASSIGN_OR_RETURN(expansion.centres, ReadSincs(message.sincs()));
  } else {
    return absl::InvalidArgumentError("an expansion has no known layout of centres");
  }
  expansion.weights = Read(message.weights());
  expansion.weights.insert(expansion.weights.end(), message.short_weights().begin(),
                           message.short_weights().end());
  expansion.trend = {message.trend_degree(), Read(message.trend_coefficients())};
  return expansion;
}

}  // namespace kerneltd
