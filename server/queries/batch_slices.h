#ifndef SERVER_QUERIES_BATCH_SLICES_H_
#define SERVER_QUERIES_BATCH_SLICES_H_

#include <google/protobuf/repeated_field.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/support/executor.h"

namespace kerneltd {

// Makes room in an empty column of a reply. The entries are not cleared, so each must be written.
template <typename T>
std::span<T> Allot(google::protobuf::RepeatedField<T>* field, size_t size) {
  if (size == 0) return {};
  field->Reserve(static_cast<int>(size));
  return {field->AddNAlreadyReserved(static_cast<int>(size)), size};
}

// Some neighbouring rows of a batch.
struct BatchSlice {
  size_t first_row;
  size_t rows;
  size_t batch_rows;

  // This slice's part of a column that has the same number of entries, or none, for each row.
  template <typename T>
  std::span<T> Of(std::span<T> column) const {
    const size_t width = column.size() / batch_rows;
    return column.subspan(first_row * width, rows * width);
  }
};

// Answers a batch in slices of `slice_rows`, across the executor's threads. `interruption` is
// polled before each. Returns the error of the first slice that has one.
inline absl::Status ForEachSlice(size_t rows, size_t slice_rows, const Executor& executor,
                                 absl::FunctionRef<absl::Status()> interruption,
                                 absl::FunctionRef<absl::Status(const BatchSlice&)> answer) {
  if (rows <= slice_rows) return answer({0, rows, rows});
  std::vector<absl::Status> statuses((rows + slice_rows - 1) / slice_rows);
  executor.ForEach(statuses.size(), [&](size_t index) {
    const size_t first = index * slice_rows;
    statuses[index] = interruption();
    if (!statuses[index].ok()) return;
    statuses[index] = answer({first, std::min(slice_rows, rows - first), rows});
  });
  const auto failure = std::ranges::find_if_not(statuses, &absl::Status::ok);
  return failure == statuses.end() ? absl::OkStatus() : *failure;
}

}  // namespace kerneltd

#endif  // SERVER_QUERIES_BATCH_SLICES_H_
