#ifndef CORE_RECORDED_RECORD_H_
#define CORE_RECORDED_RECORD_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "core/recorded/action_support.h"
#include "core/recorded/learners/transition_table.h"
#include "core/recorded/recorded_problem.h"
#include "core/recorded/recorded_rows.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/kbrl/averager.h"
#include "core/support/interval.h"

namespace kerneltd {

// A recorded problem, with what every method needs to know of it.
struct Record {
  // Labels of `random`'s substreams.
  enum Purpose { kCentres, kResampling, kSupport, kPaths, kFitting };

  // `problem` must have rows, which lie within its periods. It must outlive this, as must its
  // `listing` if that is not null.
  Record(const RecordedProblem& problem, const TransitionTable* listing, uint64_t seed);

  size_t dimensions() const { return box.size(); }

  // About `count` rows, or all if there are fewer, in ascending order but for a row of each action
  // that they would miss.
  std::vector<size_t> Sample(size_t count, int purpose) const;

  // A copy of about `count` of `some` rows, chosen likewise.
  RecordedRows Part(const RecordedRows& some, size_t count) const;

  // What a step of `some` rows does to a variable: the shorter way round, if it is periodic.
  double Change(const RecordedRows& some, size_t axis, size_t row) const;
  // These bring periodic variables within their periods.
  double Wrapped(size_t axis, double value) const;
  void Wrap(Columns& states) const;

  // How far a variable's true limits may lie beyond its recorded states by chance.
  double Margin(size_t axis) const;

  // Whether `count` such kernels suit a lattice over the box.
  bool SuitsLattice(size_t count, const Averager::Kernels& kernels) const;
  // About `count` kernels: on a lattice if that suits, and otherwise on recorded states.
  Averager Centres(size_t count, const Averager::Kernels& kernels) const;

  const RecordedRows& rows;
  // Null if the rows are a sample of the states.
  const TransitionTable* listing;
  // As in the problem, with an entry for each variable.
  std::vector<std::optional<Interval>> periods;
  double discount;
  size_t action_count;
  // The rows of the rarest action.
  size_t fewest_rows;
  // Whether any row is terminal.
  bool ends;
  RandomStream random;
  // Around the states, and around the next states that go on as well.
  Box state_box;
  Box box;
  // How far the process may be followed: see FindLimits.
  Box limits;
  // Some of the states, at which errors are measured.
  Columns probes;
  // For each variable, a deviation that outliers do not move.
  std::vector<double> units;
  // The number of distinct states, if they are few enough to learn as a table.
  std::optional<size_t> table_size;
  ActionSupport support;
};

// Up to `count` of `size` rows: one at random from each equal stretch.
std::vector<size_t> SampleRows(size_t size, size_t count, const RandomStream& random);

// `problem`, with the periodic variables of its rows brought within their periods.
RecordedProblem WithinPeriods(RecordedProblem problem);

}  // namespace kerneltd

#endif  // CORE_RECORDED_RECORD_H_
