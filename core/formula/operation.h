#ifndef CORE_FORMULA_OPERATION_H_
#define CORE_FORMULA_OPERATION_H_

#include <cstdint>
#include <span>

namespace kerneltd {

class Tables;

// The steps that formulas are made of. A NaN operand gives NaN, except in the branch that kChoose
// does not take, so that no comparison or minimum can hide one.
enum class Operation : uint8_t {
  // No operands.
  kConstant,
  kColumn,
  kScalar,
  // One.
  kNegate,
  kAbs,
  kFloor,
  kCeil,
  kRound,
  kSign,
  kSqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kTan,
  kTanh,
  kNormalCdf,
  // Its inverse. Far out in a tail, but finite, beyond (0, 1).
  kNormalQuantile,
  kLog1p,
  kLogGamma,
  // Two.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kMod,
  kMin,
  kMax,
  kLess,
  kLessOrEqual,
  kEqual,
  kNotEqual,
  kAtan2,
  // These read a row of the tables: Tables::Entry and Tables::Cubic.
  kEntry,
  kCubic,
  // These take a normal score and a law's parameter to a draw, as quantiles.h describes.
  kGamma,
  kPoisson,
  kGeometric,
  kCategorical,
  // Three. The same for laws with two parameters. A beta draw is given as its odds against, which
  // keep the digits of both ends.
  kBeta,
  kBinomial,
  // The first if it lies between the others, and otherwise NaN. What only rounding puts below 0 or
  // above 1 is taken as that end.
  kWithin,
  // The first, less whole periods that run from the second to the third.
  kWrap,
  // Tables::Interpolate.
  kInterpolate,
  // first ? second : third.
  kChoose,
};

int OperandCount(Operation operation);

// A sign compares its operand with zero.
inline bool IsOrdering(Operation operation) {
  return operation == Operation::kLess || operation == Operation::kLessOrEqual ||
         operation == Operation::kSign;
}

inline bool IsEquality(Operation operation) {
  return operation == Operation::kEqual || operation == Operation::kNotEqual;
}

inline bool IsRounding(Operation operation) {
  return operation == Operation::kFloor || operation == Operation::kCeil ||
         operation == Operation::kRound;
}

// Whether it draws a whole number.
inline bool IsCount(Operation operation) {
  return operation == Operation::kPoisson || operation == Operation::kGeometric ||
         operation == Operation::kCategorical || operation == Operation::kBinomial;
}

// Applies an operation that has operands to each row. Those it does not have are not read.
// `results` must not overlap the operands.
void Apply(Operation operation, const double* first, const double* second, const double* third,
           const Tables& tables, std::span<double> results);

}  // namespace kerneltd

#endif  // CORE_FORMULA_OPERATION_H_
