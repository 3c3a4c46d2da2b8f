#include "server/messages/lattice_messages.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>

namespace kerneltd {
namespace {

using enum Operation;

// An operation's place here is its stored code, so new ones go at the end.
constexpr Operation kOperations[] = {
    kConstant, kColumn,   kScalar,     kNegate,      kAbs,       kFloor,
    kCeil,     kRound,    kSign,       kSqrt,        kExp,       kLog,
    kSin,      kCos,      kTan,        kTanh,        kNormalCdf, kNormalQuantile,
    kAdd,      kSubtract, kMultiply,   kDivide,      kPower,     kMod,
    kMin,      kMax,      kLess,       kLessOrEqual, kEqual,     kNotEqual,
    kChoose,   kLog1p,    kLogGamma,   kAtan2,       kEntry,     kCubic,
    kGamma,    kPoisson,  kGeometric,  kCategorical, kBeta,      kBinomial,
    kWithin,   kWrap,     kInterpolate};
static_assert(std::size(kOperations) == static_cast<size_t>(kChoose) + 1);

// Far above any problem's, which bounds what a damaged file can make us allocate.
constexpr int kMostEntries = 1 << 20;

absl::Status Unsound() {
  return absl::InvalidArgumentError("its lattice's formulas cannot be read");
}

}  // namespace

storage::LatticeFormulas ToMessage(const LatticeFormulas& formulas) {
  storage::LatticeFormulas message;
  for (const FormulaNode& node : formulas.nodes) {
    message.add_operations(std::ranges::find(kOperations, node.operation) - kOperations);
    const int count = OperandCount(node.operation);
    for (NodeId operand : std::span(node.operands).first(count)) message.add_operands(operand);
    if (count == 0) message.add_numbers(node.number);
  }
  for (const LatticeFormulas::Term& term : formulas.terms) {
    message.add_coefficients(term.coefficient);
    message.add_feature_counts(term.features.size());
    message.mutable_features()->Add(term.features.begin(), term.features.end());
  }
  message.set_control_level(formulas.control_level);
  return message;
}

absl::StatusOr<LatticeFormulas> FromMessage(const storage::LatticeFormulas& message) {
  if (std::max(message.operations_size(), message.coefficients_size()) > kMostEntries ||
      message.coefficients_size() != message.feature_counts_size()) {
    return Unsound();
  }
  LatticeFormulas formulas{.control_level = static_cast<int>(message.control_level())};
  int operand = 0;
  int number = 0;
  for (const uint32_t code : message.operations()) {
    if (code >= std::size(kOperations)) return Unsound();
    FormulaNode& node = formulas.nodes.emplace_back(FormulaNode{kOperations[code]});
    const int count = OperandCount(node.operation);
    if (operand + count > message.operands_size() ||
        (count == 0 && number == message.numbers_size())) {
      return Unsound();
    }
    for (int i = 0; i < count; ++i) node.operands[i] = message.operands(operand++);
    if (count == 0) node.number = message.numbers(number++);
  }
  auto feature = message.features().begin();
  for (int term = 0; term < message.coefficients_size(); ++term) {
    const int64_t count = message.feature_counts(term);
    if (count > message.features().end() - feature) return Unsound();
    formulas.terms.push_back({message.coefficients(term), {feature, feature + count}});
    feature += count;
  }
  return formulas;
}

}  // namespace kerneltd
