#ifndef TESTS_BENCHMARKS_ONLINE_TILE_SARSA_H_
#define TESTS_BENCHMARKS_ONLINE_TILE_SARSA_H_

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "tests/support/recorded/mountain_car.h"

namespace kerneltd {

// The textbook peer for mountain car: SARSA(lambda) on tile coding, with replacing traces, and with
// optimistic starting values for its exploration.
class TileSarsa {
 public:
  struct Settings {
    int tiles_per_side = 8;
    // Shared between the tilings.
    float step = 0.3F;
    float trace_decay = 0.9F;
    // The step halves after this many episodes.
    float patience = 1e9F;
    // Whether episodes start where the policy is scored, instead of anywhere.
    bool from_valley = false;
  };

  TileSarsa(const Settings& settings, uint64_t seed);

  void LearnEpisode();
  CarPolicy Policy() const;

 private:
  static constexpr int kTilings = 8;
  static constexpr int kActions = 3;

  struct Choice {
    int action = 0;
    float value = 0;
    // The weights that sum to `value`.
    std::array<int, kTilings> weights;
  };
  Choice Choose(const Car& car) const;

  Settings settings_;
  std::mt19937_64 random_;
  float episodes_ = 0;
  std::vector<float> weights_;
  std::vector<float> traces_;
  std::vector<int> traced_;
};

}  // namespace kerneltd

#endif  // TESTS_BENCHMARKS_ONLINE_TILE_SARSA_H_
