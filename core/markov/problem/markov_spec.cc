#include "core/markov/problem/markov_spec.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/formula/parser.h"
#include "core/formula/quantiles.h"
#include "core/markov/problem/number_text.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

template <typename... Rule>
absl::Status Require(bool holds, absl::string_view field, double value, const Rule&... rule) {
  if (holds) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, " is ", NumberText(value), ", but ", rule...));
}

absl::Status RequireFinite(absl::string_view field, double value) {
  return Require(std::isfinite(value), field, value, "it must be finite");
}

absl::Status CheckCounts(const MarkovSpec& spec) {
  if (spec.state.empty()) {
    return absl::InvalidArgumentError("markov.state is missing: give at least one variable");
  }
  for (const auto& [list, count, limit] :
       {std::tuple{"state", spec.state.size(), kMaxStateVariables},
        {"noise", spec.noise.size(), kMaxNoiseVariables},
        {"actions", spec.actions.size(), kMaxActions},
        {"controls", spec.controls.size(), kMaxControls},
        {"tables", spec.tables.size(), kMaxTables},
        {"constants", spec.constants.size(), kMaxConstants},
        {"definitions", spec.definitions.size(), kMaxDefinitions}}) {
    KTD_RETURN_IF_ERROR(Require(count <= limit, absl::StrCat("the length of markov.", list), count,
                                "the limit is ", limit));
  }
  return Require(spec.horizon <= kMaxHorizon, "markov.horizon", spec.horizon, "the limit is ",
                 kMaxHorizon);
}

// Names that must differ, each with what it already stands for.
using Owners = absl::flat_hash_map<std::string, std::string>;

absl::Status Claim(const std::string& name, const std::string& field, Owners& owners) {
  if (name.empty()) return absl::InvalidArgumentError(absl::StrCat(field, " is missing"));
  KTD_RETURN_IF_ERROR(Require(name.size() <= kMaxNameLength, absl::StrCat("the length of ", field),
                              name.size(), "the limit is ", kMaxNameLength));
  const auto [owner, added] = owners.try_emplace(name, field);
  if (added) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(field, " is '", absl::Utf8SafeCHexEscape(name),
                                                 "', but that is already ", owner->second));
}

absl::Status CheckNames(const MarkovSpec& spec) {
  Owners owners = {{"pi", "the number 3.14159..."}, {"action", "the chosen action's value"}};
  if (spec.horizon > 0) owners["t"] = "the step";
  const auto claim = [&](const std::string& name, const std::string& field) {
    KTD_RETURN_IF_ERROR(Claim(name, field, owners));
    if (IsFormulaName(name)) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat(field, " is '", absl::Utf8SafeCHexEscape(name),
                     "', but a name has only ASCII letters, digits and '_', and no digit first"));
  };
  const auto claim_each = [&](const auto& entries, absl::string_view list) {
    for (size_t i = 0; i < entries.size(); ++i) {
      KTD_RETURN_IF_ERROR(claim(entries[i].name, ListField(list, i, "name")));
    }
    return absl::OkStatus();
  };
  KTD_RETURN_IF_ERROR(claim_each(spec.state, "state"));
  KTD_RETURN_IF_ERROR(claim_each(spec.controls, "controls"));
  KTD_RETURN_IF_ERROR(claim_each(spec.noise, "noise"));
  KTD_RETURN_IF_ERROR(claim_each(spec.definitions, "definitions"));
  for (const auto& [name, value] : spec.constants) {
    KTD_RETURN_IF_ERROR(claim(name, "a name in markov.constants"));
    KTD_RETURN_IF_ERROR(RequireFinite(absl::StrCat("markov.constants.", name), value));
  }
  for (const auto& [name, table] : spec.tables) {
    KTD_RETURN_IF_ERROR(claim(name, "a name in markov.tables"));
  }
  Owners actions;
  for (size_t i = 0; i < spec.actions.size(); ++i) {
    KTD_RETURN_IF_ERROR(Claim(spec.actions[i].name, ListField("actions", i, "name"), actions));
    KTD_RETURN_IF_ERROR(
        RequireFinite(ListField("actions", i, "value"), spec.actions[i].value.value_or(0)));
  }
  return absl::OkStatus();
}

absl::Status CheckTables(const MarkovSpec& spec) {
  size_t total = 0;
  for (const auto& [name, table] : spec.tables) {
    total += table.numbers.size();
    const auto bad =
        std::ranges::find_if_not(table.numbers, [](double x) { return std::isfinite(x); });
    if (bad != table.numbers.end()) return RequireFinite("a number in markov.tables." + name, *bad);
  }
  return Require(total <= kMaxTableNumbers, "the count of numbers in markov.tables", total,
                 "the limit is ", kMaxTableNumbers);
}

absl::Status CheckBox(const StateVariable& variable, size_t index) {
  const double limit = variable.integer ? kMaxIntegerSize : kMaxStateSize;
  for (const auto& [end, value] :
       {std::pair{"min", variable.box.low}, {"max", variable.box.high}}) {
    const std::string field = ListField("state", index, end);
    KTD_RETURN_IF_ERROR(
        Require(std::abs(value) <= limit, field, value, "it must lie within +-", limit));
    KTD_RETURN_IF_ERROR(Require(!variable.integer || value == std::floor(value), field, value,
                                variable.name, " takes whole values only"));
  }
  if (variable.period) {
    return Require(variable.period->width() > 0, ListField("state", index, "min"),
                   variable.period->low, "a periodic variable's must be below max, which is ",
                   NumberText(variable.period->high));
  }
  return Require(variable.box.low <= variable.box.high, ListField("state", index, "min"),
                 variable.box.low, "it must not be above max, which is ",
                 NumberText(variable.box.high));
}

