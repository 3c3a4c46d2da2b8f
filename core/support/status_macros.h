#ifndef CORE_SUPPORT_STATUS_MACROS_H_
#define CORE_SUPPORT_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns from the enclosing function if `expression`, an absl::Status, is an error.
#define KTD_RETURN_IF_ERROR(expression)                                              \
  do {                                                                               \
    if (absl::Status ktd_status = (expression); !ktd_status.ok()) return ktd_status; \
  } while (false)

// Moves the value of `expression`, an absl::StatusOr, into `target`, which may be a declaration;
// or returns its error from the enclosing function.
#define KTD_ASSIGN_OR_RETURN(target, expression) \
  KTD_ASSIGN_OR_RETURN_NAMED(KTD_CONCATENATE(ktd_result_, __COUNTER__), target, expression)

#define KTD_ASSIGN_OR_RETURN_NAMED(result, target, expression) \
  auto result = (expression);                                  \
  if (!result.ok()) return std::move(result).status();         \
  target = *std::move(result)
#define KTD_CONCATENATE(a, b) KTD_CONCATENATE_EXPANDED(a, b)
#define KTD_CONCATENATE_EXPANDED(a, b) a##b

#endif  // CORE_SUPPORT_STATUS_MACROS_H_
