#ifndef TESTS_BENCHMARKS_INTERFACES_INPUTS_H_
#define TESTS_BENCHMARKS_INTERFACES_INPUTS_H_

#include <string>
#include <vector>

#include "kerneltd/v1/training.pb.h"

namespace kerneltd {

// Problems that no test or other benchmark uses. The same arguments give the same input.

v1::TrainRequest FlatPut(int dates);
// With four cash dividends, and curves of rates and volatilities.
v1::TrainRequest DividendCall(int dates);
// With this many cash dividends.
v1::TrainRequest AmericanPut(int dividends);
v1::TrainRequest BatesPut(int dates);
v1::TrainRequest Sampled(v1::TrainRequest request, v1::Method method, int samples);
v1::TrainRequest BasketPut(int assets);
// When to release water from a reservoir.
v1::TrainRequest Reservoir(int horizon);
// The same, where any amount may be released.
v1::TrainRequest ControlledReservoir(int horizon);
v1::TrainRequest RecordedReservoir(int rows);
// Each row has a count.
v1::TrainRequest WeightedReservoir(int rows);

// These two give four decimals.
double Rounded(double number);
std::vector<double> RandomNumbers(int count, double low, double high);

// The same inputs as a user of ktd would hold them.
std::string ToCsv(const std::vector<std::string>& names,
                  const google::protobuf::RepeatedField<double>& cells);
std::string ToCsv(const v1::RecordedProblem& problem);

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_INTERFACES_INPUTS_H_
