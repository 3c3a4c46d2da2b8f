#ifndef CORE_FORMULA_TABLES_H_
#define CORE_FORMULA_TABLES_H_

#include <span>
#include <vector>

namespace kerneltd {

// The lists of numbers that formulas read. A row is known by a *handle*, which is a number, so that
// a formula can compute it: a matrix is a row that holds the handles of its own rows. Stored models
// hold handles, which depend only on the order and the lengths of the rows.
//
// What reads a row gives NaN for a bad handle or a bad place in it.
class Tables {
 public:
  // Returns its handle. Spans of earlier rows do not survive this.
  double Add(std::span<const double> row);

  // Empty for a bad handle.
  std::span<const double> Row(double handle) const;

  // The index counts from 0, and is whole but for rounding.
  double Entry(double handle, double index) const;
  // The cubic through the four entries around an index that need not be whole. Level beyond the
  // ends.
  double Cubic(double handle, double index) const;
  // The broken line through two rows of one length, of which the first ascends. Level beyond the
  // ends.
  double Interpolate(double x, double xs_handle, double ys_handle) const;

 private:
  // Row after row, each after its length.
  std::vector<double> numbers_;
};

}  // namespace kerneltd

#endif  // CORE_FORMULA_TABLES_H_
