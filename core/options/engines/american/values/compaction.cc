#include "core/options/engines/american/values/compaction.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "core/options/engines/american/strip.h"

namespace kerneltd {
namespace {

// A group's variances are within 2^kOctaves of each other, and its strip has about half this many
// blocks.
constexpr int kOctaves = 2;
constexpr size_t kLargeGroup = 20;

double LeastVariance(const GapBlock& block) {
  return std::ranges::min(std::span(block.variances).first(block.count));
}

// What the kernels sum to far above their centres.
PriceLine FarLine(const std::vector<GapBlock>& blocks) {
  PriceLine line;
  for (const GapBlock& block : blocks) {
    for (int k = 0; k < block.count; ++k) line = line + PriceLine{block.cash[k], block.asset[k]};
  }
  return line;
}

// The strip is of the kernels as they were with less variance, and then gains that back.
void Shorten(std::vector<GapBlock>& group, double tolerance, TimeValue& value) {
  double variance = kInfinity;
  for (const GapBlock& block : group) variance = std::min(variance, LeastVariance(block) / 2);
  const PriceLine far = FarLine(group);
  GapSum younger = {{-far.constant - 1, 0}, group};
  younger.Age({.variance = variance}, -1);
  const Strip strip = StripOf(younger, {}, {}, {variance, variance, tolerance});
  GapSum shorter = SumOfVanillas(strip.options);
  if (shorter.blocks.size() >= group.size() || !(strip.error <= 2 * tolerance)) return;
  shorter.Age({.variance = variance}, 1);
  value.sum.line = value.sum.line + (far - FarLine(shorter.blocks));
  value.strip_error = std::hypot(value.strip_error, strip.error);
  group = std::move(shorter.blocks);
}

}  // namespace

void Compact(double tolerance, TimeValue& value) {
  if (value.sum.blocks.size() < 2 * kLargeGroup) return;
  // Widest first, as a sweep leaves them.
  std::map<int, std::vector<GapBlock>, std::greater<>> groups;
  for (const GapBlock& block : value.sum.blocks) {
    groups[std::ilogb(LeastVariance(block) + 1e-300) / kOctaves].push_back(block);
  }
  value.sum.blocks.clear();
  for (auto& [size, group] : groups) {
    if (group.size() >= kLargeGroup && LeastVariance(group.front()) > 0)
      Shorten(group, tolerance, value);
    value.sum.blocks.insert(value.sum.blocks.end(), group.begin(), group.end());
  }
}

}  // namespace kerneltd
