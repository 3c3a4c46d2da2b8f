#ifndef CLIENT_CLI_COMMANDS_LISTING_H_
#define CLIENT_CLI_COMMANDS_LISTING_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>

#include "absl/status/statusor.h"
#include "client/cli/output.h"
#include "client/client.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {

// Joins the pages of a listing up to `limit` entries. `entries` counts those of a reply. The result
// has a `next_page_token` if there are more.
template <typename Request, typename Response>
absl::StatusOr<Response> ListUpTo(uint64_t limit, const Client& client,
                                  absl::StatusOr<Response> (Client::*list)(const Request&) const,
                                  Request request, int (Response::*entries)() const) {
  constexpr uint64_t kPageSize = 1000;
  Response joined;
  while (static_cast<uint64_t>((joined.*entries)()) < limit) {
    request.set_page_size(std::min(kPageSize, limit - (joined.*entries)()));
    KTD_ASSIGN_OR_RETURN(const Response page, (client.*list)(request));
    joined.MergeFrom(page);
    joined.set_next_page_token(page.next_page_token());
    request.set_page_token(page.next_page_token());
    if (page.next_page_token().empty()) break;
  }
  if (!joined.next_page_token().empty()) PrintError("there are more; raise --limit to see them");
  return joined;
}

// A column with what `cell` returns for each of `entries`: a double or a string.
template <typename Entries, typename Cell>
Column ColumnOf(std::string name, const Entries& entries, Cell cell) {
  using Result = std::invoke_result_t<Cell, typename Entries::value_type>;
  std::conditional_t<std::is_arithmetic_v<Result>, Column::Numbers, Column::Texts> cells;
  for (const auto& entry : entries) cells.push_back(std::invoke(cell, entry));
  return {std::move(name), std::move(cells)};
}

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_COMMANDS_LISTING_H_
