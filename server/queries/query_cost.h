#ifndef SERVER_QUERIES_QUERY_COST_H_
#define SERVER_QUERIES_QUERY_COST_H_

#include <cstddef>

namespace kerneltd {

// What answering a request will take, worked out in a moment and before it is validated. A request
// that is sure to be refused may be said to cost nothing.
struct QueryCost {
  // On one core, to within a small factor.
  double seconds = 0;
  // About the most that the reply can take, as a message in memory or in binary form.
  size_t reply_bytes = 0;
};

}  // namespace kerneltd

#endif  // SERVER_QUERIES_QUERY_COST_H_
