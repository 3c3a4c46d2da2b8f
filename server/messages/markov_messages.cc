#include "server/messages/markov_messages.h"

#include <utility>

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
  return StateVariable{
      message.name(), message.next(), {message.min(), message.max()}, message.integer()};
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
  return MissingField(ListField("noise", index, "distribution"),
                      "give one of normal, uniform, discrete and poisson");
}

}  // namespace

absl::StatusOr<MarkovProblem> ParseMarkovProblem(const v1::MarkovProblem& message) {
  MarkovSpec spec{.constants = {message.constants().begin(), message.constants().end()},
                  .objective = message.has_cost() ? message.cost() : message.reward(),
                  .minimise = message.has_cost(),
                  .discount = message.discount(),
                  .horizon = message.horizon(),
                  .terminal_when = message.terminal_when(),
                  .terminal_value = message.terminal_value()};
  for (const v1::StateVariable& variable : message.state()) {
    KTD_ASSIGN_OR_RETURN(StateVariable parsed, ParseState(variable, spec.state.size()));
    spec.state.push_back(std::move(parsed));
  }
  for (const v1::NoiseVariable& variable : message.noise()) {
    KTD_ASSIGN_OR_RETURN(Distribution law, ParseDistribution(variable, spec.noise.size()));
    spec.noise.push_back({variable.name(), std::move(law)});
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
  if (!message.has_discount()) {
    return MissingField("markov.discount", "give the factor for one step, from 0 to 1");
  }
  return MarkovProblem::Create(std::move(spec));
}

}  // namespace kerneltd
