#include "core/markov/lattice/analysis/term_program.h"

#include <optional>
#include <variant>

namespace kerneltd::lattice {
namespace {

constexpr double kLocatingWork = 4;

std::vector<std::vector<NodeId>> OutputsByAction(const MarkovPrograms& programs,
                                                 const LatticeFormulas::Term& term) {
  std::vector<std::vector<NodeId>> outputs(programs.actions.size());
  for (size_t action : programs.going_on) {
    outputs[action] = term.features;
    outputs[action].push_back(term.coefficient);
  }
  return outputs;
}

}  // namespace

TermProgram::TermProgram(const ExpressionGraph& graph, const MarkovPrograms& programs,
                         const LatticeFormulas::Term& term)
    : program_(graph, programs.actions, OutputsByAction(programs, term)), work_(program_.work()) {
  for (NodeId feature : term.features) {
    reads_action_.push_back((graph[feature].tags & kActionTag) != 0);
    work_ += kLocatingWork * (reads_action_.back() ? programs.going_on.size() : 1);
  }
}

void TermProgram::Locate(int step, const Columns& states, const TentCentres& centres,
                         Visitor visit) const {
  std::optional<Places> shared;
  Places places;
  program_.Run(step, states, [&](size_t action, const Columns& values) {
    const auto locate = [&](bool reads_action, Places& own) {
      for (size_t axis = 0; axis < reads_action_.size(); ++axis) {
        if (reads_action_[axis] == reads_action) own.Locate(centres, axis, values[axis]);
      }
    };
    if (!shared) locate(false, shared.emplace(states.rows()));
    places = *shared;
    locate(true, places);
    visit(action, values, places);
  });
}

void TermProgram::Add(int step, const Columns& states, const TentCentres& centres,
                      const TentSum& sum, Columns& sums) const {
  std::vector<double> terms(states.rows());
  Locate(step, states, centres, [&](size_t action, const Columns& values, const Places& places) {
    sum.Evaluate(places, terms);
    SpoilUnplaced(values, 0, values.count() - 1, terms);
    const std::span<const double> coefficients = values[values.count() - 1];
    const std::span<double> own = sums[action];
    for (size_t row = 0; row < own.size(); ++row) {
      // A branch that is not taken need have no value.
      own[row] += coefficients[row] != 0 ? coefficients[row] * terms[row] : 0;
    }
  });
}

void SpoilUnplaced(const Columns& columns, size_t first, size_t count, std::span<double> values) {
  for (size_t column = first; column < first + count; ++column) {
    const double* features = columns[column].data();
    for (size_t row = 0; row < values.size(); ++row) values[row] += features[row] - features[row];
  }
}

const TentCentres& CentresOf(const KernelExpansion& expansion) {
  return std::get<TentCentres>(expansion.centres);
}

size_t OutputAt(const KernelExpansion& expansion, int step) {
  return expansion.output_count > 1 ? step : 0;
}

TentSum SumAt(const KernelExpansion& expansion, int step, AxisSet curved) {
  const size_t size = expansion.weights.size() / expansion.output_count;
  return {CentresOf(expansion),
          std::span(expansion.weights).subspan(OutputAt(expansion, step) * size, size), curved};
}

}  // namespace kerneltd::lattice
