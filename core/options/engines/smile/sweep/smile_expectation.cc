#include "core/options/engines/smile/sweep/smile_expectation.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "core/options/smile_moments.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// Dates that are meant to be equally spaced are seldom given to the last digit.
constexpr double kTickRounding = 1e-6;
constexpr double kLawRounding = 1e-11;

void MultiplyModes(const double* __restrict factors, size_t half, std::span<double> rows) {
  for (size_t row = 0; row < rows.size(); row += 2 * half) {
    double* __restrict real = &rows[row];
    double* __restrict imaginary = real + half;
    for (size_t mode = 0; mode < half; ++mode) {
      const double product = real[mode] * factors[mode] - imaginary[mode] * factors[half + mode];
      imaginary[mode] = real[mode] * factors[half + mode] + imaginary[mode] * factors[mode];
      real[mode] = product;
    }
  }
}

void ScaleLines(double constant_factor, double slope_factor, SmileValue& value) {
  for (PriceLine* line : {&value.left, &value.right}) {
    *line = {constant_factor * line->constant, slope_factor * line->slope};
  }
}

}  // namespace

SmileExpectation::SmileExpectation(const Market& market, const SmileNodes& nodes, double longest)
    : market_(market),
      nodes_(nodes),

      jump_rates_(nodes.prices().frequencies().size()) {
  const Asset& asset = market.assets[0];
  const std::span<const double> frequencies = nodes.prices().frequencies();
  for (size_t mode = 0; asset.jumps && mode < frequencies.size(); ++mode) {
    jump_rates_[mode] = LogMomentRate(*asset.jumps, {0, frequencies[mode]});
  }
  if (!asset.heston) return;
  const double tick = nodes.grid().tick;
  generator_ = nodes.variances()->GeneratorOf(*asset.heston);
  doublings_.push_back(ModeMatrices::Exponential(generator_, frequencies, tick));
  for (auto ticks = static_cast<uint64_t>(longest / tick + kTickRounding);
       ticks > 1 && !Interrupted(); ticks /= 2) {
    doublings_.push_back(doublings_.back().Squared());
  }
}

std::complex<double> SmileExpectation::Exponent(size_t mode, const LognormalStep& law,
                                                double years) const {
  const double frequency = nodes_.prices().frequencies()[mode];
  return years * jump_rates_[mode] +
         std::complex(-law.interest - 0.5 * law.variance * frequency * frequency,
                      frequency * law.drift());
}

void SmileExpectation::FindFactors(const LognormalStep& law, double years,
                                   Workspace& workspace) const {
  const LognormalStep& last = workspace.law;
  if (std::abs(years - workspace.years) + std::abs(law.interest - last.interest) +
          std::abs(law.payout - last.payout) + std::abs(law.variance - last.variance) <
      kLawRounding) {
    return;
  }
  const size_t half = jump_rates_.size();
  workspace.years = years;
  workspace.law = law;
  workspace.blurs.assign(nodes_.grid().variances.nodes, law.variance);
  if (const std::optional<Heston>& heston = market_.assets[0].heston) {
    const double memory = MemoryYears(*heston, years);
    for (size_t row = 0; row < workspace.blurs.size(); ++row) {
      workspace.blurs[row] += nodes_.variances()->variances()[row] * memory +
                              heston->long_run_variance * (years - memory);
    }
  }
  workspace.factors.assign(2 * half, 0);
  for (size_t mode = 0; mode < half; ++mode) {
    const std::complex<double> exponent = Exponent(mode, law, years);
    if (exponent.real() < std::log(kNegligibleFactor)) continue;
    const std::complex<double> factor = std::polar(std::exp(exponent.real()), exponent.imag());
    workspace.factors[mode] = factor.real();
    workspace.factors[half + mode] = factor.imag();
  }
}

void SmileExpectation::StepVariance(double ticks, std::vector<double>& rows,
                                    std::vector<double>& scratch) const {
  const auto step = [&](uint64_t count, std::vector<double>& stepped) {
    for (size_t doubling = doublings_.size(); doubling-- > 0;) {
      for (; count >> doubling > 0; count -= uint64_t{1} << doubling) {
        doublings_[doubling].Multiply(stepped.data(), scratch.data());
        stepped.swap(scratch);
      }
    }
  };
  if (const double whole = std::round(ticks); std::abs(ticks - whole) < kTickRounding) {
    step(static_cast<uint64_t>(whole), rows);
    return;
  }
  // Between whole ticks, a cubic in time through the four nearest.
  constexpr int kKnots = 4;
  const double first = std::max(0.0, std::floor(ticks) - 1);
  std::vector<double> knot_rows = rows;
  std::ranges::fill(rows, 0);
  for (int knot = 0; knot < kKnots; ++knot) {
    step(knot == 0 ? static_cast<uint64_t>(first) : 1, knot_rows);
    double weight = 1;
    for (int other = 0; other < kKnots; ++other) {
      if (other != knot) weight *= (ticks - first - other) / (knot - other);
    }
    for (size_t k = 0; k < rows.size(); ++k) rows[k] += weight * knot_rows[k];
  }
}

void SmileExpectation::StepBack(double from, double to, SmileValue& value,
                                Workspace& workspace) const {
  const LognormalStep law = market_.Step(0, from, to);
  FindFactors(law, to - from, workspace);
  ScaleLines(std::exp(-law.interest), std::exp(-law.payout), value);
  MultiplyModes(workspace.factors.data(), jump_rates_.size(), value.rows);
  workspace.scratch.resize(value.rows.size());
  if (!doublings_.empty())
    StepVariance((to - from) / nodes_.grid().tick, value.rows, workspace.scratch);
}

SmileValue SmileExpectation::ThetaOf(const SmileValue& value, double time) const {
  const LognormalStep rates = market_.RatesAfter(0, time);
  const std::span<const double> frequencies = nodes_.prices().frequencies();
  const size_t half = frequencies.size();
  std::vector<double> factors(2 * half);
  for (size_t mode = 0; mode < half; ++mode) {
    const std::complex<double> rate = -Exponent(mode, rates, 1);
    factors[mode] = rate.real();
    factors[half + mode] = rate.imag();
  }
  SmileValue theta = value;
  ScaleLines(rates.interest, rates.payout, theta);
  MultiplyModes(factors.data(), half, theta.rows);
  const size_t order = generator_.order();
  for (size_t row = 0; row < order; ++row) {
    double* __restrict changes = &theta.rows[2 * half * row];
    for (size_t column = 0; column < order; ++column) {
      const double* __restrict modes = &value.rows[2 * half * column];
      const double constant = generator_.constant[row * order + column];
      const double linear = generator_.linear[row * order + column];
      const double quadratic = row == column ? generator_.quadratic[row] : 0;
      for (size_t mode = 0; mode < half; ++mode) {
        const double real = constant - quadratic * frequencies[mode] * frequencies[mode];
        const double imaginary = linear * frequencies[mode];
        changes[mode] -= real * modes[mode] - imaginary * modes[half + mode];
        changes[half + mode] -= real * modes[half + mode] + imaginary * modes[mode];
      }
    }
  }
  return theta;
}

}  // namespace kerneltd
