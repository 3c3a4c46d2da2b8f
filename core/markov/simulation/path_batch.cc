#include "core/markov/simulation/path_batch.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/linalg/column_math.h"
#include "core/markov/problem/dynamics.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/problem/number_text.h"
#include "core/markov/problem/program_inputs.h"
#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/rollout.h"
#include "core/mdp/step_boxes.h"
#include "core/sampling/random_stream.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Keeps a simulation's draws apart from those that trained the model with the same seed.
constexpr uint64_t kSimulationLabel = uint64_t{1} << 63;
// Drawing for one path alone takes as long as for this many in a row.
constexpr size_t kLoneDrawCost = 6;

bool AreAllWithin(const Box& region, const Columns& states) {
  for (size_t i = 0; i < region.size(); ++i) {
    const auto within = [side = region[i]](double value) { return side.Contains(value); };
    if (!std::ranges::all_of(states[i], within)) return false;
  }
  return true;
}

class PathBatch {
 public:
  PathBatch(const ControlledProcess& process, const SimulationPlan& plan, const Columns& starts,
            size_t first_path, std::span<PathResult> results, std::span<PathRecord> records)
      : process_(process),
        spec_(process.problem.spec()),
        programs_(process.problem.programs()),
        plan_(plan),
        first_path_(first_path),
        results_(results),
        random_(RandomStream(plan.seed).Substream(kSimulationLabel)),
        going_on_(programs_.actions.size()),
        uniforms_(programs_.noise.size(), results.size()) {
    std::vector<size_t> rows;
    for (size_t path = first_path; path < first_path + results.size(); ++path) {
      const size_t row = rows.emplace_back(path / plan.paths);
      const size_t own = path % plan.paths;
      records_.push_back(own < plan.kept_paths ? &records[row * plan.kept_paths + own] : nullptr);
    }
    rollout_.Start(starts, rows);
  }

  absl::Status Run(absl::FunctionRef<absl::Status()> interruption) {
    for (; rollout_.size() > 0; ++taken_) {
      KTD_RETURN_IF_ERROR(interruption());
      if (!process_.policy.Choose(Step(), rollout_.states(), choices_).ok()) return NameBadState();
      SortPaths();
      DrawUniforms();
      KTD_RETURN_IF_ERROR(
          rollout_.Move(going_on_, [&](int action, const Columns& from, Transition& transition) {
            return Advance(action, from, transition);
          }));
    }
    for (size_t path = 0; path < results_.size(); ++path) {
      results_[path].earned = Signed(rollout_.sums()[path]);
    }
    return absl::OkStatus();
  }

 private:
  int Step() const { return spec_.horizon > 0 ? static_cast<int>(plan_.first_step + taken_) : 0; }
  // Adding zero turns the -0 that negating a zero gives into 0.
  double Signed(double amount) const { return spec_.sign() * amount + 0.0; }

  // Settles the paths that end or are cut short here, and lists the others by their actions.
  void SortPaths() {
    for (std::vector<size_t>& rows : going_on_) rows.clear();
    const Box& region = BoxAt(process_.regions, Step());
    const bool all_within = AreAllWithin(region, rollout_.states());
    for (size_t row = 0; row < rollout_.size(); ++row) {
      const int action = choices_.actions[row];
      const bool out_of_steps =
          taken_ == plan_.steps || rollout_.discount(row) < plan_.least_discount;
      if (action != kStop && out_of_steps) {
        CutShort(row);
      } else if (action == kStop || programs_.actions[action].stops) {
        End(row, action);
      } else {
        going_on_[action].push_back(row);
        if (!all_within && !IsWithin(region, row)) ++results_[rollout_.path(row)].steps_outside;
      }
    }
  }

  bool IsWithin(const Box& region, size_t row) const {
    for (size_t i = 0; i < region.size(); ++i) {
      if (!region[i].Contains(rollout_.states()[i][row])) return false;
    }
    return true;
  }

  void CutShort(size_t row) {
    PathResult& result = results_[rollout_.path(row)];
    result.steps = taken_;
    result.remainder = Signed(rollout_.discount(row) * choices_.values[row]);
    Note(row, kStop, 0);
  }

  void End(size_t row, int action) {
    results_[rollout_.path(row)].steps = taken_;
    rollout_.Earn(row, choices_.values[row]);
    Note(row, action, choices_.values[row]);
    if (PathRecord* record = records_[rollout_.path(row)]) record->ended = true;
  }

  // Fills the rows of the paths that are still going.
  void DrawUniforms() {
    const RandomStream random = random_.Substream(taken_);
    if (rollout_.size() * kLoneDrawCost >= results_.size()) {
      return random.Uniforms(first_path_, uniforms_);
    }
    Columns lone(uniforms_.count(), 1);
    for (size_t row = 0; row < rollout_.size(); ++row) {
      const size_t path = rollout_.path(row);
      random.Uniforms(first_path_ + path, lone);
      for (size_t draw = 0; draw < lone.count(); ++draw) uniforms_[draw][path] = lone[draw][0];
    }
  }

