#ifndef TESTS_BENCHMARKS_INTERFACES_TABLE_H_
#define TESTS_BENCHMARKS_INTERFACES_TABLE_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace kerneltd {

using Run = std::function<void()>;

// The least seconds that a call of each took. They take turns, so that all meet the same machine.
// An empty Run takes no time.
std::map<const Run*, double> BestSeconds(const std::vector<const Run*>& runs);

enum class Interface { kGrpc, kStream, kLibrary, kKtd, kPython, kHttpJson, kHttpText };

// One feature at one size through one interface.
struct TableRow {
  std::string feature;
  // What `size` counts.
  std::string unit;
  int size = 0;
  Interface interface = {};
  double seconds = 0;
  double floor = 0;
  // The floor and what else the interface cannot avoid: decimals, the disk or Python's own gRPC.
  double full_floor = 0;

  double ratio() const { return seconds / full_floor; }
};

// Prints the rows worst first, and then the table of docs/performance.md, which has each feature's
// worst ratio through each interface.
void PrintTables(std::vector<TableRow> rows);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_INTERFACES_TABLE_H_
