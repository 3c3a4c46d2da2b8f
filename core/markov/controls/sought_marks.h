#ifndef CORE_MARKOV_CONTROLS_SOUGHT_MARKS_H_
#define CORE_MARKOV_CONTROLS_SOUGHT_MARKS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/formula/fine_structure.h"
#include "core/formula/program.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// Finds the marks of a ControlLine's details by search, one line at a time. Immutable.
class SoughtMarks {
 public:
  // `inputs` are those that the details may read, and the last is the control.
  SoughtMarks(const ExpressionGraph& graph, std::span<const Detail> details,
              std::span<const NodeId> inputs);

  bool empty() const { return details_.empty(); }

  struct Line {
    Interval ends;
    // All the inputs but the control are in this row.
    const Columns& given;
    size_t row = 0;
    std::span<const double> scalars;
  };
  struct Outcome {
    // False if a detail was left out for having too many marks.
    bool complete = true;
    // Roughly the nanoseconds that it took.
    double work = 0;
  };
  // Adds up to `most` for each detail to `marks`, which hold those that have formulas.
  Outcome Add(const Line& line, size_t most, std::vector<double>& marks) const;

 private:
  struct Sought {
    Program argument;
    Shape shape;
  };

  std::vector<Sought> details_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_CONTROLS_SOUGHT_MARKS_H_
