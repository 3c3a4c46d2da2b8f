#ifndef CORE_MARKOV_PROBLEM_PROGRAM_INPUTS_H_
#define CORE_MARKOV_PROBLEM_PROGRAM_INPUTS_H_

#include <array>
#include <cstddef>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/markov/problem/markov_programs.h"
#include "core/support/columns.h"

namespace kerneltd {

// The inputs of a problem's programs for one batch of states. It copies no column, so they must
// outlive it.
class ProgramInputs {
 public:
  ProgramInputs(int step, const Columns& states) : rows_(states.rows()) {
    scalars_[kStepScalar] = step;
    AddColumns(states);
  }

  size_t rows() const { return rows_; }
  // The state, the controls and then the noise.
  std::span<const double* const> columns() const { return columns_; }
  double step() const { return scalars_[kStepScalar]; }

  // These add the draws, in order. One that the program does not read may be null.
  void AddColumn(const double* column) { columns_.push_back(column); }
  void AddColumns(const Columns& columns) {
    for (size_t i = 0; i < columns.count(); ++i) AddColumn(columns[i].data());
  }

  void SetAction(const MarkovPrograms::Action& action) { scalars_[kActionScalar] = action.value; }

  // The inputs of `count` rows from `first` on.
  ProgramInputs Slice(size_t first, size_t count) const {
    ProgramInputs slice = *this;
    for (const double*& column : slice.columns_) column += first;
    slice.rows_ = count;
    return slice;
  }

  void Run(const Program& program, std::span<double* const> outputs) const {
    program.Run(columns_, scalars_, rows_, outputs);
  }

  // Writes output i to column i of `results`, from `first_row` on. Other columns are left alone.
  void Run(const Program& program, Columns& results, size_t first_row = 0) const {
    absl::InlinedVector<double*, 16> outputs;
    for (size_t i = 0; i < program.output_count(); ++i) {
      outputs.push_back(results[i].data() + first_row);
    }
    Run(program, outputs);
  }

 private:
  size_t rows_;
  absl::InlinedVector<const double*, 16> columns_;
  std::array<double, 2> scalars_ = {};
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_PROGRAM_INPUTS_H_
