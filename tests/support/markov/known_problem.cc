#include "tests/support/markov/known_problem.h"

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "core/support/power_mean.h"
#include "core/support/status_macros.h"
#include "kerneltd/v1/training.pb.h"
#include "server/messages/markov_messages.h"
#include "tests/support/status_testing.h"

namespace kerneltd {

absl::StatusOr<MarkovProblem> MarkovFromText(const std::string& text) {
  v1::MarkovProblem message;
  if (text.starts_with('{') ? !google::protobuf::util::JsonStringToMessage(text, &message).ok()
                            : !google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::runtime_error("not a MarkovProblem: " + text);
  }
  return ParseMarkovProblem(message);
}

std::vector<double> TrainedModel::Values(const std::vector<double>& states, size_t step) const {
  std::vector<double> values(states.size() / model->evaluator()->state_names().size());
  Must(model->evaluator()->Evaluate(step, states, {.values = values}));
  return values;
}

absl::StatusOr<TrainedModel> TrainModel(const Problem& problem, const SolverOptions& options,
                                        const TrainingContext& context) {
  KTD_RETURN_IF_ERROR(PlanTraining(problem, options).status());
  KTD_ASSIGN_OR_RETURN(Solution solution, Train(problem, options, context));
  KTD_ASSIGN_OR_RETURN(auto model, Model::Create(problem, std::move(solution.model)));
  return TrainedModel{model, solution.summary};
}

TrainedModel Trained(const std::string& text, const SolverOptions& options) {
  return Must(TrainModel(Must(MarkovFromText(text)), options));
}

KnownProblem KnownProblem::Named(const std::string& name) {
  const std::filesystem::path root = KTD_SOURCE_DIR;
  const std::filesystem::path folder = root / "tests/support/markov";
  std::filesystem::path path = folder / "problems" / (name + ".json");
  if (!std::filesystem::exists(path)) path = root / "examples" / path.filename();
  std::ostringstream json;
  json << std::ifstream(path).rdbuf();
  v1::TrainRequest request;
  if (!google::protobuf::util::JsonStringToMessage(json.str(), &request).ok()) {
    throw std::runtime_error("cannot read " + path.string());
  }
  KnownProblem known{Must(ParseMarkovProblem(request.markov()))};
  std::ifstream answers(folder / "answers.txt");
  for (std::string line; std::getline(answers, line);) {
    if (!line.starts_with(name + " ")) continue;
    std::istringstream numbers(line.substr(name.size()));
    numbers >> known.values.emplace_back();
    for (double number = 0; numbers >> number;) known.states.push_back(number);
  }
  return known;
}

double KnownProblem::ValueSize() const { return PowerMean(values, 2); }

double KnownProblem::ErrorOf(const TrainedModel& trained) const {
  std::vector<double> errors = trained.Values(states);
  for (size_t row = 0; row < errors.size(); ++row) errors[row] -= values[row];
  return PowerMean(errors, 2);
}

}  // namespace kerneltd
