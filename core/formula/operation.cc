#include "core/formula/operation.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/formula/quantiles.h"
#include "core/formula/tables.h"
#include "core/linalg/column_math.h"
#include "core/support/normal.h"
#include "core/support/wrap.h"

namespace kerneltd {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <typename Function, typename... Operands>
void Each(std::span<double> results, Function function, const Operands* __restrict... operands) {
  for (size_t row = 0; row < results.size(); ++row) results[row] = function(operands[row]...);
}

double UnlessNan(double a, double b, double result) {
  return std::isunordered(a, b) ? kNan : result;
}
double Truth(double a, double b, bool holds) { return UnlessNan(a, b, holds ? 1.0 : 0.0); }

// The remainder takes the divisor's sign, so that mod(-1, 7) is 6.
double Mod(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

void ApplyUnary(Operation operation, const double* x, std::span<double> results) {
  const auto each = [&](auto function) { Each(results, function, x); };
  const std::span<const double> column(x, results.size());
  switch (operation) {
      // clang-format off
    case Operation::kNegate: return each([](double a) { return -a; });
    case Operation::kAbs: return each([](double a) { return std::abs(a); });
    case Operation::kFloor: return each([](double a) { return std::floor(a); });
    case Operation::kCeil: return each([](double a) { return std::ceil(a); });
    case Operation::kRound: return each([](double a) { return std::round(a); });
    case Operation::kSign: return each([](double a) { return a > 0 ? 1 : a < 0 ? -1 : a; });
    case Operation::kSqrt: return each([](double a) { return std::sqrt(a); });
    case Operation::kTan: return each([](double a) { return std::tan(a); });
    case Operation::kTanh: return each([](double a) { return std::tanh(a); });
    case Operation::kLog1p: return each([](double a) { return std::log1p(a); });
    case Operation::kLogGamma: return each(LogGamma);
    case Operation::kExp: return ExpEach(column, results);
    case Operation::kLog: return LogEach(column, results);
    case Operation::kSin: return SinEach(column, results);
    case Operation::kCos: return CosEach(column, results);
    case Operation::kNormalCdf: return NormalCdfEach(column, results);
    default:
      each([](double a) { return InsideUnitInterval(a); });
      return NormalQuantileEach(results, results);
      // clang-format on
  }
}

void ApplyBinary(Operation operation, const double* x, const double* y, const Tables& tables,
                 std::span<double> results) {
  const auto each = [&](auto function) { Each(results, function, x, y); };
  switch (operation) {
    case Operation::kAdd:
      return each([](double a, double b) { return a + b; });
    case Operation::kSubtract:
      return each([](double a, double b) { return a - b; });
    case Operation::kMultiply:
      return each([](double a, double b) { return a * b; });
    case Operation::kDivide:
      return each([](double a, double b) { return a / b; });
    case Operation::kPower:
      return each([](double a, double b) { return UnlessNan(a, b, std::pow(a, b)); });
    case Operation::kMod:
      return each(Mod);
    case Operation::kMin:
      return each([](double a, double b) { return UnlessNan(a, b, a < b ? a : b); });
    case Operation::kMax:
      return each([](double a, double b) { return UnlessNan(a, b, a > b ? a : b); });
    case Operation::kLess:
      return each([](double a, double b) { return Truth(a, b, a < b); });
    case Operation::kLessOrEqual:
      return each([](double a, double b) { return Truth(a, b, a <= b); });
    case Operation::kEqual:
      return each([](double a, double b) { return Truth(a, b, a == b); });
    case Operation::kNotEqual:
      return each([](double a, double b) { return Truth(a, b, a != b); });
    case Operation::kAtan2:
      return each([](double a, double b) { return std::atan2(a, b); });
    case Operation::kEntry:
      return each([&](double row, double index) { return tables.Entry(row, index); });
    case Operation::kCubic:
      return each([&](double row, double place) { return tables.Cubic(row, place); });
    case Operation::kGamma:
      return each(GammaAt);
    default:
      return each(
          [&](double score, double a) { return CountLaw{operation, a, 0, tables}.At(score); });
  }
}

double Choose(double condition, double taken, double otherwise) {
  return UnlessNan(condition, condition, condition != 0 ? taken : otherwise);
}

double Within(double value, double low, double high) {
  const double least = low == 0 ? -kChanceRounding : low;
  const double most = high == 1 ? 1 + kChanceRounding : high;
  return (value >= least) & (value <= most) ? std::min(std::max(value, low), high) : kNan;
}

void ApplyTernary(Operation operation, const double* x, const double* y, const double* z,
                  const Tables& tables, std::span<double> results) {
  const auto each = [&](auto function) { Each(results, function, x, y, z); };
  switch (operation) {
    case Operation::kBeta:
      return each([](double score, double a, double b) {
        const BetaDraw beta = BetaAt(score, a, b);
        return beta.rest / beta.draw;
      });
    case Operation::kBinomial:
      return each([&](double score, double a, double b) {
        return CountLaw{operation, a, b, tables}.At(score);
      });
    case Operation::kWithin:
      return each([](double a, double low, double high) { return Within(a, low, high); });
    case Operation::kWrap:
      return each([](double a, double low, double high) { return Wrap(a, {low, high}); });
    case Operation::kInterpolate:
      return each([&](double a, double xs, double ys) { return tables.Interpolate(a, xs, ys); });
    default:
      return each([](double a, double b, double c) { return Choose(a, b, c); });
  }
}

}  // namespace

int OperandCount(Operation operation) {
  if (operation < Operation::kNegate) return 0;
  if (operation < Operation::kAdd) return 1;
  return operation < Operation::kBeta ? 2 : 3;
}

void Apply(Operation operation, const double* first, const double* second, const double* third,
           const Tables& tables, std::span<double> results) {
  switch (OperandCount(operation)) {
    case 1:
      return ApplyUnary(operation, first, results);
    case 2:
      return ApplyBinary(operation, first, second, tables, results);
    default:
      return ApplyTernary(operation, first, second, third, tables, results);
  }
}

}  // namespace kerneltd
