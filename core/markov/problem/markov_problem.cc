#include "core/markov/problem/markov_problem.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/formula/parser.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// These bound the time and memory that compiling takes, and the work in one step of one state.
constexpr size_t kMaxTotalCharacters = 1 << 20;
constexpr size_t kMaxOperations = 1 << 16;
constexpr size_t kMaxOperationsOverActions = 1 << 18;

absl::Status TooLarge(absl::string_view field, size_t limit, absl::string_view what) {
  return absl::InvalidArgumentError(
      absl::StrCat(field, " takes the problem's formulas past the limit of ", limit, " ", what));
}

class Compiler {
 public:
  Compiler(const MarkovSpec& spec, MarkovPrograms& programs)
      : spec_(spec), programs_(programs), graph_(programs.graph) {}

  absl::Status Compile() {
    NameInputs();
    for (size_t i = 0; i < spec_.definitions.size(); ++i) {
      const auto& [name, text] = spec_.definitions[i];
      KTD_ASSIGN_OR_RETURN(const CompiledFormula formula,
                           Parse(ListField("definitions", i, "formula"), text));
      scope_[name] = formula.node;
      programs_.definitions.push_back({name, formula.node});
    }
    KTD_ASSIGN_OR_RETURN(const CompiledFormula objective,
                         Parse(spec_.minimise ? "markov.cost" : "markov.reward", spec_.objective));
    const ExpressionGraph::Terms terms = graph_.SplitTerms(objective.node, kNoiseTag);
    programs_.drawn_reward = Maximised({objective.field, terms.with});
    KTD_RETURN_IF_ERROR(CompileStep());
    KTD_RETURN_IF_ERROR(CompileEnding());
    KTD_RETURN_IF_ERROR(CompileActions({objective.field, terms.without}));
    return BuildPrograms();
  }

 private:
  void NameInputs() {
    scope_["pi"] = graph_.Constant(std::numbers::pi);
    for (const auto& [name, value] : spec_.constants) scope_[name] = graph_.Constant(value);
    size_t column = 0;
    for (const StateVariable& state : spec_.state) {
      scope_[state.name] =
          graph_.Column(column++, kStateTag | (state.integer ? 0U : kContinuousStateTag));
    }
    for (const NoiseVariable& noise : spec_.noise) {
      const bool continuous = programs_.noise.emplace_back(noise.distribution).continuous();
      scope_[noise.name] =
          graph_.Column(column++, kNoiseTag | (continuous ? kContinuousNoiseTag : 0U));
    }
    if (!spec_.actions.empty()) scope_["action"] = graph_.Scalar(kActionScalar, kActionTag);
    if (spec_.horizon > 0) scope_["t"] = graph_.Scalar(kStepScalar);
  }

  absl::Status CompileStep() {
    for (size_t i = 0; i < spec_.state.size(); ++i) {
      KTD_ASSIGN_OR_RETURN(programs_.next_state.emplace_back(),
                           Parse(ListField("state", i, "next"), spec_.state[i].next));
    }
    return absl::OkStatus();
  }

  absl::Status CompileEnding() {
    KTD_ASSIGN_OR_RETURN(programs_.terminal_when, Parse("markov.terminal_when", spec_.terminal_when,
                                                        "0", kNoiseTag | kActionTag));
    KTD_ASSIGN_OR_RETURN(
        const CompiledFormula value,
        Parse("markov.terminal_value", spec_.terminal_value, "0", kNoiseTag | kActionTag));
    programs_.terminal_value = Maximised(value);
    return absl::OkStatus();
  }

  absl::Status CompileActions(const CompiledFormula& known_reward) {
    const std::vector<MarkovAction> lone_action(1);
    const std::vector<MarkovAction>& actions = spec_.actions.empty() ? lone_action : spec_.actions;
    for (size_t i = 0; i < actions.size(); ++i) {
      MarkovPrograms::Action& action = programs_.actions.emplace_back();
      action.value = actions[i].value.value_or(i);
      action.stops = actions[i].stops();
      if (!action.stops) programs_.going_on.push_back(i);
      KTD_ASSIGN_OR_RETURN(action.allowed, Parse(ListField("actions", i, "allowed_when"),
                                                 actions[i].allowed_when, "1", kNoiseTag));
      CompiledFormula reward = known_reward;
      if (action.stops) {
        KTD_ASSIGN_OR_RETURN(reward, Parse(ListField("actions", i, "stop_value"),
                                           actions[i].stop_value, "", kNoiseTag));
      }
      action.known_reward = Maximised(reward);
    }
    return absl::OkStatus();
  }

  absl::Status BuildPrograms() {
    programs_.step = Program(graph_, programs_.StepNodes());
    programs_.ending =
        Program(graph_, std::array{programs_.terminal_when.node, programs_.terminal_value.node});
    size_t operations = 0;
    for (size_t i = 0; i < programs_.actions.size(); ++i) {
      MarkovPrograms::Action& action = programs_.actions[i];
      action.program = Program(graph_, std::array{action.allowed.node, action.known_reward.node});
      operations += action.program.size();
      if (operations > kMaxOperationsOverActions) {
        return TooLarge(absl::StrCat("markov.actions[", i, "]"), kMaxOperationsOverActions,
                        "operations over all actions");
      }
    }
    return absl::OkStatus();
  }

  // Without a `fallback` the formula is required.
  absl::StatusOr<CompiledFormula> Parse(std::string field, absl::string_view text,
                                        absl::string_view fallback = "", uint32_t barred_tags = 0) {
    if (text.empty()) text = fallback;
    if (text.empty()) return absl::InvalidArgumentError(field + " is missing: give a formula");
    KTD_ASSIGN_OR_RETURN(const NodeId node, ParseFormula(field, text, scope_, graph_));
    characters_ += text.size();
    if (characters_ > kMaxTotalCharacters) {
      return TooLarge(field, kMaxTotalCharacters, "characters");
    }
    if (graph_.size() > kMaxOperations) return TooLarge(field, kMaxOperations, "operations");
    const uint32_t barred = graph_[node].tags & barred_tags;
    if ((barred & kNoiseTag) != 0) {
      const std::vector<bool> needed = graph_.Needed({&node, 1});
      const auto noise = std::ranges::find_if(spec_.noise, [&](const NoiseVariable& variable) {
        return needed[scope_[variable.name]];
      });
      return absl::InvalidArgumentError(absl::StrCat(field, " depends on the noise '", noise->name,
                                                     "', but it must be known before the draw"));
    }
    if (barred != 0) {
      return absl::InvalidArgumentError(
          field + " depends on action, but it must be known before an action is chosen");
    }
    return CompiledFormula{std::move(field), node};
  }

  CompiledFormula Maximised(CompiledFormula formula) {
    if (spec_.minimise) formula.node = graph_.Make(Operation::kNegate, formula.node);
    return formula;
  }

  const MarkovSpec& spec_;
  MarkovPrograms& programs_;
  ExpressionGraph& graph_;
  Scope scope_;
  size_t characters_ = 0;
};

}  // namespace

absl::StatusOr<MarkovProblem> MarkovProblem::Create(MarkovSpec spec) {
  KTD_RETURN_IF_ERROR(CheckSpec(spec));
  auto programs = std::make_shared<MarkovPrograms>();
  KTD_RETURN_IF_ERROR(Compiler(spec, *programs).Compile());
  MarkovProblem problem;
  problem.spec_ = std::make_shared<const MarkovSpec>(std::move(spec));
  problem.programs_ = std::move(programs);
  return problem;
}

}  // namespace kerneltd
