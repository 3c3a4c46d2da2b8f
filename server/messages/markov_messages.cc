#include "server/messages/markov_messages.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/markov/problem/markov_spec.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

absl::StatusOr<StateVariable> ParseState(const v1::StateVariable& message, size_t index) {
  if (!message.has_min() || !message.has_max()) {
    return MissingField(ListField("state", index, message.has_min() ? "max" : "min"),
                        "min and max say where answers are wanted");
  }
  const Interval box{message.min(), message.max()};
  return StateVariable{message.name(), message.next(), box, message.integer(),
                       message.periodic() ? std::optional(box) : std::nullopt};
}

// Adds a list that lies `depth` lists deep. The first at each depth sets the table's shape.
absl::Status AddList(const google::protobuf::ListValue& list, const std::string& field,
                     size_t depth, NumberTable& table) {
  const size_t length = list.values_size();
  if (length == 0) return absl::InvalidArgumentError(field + " is empty");
  if (table.numbers.empty()) table.shape.push_back(length);
  if (length != table.shape[depth]) {
    return InvalidField("the length of " + field, length, "the first such list has ",
                        table.shape[depth]);
  }
  const bool nested = table.numbers.empty()
                          ? list.values(0).has_list_value() && depth + 1 < kMaxTableIndexes
                          : depth + 1 < table.shape.size();
  for (int index = 0; index < list.values_size(); ++index) {
    const google::protobuf::Value& value = list.values(index);
    const auto entry = [&] { return absl::StrCat(field, "[", index, "]"); };
    if (nested ? !value.has_list_value() : !value.has_number_value()) {
      return absl::InvalidArgumentError(
          absl::StrCat(entry(), " must be a ", nested ? "list" : "number",
                       ": a table holds numbers, or lists of one shape, with at most ",
                       kMaxTableIndexes, " indexes"));
    }
    if (nested) {
      KTD_RETURN_IF_ERROR(AddList(value.list_value(), entry(), depth + 1, table));
    } else {
      table.numbers.push_back(value.number_value());
    }
  }
  return absl::OkStatus();
}

absl::Status CheckCriterion(const v1::MarkovProblem& message) {
  const int given = static_cast<int>(message.has_discount()) +
                    static_cast<int>(!message.discount_formula().empty()) +
                    static_cast<int>(message.long_run_average());
  if (given == 0) {
    return MissingField(
        "markov.discount",
        "give the factor for one step, from 0 to 1, or else discount_formula or long_run_average");
  }
  if (given == 1) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "markov.discount, discount_formula and long_run_average exclude one another: keep one");
}

absl::StatusOr<Distribution> ParseDistribution(const v1::NoiseVariable& message, size_t index) {
  if (message.has_normal()) {
    const v1::NoiseVariable::Normal& law = message.normal();
    return NormalNoise{law.mean(), law.has_standard_deviation() ? law.standard_deviation() : 1};
  }
  if (message.has_uniform()) {
    const v1::NoiseVariable::Uniform& law = message.uniform();
    return UniformNoise{law.min(), law.has_max() ? law.max() : 1};
  }
  if (message.has_discrete()) {
    const v1::NoiseVariable::Discrete& law = message.discrete();
    return DiscreteNoise{{law.values().begin(), law.values().end()},
                         {law.probabilities().begin(), law.probabilities().end()}};
  }
  if (message.has_poisson()) return PoissonNoise{message.poisson().mean()};
  if (!message.law().empty()) return Distribution();
  return MissingField(ListField("noise", index, "distribution"),
                      "give one of law, normal, uniform, discrete and poisson");
}

}  // namespace

absl::StatusOr<MarkovProblem> ParseMarkovProblem(const v1::MarkovProblem& message) {
  MarkovSpec spec{.constants = {message.constants().begin(), message.constants().end()},
                  .objective = message.has_cost() ? message.cost() : message.reward(),
                  .minimise = message.has_cost(),
                  .discount = message.has_discount() ? message.discount() : 1,
                  .horizon = message.horizon(),
                  .terminal_when = message.terminal_when(),
                  .terminal_value = message.terminal_value(),
                  .discount_formula = message.discount_formula(),
                  .average = message.long_run_average()};
  for (const v1::StateVariable& variable : message.state()) {
    KTD_ASSIGN_OR_RETURN(StateVariable parsed, ParseState(variable, spec.state.size()));
    spec.state.push_back(std::move(parsed));
  }
  for (const v1::NoiseVariable& variable : message.noise()) {
    KTD_ASSIGN_OR_RETURN(Distribution law, ParseDistribution(variable, spec.noise.size()));
    spec.noise.push_back({variable.name(), std::move(law), variable.law()});
  }
  for (const v1::Control& control : message.controls()) {
    spec.controls.push_back({control.name(), control.min(), control.max(), control.integer()});
  }
  for (const auto& [name, list] : message.tables()) {
    const std::string field =
        "markov.tables." + absl::Utf8SafeCHexEscape(name.substr(0, kMaxNameLength));
    KTD_RETURN_IF_ERROR(AddList(list, field, 0, spec.tables[name]));
  }
  for (const v1::MarkovAction& action : message.actions()) {
    spec.actions.push_back({action.name(),
                            action.has_value() ? std::optional(action.value()) : std::nullopt,
                            action.allowed_when(), action.stop_value()});
  }
  for (const v1::Definition& definition : message.definitions()) {
    spec.definitions.push_back({definition.name(), definition.formula()});
  }
  if (!message.has_reward() && !message.has_cost()) {
    return MissingField("markov.reward or markov.cost", "give one, or \"0\" if only stopping pays");
  }
  KTD_RETURN_IF_ERROR(CheckCriterion(message));
  return MarkovProblem::Create(std::move(spec));
}

}  // namespace kerneltd
