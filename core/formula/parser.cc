#include "core/formula/parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/formula/functions.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Characters of the formula that an error quotes.
constexpr size_t kExcerptLength = 24;

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

enum Precedence { kOr, kAnd, kEquality, kOrder, kSum, kProduct, kUnary };

struct BinaryOperator {
  absl::string_view symbol;
  Precedence precedence;
  Operation operation;
  bool swapped = false;
};

// A symbol comes before any that it starts with.
constexpr BinaryOperator kOperators[] = {
    {"||", kOr, Operation::kChoose},
    {"&&", kAnd, Operation::kChoose},
    {"==", kEquality, Operation::kEqual},
    {"!=", kEquality, Operation::kNotEqual},
    {"<=", kOrder, Operation::kLessOrEqual},
    {">=", kOrder, Operation::kLessOrEqual, true},
    {"<", kOrder, Operation::kLess},
    {">", kOrder, Operation::kLess, true},
    {"+", kSum, Operation::kAdd},
    {"-", kSum, Operation::kSubtract},
    {"*", kProduct, Operation::kMultiply},
    {"/", kProduct, Operation::kDivide},
};

// Habits from other languages, by how the offending text starts.
constexpr std::pair<absl::string_view, absl::string_view> kHints[] = {
    {"=", "; compare with =="}, {"%", "; use mod(a, b)"},
    {"&", "; use &&"},          {"|", "; use ||"},
    {"and ", "; use &&"},       {"or ", "; use ||"},
    {"if ", "; use c ? a : b"}, {"*", "; a power is a ^ b"},
    {"(", "; multiply with *"}, {"[", "; only a name in markov.tables takes an index"},
};

class Parser {
 public:
  Parser(absl::string_view field, absl::string_view text, const Scope& scope,
         const Vocabulary& vocabulary, ExpressionGraph& graph)
      : field_(field), text_(text), scope_(scope), vocabulary_(vocabulary), graph_(graph) {}

  absl::StatusOr<NodeId> Whole() {
    KTD_RETURN_IF_ERROR(Start());
    KTD_ASSIGN_OR_RETURN(const NodeId result, Conditional(0));
    if (!rest().empty()) return Expected("an operator");
    return result;
  }

  absl::StatusOr<ParsedCall> WholeCall() {
    KTD_RETURN_IF_ERROR(Start());
    ParsedCall call{std::string(NextName())};
    Skip(call.name.size());
    if (call.name.empty() || !Take("(")) return Expected("a name and then '('");
    KTD_ASSIGN_OR_RETURN(call.arguments, Arguments(0));
    if (!rest().empty()) return Expected("nothing after the last ')'");
    return call;
  }