absl::Status CheckLaw(const NormalNoise& law, size_t index) {
  KTD_RETURN_IF_ERROR(RequireFinite(ListField("noise", index, "normal.mean"), law.mean));
  return Require(std::isfinite(law.standard_deviation) && law.standard_deviation >= 0,
                 ListField("noise", index, "normal.standard_deviation"), law.standard_deviation,
                 "it must be finite and not negative");
}

absl::Status CheckLaw(const UniformNoise& law, size_t index) {
  const std::string min_field = ListField("noise", index, "uniform.min");
  KTD_RETURN_IF_ERROR(RequireFinite(min_field, law.min));
  KTD_RETURN_IF_ERROR(RequireFinite(ListField("noise", index, "uniform.max"), law.max));
  return Require(std::nextafter(law.min, kInfinity) < law.max, min_field, law.min,
                 "it must be below max, which is ", NumberText(law.max));
}

absl::Status CheckLaw(const PoissonNoise& law, size_t index) {
  return Require(law.mean >= 0 && law.mean <= kMaxPoissonMean,
                 ListField("noise", index, "poisson.mean"), law.mean, "it must be from 0 to ",
                 kMaxPoissonMean);
}

absl::Status CheckLaw(const DiscreteNoise& law, size_t index) {
  const std::string values = ListField("noise", index, "discrete.values");
  const std::string probabilities = ListField("noise", index, "discrete.probabilities");
  const size_t count = law.values.size();
  KTD_RETURN_IF_ERROR(Require(count >= 1 && count <= kMaxDiscreteValues, "the length of " + values,
                              count, "it must be from 1 to ", kMaxDiscreteValues));
  for (size_t i = 0; i < count; ++i) {
    KTD_RETURN_IF_ERROR(RequireFinite(absl::StrCat(values, "[", i, "]"), law.values[i]));
  }
  if (law.probabilities.empty()) return absl::OkStatus();
  KTD_RETURN_IF_ERROR(Require(law.probabilities.size() == count, "the length of " + probabilities,
                              law.probabilities.size(), "there are ", count, " values"));
  for (size_t i = 0; i < count; ++i) {
    KTD_RETURN_IF_ERROR(Require(law.probabilities[i] >= -kChanceRounding,
                                absl::StrCat(probabilities, "[", i, "]"), law.probabilities[i],
                                "it must be from 0 to 1"));
  }
  const double sum = std::accumulate(law.probabilities.begin(), law.probabilities.end(), 0.0);
  return Require(std::abs(sum - 1) <= kProbabilityTolerance, "the sum of " + probabilities, sum,
                 "it must be 1 within ", kProbabilityTolerance);
}

absl::Status CheckEnding(const MarkovSpec& spec) {
  KTD_RETURN_IF_ERROR(Require(spec.discount >= 0 && spec.discount <= 1, "markov.discount",
                              spec.discount, "it must be from 0 to 1"));
  const bool can_stop = std::ranges::any_of(spec.actions, &MarkovAction::stops);
  const bool ends = spec.horizon > 0 || !spec.terminal_when.empty() || can_stop;
  if (spec.average && (ends || !spec.terminal_value.empty())) {
    return absl::InvalidArgumentError(
        "markov.long_run_average is for a process that never ends, so it cannot stand beside a "
        "horizon, terminal_when, terminal_value or a stopping action");
  }
  KTD_RETURN_IF_ERROR(
      Require(spec.discount < 1 || ends || spec.average || !spec.discount_formula.empty(),
              "markov.discount", spec.discount,
              "it must be below 1 without a horizon, terminal_when or a stopping action. For the "
              "mean per step, give long_run_average in its place"));
  if (spec.horizon > 0 && can_stop && spec.terminal_value.empty()) {
    return absl::InvalidArgumentError(
        "markov.terminal_value is missing: with a horizon and a stopping action, give the value at "
        "the horizon, such as the stop_value or \"0\"");
  }
  return absl::OkStatus();
}

}  // namespace

Box MarkovSpec::box() const {
  Box sides;
  for (const StateVariable& variable : state) sides.push_back(variable.box);
  return sides;
}

std::optional<std::string> LatticeOnlyField(const MarkovSpec& spec) {
  if (!spec.controls.empty()) return "markov.controls";
  if (!spec.discount_formula.empty()) return "markov.discount_formula";
  if (spec.average) return "markov.long_run_average";
  return std::nullopt;
}

bool IsInBox(const MarkovSpec& spec, const Columns& states, size_t row) {
  for (size_t variable = 0; variable < spec.state.size(); ++variable) {
    if (!spec.state[variable].box.Contains(states[variable][row])) return false;
  }
  return true;
}

absl::Status CheckSpec(const MarkovSpec& spec) {
  KTD_RETURN_IF_ERROR(CheckCounts(spec));
  KTD_RETURN_IF_ERROR(CheckNames(spec));
  KTD_RETURN_IF_ERROR(CheckTables(spec));
  for (size_t i = 0; i < spec.state.size(); ++i) KTD_RETURN_IF_ERROR(CheckBox(spec.state[i], i));
  for (size_t i = 0; i < spec.noise.size(); ++i) {
    KTD_RETURN_IF_ERROR(
        std::visit([i](const auto& law) { return CheckLaw(law, i); }, spec.noise[i].distribution));
  }
  return CheckEnding(spec);
}

std::string ListField(absl::string_view list, size_t index, absl::string_view member) {
  return absl::StrCat("markov.", list, "[", index, "].", member);
}

}  // namespace kerneltd
