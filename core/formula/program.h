#ifndef CORE_FORMULA_PROGRAM_H_
#define CORE_FORMULA_PROGRAM_H_

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/support/columns.h"

namespace kerneltd {

// Computes some nodes of an ExpressionGraph for columns of inputs. It keeps no reference to the
// graph. Immutable, and safe to share between threads.
class Program {
 public:
  Program() = default;
  // The values of `columns` and `scalars`, which may be any nodes, are passed to Run in this order.
  // Other inputs keep the index that they have in the graph.
  Program(const ExpressionGraph& graph, std::span<const NodeId> outputs,
          std::span<const NodeId> columns = {}, std::span<const NodeId> scalars = {});

  // Each of `columns` and `outputs` points to `rows` numbers, and no output may overlap an input.
  void Run(std::span<const double* const> columns, std::span<const double> scalars, size_t rows,
           std::span<double* const> outputs) const;
  // The same, with a column of the result for each output.
  Columns Run(const Columns& columns, std::span<const double> scalars = {}) const;
  void Run(const Columns& columns, std::span<const double> scalars, Columns& results) const;

  size_t size() const { return inputs_.size() + instructions_.size(); }
  const Tables& tables() const { return *tables_; }
  size_t output_count() const { return output_slots_.size(); }

 private:
  // A slot holds one node's values for a block of rows. Instructions reuse those of dead nodes.
  struct Input {
    Operation operation;
    double number;
    int slot;
  };
  struct Instruction {
    Operation operation;
    std::array<int, 3> operands;
    int slot;
  };

  std::shared_ptr<const Tables> tables_;
  std::vector<Input> inputs_;
  std::vector<Instruction> instructions_;
  std::vector<int> output_slots_;
  int slot_count_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_FORMULA_PROGRAM_H_
