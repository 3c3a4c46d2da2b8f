#include "core/formula/functions.h"

#include <algorithm>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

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
    {"ceil", Operation::kCeil},
    {"clamp", Operation::kMin, 3},
    {"cos", Operation::kCos},
    {"exp", Operation::kExp},
    {"floor", Operation::kFloor},
    {"log", Operation::kLog},
    {"max", Operation::kMax, 2, true},
    {"min", Operation::kMin, 2, true},
    {"mod", Operation::kMod, 2},
    {"normal_cdf", Operation::kNormalCdf},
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

// For habits from spreadsheets and other languages that are operators here.
absl::string_view Hint(absl::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower == "if" || lower == "where") return "; use c ? a : b";
  if (lower == "pow" || lower == "power") return "; a power is a ^ b";
  return "";
}

}  // namespace

absl::StatusOr<NodeId> MakeCall(absl::string_view name, std::span<const NodeId> arguments,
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
  if (name == "select") return MakeSelect(arguments[0], arguments.subspan(1), graph);
  if (name == "clamp") {
    const NodeId raised = graph.Make(Operation::kMax, arguments[0], arguments[1]);
    return graph.Make(Operation::kMin, raised, arguments[2]);
  }
  if (wanted == 1) return graph.Make(function->operation, arguments[0]);
  NodeId result = arguments[0];
  for (NodeId next : arguments.subspan(1)) result = graph.Make(function->operation, result, next);
  return result;
}

}  // namespace kerneltd
