#include "core/markov/problem/markov_problem.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/formula/parser.h"
#include "core/markov/problem/laws.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/problem/number_text.h"
#include "core/support/status_macros.h"
#include "core/support/whole_numbers.h"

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

absl::Status BeforeTheDraw(absl::string_view field, absl::string_view noise) {
  return absl::InvalidArgumentError(absl::StrCat(field, " depends on the noise '", noise,
                                                 "', but it must be known before the draw"));
}

// Returns the handle of the outermost row, which is the last.
double AddTable(const NumberTable& table, ExpressionGraph& graph) {
  std::vector<double> entries = table.numbers;
  for (auto length = table.shape.rbegin(); length != table.shape.rend(); ++length) {
    std::vector<double> handles;
    for (size_t first = 0; first < entries.size(); first += *length) {
      handles.push_back(graph.AddRow(std::span(entries).subspan(first, *length)));
    }
    entries = std::move(handles);
  }
  return entries.front();
}

// Also fills in the parts of the spec that follow from its formulas.
class Compiler {
 public:
  Compiler(MarkovSpec& spec, MarkovPrograms& programs)
      : spec_(spec), programs_(programs), graph_(programs.graph) {}

  absl::Status Compile() {
    NameInputs();
    NameTablesAndActions();
    for (size_t i = 0; i < spec_.definitions.size(); ++i) {
      const auto& [name, text] = spec_.definitions[i];
      KTD_ASSIGN_OR_RETURN(const CompiledFormula formula,
                           Parse(ListField("definitions", i, "formula"), text));
      scope_[name] = formula.node;
      programs_.definitions.push_back({name, formula.node});
    }
    for (size_t i = 0; i < spec_.noise.size(); ++i) KTD_RETURN_IF_ERROR(NoiseValue(i).status());
    KTD_RETURN_IF_ERROR(CompileControls());
    KTD_ASSIGN_OR_RETURN(const CompiledFormula objective,
                         Parse(spec_.minimise ? "markov.cost" : "markov.reward", spec_.objective));
    const ExpressionGraph::Terms terms = graph_.SplitTerms(objective.node, kNoiseTag);
    programs_.drawn_reward = Maximised({objective.field, terms.with});
    KTD_RETURN_IF_ERROR(CompileStep());
    KTD_RETURN_IF_ERROR(CompileEnding());
    KTD_RETURN_IF_ERROR(CompileActions({objective.field, terms.without}));
    KTD_RETURN_IF_ERROR(CompileDiscount());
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
    for (const Control& control : spec_.controls) {
      scope_[control.name] = graph_.Column(
          column++, kControlTag | kStateTag | (control.integer ? 0U : kContinuousStateTag));
    }
    for (size_t i = 0; i < spec_.noise.size(); ++i) {
      const NoiseVariable& noise = spec_.noise[i];
      if (noise.law.empty()) {
        scope_[noise.name] = AddDraw(noise.distribution, column + i, graph_);
      } else {
        // A law may read definitions, and later ones may read its draw.
        vocabulary_.deferred[noise.name] = [this, i] { return NoiseValue(i); };
      }
    }
    if (!spec_.actions.empty()) scope_["action"] = graph_.Scalar(kActionScalar, kActionTag);
    if (spec_.horizon > 0) scope_["t"] = graph_.Scalar(kStepScalar);
  }

  void NameTablesAndActions() {
    for (const auto& [name, table] : spec_.tables) {
      const double handle = AddTable(table, graph_);
      vocabulary_.tables[name] = {handle, table.shape};
      programs_.table_names[handle] = name;
    }
    std::map<double, int> uses;
    const auto value = [&](size_t i) { return spec_.actions[i].value.value_or(i); };
    // No formula of a step sees an action that stops.
    for (size_t i = 0; i < spec_.actions.size(); ++i)
      uses[value(i)] += spec_.actions[i].stops() ? 0 : 1;
    for (size_t i = 0; i < spec_.actions.size(); ++i) {
      const bool shared = uses[value(i)] > (spec_.actions[i].stops() ? 0 : 1);
      vocabulary_.actions[spec_.actions[i].name] = shared ? std::nullopt : std::optional(value(i));
    }
  }

