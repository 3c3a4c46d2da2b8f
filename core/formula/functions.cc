#include "core/formula/functions.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/support/normal.h"

namespace kerneltd {
namespace {

struct Function {
  absl::string_view name;
  Operation operation;
  size_t argument_count = 1;
  bool takes_more = false;
};

constexpr Function kFunctions[] = {
    {"abs", Operation::kAbs},
    {"atan2", Operation::kAtan2, 2},
    {"ceil", Operation::kCeil},
    {"clamp", Operation::kMin, 3},
    {"cos", Operation::kCos},
    {"exp", Operation::kExp},
    {"floor", Operation::kFloor},
    {"interp", Operation::kInterpolate, 3},
    {"lgamma", Operation::kLogGamma},
    {"log", Operation::kLog},
    {"log1p", Operation::kLog1p},
    {"max", Operation::kMax, 2, true},
    {"min", Operation::kMin, 2, true},
    {"mod", Operation::kMod, 2},
    {"normal_cdf", Operation::kNormalCdf},
    {"normal_pdf", Operation::kExp},
    {"normal_quantile", Operation::kNormalQuantile},
    {"round", Operation::kRound},
    {"select", Operation::kChoose, 2, true},
    {"sign", Operation::kSign},
    {"sin", Operation::kSin},
    {"sqrt", Operation::kSqrt},
    {"tan", Operation::kTan},
    {"tanh", Operation::kTanh},
};

// An index that names no entry gives NaN.
NodeId MakeSelect(NodeId index, std::span<const NodeId> entries, ExpressionGraph& graph) {
  NodeId result = graph.Constant(std::numeric_limits<double>::quiet_NaN());
  for (size_t entry = entries.size(); entry-- > 0;) {
    const NodeId matches = graph.Make(Operation::kEqual, index, graph.Constant(entry));
    result = graph.Make(Operation::kChoose, matches, entries[entry], result);
  }
  return result;
}

absl::StatusOr<NodeId> MakeInterpolation(std::span<const Argument> arguments,
                                         ExpressionGraph& graph) {
  const Argument& xs = arguments[1];
  const Argument& ys = arguments[2];
  if (arguments[0].row_length > 0 || xs.row_length == 0 || xs.row_length != ys.row_length) {
    return absl::InvalidArgumentError(
        "interp takes a number and two lists of one length from markov.tables");
  }
  const std::span<const double> points = graph.tables()->Row(graph[xs.node].number);
  if (!graph.IsConstant(xs.node) ||
      std::ranges::adjacent_find(points, std::greater_equal()) != points.end()) {
    return absl::InvalidArgumentError(
        "the second argument of interp must be one fixed list, with each number above the last");
  }
  return graph.Make(Operation::kInterpolate, arguments[0].node, xs.node, ys.node);
}

// `arguments` are as many as it takes.
NodeId MakeOfNumbers(const Function& function, std::span<const NodeId> arguments,
                     ExpressionGraph& graph) {
  NodeId first = arguments[0];
  if (function.name == "select") return MakeSelect(first, arguments.subspan(1), graph);
  if (function.name == "clamp") {
    return graph.Make(Operation::kMin, graph.Make(Operation::kMax, first, arguments[1]),
                      arguments[2]);
  }
  if (function.name == "normal_pdf") {
    const NodeId square = graph.Make(Operation::kMultiply, first, first);
    const NodeId exponent = graph.Make(Operation::kMultiply, graph.Constant(-0.5), square);
    return graph.Make(Operation::kMultiply, graph.Constant(kNormalPeak),
                      graph.Make(Operation::kExp, exponent));
  }
  if (function.name == "normal_quantile") {
    const NodeId least = graph.Constant(std::numeric_limits<double>::denorm_min());
    first = graph.Make(Operation::kWithin, first, least, graph.Constant(InsideUnitInterval(1)));
  }
  if (arguments.size() == 1) return graph.Make(function.operation, first);
  for (NodeId next : arguments.subspan(1)) first = graph.Make(function.operation, first, next);
  return first;
}

// For habits from spreadsheets and other languages that are operators here.
absl::string_view Hint(absl::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower == "if" || lower == "where") return "; use c ? a : b";
  if (lower == "pow" || lower == "power") return "; a power is a ^ b";
  return "";
}

}  // namespace

absl::StatusOr<NodeId> MakeCall(absl::string_view name, std::span<const Argument> arguments,
                                ExpressionGraph& graph) {
  const Function* function = std::ranges::find(kFunctions, name, &Function::name);
  if (function == std::end(kFunctions)) {
    const auto append_name = [](std::string* text, const Function& known) {
      absl::StrAppend(text, known.name);
    };
    return absl::InvalidArgumentError(absl::StrCat("unknown function '", name, "'", Hint(name),
                                                   "; the functions are ",
                                                   absl::StrJoin(kFunctions, ", ", append_name)));
  }
  const size_t wanted = function->argument_count;
  if (arguments.size() < wanted || (arguments.size() > wanted && !function->takes_more)) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " takes ", wanted, function->takes_more ? " or more" : "",
                     wanted == 1 ? " argument" : " arguments", ", not ", arguments.size()));
  }
  if (name == "interp") return MakeInterpolation(arguments, graph);
  std::vector<NodeId> numbers;
  for (const Argument& argument : arguments) {
    if (argument.row_length > 0) {
      return absl::InvalidArgumentError(
          absl::StrCat(name, " takes numbers, not a list: give the table another index"));
    }
    numbers.push_back(argument.node);
  }
  return MakeOfNumbers(*function, numbers, graph);
}

}  // namespace kerneltd
