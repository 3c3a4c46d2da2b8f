#ifndef CORE_MARKOV_LATTICE_ANALYSIS_SCALE_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_SCALE_H_

#include <vector>

#include "core/markov/lattice/analysis/formulas.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// Measures a state variable from its box, in widths of it.
class Scale {
 public:
  // A `proportional` variable is measured by its logarithm. `least_width` is in those terms.
  Scale(Interval box, bool proportional, double least_width);

  bool proportional() const { return proportional_; }

  // Zero at the box's low end.
  double Widths(double value) const;
  double AtWidths(double widths) const;
  // The box in those units.
  Interval box() const { return box_; }

  // Widths within the box, and logarithmic in the distance outside it, so that a lattice that is
  // even in this spends few nodes far away.
  double Coordinate(double value) const;
  double AtCoordinate(double coordinate) const;
  // `count` + 1 values that are even in the coordinate, from one end of `range` to the other.
  std::vector<double> Spread(Interval range, int count) const;

  // How much an error at a value is likely to matter in the box: 1 there, and less further out.
  double Nearness(double value) const;

  // A size against which to judge rounding at a value.
  double SizeAt(double value) const;

 private:
  bool proportional_;
  double start_;
  double width_;
  Interval box_;
};

std::vector<Scale> ChooseScales(const Formulas& formulas);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_SCALE_H_
