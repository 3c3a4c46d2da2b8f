#ifndef CORE_MARKOV_PROBLEM_MARKOV_SPEC_H_
#define CORE_MARKOV_PROBLEM_MARKOV_SPEC_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// These values mean what their namesakes in markov.proto do. An empty formula is an absent one.

inline constexpr size_t kMaxStateVariables = 64;
inline constexpr size_t kMaxNoiseVariables = 64;
inline constexpr size_t kMaxActions = 1024;
inline constexpr size_t kMaxControls = 3;
inline constexpr size_t kMaxTables = 1024;
inline constexpr size_t kMaxTableIndexes = 3;
// In all tables together.
inline constexpr size_t kMaxTableNumbers = 1 << 20;
inline constexpr size_t kMaxConstants = 8192;
inline constexpr size_t kMaxDefinitions = 1024;
inline constexpr size_t kMaxDiscreteValues = 16'384;
inline constexpr size_t kMaxNameLength = 128;
inline constexpr uint32_t kMaxHorizon = 10'000;
inline constexpr double kMaxPoissonMean = 1e6;
// Squares of states must not overflow, and whole numbers must be exact.
inline constexpr double kMaxStateSize = 1e100;
inline constexpr double kMaxIntegerSize = 1e15;

struct StateVariable {
  std::string name;
  std::string next;
  Interval box;
  bool integer = false;
  // The caller's `min` and `max`, if they are one state. A problem's box then stops short of `max`.
  std::optional<Interval> period;
};

struct Control {
  std::string name;
  std::string min;
  std::string max;
  bool integer = false;
};

struct NumberTable {
  // Its length along each index.
  std::vector<size_t> shape;
  // The last index runs fastest.
  std::vector<double> numbers;
};

struct NormalNoise {
  double mean = 0;
  double standard_deviation = 1;
};
struct UniformNoise {
  double min = 0;
  double max = 1;
};
struct DiscreteNoise {
  std::vector<double> values;
  std::vector<double> probabilities;
};
struct PoissonNoise {
  double mean = 0;
};
using Distribution = std::variant<NormalNoise, UniformNoise, DiscreteNoise, PoissonNoise>;

struct NoiseVariable {
  std::string name;
  Distribution distribution;
  // If there is one, a problem has it as a formula of a draw from its `distribution`.
  std::string law;
};

struct MarkovAction {
  std::string name;
  std::optional<double> value;
  std::string allowed_when;
  std::string stop_value;

  bool stops() const { return !stop_value.empty(); }
};

struct Definition {
  std::string name;
  std::string formula;
};

struct MarkovSpec {
  std::vector<StateVariable> state;
  std::vector<NoiseVariable> noise;
  std::vector<MarkovAction> actions;
  std::map<std::string, double> constants;
  std::vector<Definition> definitions;
  // A cost if `minimise`, and otherwise a reward.
  std::string objective;
  bool minimise = false;
  double discount = 0;
  uint32_t horizon = 0;
  std::string terminal_when;
  std::string terminal_value;
  std::vector<Control> controls;
  std::map<std::string, NumberTable> tables;
  // With either of these, `discount` is 1. A problem moves a formula that is constant there.
  std::string discount_formula;
  bool average = false;

  // Turns the problem's own values into ones to maximise, and back.
  double sign() const { return minimise ? -1 : 1; }
  Box box() const;
};

// The first field that only lattice TD can honour, if any.
std::optional<std::string> LatticeOnlyField(const MarkovSpec& spec);

bool IsInBox(const MarkovSpec& spec, const Columns& states, size_t row);

// Checks everything but the text of the formulas.
absl::Status CheckSpec(const MarkovSpec& spec);

// "markov.<list>[<index>].<member>"
std::string ListField(absl::string_view list, size_t index, absl::string_view member);

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_MARKOV_SPEC_H_
