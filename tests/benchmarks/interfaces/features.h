#ifndef TESTS_BENCHMARKS_INTERFACES_FEATURES_H_
#define TESTS_BENCHMARKS_INTERFACES_FEATURES_H_

#include <string>
#include <vector>

#include "tests/benchmarks/interfaces/chains.h"
#include "tests/benchmarks/interfaces/desk.h"

namespace kerneltd {

// One job at one size, by every way of doing it. What is left empty is not offered, or costs
// nothing.
struct Ways {
  // The parts of floors.
  Run in_process;
  Run echo;
  Run stream_echo;
  Run disk;
  Run decimals;
  // What ktd itself must write durably.
  Run ktd_disk;

  Run grpc;
  Run stream;
  Run library;
  Run ktd;
  Run http_json;
  Run http_text;
  // The arguments of python_calls.py.
  std::vector<std::string> python;
};

// Each of these replaces the files and the model that the Ways before it used.

Ways Training(Desk& desk, const v1::TrainRequest& request);
// `fields` is the rest of the request, in the text format.
Ways Pricing(Desk& desk, const v1::TrainRequest& option, int rows, const std::string& fields);
Ways Evaluating(Desk& desk, const v1::TrainRequest& reservoir, int rows, const std::string& fields);
Ways Simulating(Desk& desk, const v1::TrainRequest& reservoir, int paths, bool keep_paths);
Ways Regions(Desk& desk, const v1::TrainRequest& option);
Ways ChainPricing(Desk& desk, const Chain& chain);
// One American option from its terms, which a URL can hold.
Ways Quoting(Desk& desk);
Ways Exporting(Desk& desk, const v1::TrainRequest& problem);
Ways Importing(Desk& desk, const v1::TrainRequest& problem);
Ways ColdLoading(const v1::TrainRequest& option);
Ways Listing(Desk& desk, int versions);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_INTERFACES_FEATURES_H_
