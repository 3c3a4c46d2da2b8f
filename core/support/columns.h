#ifndef CORE_SUPPORT_COLUMNS_H_
#define CORE_SUPPORT_COLUMNS_H_

#include <cstddef>
#include <span>
#include <vector>

namespace kerneltd {

// A batch of rows, stored column after column so that loops over rows vectorise.
class Columns {
 public:
  Columns() = default;
  Columns(size_t count, size_t rows) { Resize(count, rows); }

  // Keeps the storage but not the values, so that a loop can reuse one buffer.
  void Resize(size_t count, size_t rows) {
    count_ = count;
    rows_ = rows;
    if (values_.size() < count * rows) values_.resize(count * rows);
  }

  size_t count() const { return count_; }
  size_t rows() const { return rows_; }
  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }

  std::span<double> operator[](size_t column) { return {data() + column * rows_, rows_}; }
  std::span<const double> operator[](size_t column) const {
    return {data() + column * rows_, rows_};
  }

  // Column after column.
  std::span<double> all() { return {data(), count_ * rows_}; }
  std::span<const double> all() const { return {data(), count_ * rows_}; }

 private:
  size_t count_ = 0;
  size_t rows_ = 0;
  std::vector<double> values_;
};

}  // namespace kerneltd

#endif  // CORE_SUPPORT_COLUMNS_H_