 private:
  absl::Status Start() {
    Skip(0);
    if (text_.size() <= kMaxFormulaLength) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(field_, " has ", text_.size(),
                                                   " characters, but a formula has at most ",
                                                   kMaxFormulaLength));
  }

  absl::StatusOr<NodeId> Conditional(int depth) {
    KTD_ASSIGN_OR_RETURN(const NodeId condition, Binary(kOr, depth));
    if (!Take("?")) return condition;
    KTD_ASSIGN_OR_RETURN(const NodeId taken, Conditional(depth + 1));
    if (!Take(":")) return Expected("':'");
    KTD_ASSIGN_OR_RETURN(const NodeId otherwise, Conditional(depth + 1));
    return graph_.Make(Operation::kChoose, condition, taken, otherwise);
  }

  // Takes every operator that binds at least as tightly as `lowest`.
  absl::StatusOr<NodeId> Binary(int lowest, int depth) {
    KTD_ASSIGN_OR_RETURN(NodeId left, Unary(depth));
    Precedence previous = kUnary;
    while (true) {
      const BinaryOperator* next = std::ranges::find_if(
          kOperators, [&](const auto& known) { return absl::StartsWith(rest(), known.symbol); });
      if (next == std::end(kOperators) || next->precedence < lowest) return left;
      if (next->precedence == previous && (previous == kOrder || previous == kEquality)) {
        return Error(position_, "comparisons cannot be chained; write a < x && x < b");
      }
      previous = next->precedence;
      Skip(next->symbol.size());
      const auto action = scope_.find("action");
      if (previous == kEquality && action != scope_.end() && left == action->second) {
        action_start_ = position_;
      }
      KTD_ASSIGN_OR_RETURN(const NodeId right, Binary(next->precedence + 1, depth));
      left = Combine(*next, left, right);
    }
  }

  NodeId Combine(const BinaryOperator& binary, NodeId left, NodeId right) {
    if (binary.swapped) std::swap(left, right);
    if (IsOrdering(binary.operation)) return graph_.Compare(binary.operation, left, right);
    if (binary.operation != Operation::kChoose) return graph_.Make(binary.operation, left, right);
    // As in C, the right side counts only if the left does not decide.
    const NodeId zero = graph_.Constant(0);
    const NodeId truth = graph_.Make(Operation::kNotEqual, right, zero);
    return binary.precedence == kAnd
               ? graph_.Make(Operation::kChoose, left, truth, zero)
               : graph_.Make(Operation::kChoose, left, graph_.Constant(1), truth);
  }

  absl::StatusOr<NodeId> Unary(int depth) {
    if (depth > kMaxFormulaNesting) {
      return Error(position_, absl::StrCat("nested more than ", kMaxFormulaNesting, " deep"));
    }
    if (Take("+")) return Unary(depth + 1);
    if (Take("-")) {
      KTD_ASSIGN_OR_RETURN(const NodeId operand, Unary(depth + 1));
      return graph_.Make(Operation::kNegate, operand);
    }
    if (Take("!")) {
      KTD_ASSIGN_OR_RETURN(const NodeId operand, Unary(depth + 1));
      return graph_.Make(Operation::kEqual, operand, graph_.Constant(0));
    }
    KTD_ASSIGN_OR_RETURN(const NodeId base, Primary(depth));
    if (!Take("^")) return base;
    KTD_ASSIGN_OR_RETURN(const NodeId exponent, Unary(depth + 1));
    return graph_.Make(Operation::kPower, base, exponent);
  }

  absl::StatusOr<NodeId> Primary(int depth) {
    if (Take("(")) {
      KTD_ASSIGN_OR_RETURN(const NodeId inside, Conditional(depth + 1));
      if (!Take(")")) return Expected("')'");
      return inside;
    }
    const char first = rest().empty() ? ' ' : rest().front();
    if (absl::ascii_isdigit(first) || first == '.') return Number();
    if ((first == '\'' || first == '"') && !vocabulary_.actions.empty()) return QuotedAction();
    if (!IsNameCharacter(first)) return Expected("a number, a name or '('");
    const size_t start = position_;
    const absl::string_view name = NextName();
    Skip(name.size());
    if (Take("(")) return Call(name, start, depth);
    if (const auto entry = scope_.find(name); entry != scope_.end()) return entry->second;
    if (vocabulary_.tables.contains(name)) return Lookup(name, start, depth);
    if (vocabulary_.deferred.contains(name)) return vocabulary_.deferred.at(name)();
    // Anywhere else it would look like a test of whether the action is chosen.
    if (start == action_start_) return ActionValue(name, start);
    return UnknownName(name, start);
  }

  absl::StatusOr<NodeId> QuotedAction() {
    const size_t start = position_;
    const size_t end = text_.find(text_[start], start + 1);
    if (end == absl::string_view::npos) return Error(start, "the quote is not closed");
    Skip(end + 1 - start);
    return ActionValue(text_.substr(start + 1, end - start - 1), start);
  }

  absl::StatusOr<NodeId> ActionValue(absl::string_view name, size_t start) {
    const auto action = vocabulary_.actions.find(name);
    const std::string shown = absl::Utf8SafeCHexEscape(name);
    if (action == vocabulary_.actions.end()) {
      return Error(start, absl::StrCat("unknown name '", shown, "'; no action has it"));
    }
    if (action->second) return graph_.Constant(*action->second);
    return Error(start, absl::StrCat("the action '", shown, "' shares its value with another"));
  }

  // A row, which has one index fewer than an entry, may only be a whole argument.
  absl::StatusOr<NodeId> Lookup(absl::string_view name, size_t start, int depth) {
    const bool starts_argument = start == argument_start_;
    const auto& [handle, shape] = vocabulary_.tables.at(name);
    NodeId node = graph_.Constant(handle);
    size_t count = 0;
    while (Take("[")) {
      do {
        const size_t index_start = position_;
        KTD_ASSIGN_OR_RETURN(const NodeId index, Conditional(depth + 1));
        node = graph_.Make(Operation::kEntry, node, index);
        if (count < shape.size() && graph_.IsConstant(node) && std::isnan(graph_[node].number)) {
          return Error(index_start,
                       absl::StrCat("this index of ", name, " must be a whole number from 0 to ",
                                    shape[count] - 1));
        }
        ++count;
      } while (Take(","));
      if (!Take("]")) return Expected("',' or ']'");
    }
    if (count == shape.size()) return node;
    const bool ends_argument = absl::StartsWith(rest(), ",") || absl::StartsWith(rest(), ")");
    if (count + 1 == shape.size() && starts_argument && ends_argument) {
      row_length_ = shape.back();
      return node;
    }
    return Error(start, absl::StrCat("the table ", name, " takes ", shape.size(),
                                     shape.size() == 1 ? " index" : " indexes", ", not ", count));
  }

  absl::StatusOr<NodeId> Number() {
    double value = 0;
    const absl::string_view tail = rest();
    const auto [end, error] = std::from_chars(tail.data(), tail.data() + tail.size(), value);
    if (error == std::errc::result_out_of_range) {
      return Error(position_, "the number is too large or too small");
    }
    if (error != std::errc()) return Expected("a number");
    Skip(end - tail.data());
    return graph_.Constant(value);
  }

  // From after the opening bracket.
  absl::StatusOr<std::vector<Argument>> Arguments(int depth) {
    std::vector<Argument> arguments;
    if (Take(")")) return arguments;
    do {
      argument_start_ = position_;
      KTD_ASSIGN_OR_RETURN(const NodeId node, Conditional(depth + 1));
      arguments.push_back({node, std::exchange(row_length_, 0)});
    } while (Take(","));
    if (!Take(")")) return Expected("',' or ')'");
    return arguments;
  }

  absl::StatusOr<NodeId> Call(absl::string_view name, size_t start, int depth) {
    if (vocabulary_.tables.contains(name)) {
      return Error(start, absl::StrCat(name, " is a table: put its index in [ ]"));
    }
    KTD_ASSIGN_OR_RETURN(const std::vector<Argument> arguments, Arguments(depth));
    const absl::StatusOr<NodeId> call = MakeCall(name, arguments, graph_);
    return call.ok() ? call : Error(start, call.status().message());
  }

  absl::Status UnknownName(absl::string_view name, size_t start) const {
    std::string hint;
    if (vocabulary_.actions.contains(name)) hint = absl::StrCat("; write action == '", name, "'");
    if (name == "t") hint = "; the step t needs a horizon";
    if (name == "action") hint = "; the problem has no actions";
    return Error(start, absl::StrCat("unknown name '", name, "'", hint));
  }

  absl::string_view rest() const { return text_.substr(position_); }

  absl::string_view NextName() const {
    const absl::string_view tail = rest();
    return tail.substr(0, std::ranges::find_if_not(tail, IsNameCharacter) - tail.begin());
  }

  // Moves on by `count` characters and any white space after them.
  void Skip(size_t count) {
    position_ = text_.size() - absl::StripLeadingAsciiWhitespace(rest().substr(count)).size();
  }

  bool Take(absl::string_view symbol) {
    const bool found = absl::StartsWith(rest(), symbol);
    if (found) Skip(symbol.size());
    return found;
  }

  absl::Status Expected(absl::string_view wanted) const {
    if (rest().empty()) {
      return Error(position_, absl::StrCat("expected ", wanted, ", but the formula ends"));
    }
    std::string cause = absl::StrCat("expected ", wanted, ", but found \"",
                                     absl::CHexEscape(rest().substr(0, kExcerptLength)), "\"");
    if (!absl::ascii_isascii(rest().front())) absl::StrAppend(&cause, "; formulas are ASCII");
    for (const auto& [start, hint] : kHints) {
      if (absl::StartsWith(rest(), start)) absl::StrAppend(&cause, hint);
    }
    return Error(position_, cause);
  }

  absl::Status Error(size_t position, absl::string_view cause) const {
    return absl::InvalidArgumentError(
        absl::StrCat(field_, ", at character ", position + 1, ": ", cause));
  }

  absl::string_view field_;
  absl::string_view text_;
  const Scope& scope_;
  const Vocabulary& vocabulary_;
  ExpressionGraph& graph_;
  size_t position_ = 0;
  // Where the last argument began, and the last thing that `action` is compared with.
  size_t argument_start_ = absl::string_view::npos;
  size_t action_start_ = absl::string_view::npos;
  // Of the argument that has just been read, if it is a row.
  size_t row_length_ = 0;
};

}  // namespace

bool IsFormulaName(absl::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text.front()) &&
         std::ranges::all_of(text, IsNameCharacter);
}

absl::StatusOr<NodeId> ParseFormula(absl::string_view field, absl::string_view formula,
                                    const Scope& scope, ExpressionGraph& graph,
                                    const Vocabulary& vocabulary) {
  return Parser(field, formula, scope, vocabulary, graph).Whole();
}

absl::StatusOr<ParsedCall> ParseCall(absl::string_view field, absl::string_view text,
                                     const Scope& scope, ExpressionGraph& graph,
                                     const Vocabulary& vocabulary) {
  return Parser(field, text, scope, vocabulary, graph).WholeCall();
}

}  // namespace kerneltd