  absl::Status Advance(int action, const Columns& from, Transition& transition) {
    const std::vector<size_t>& rows = going_on_[action];
    const Columns& inputs = WithControls(from, rows);
    paths_.resize(rows.size());
    std::ranges::transform(rows, paths_.begin(), [&](size_t row) { return rollout_.path(row); });
    SelectRows(uniforms_, paths_, normals_);
    NormalQuantileEach(normals_.all(), normals_.all());
    KTD_RETURN_IF_ERROR(TakeStep(process_.problem, Step(), inputs, action, normals_, transition));
    discounts_.resize(rows.size());
    KTD_RETURN_IF_ERROR(FindDiscounts(process_.problem, Step(), inputs, action, discounts_));
    // The policy has checked these. The second is the part of the reward known before the draw.
    known_.Resize(2, rows.size());
    ProgramInputs batch(Step(), inputs);
    batch.SetAction(programs_.actions[action]);
    batch.Run(programs_.actions[action].program, known_);
    const std::span<double> rewards = known_[1];
    std::ranges::transform(rewards, transition.drawn_rewards, rewards.begin(), std::plus());
    for (size_t i = 0; plan_.kept_paths > 0 && i < rows.size(); ++i)
      Note(rows[i], action, rewards[i]);
    for (size_t i = 0; i < rows.size(); ++i) {
      rollout_.Earn(rows[i], rewards[i]);
      rollout_.Discount(rows[i], discounts_[i]);
    }
    return absl::OkStatus();
  }

  // `states`, which are those of `rows`, followed by their controls.
  const Columns& WithControls(const Columns& states, std::span<const size_t> rows) {
    const Columns& controls = choices_.controls;
    if (controls.count() == 0) return states;
    inputs_.Resize(states.count() + controls.count(), rows.size());
    std::ranges::copy(states.all(), inputs_.data());
    for (size_t control = 0; control < controls.count(); ++control) {
      for (size_t i = 0; i < rows.size(); ++i) {
        inputs_[states.count() + control][i] = controls[control][rows[i]];
      }
    }
    return inputs_;
  }

  void Note(size_t row, int action, double reward) {
    if (PathRecord* record = records_[rollout_.path(row)]) Append(row, action, reward, *record);
  }

  void Append(size_t row, int action, double reward, PathRecord& record) const {
    const Columns& states = rollout_.states();
    for (size_t i = 0; i < states.count(); ++i) record.states.push_back(states[i][row]);
    for (size_t i = 0; i < choices_.controls.count(); ++i) {
      record.controls.push_back(action == kStop ? std::numeric_limits<double>::quiet_NaN()
                                                : choices_.controls[i][row]);
    }
    if (!spec_.actions.empty()) record.actions.push_back(action);
    record.rewards.push_back(Signed(reward));
    record.discounts.push_back(rollout_.discount(row));
  }

  absl::Status NameBadState() {
    Columns state;
    for (size_t row = 0; row < rollout_.size(); ++row) {
      SliceRows(rollout_.states(), row, 1, state);
      const absl::Status status = process_.policy.Choose(Step(), state, choices_);
      if (status.ok()) continue;
      std::string text = "a path reached";
      for (size_t i = 0; i < state.count(); ++i) {
        absl::StrAppend(&text, " ", spec_.state[i].name, " = ", NumberText(state[i][0]), ",");
      }
      return {status.code(), absl::StrCat(text, " where the policy fails: ", status.message())};
    }
    return absl::InternalError("a batch of paths failed, but none of its states");
  }

  const ControlledProcess& process_;
  const MarkovSpec& spec_;
  const MarkovPrograms& programs_;
  const SimulationPlan& plan_;
  size_t first_path_;
  // These two have an entry for each path. A path that is not kept has no record.
  std::span<PathResult> results_;
  std::vector<PathRecord*> records_;
  RandomStream random_;
  Rollout rollout_;
  uint32_t taken_ = 0;
  GreedyChoices choices_;
  RowsByAction going_on_;
  // For every path, whether it has ended or not.
  Columns uniforms_;
  // For the paths that take one action.
  std::vector<size_t> paths_;
  Columns inputs_;
  Columns normals_;
  Columns known_;
  std::vector<double> discounts_;
};

}  // namespace

absl::Status RunPaths(const ControlledProcess& process, const SimulationPlan& plan,
                      const Columns& starts, size_t first_path, std::span<PathResult> results,
                      std::span<PathRecord> records,
                      absl::FunctionRef<absl::Status()> interruption) {
  return PathBatch(process, plan, starts, first_path, results, records).Run(interruption);
}

}  // namespace kerneltd