  absl::StatusOr<NodeId> NoiseValue(size_t index) {
    NoiseVariable& noise = spec_.noise[index];
    if (scope_.contains(noise.name)) return scope_[noise.name];
    if (!open_law_.empty()) return BeforeTheDraw(open_law_, noise.name);
    const std::string field = open_law_ = ListField("noise", index, "law");
    KTD_ASSIGN_OR_RETURN(const ParsedCall call,
                         ParseCall(field, noise.law, scope_, graph_, vocabulary_));
    open_law_.clear();
    KTD_RETURN_IF_ERROR(Count(field, noise.law));
    for (const Argument& argument : call.arguments)
      KTD_RETURN_IF_ERROR(Bar(field, argument.node, kNoiseTag));
    const size_t column = spec_.state.size() + spec_.controls.size() + index;
    KTD_ASSIGN_OR_RETURN(const CompiledLaw law, CompileLaw(field, call, column, programs_));
    noise.distribution = law.distribution;
    return scope_[noise.name] = law.value;
  }

  absl::Status CompileControls() {
    for (size_t i = 0; i < spec_.controls.size(); ++i) {
      const Control& control = spec_.controls[i];
      KTD_ASSIGN_OR_RETURN(const NodeId low, CompileBound(i, "min", control.min, Operation::kCeil));
      KTD_ASSIGN_OR_RETURN(const NodeId high,
                           CompileBound(i, "max", control.max, Operation::kFloor));
      programs_.controls.push_back({low, high});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<NodeId> CompileBound(size_t index, absl::string_view end, absl::string_view text,
                                      Operation rounding) {
    KTD_ASSIGN_OR_RETURN(const CompiledFormula bound,
                         Parse(ListField("controls", index, end), text, "", kNoiseTag));
    if (const std::optional<std::string> later =
            FirstRead(bound.node, std::span(spec_.controls).subspan(index))) {
      return absl::InvalidArgumentError(absl::StrCat(bound.field, " depends on the control '",
                                                     *later,
                                                     "', but it may read only earlier ones"));
    }
    if (graph_.IsConstant(bound.node) && !std::isfinite(graph_[bound.node].number)) {
      return absl::InvalidArgumentError(absl::StrCat(
          bound.field, " is ", NumberText(graph_[bound.node].number), ", but it must be finite"));
    }
    if (!spec_.controls[index].integer) return bound.node;
    const double slack = rounding == Operation::kCeil ? -kWholeTolerance : kWholeTolerance;
    return graph_.Make(rounding, graph_.Make(Operation::kAdd, bound.node, graph_.Constant(slack)));
  }

  CompiledFormula WithinBounds(CompiledFormula allowed) {
    const NodeId never = graph_.Constant(0);
    // The later ones first, so that they count only where the earlier ones hold.
    NodeId within = graph_.Constant(1);
    for (size_t i = spec_.controls.size(); i-- > 0;) {
      const NodeId control = scope_[spec_.controls[i].name];
      const auto [low, high] = programs_.controls[i];
      for (const auto& [left, right] : {std::pair(control, high), std::pair(low, control)}) {
        within = graph_.Make(Operation::kChoose, graph_.Make(Operation::kLessOrEqual, left, right),
                             within, never);
      }
    }
    return {spec_.actions.empty() ? "a min or max in markov.controls"
                                  : allowed.field + ", or a control's min or max,",
            graph_.Make(Operation::kChoose, allowed.node, within, never)};
  }

  absl::Status CompileDiscount() {
    programs_.discount = {"markov.discount", graph_.Constant(spec_.discount)};
    if (spec_.discount_formula.empty()) return absl::OkStatus();
    KTD_ASSIGN_OR_RETURN(programs_.discount,
                         Parse("markov.discount_formula", spec_.discount_formula, "", kNoiseTag));
    NodeId& node = programs_.discount.node;
    const double number = graph_[node].number;
    if (graph_.IsConstant(node) && number >= 0 && number <= 1) {
      spec_.discount = number;
      spec_.discount_formula.clear();
      return CheckSpec(spec_);
    }
    // Over finitely many steps a factor above 1, as a negative rate gives, does no harm.
    const bool finite = spec_.horizon > 0;
    const std::string rule =
        finite ? "not be negative" : "be from 0 to 1, since there is no horizon";
    node = graph_.Make(Operation::kWithin, node, graph_.Constant(0),
                       graph_.Constant(finite ? kInfinity : 1));
    if (!graph_.IsConstant(node)) {
      programs_.rules[node] = "a discount must " + rule;
    } else if (!std::isfinite(graph_[node].number)) {
      return absl::InvalidArgumentError(absl::StrCat(programs_.discount.field, " is ",
                                                     NumberText(number), ", but it must ", rule));
    }
    return absl::OkStatus();
  }

  absl::Status CompileStep() {
    for (size_t i = 0; i < spec_.state.size(); ++i) {
      StateVariable& variable = spec_.state[i];
      KTD_ASSIGN_OR_RETURN(CompiledFormula next,
                           Parse(ListField("state", i, "next"), variable.next));
      if (variable.period) {
        const auto [low, high] = *variable.period;
        next.node =
            graph_.Make(Operation::kWrap, next.node, graph_.Constant(low), graph_.Constant(high));
        variable.box = {low, variable.integer ? high - 1 : std::nextafter(high, low)};
      }
      programs_.next_state.push_back(std::move(next));
    }
    return absl::OkStatus();
  }

  absl::Status CompileEnding() {
    constexpr uint32_t kBarred = kNoiseTag | kActionTag | kControlTag;
    KTD_ASSIGN_OR_RETURN(programs_.terminal_when,
                         Parse("markov.terminal_when", spec_.terminal_when, "0", kBarred));
    KTD_ASSIGN_OR_RETURN(const CompiledFormula value,
                         Parse("markov.terminal_value", spec_.terminal_value, "0", kBarred));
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
      const uint32_t barred = kNoiseTag | (action.stops ? kControlTag : 0U);
      KTD_ASSIGN_OR_RETURN(action.allowed_when, Parse(ListField("actions", i, "allowed_when"),
                                                      actions[i].allowed_when, "1", barred));
      const bool controlled = !action.stops && !spec_.controls.empty();
      action.allowed = controlled ? WithinBounds(action.allowed_when) : action.allowed_when;
      CompiledFormula reward = known_reward;
      if (action.stops) {
        KTD_ASSIGN_OR_RETURN(reward, Parse(ListField("actions", i, "stop_value"),
                                           actions[i].stop_value, "", barred));
      }
      action.known_reward = Maximised(reward);
    }
    return absl::OkStatus();
  }

  absl::Status BuildPrograms() {
    for (const NoiseVariable& noise : spec_.noise) {
      programs_.noise.emplace_back(noise.distribution);
      programs_.noise_values.push_back(scope_[noise.name]);
    }
    programs_.discounting = Program(graph_, std::array{programs_.discount.node});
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
    KTD_ASSIGN_OR_RETURN(const NodeId node, ParseFormula(field, text, scope_, graph_, vocabulary_));
    KTD_RETURN_IF_ERROR(Count(field, text));
    KTD_RETURN_IF_ERROR(Bar(field, node, barred_tags));
    return CompiledFormula{std::move(field), node};
  }

  absl::Status Count(absl::string_view field, absl::string_view text) {
    characters_ += text.size();
    if (characters_ > kMaxTotalCharacters) {
      return TooLarge(field, kMaxTotalCharacters, "characters");
    }
    if (graph_.size() > kMaxOperations) return TooLarge(field, kMaxOperations, "operations");
    return absl::OkStatus();
  }

  // The name of the first of `variables` that `node` reads.
  template <typename Variables>
  std::optional<std::string> FirstRead(NodeId node, const Variables& variables) const {
    const std::vector<bool> needed = graph_.Needed({&node, 1});
    for (const auto& variable : variables) {
      const auto entry = scope_.find(variable.name);
      if (entry != scope_.end() && needed[entry->second]) return variable.name;
    }
    return std::nullopt;
  }

  absl::Status Bar(const std::string& field, NodeId node, uint32_t barred_tags) const {
    const uint32_t barred = graph_[node].tags & barred_tags;
    if ((barred & kNoiseTag) != 0)
      return BeforeTheDraw(field, FirstRead(node, spec_.noise).value_or(""));
    if ((barred & kControlTag) != 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          field, " depends on the control '", FirstRead(node, spec_.controls).value_or(""),
          "', but none is chosen where the process ends"));
    }
    if (barred != 0) {
      return absl::InvalidArgumentError(
          field + " depends on action, but it must be known before an action is chosen");
    }
    return absl::OkStatus();
  }

  CompiledFormula Maximised(CompiledFormula formula) {
    if (spec_.minimise) formula.node = graph_.Make(Operation::kNegate, formula.node);
    return formula;
  }

  MarkovSpec& spec_;
  MarkovPrograms& programs_;
  ExpressionGraph& graph_;
  Scope scope_;
  Vocabulary vocabulary_;
  // The field of the law that is being parsed, if any.
  std::string open_law_;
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
