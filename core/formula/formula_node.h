#ifndef CORE_FORMULA_FORMULA_NODE_H_
#define CORE_FORMULA_FORMULA_NODE_H_

#include <array>
#include <cstdint>

#include "core/formula/operation.h"

namespace kerneltd {

// A node's place in a list of them. Its operands have lower numbers than it has.
using NodeId = int;

struct FormulaNode {
  Operation operation = Operation::kConstant;
  std::array<NodeId, 3> operands = {};
  // A constant's value, or an input's index.
  double number = 0;
  // The union of the tags of the inputs that it reads.
  uint32_t tags = 0;
};

}  // namespace kerneltd

#endif  // CORE_FORMULA_FORMULA_NODE_H_
